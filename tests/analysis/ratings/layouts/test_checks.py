"""Simulated ratings with one column that the reading ignores."""

import numpy as np
import pandas as pd
import pytest

import knoblab
from knoblab_analysis.ratings.options import Options
from knoblab_analysis.ratings.outside import propose, read_ratings
from knoblab_core.errors import UserError
from tests.analysis.simulated import CLEAN

OTHERS = CLEAN.assign(rater_id=CLEAN["rater_id"] + "x")


def read(*frames, **options):
    return read_ratings(frames, Options(**options))


def refusal(*frames, **options):
    with pytest.raises(UserError) as caught:
        read(*frames, **options)
    return str(caught.value)


@pytest.mark.parametrize("name", ["JudgeName", "beoordelaar"])
def test_a_missed_rater_is_found_by_name_or_by_values(name):
    frame = CLEAN.rename(columns={"rater_id": name})
    assert f"--rater {name}" in refusal(frame)
    assert read(frame, rater=name).answers["rater_id"].nunique() == 5
    assert set(read(frame, ignore=name).answers["rater_id"]) == {""}


def test_a_missed_rater_and_criterion_are_found_together():
    frame = pd.concat([CLEAN, CLEAN.assign(criterion="wit")]).rename(columns={"rater_id": "wer", "criterion": "was"})
    assert "--rater wer" in refusal(frame) and "--criterion was" in refusal(frame)


def test_a_column_that_explains_repeats_is_named():
    frame = pd.concat([CLEAN.assign(talk="one"), CLEAN.assign(talk="two")])
    assert "120 of 240 ratings repeat" in refusal(frame) and "--item item_id,talk" in refusal(frame)
    assert read(frame, item="item_id,talk").answers["item_id"].nunique() == 24


def test_ids_that_start_again_in_each_file_are_refused():
    assert "--item item_id,:file" in refusal(CLEAN, CLEAN)
    assert read(CLEAN, CLEAN, item="item_id,:file").answers["item_id"].nunique() == 24


def test_other_texts_under_one_id_are_refused_though_the_raters_differ():
    frame = pd.concat([CLEAN.assign(lot="north"), OTHERS.assign(lot="south")])
    frame["antwort"] = "What " + frame["system"] + " said on " + frame["item_id"] + " in the " + frame["lot"]
    assert "differ in 'antwort'" in refusal(frame) and "--item item_id,lot" in refusal(frame)
    assert read(frame, item="item_id,lot").answers["item_id"].nunique() == 24
    assert read(frame, ignore="antwort").answers["item_id"].nunique() == 12


def test_criteria_that_different_raters_rated_are_not_merged():
    frame = pd.concat([CLEAN, OTHERS.assign(criterion="wit")]).rename(columns={"criterion": "Question"})
    assert "--criterion Question" in refusal(frame)


def test_a_tasks_id_does_not_hide_the_context():
    frame = CLEAN.assign(HITId=CLEAN["item_id"] + CLEAN["system"]).drop(columns="criterion")
    frame = frame.rename(columns={"system": "Input.system", "rater_id": "WorkerId", "score": "Answer.quality"})
    frame = frame.assign(AssignmentId=range(len(frame)), AssignmentStatus="Approved")
    assert read(frame.rename(columns={"item_id": "Input.item_id"})).answers["item_id"].nunique() == 12
    frame = frame.rename(columns={"item_id": "Input.story"})
    assert "--item Input.story" in refusal(frame)
    assert propose([frame], Options()).options.item == ()
    assert read(frame, item="HITId").answers["item_id"].nunique() == 24


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dropped", [[], ["rater_id"]])
def test_harmless_columns_are_only_stated(seed, dropped):
    rng = np.random.default_rng(seed)
    extras = {
        "row": range(len(CLEAN)),
        "seconds": rng.uniform(5, 60, len(CLEAN)).round(1),
        "country": CLEAN["rater_id"].map({"r0": "NL", "r1": "NL"}).fillna("GB"),
        "response": "What " + CLEAN["system"] + " said on <v>" + CLEAN["item_id"] + "</v>",
        "comment": rng.choice(["", "", "It was all right I think", "Too long by a good deal"], len(CLEAN)),
    }
    found = read(CLEAN.assign(**extras).drop(columns=dropped))
    assert found.reading[-1] == "Ignored: row, seconds, country, response, comment."
    assert found.notes == []


def test_too_many_criteria_are_refused_before_any_statistics():
    frame = pd.DataFrame({"item": 1, "row_id": range(1001), "score": 3})
    assert "'row_id' would give 1,001 criteria" in refusal(frame, criterion="row_id")


def test_a_column_that_fits_a_pattern_by_chance_is_refused():
    names = [f"q{item}_{system}" for item in range(3) for system in "ab"]
    frame = pd.DataFrame({name: [1, 2, 3] for name in [*names, "age_group"]})
    assert "--ignore age_group" in refusal(frame, pattern="{item}_{system}")
    assert len(read(frame, pattern="{item}_{system}", ignore="age_group").answers) == 18
    assert len(read(frame, pattern="{item}_{system}", scores=list(frame)).answers) == 21


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rater": "rater_idd"}, "no column 'rater_idd' for --rater. Did you mean 'rater_id'?"),
        ({"score": "score", "scores": "other"}, "--score and --scores both say where the scores are"),
        ({"rater": "rater_id", "raters": "other"}, "--rater and --raters both say who rated"),
        ({"score": "score,other"}, "--scores score,other"),
        ({"item": "item_id", "ignore": "item_id"}, "named twice, in --item and --ignore"),
        ({"pattern": "{itme}"}, "needs one or more of {item}"),
        ({"pattern": "Q{item}"}, "fits none of these columns"),
    ],
)
def test_options_that_contradict_or_name_nothing_are_refused(options, message):
    assert message in refusal(CLEAN.assign(other=1), **options)


def test_in_python_a_refusal_spells_the_options_as_keywords():
    with pytest.raises(UserError, match=r'keywords: rater="\.\.\.", ignore="\.\.\."'):
        knoblab.analyze(CLEAN.rename(columns={"rater_id": "coder"}))
