"""Scores from `metrics.files` join an experiment."""

import shutil
import tomllib

import pytest
import tomli_w

from knoblab_analysis.explore import measures
from knoblab_analysis.export import exports
from knoblab_core.errors import UserError
from knoblab_generation.models import Response
from tests.factories import SYSTEMS, launch, rows, work, write_experiment

pytestmark = pytest.mark.django_db

A, B = SYSTEMS[:2]
SCORES = {("c0", A): 0.5, ("c1", A): -0.25, ("c0", B): 0.75, ("c1", B): 1.0}
WIDE = "item_id,system,comet\n" + "".join(f"{item},{system},{score}\n" for (item, system), score in SCORES.items())
LONG = "id,system,metric,score\n" + "".join(f"{i},{system},comet,{score}\n" for (i, system), score in SCORES.items())
BY_SYSTEM = f"\ufeffItem ID;{B};{A}\r\nc1;1,0;-0,25\r\nc0;0,75;0,5\r\n"


def launched(folder, table, contexts=2, data=None, **metrics):
    """The experiment, and what its user was told."""
    (folder / "comet.csv").write_text(table, newline="")
    metrics = {"names": ["length"], "files": ["comet.csv"], "better": {"comet": "higher"}} | metrics
    data = {"path": "study.jsonl"} | (data or {})
    told = []
    experiment = launch(write_experiment(folder, contexts, [A, B], data=data, metrics=metrics), tell=told.append)
    work()
    return experiment, " ".join(told)


def exported(experiment, folder):
    results = exports.export(experiment, folder)
    scored = [row for row in rows(folder / "responses.csv") if row["comet"]]
    return {(row["item_id"], row["system"]): float(row["comet"]) for row in scored}, results


@pytest.mark.parametrize("table", [WIDE, LONG, BY_SYSTEM, WIDE.replace("comet", "score")])
def test_each_shape_gives_each_response_its_score(tmp_path, table):
    experiment, told = launched(tmp_path, table)
    found = measures.of_experiment(experiment, list(experiment.systems.all()), None)["comet"]
    below_zero = found.attach(Response.objects.all(), "comet").filter(comet__lt=0)
    assert list(below_zero.values_list("context__item_id", "system__name")) == [("c1", A)]
    assert sorted(experiment.scorings.get(metric="comet").scores.values_list("top", flat=True)) == sorted(
        SCORES.values()
    )
    assert "comet" not in told


def test_a_changed_file_and_direction_replace_the_old_and_the_export_runs_again(tmp_path):
    (tmp_path / "own").mkdir()
    launched(tmp_path / "own", WIDE.replace("0.75", "9"))
    experiment, _ = launched(tmp_path / "own", WIDE, better={"comet": "lower"})
    scores, results = exported(experiment, tmp_path / "first")
    assert scores == SCORES
    assert results.systems.query("criterion == 'comet'")["mean"].tolist() == [0.125, 0.875]
    assert [(each.has_direction, each.lower_is_better) for each in results.metrics if each.name == "comet"] == [(1, 1)]
    shutil.rmtree(tmp_path / "own")
    assert run_again(experiment, tmp_path) == SCORES


def run_again(experiment, tmp_path):
    experiment.name = "the earlier one"
    experiment.save()
    again = launch(tmp_path / "first/experiment.toml")
    work()
    return exported(again, tmp_path / "second")[0]


def test_an_export_of_a_sample_that_its_files_no_longer_give_runs_again(tmp_path):
    launched(tmp_path, WIDE, data={"sample": 2})
    table = WIDE + "".join(f"c{number},{A},1\n" for number in range(2, 40))
    experiment, told = launched(tmp_path, table, contexts=40, data={"sample": 2})
    assert "38 of its contexts are outside the sample" in told
    assert exported(experiment, tmp_path / "first")[0] == run_again(experiment, tmp_path) == SCORES


def test_gaps_other_systems_and_an_unstated_direction_are_said_at_launch_and_in_the_report(tmp_path):
    experiment, told = launched(tmp_path, WIDE.replace("-0.25", "NaN") + "c0,other,3\n", better={})
    scores, results = exported(experiment, tmp_path / "export")
    assert ("c1", A) not in scores and len(scores) == 3
    page = (tmp_path / "export/report.html").read_text()
    for said in (f"leave out: 1 of {A}", "other systems are left out: other", "is not stated"):
        assert said in told and said in page
    assert not any(each.has_direction for each in results.metrics)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (WIDE + f"c0,{A},0.5\n", "row 6: a second comet score for 'c0'"),
        (WIDE + f"c7,{A},0.5\n", "row 6: the data has no context 'c7'"),
        (WIDE.replace(f",{B},", ",slip,"), f"'slip', which is no system here, and none for '{B}'"),
        (WIDE.replace("0.75", "error"), "row 4: 'comet' holds 'error'"),
        (f"id,system,run,comet\nc0,{A},0,1\n", "row 2: the run '0'"),
        (LONG.replace("comet", "length"), "'length' is one of knoblab's own names"),
        (WIDE.replace("comet", "comet22"), "has no metric 'comet'"),
        (f"id,system,score,comet\nc0,{A},1,2\n", "'score' and 'comet' would both be the metric 'comet'"),
        (f"id,system,metric,score,value\nc0,{A},comet,1,2\n", "'score' and 'value' would both be"),
        ("id,comet\nc0,1\n", "no column 'system'"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        launched(tmp_path, table)


def test_a_metrics_model_may_be_a_folder_beside_the_file(tmp_path):
    from tests.analysis.metrics.tiny_encoders import save_encoder

    save_encoder(tmp_path / "nli", "bert")
    metrics = {"names": ["faithful_k"], "entailment_model": "./nli"}
    experiment = launch(write_experiment(tmp_path, 2, [A, B], metrics=metrics))
    work()
    assert experiment.scorings.get().scores.filter(top__gt=0).count() == 4
    exports.export(experiment, tmp_path / "export")
    assert str(tmp_path / "nli") in (tmp_path / "export/experiment.toml").read_text()


def test_scores_by_line_reach_a_sample_of_the_lines(tmp_path):
    (tmp_path / "lines.txt").write_text("".join(f"Line {line}\n" for line in range(1, 21)))
    (tmp_path / "comet.csv").write_text("line,a\n" + "".join(f"{line},{line / 4}\n" for line in range(1, 21)))
    path = write_experiment(tmp_path, rating=None, metrics={"names": [], "files": ["comet.csv"]})
    tables = {
        "data": {"lines": {"source": "lines.txt"}, "sample": 3},
        "systems": [{"name": "a", "responses": "lines.txt"}],
    }
    path.write_text(tomli_w.dumps(tomllib.loads(path.read_text()) | tables))
    experiment = launch(path)
    work()
    scores = dict(experiment.scorings.get().scores.values_list("response__context__item_id", "top"))
    assert len(scores) == 3 and scores == {line: int(line) / 4 for line in scores}
