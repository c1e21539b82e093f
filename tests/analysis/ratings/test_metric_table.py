"""A table of automatic scores beside simulated ratings."""

import pandas as pd
import pytest

import knoblab
from knoblab_core.errors import UserError
from tests.analysis.simulated import CLEAN

METRICS = CLEAN[["item_id", "system"]].drop_duplicates().assign(guess=range(24), other=range(24, 0, -1))


def test_a_column_of_numbers_with_a_stray_word_is_named_in_a_note():
    metrics = METRICS.assign(other=[*range(23), "error"], comment="fine")
    results = knoblab.analyze(CLEAN, metrics=metrics)
    assert [metric.name for metric in results.metrics] == ["guess"]
    [note] = results.notes
    assert "row 24: 'other' holds 'error'" in note


def test_a_response_that_is_listed_again_counts_once():
    once = knoblab.analyze(CLEAN, metrics=METRICS)
    again = knoblab.analyze(CLEAN, metrics=pd.concat([METRICS, METRICS[:7]]))
    for table in ("correlations", "comparisons", "runs"):
        pd.testing.assert_frame_equal(again.tables[table], once.tables[table])


def test_two_scores_for_one_response_are_refused():
    with pytest.raises(UserError, match=r"row 25: a second 'guess' for the response of 'a' to '000'"):
        knoblab.analyze(CLEAN, metrics=pd.concat([METRICS, METRICS[:1].assign(guess=99)]))
