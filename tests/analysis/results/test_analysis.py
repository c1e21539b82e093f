"""What the results say of the simulated ratings as a whole."""

import knoblab
from tests.analysis.simulated import CLEAN


def test_unnamed_raters_ratings_are_counted_beside_named_ones():
    named, unnamed = CLEAN[CLEAN["rater_id"] != "r0"], CLEAN[CLEAN["rater_id"] == "r0"].drop(columns="rater_id")
    assert knoblab.analyze([named, unnamed]).counts.ratings == len(CLEAN)


def test_too_many_splits_to_report_are_named_in_a_note():
    results = knoblab.analyze(CLEAN.assign(item_id=CLEAN["item_id"] + CLEAN["rater_id"], split=CLEAN["item_id"]))
    assert results.systems_by_split["split"].nunique() == 12
    assert not results.notes
    items = CLEAN["item_id"] + CLEAN["rater_id"]
    results = knoblab.analyze(CLEAN.assign(item_id=items, split=items))
    assert results.systems_by_split.empty
    assert any("60 splits" in note for note in results.notes)
