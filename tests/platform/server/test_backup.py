import filecmp
import subprocess
import sys
import zipfile

import pytest

from knoblab.launcher.models import Upload
from knoblab.server import backup, links
from knoblab_core.errors import UserError
from tests.crowd import Crowd
from tests.factories import write_experiment
from tests.services import ROOT, until


def test_a_backup_taken_while_serving_restores_to_identical_exports_on_both_databases(sites, postgres):
    origin = sites()
    rating = {"stop_early": {"looks": 2, "differences": {"relevance": 0.1}}}
    origin.run("run", write_experiment(origin.folder, 12, metrics={"names": ["rouge_k"]}, rating=rating))
    origin.serve()
    links = origin.run("invite", "study", "--count", 5).split()
    assert Crowd(links).wait() == 0
    until(lambda: origin.query("SELECT state FROM annotation_study") == [("closed",)])  # by the server's own looks
    decisions = "SELECT * FROM analysis_decision ORDER BY id"
    assert origin.query(decisions)
    origin.run("export", "study", "--out", "out")
    out, source = origin.folder / "out", origin
    names = [str(path.relative_to(out)) for path in out.rglob("*") if path.is_file()]
    for target in (sites(DATABASE_URL=postgres.database()), sites()):
        source.run("backup", "copy.zip")
        target.run("restore", source.folder / "copy.zip")
        assert target.query(decisions) == origin.query(decisions)
        target.run("export", "study", "--out", "out")
        assert filecmp.cmpfiles(origin.folder / "out", target.folder / "out", names, shallow=False)[0] == names
        source = target
    assert "is in use" in target.run("restore", origin.folder / "copy.zip", code=1)
    assert len(target.run("invite", "study").split()) == 1
    (origin.folder / "half.zip").write_bytes((origin.folder / "copy.zip").read_bytes()[:2000])
    assert "not a whole knoblab backup" in sites().run("restore", origin.folder / "half.zip", code=1)


def test_sqlite_is_copied_before_it_is_migrated(site):
    site.run("run", write_experiment(site.folder))
    subprocess.run([sys.executable, ROOT / "manage.py", "migrate", "launcher", "zero"], env=site.env, check=True)
    site.run("invite", "study")
    assert len(list((site.folder / "home/backups").glob("before-upgrade-*"))) == 1


@pytest.mark.django_db
def test_restoring_spares_a_database_that_holds_only_analyses(tmp_path):
    Upload.objects.create(owner=links.account(), files=[["ratings.csv", "digest"]])
    with zipfile.ZipFile(tmp_path / "copy.zip", "w") as archive:
        archive.writestr(backup.MANIFEST, '{"format": 1, "migrations": [], "tables": {}}')
    with pytest.raises(UserError, match="is in use"):
        backup.restore(tmp_path / "copy.zip")
