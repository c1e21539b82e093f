"""A study of error spans, from the portal to the export and back through `analyze`. Its marks are simulated."""

import json

import pytest

from knoblab.api.analysis import analyze
from knoblab_analysis.export import exports
from knoblab_annotation.crowd import raters
from knoblab_annotation.models import Rater
from tests.factories import SYSTEMS, launch, rows, visitors, write_experiment
from tests.markup import texts
from tests.platform.launcher.researchers import signed_in

pytestmark = pytest.mark.django_db

ODD = 'a "severity":"major"}'  # a category that looks like a part of the stored answer
RUBRIC = {
    "criteria": [
        {
            "name": "errors",
            "type": "spans",
            "question": "Mark the errors.",
            "categories": ["Wrong", ODD],
            "severities": {"minor": 0.1, "major": 5},
        }
    ]
}
TEXT = "😀 =1+1 \n<b>wrong</b> 中文 kind "  # 29 code points, and then the system's digit


def marks_by(place, wording):
    """System 0 has no errors. The first rater finds two more in the others than the rest do."""
    if wording[-1] == "0":
        return []
    found = [{"start": 2, "end": 20, "category": "Wrong", "severity": "major"}]
    if place == 0:
        found.append({"start": 21, "end": 22, "category": ODD, "severity": "minor"})
        found.append({"start": 30, "end": 30, "category": "Wrong", "severity": "minor"})
    return found


def study(folder, marks=marks_by):
    """Of three systems, the last two write the same. The last of four raters is excluded."""
    rating = {"rubric": RUBRIC, "raters_per_response": 4, "contexts_per_rater": 3}
    path = write_experiment(
        folder, 3, SYSTEMS, lambda context, system: TEXT + str(min(SYSTEMS.index(system), 1)), rating=rating
    )
    experiment = launch(path)
    for place, visitor in enumerate(visitors(experiment, 4)):
        visitor.rate_all(lambda wording, place=place: [json.dumps(marks(place, wording))])
    raters.exclude(Rater.objects.get(number=4), "a test", if_full="close")
    return experiment


def assert_analyze_repeats(export):
    again = export.with_name("again")
    analyze(export / "ratings.csv", again)
    for name in ("systems", "comparisons", "agreement", "span_counts"):
        assert rows(again / f"{name}.csv") == rows(export / f"{name}.csv")


@pytest.mark.parametrize("public", [False, True])
def test_the_export_has_each_mark_and_its_penalty_and_analyze_repeats_it(tmp_path, public):
    out = tmp_path / "out"
    results = exports.export(study(tmp_path), out, public=public)
    spans = rows(out / "spans.csv")
    assert len(spans) == 3 * 2 * (3 + 1 + 1)  # contexts, systems with errors, and the three raters' marks
    assert {(row["start"], row["end"], row["severity"], row["text"]) for row in spans} == {
        ("2", "20", "major", "'=1+1 \n<b>wrong</b>"),
        ("21", "22", "minor", "中"),
        ("30", "30", "minor", ""),
    }
    assert {row["rater_id"][0] == "P" for row in spans} == {public}
    assert {row["status"] for row in rows(out / "spans_uncounted.csv")} == {"excluded"}
    assert {row["score"] for row in rows(out / "ratings.csv")} == {"0", "5", "5.2"}
    assert results.systems["mean"].tolist() == pytest.approx([0, 15.2 / 3, 15.2 / 3])
    words = results.agreement.set_index("scale").loc["words"]
    assert (words["units"], words["ratings"]) == (3 * 2 * 7, 3 * 2 * 7 * 3)  # a shared text counts once
    assert "words marked for errors" in (out / "datasheet.md").read_text()
    assert_analyze_repeats(out)


def test_a_study_with_no_errors_at_all_is_analysed(tmp_path):
    exports.export(study(tmp_path, lambda place, wording: []), tmp_path / "out")
    assert rows(tmp_path / "out/spans.csv") == []
    assert_analyze_repeats(tmp_path / "out")


def test_a_study_that_nobody_has_rated_exports(tmp_path):
    exports.export(launch(write_experiment(tmp_path, rating={"rubric": RUBRIC})), tmp_path / "out")
    assert rows(tmp_path / "out/spans.csv") == []


def test_the_board_and_the_explorer_know_the_marks_and_the_blind_report_does_not(tmp_path):
    experiment = study(tmp_path)
    client = signed_in("admin")
    assert texts(client.get(f"/experiments/{experiment.id}/raters/?live").text, "td").count("1.00") == 3
    exports.export(experiment, tmp_path / "out", for_page=True)
    assert "<mark" in (tmp_path / "out/full.part").read_text()
    blind = (tmp_path / "out/blind.part").read_text()
    assert "<mark" not in blind
    assert "by category" not in blind

    page = client.get(f"/experiments/{experiment.id}/responses/").text
    assert set(texts(page, ".scores li")) >= {"errors, mean 0", "errors, mean 5.07"}
    assert set(texts(page, ".shaded [data-raters='3']")) == {"=1+1 <b>wrong</b>"}
    assert set(texts(page, ".shaded [data-raters='1']")) == {"中"}


def test_spans_can_decide_a_planned_look(tmp_path):
    plan = {"looks": 2, "differences": {"errors": 0.5}}
    rating = {"rubric": RUBRIC, "raters_per_response": 1, "stop_early": plan}
    path = write_experiment(
        tmp_path, 12, SYSTEMS[:2], lambda _, system: TEXT + str(SYSTEMS.index(system)), rating=rating
    )
    experiment = launch(path)
    (visitor,) = visitors(experiment, 1)
    for page in range(6):
        visitor.rate(lambda wording, page=page: [json.dumps(marks_by(page % 2, wording))])
    results = exports.export(experiment, tmp_path / "out")
    (decision,) = results.decisions.itertuples()
    assert (decision.decision, decision.look, decision.holds) == ("different", 1, True)
    assert decision.difference == pytest.approx((5.2 + 5) / 2)
    assert_analyze_repeats(tmp_path / "out")


def test_an_export_before_any_rating_gives_no_advice_on_scales(tmp_path):
    exports.export(launch(write_experiment(tmp_path, 3, rating={"rubric": RUBRIC})), tmp_path / "out")
    assert "--scale" not in (tmp_path / "out/report.html").read_text()
