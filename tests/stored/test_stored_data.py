"""What users stored opens whole in every later release. Each folder here is one format, with simulated ratings."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

FORMATS = pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name
)


def assert_exports_the_same(site, folder):
    site.run("export", "simulated", "--out", "out")
    for path in folder.glob("*.csv"):
        expected = pd.read_csv(path)
        assert len(expected)
        pd.testing.assert_frame_equal(pd.read_csv(site.folder / "out" / path.name)[expected.columns], expected)


@FORMATS
def test_a_stored_database_opens(site, folder):
    (site.folder / "home").mkdir()
    (site.folder / "home/knoblab.sqlite3").write_bytes(gzip.decompress((folder / "knoblab.sqlite3.gz").read_bytes()))
    assert_exports_the_same(site, folder)


@FORMATS
def test_a_stored_backup_restores(either_site, folder):
    either_site.run("restore", folder / "backup.zip")
    assert_exports_the_same(either_site, folder)
