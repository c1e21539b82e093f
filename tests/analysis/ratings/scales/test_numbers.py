from math import isnan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.results.analysis import About, analyse
from knoblab_core.errors import UserError
from tests.analysis.ratings.scales.answered import read, repeated, table

FIVE = {1: 5, 2: 18, 3: 19, 4: 23, 5: 3}
SLIDER = dict.fromkeys(range(0, 101, 3), 2)


@pytest.mark.parametrize(
    ("rest", "stray", "times"),
    [
        (FIVE, 9, 1),
        (FIVE, 9, 200),
        (FIVE, 8, 4),
        (FIVE, 44, 1),
        (FIVE, -1, 3),
        (FIVE, -99, 2),
        (FIVE | {6: 9, 7: 4}, 9, 3),
        ({0: 30, 1: 30}, 9, 2),
        ({3: 9, 4: 30, 5: 30}, 9, 2),
        ({0: 61, -1: 40, -2: 15}, -25, 4),
        ({-2: 9, -1: 9, 0: 9, 1: 9, 2: 9}, -9, 2),
        ({0.1: 5, 0.35: 5, 0.9: 5}, 50, 1),
        (SLIDER, -999, 2),
        (SLIDER, -99, 2),
        (SLIDER, -1, 2),
        (SLIDER, 999, 2),
    ],
)
def test_a_number_far_apart_is_refused_and_either_option_settles_it(rest, stray, times):
    answers = [stray] * times + repeated(rest)
    with pytest.raises(UserError, match=rf"also has {stray} \(.*given.csv, rows? 2\b.*--missing.*--scale"):
        read(np.array(answers, dtype=object))
    assert read(answers, missing=str(stray))[1] == repeated(rest)
    assert read(answers, scale=f"slider:{min(answers)}-{max(answers)}")[1] == answers


def test_codes_at_both_ends_are_named_together():
    with pytest.raises(UserError, match="--missing=-99,98,99"):
        read(repeated(FIVE | {-99: 1, 98: 2, 99: 2}))


@pytest.mark.parametrize(
    "counts",
    [
        {0: 50, 1: 20, 2: 10, 3: 4, 4: 1, 9: 1},
        {0: 50, 1: 20, 2: 10, 3: 4, 5: 2, 9: 1, 17: 1, 40: 1},
        {0: 5, 1: 20, 5: 18},
        {0: 70, 1: 20, 2: 5, 5: 25, 6: 4, 10: 3, 25: 1},
        {0: 3, 25: 3, 50: 9, 75: 9, 100: 4},
        {0: 3, 100: 40},
        {2: 1, 85: 3, 90: 9, 95: 4, 100: 20},
        {0: 9, 5: 4, 10: 3, 20: 1, 99: 1},
        {1: 2, 7: 9, 8: 30, 9: 30, 10: 9},
        FIVE | {7: 1},
        {-1: 9, 1: 9},
        {-1: 9, 0: 9, 1: 9},
        {-3: 1, 0: 9, 1: 9, 2: 9, 3: 9},
    ],
)
def test_a_long_tail_and_a_sparse_scale_keep_every_number(counts):
    assert read(repeated(counts))[1] == repeated(counts)


def test_a_labelled_answer_that_is_no_opinion_is_refused():
    answers = ["Bad (1)", "Fair (2)", "Good (3)", "Don't know (4)"]
    with pytest.raises(UserError, match="--missing 4"):
        read(answers)
    assert read(answers, missing="4")[1] == [1, 2, 3]


def test_a_number_among_yes_and_no_is_not_dropped():
    with pytest.raises(UserError, match="mixes numbers with words"):
        read(repeated({"yes": 30, "no": 30, "2": 1}))


@pytest.mark.parametrize(("low", "bins"), [(0, [[0, 1], [2], [3, 4]]), (1, [[1, 2], [3], [4, 5]]), (2, []), (-2, [])])
def test_bins_are_inferred_only_from_0_or_1(low, bins):
    assert read(list(range(low, low + 5)))[0].bins == bins


def test_an_inferred_continuous_scale_has_no_margin_until_one_is_declared():
    answers = repeated(SLIDER)
    assert isnan(read(answers)[0].equivalence_margin)
    assert read(answers, margin="3")[0].equivalence_margin == 3
    assert read(answers, scale="0-100")[0].equivalence_margin == 5
    assert read(repeated(FIVE))[0].equivalence_margin == pytest.approx(0.2)


def test_a_declared_scale_that_the_answers_contradict_is_refused():
    with pytest.raises(UserError, match=r"94% of the answers .* Correct --scale"):
        read(repeated(SLIDER | {0: 0, 3: 4}), scale="1-5")


def test_a_rubric_that_does_not_hold_every_number_is_refused():
    older = Scale.from_dict({"name": "quality", "type": "likert", "low": 1, "high": 5, "margin": None}, "rubric.json")
    assert read(repeated(FIVE), [older])[1] == repeated(FIVE)
    with pytest.raises(UserError, match=r"rubric.json gives 'quality' .* '6'"):
        read(repeated(FIVE | {6: 1}), [older])


def test_a_rubric_far_wider_than_the_scores_is_doubted():
    about = About(criteria=[Scale(name="quality", type="slider", low=0, high=100)])
    [note] = analyse(table(repeated(FIVE)), about).notes
    assert "only run from 1 to 5, on a scale of 0 to 100" in note
    assert analyse(table(repeated(SLIDER)), about).notes == []


def test_what_an_earlier_analysis_inferred_is_inferred_anew():
    earlier = Scale.model_validate_json(read([1, 2, 3])[0].model_dump_json())
    scale, scores, _ = read(repeated(FIVE), [earlier])
    assert (scale.high, scale.inferred, scores) == (5, True, repeated(FIVE))


NUMBERS = st.one_of(st.integers(-3, 12), st.integers(-1000, 1000), st.integers(-50, 50).map(lambda n: n / 4))


def outcome(answers):
    try:
        scale, scores, _ = read(np.array(answers, dtype=object))
    except UserError:
        return None
    return scale, sorted(scores)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(NUMBERS, st.integers(1, 30), min_size=1, max_size=10))
def test_inference_keeps_every_number_or_refuses(counts):
    found = outcome(repeated(counts))
    assert found is None or found[1] == sorted(repeated(counts))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(NUMBERS | st.sampled_from(["yes", "No", "no", "None", "", "Minor"]), min_size=1), st.randoms())
def test_the_order_of_rows_does_not_matter(answers, random):
    assert outcome(answers) == outcome(random.sample(answers, len(answers)))


def test_simulated_counts_and_sliders_are_seldom_refused():
    rng = np.random.default_rng(0)
    samples = [rng.negative_binomial(1, 1 / (1 + mean), 200) for mean in (0.5, 1, 2, 5) for _ in range(25)]
    samples += [(100 * rng.beta(a, b, 20)).round() for a, b in ((1, 1), (5, 1), (1, 5), (0.3, 0.3)) for _ in range(25)]
    assert sum(outcome(sample) is None for sample in samples) <= 2


def test_bins_for_a_scale_that_takes_none_are_refused_where_they_name_it():
    assert read([0, 1, 5], scale="spans", bins="0,1-5")[0].bins == []
    with pytest.raises(UserError, match="--bins names 'quality'"):
        read([0, 1, 5], scale="spans", bins="quality=0,1-5")
