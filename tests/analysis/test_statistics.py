import re

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.inter_rater import fleiss_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttost_paired

import knoblab
from knoblab_analysis.stats import alpha
from knoblab_analysis.stats.alpha import Coincidences
from knoblab_analysis.stats.classic import range_tail
from knoblab_analysis.stats.jackknife import Ratings, recode
from knoblab_analysis.stats.means import Means
from knoblab_analysis.stats.multiple import holm

LEVELS = ["nominal", "ordinal", "interval"]


@st.composite
def studies(draw):
    """Simulated, unbalanced ratings with groups, runs and gaps."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = (draw(st.integers(4, 7)), 2, draw(st.integers(1, 2)), draw(st.integers(2, 5)))
    context, system, run, rater = np.nonzero(rng.random(shape) < draw(st.floats(0.5, 1)))
    assume(len(set(system)) == 2)
    response = recode(context, system, run)
    score = rng.integers(1, draw(st.sampled_from([3, 6, 101])), len(context)).astype(float)
    return Ratings(score, context, context // draw(st.integers(1, 2)), rater, system, response, response)


def package_alpha(ratings, level):
    matrix = np.full((ratings.rater.max(initial=0) + 1, ratings.unit.max(initial=0) + 1), np.nan)
    matrix[ratings.rater, ratings.unit] = ratings.score
    pairable = matrix[:, np.isfinite(matrix).sum(0) > 1]
    if len(set(pairable[np.isfinite(pairable)])) < 2:
        return np.nan
    return krippendorff.alpha(pairable, level_of_measurement=level)


@given(studies(), st.sampled_from(LEVELS))
def test_alpha_equals_the_krippendorff_package(ratings, level):
    assert Coincidences(ratings).alpha(level) == pytest.approx(package_alpha(ratings, level), abs=1e-9, nan_ok=True)


@given(studies(), st.sampled_from(LEVELS), st.sampled_from([40, 1 << 20]))
def test_alphas_jackknife_equals_leaving_out_by_brute_force(ratings, level, chunk):
    table = Coincidences(ratings)
    assume(len(table.values) > 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alpha, "CHUNK", chunk)
        found, used = table.left_out([level], raters=True)[level], table.ratings
    for ours, codes in [(found.groups, used.group), (found.raters, used.rater), (found.cells, used.cell)]:
        expected = [package_alpha(used.where(codes != code), level) for code in np.unique(codes)]
        np.testing.assert_allclose(ours, expected, atol=1e-9)


def context_means(ratings):
    frame = pd.DataFrame({name: getattr(ratings, name) for name in ("score", "context", "system", "response")})
    table = frame.groupby(["context", "system", "response"])["score"].mean().groupby(["context", "system"]).mean()
    return table.unstack().reindex(columns=[0, 1])


@given(studies(), st.booleans())
def test_a_differences_jackknife_equals_leaving_out_by_brute_force(ratings, disjoint):
    def difference(some):
        means = context_means(some)
        return means[0].mean() - means[1].mean() if disjoint else (means[0] - means[1]).mean()

    shared = context_means(ratings).dropna().index
    used = ratings.where(ratings.context % 2 == ratings.system if disjoint else np.isin(ratings.context, shared))
    assume(len(set(used.system)) == 2)
    found = Means(used if disjoint else ratings).difference(0, 1)
    assert found.value == pytest.approx(difference(used))
    for ours, codes in [(found.groups, used.group), (found.raters, used.rater), (found.cells, used.cell)]:
        np.testing.assert_allclose(
            ours, [difference(used.where(codes != code)) for code in np.unique(codes)], atol=1e-9
        )


def test_krippendorffs_own_example():
    given = ["1 2 3 3 2 1 4 1 2 . . .", "1 2 3 3 2 2 4 1 2 5 . 3", ". 3 3 3 2 3 4 2 2 5 1 .", "1 2 3 3 2 4 4 1 2 5 1 ."]
    frame = pd.DataFrame(
        [(u, r, v) for r, row in enumerate(given) for u, v in enumerate(row.split())],
        columns=["item", "rater", "score"],
    )
    assert list(knoblab.analyze(frame).agreement["alpha"][:3]) == pytest.approx(
        [0.743421, 0.815388, 0.849107], abs=1e-6
    )


@pytest.mark.parametrize("count", [2, 4, 20])
@pytest.mark.parametrize("df", [2, 12, 31, 800, 50_000])
def test_the_studentized_range_equals_scipys(count, df):
    for q in (0.1, 2, 4, 7):
        assert range_tail(q, count, df) == pytest.approx(stats.studentized_range.sf(q, count, df), abs=1e-7)


@given(st.lists(st.floats(0, 1), min_size=1))
def test_holm_equals_statsmodels(p):
    np.testing.assert_allclose(holm(np.array([*p, np.nan]))[:-1], multipletests(p, method="holm")[1])


def test_tukey_reproduces_a_published_table(data):
    folder = data / "ratings/reprohum-paraphrase"
    found = (
        knoblab.analyze(folder / "item_scores.csv")
        .comparisons.query("test == 'tukey'")
        .set_index(["system_a", "system_b"])
    )
    published = re.findall(
        r"(\w+) +(\w+)((?: +[\d.]+){4}) +True", (folder / "published_anova_tukeyhsd.txt").read_text()
    )
    assert len(published) == 6
    for a, b, figures in published:  # it gives b minus a
        row, sign = (found.loc[b, a], 1) if (b, a) in found.index else (found.loc[a, b], -1)
        ours = [sign * row.difference, row.p, *sorted([sign * row.ci_low, sign * row.ci_high])]
        assert ours == pytest.approx([float(figure) for figure in figures.split()], abs=5e-5)


def test_with_few_raters_the_tests_equal_scipys_and_statsmodels():
    scores = np.random.default_rng(1).integers(1, 6, (30, 2, 3))  # contexts, systems, raters
    frame = pd.DataFrame(
        [(*at, scores[at]) for at in np.ndindex(scores.shape)], columns=["item", "system", "rater", "score"]
    )
    results = knoblab.analyze(frame, margin=0.6)
    found, (a, b) = results.comparisons.set_index("test"), scores.mean(2).T
    assert list(found.index[found["primary"]]) == ["paired"]
    paired = stats.ttest_rel(a, b)
    assert list(found.loc["paired", ["p", "ci_low", "ci_high"]]) == pytest.approx(
        [paired.pvalue, *paired.confidence_interval()]
    )
    assert found.loc["paired", "p_equivalent"] == pytest.approx(ttost_paired(a, b, -0.6, 0.6)[0])
    assert found.loc["t", "p"] == pytest.approx(stats.ttest_ind(scores[:, 0].ravel(), scores[:, 1].ravel()).pvalue)
    counts = np.array([np.bincount(unit, minlength=6) for unit in scores.reshape(-1, 3)])
    assert results.agreement["fleiss_kappa"][0] == pytest.approx(fleiss_kappa(counts))


def test_near_unanimous_ratings_are_explained_and_one_value_is_undefined(tmp_path):
    # 100 texts, two raters, and one "no" each on different texts:
    # agreement is 0.98, and chance by Gwet is 2 * 0.99 * 0.01.
    frame = pd.DataFrame(
        [(n, r, int(n != r), 1) for n in range(100) for r in (0, 1)], columns=["item", "rater", "fluent", "same"]
    )
    found = knoblab.analyze(frame, tmp_path, scores=["fluent", "same"]).agreement
    assert found["gwet_ac1"][0] == pytest.approx((0.98 - 0.0198) / (1 - 0.0198))
    report = (tmp_path / "report.html").read_text()
    assert "Alpha is low because nearly all answers are alike" in report
    assert "Agreement on same is undefined: only one value" in report
    assert "same,raw,nominal,,,," in (tmp_path / "agreement.csv").read_text()
