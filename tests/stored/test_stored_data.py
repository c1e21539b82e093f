"""What users stored opens whole in every later release.

Each folder here is one format: a SQLite database and a backup of it, made through the commands and pages of its time,
and tables that its export gave. All ratings and outside scores are simulated. All texts are model-written, or come
from tiny random models and a mock server. Links and codes lead to no real server.

Format 1 has one experiment, `simulated`, with imported and generated systems, checks, corrections and an exclusion.

Format 2 has a folder of tables for each experiment:

- `simulated-knobs`: several references, passages and a graph; a system for each of steer, template, entities,
  exemplars, best_of, beams and an adapter; a hosted, a Python and a renamed system; corpus and outside scores; chosen
  examples. It is shared with a second account.
- `simulated-waiting`: a hosted best_of that failed part-way, with paid candidates waiting.
- `simulated-spans`: every question type, in a German portal; a corrected rubric; a renamed hosted judge and a local
  one; invited raters and Prolific's, with bonuses and an erasure; the hidden rows of a launch that was killed.
- `simulated-looks`: line-aligned files rated as documents, with an overlap and planned looks; renamed and archived.

It also has drafts (one with an upload in two parts), an uploaded analysis, a pilot, reports and a fine-tuning.
"""

import gzip
import json
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
from django.apps import apps

from tests.services import Site

HERE = Path(__file__).parent
FORMATS = sorted(HERE.glob("[0-9]*"), key=lambda folder: int(folder.name))
CASES = [(folder, way) for folder in FORMATS for way in ("database", "backup into postgresql")]
CASES.append((FORMATS[0], "backup into sqlite"))  # each case takes seconds, and this one has the most to migrate
UNUSED = "knoblab has no groups or permissions"
WITHOUT_ROWS = {
    "auth.group": UNUSED,
    "auth.group_permissions": UNUSED,
    "auth.permission": UNUSED,
    "auth.user_groups": UNUSED,
    "auth.user_user_permissions": UNUSED,
    "contenttypes.contenttype": "only permissions need them",
    "sessions.session": "a browser that loses one signs in again",
    "core.worker": "a heartbeat, which a running worker writes anew",
}


class Opened(NamedTuple):
    """What `opening.py` found in a format's folder."""

    folder: Path
    exports: Path
    counts: dict
    settings: list
    visits: dict


def stored_rows(folder):
    """By model, read from the backup without any of knoblab's code."""
    with zipfile.ZipFile(folder / "backup.zip") as archive:
        tables = json.loads(archive.read("manifest.json"))["tables"]
        return {
            label: [dict(zip(fields, json.loads(line), strict=True)) for line in archive.open(f"{label}.jsonl")]
            for label, fields in tables.items()
        }


def known_part(value, stored):
    """Without the keys that later releases added."""
    if isinstance(value, dict) and isinstance(stored, dict) and stored:
        return {key: known_part(value[key], stored[key]) for key in value if key in stored}
    return value


@pytest.fixture(scope="module", params=CASES, ids=lambda case: f"{case[0].name}-{case[1]}")
def opened(request, tmp_path_factory):
    folder, way = request.param
    site = Site(tmp_path_factory.mktemp("site"))
    command = [sys.executable, "-P", HERE / "opening.py"]
    if way == "database":
        database = site.folder / "home/knoblab.sqlite3"
        database.parent.mkdir()
        database.write_bytes(gzip.decompress((folder / "knoblab.sqlite3.gz").read_bytes()))
    else:
        command.append(folder / "backup.zip")
    if way == "backup into postgresql":
        site.env["DATABASE_URL"] = request.getfixturevalue("postgres").database()
    done = subprocess.run(command, env=site.env, cwd=site.folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return Opened(folder, site.folder / "out", **json.loads((site.folder / "found.json").read_text()))


def test_every_experiment_exports_the_same(opened):
    folder = opened.folder
    for experiment in stored_rows(folder)["generation.experiment"]:
        if not experiment["spec"]:  # a killed launch's hidden row
            continue
        name = experiment["name"]
        tables = list((folder if folder.name == "1" else folder / name).glob("*.csv"))
        assert tables
        for path in tables:
            expected = pd.read_csv(path)
            assert len(expected)
            exported = pd.read_csv(opened.exports / name / path.name)
            pd.testing.assert_frame_equal(exported[expected.columns], expected, obj=f"{name}/{path.name}")


def test_no_table_loses_or_gains_a_row(opened):
    expected = {label: len(rows) for label, rows in stored_rows(opened.folder).items()}
    assert {label: opened.counts.get(label) for label in expected} == expected


def test_every_systems_settings_are_read_unchanged(opened):
    systems = sorted(stored_rows(opened.folder)["generation.system"], key=lambda system: system["id"])
    for system, settings in zip(systems, opened.settings, strict=True):
        assert known_part(settings, system["settings"]) == system["settings"], system["name"]


def test_every_raters_link_opens(opened):
    assert opened.visits == {rater["token"]: 200 for rater in stored_rows(opened.folder)["annotation.rater"]}


def test_the_newest_format_has_a_row_of_every_model():
    """For a new model, add a format that has a row of it, or give the reason why none is needed."""
    labels = {model._meta.label_lower for model in apps.get_models(include_auto_created=True)}
    with_rows = {label for label, rows in stored_rows(FORMATS[-1]).items() if rows}
    assert labels - with_rows == set(WITHOUT_ROWS)
