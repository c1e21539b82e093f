import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import knoblab
from knoblab_analysis import planner
from knoblab_analysis.stats.power import Components
from knoblab_core.errors import UserError
from tests.factories import rows

CLEAN = pd.DataFrame(
    [
        (f"{n:03d}", s, f"r{r}", "quality", 1 + (n * n + 2 * r * n + 3 * (s == "b")) % 5)
        for n in range(12)
        for s in "ab"
        for r in range(5)
    ],
    columns=["item_id", "system", "rater_id", "criterion", "score"],
)
AB_ONLY = {"Coherence": 0.1326, "Grammaticality": 0.0438, "Repetition": 0.2033}


def raw_alpha(results):
    return results.agreement.query("scale == 'raw'").set_index(["criterion", "level"])


def test_every_reference_alpha_is_reproduced(data):
    for file, expected in pd.read_csv(data / "ratings/reference_alpha.csv").groupby("file"):
        found = raw_alpha(knoblab.analyze(data / "ratings" / file))
        for row in expected.itertuples():
            if "d2t" in file:
                assert found.loc[(row.criterion, "nominal"), "alpha"] == pytest.approx(AB_ONLY[row.criterion], abs=5e-5)
                continue
            assert list(found.loc[(row.criterion, "nominal"), ["units", "ratings"]]) == [row.units, row.ratings]
            for level in ("nominal", "ordinal", "interval"):
                if not np.isnan(value := getattr(row, f"alpha_{level}")):
                    ours = found["alpha"].get((row.criterion, level), found.loc[(row.criterion, "nominal"), "alpha"])
                    assert ours == pytest.approx(value, abs=5.01e-5), (file, row.criterion, level)


def test_raw_rankme_files_need_no_editing(data):
    options = {"item": "mr_id", "system": "team", "scores": "informativeness,naturalness,quality"}
    for raw, long in [("stp1_*.csv", "long_setup1.csv"), ("stp2_*.csv", "long_setup2.csv")]:
        found = knoblab.analyze(sorted((data / "ratings/rankme").glob(raw)), **options)
        pd.testing.assert_frame_equal(found.agreement, knoblab.analyze(data / "ratings/rankme" / long).agreement)


def test_mechanical_turk_batches_need_no_editing(data, site):
    batches = sorted((data / "ratings/reprohum-d2t-mturk").glob("Batch*"))
    assert "Answer.best_coh" in site.run("analyze", *batches, "--out", "out", code=1)
    printed = site.run("analyze", *batches, "--scores", "Answer.best_coh", "--out", "out")
    assert "best_coh: A/B choice" in printed
    assert re.search(r"2 ratings were not on their criterion's scale.*\d+ \('5'\)", printed)
    assert float(rows(site.folder / "out/agreement.csv")[0]["alpha"]) == pytest.approx(0.1326, abs=5e-5)
    assert not (site.folder / "home").exists()


def test_win_rates_are_head_to_head(data):
    given = pd.read_csv(data / "ratings/reprohum-paraphrase/long.csv")
    met = given[given["system"].isin(["lbow|dips", "dips|lbow"])]
    expected = ((met["system"] == "lbow|dips") == (met["score"] == "A")).mean()
    found = knoblab.analyze(given, baseline="lbow").comparisons.query(
        "primary and system_a == 'lbow' and system_b == 'dips'"
    )
    assert found["win_rate"].item() == pytest.approx(expected)


def test_a_european_wide_export_gives_the_clean_result(tmp_path):
    wide = (
        CLEAN.drop(columns="criterion")
        .rename(columns={"score": " Quality", "item_id": "Item ID"})
        .astype({" Quality": float})
    )
    (tmp_path / "r.csv").write_text("Ratings, March\n\n" + wide.to_csv(sep=";", decimal=",", index=False), "utf-16")
    pd.testing.assert_frame_equal(
        knoblab.analyze(tmp_path / "r.csv", scores="quality").comparisons, knoblab.analyze(CLEAN).comparisons
    )


def test_missing_junk_and_repeated_ratings_are_reported_by_row_and_change_nothing():
    extra = [
        ("000", "a", rater, "quality", score)
        for rater, score in [("x", "N/A (unclear)"), ("y", ""), ("z", 44), ("w", "good"), ("r0", 5)]
    ]
    found = knoblab.analyze(pd.concat([pd.DataFrame(extra, columns=CLEAN.columns), CLEAN]))
    assert list(zip(found.problems["row"], found.problems["problem"], strict=True)) == [
        (1, "missing"),
        (2, "missing"),
        (3, "not on the scale"),
        (4, "not on the scale"),
        (5, "repeated"),
    ]
    pd.testing.assert_frame_equal(found.systems, knoblab.analyze(CLEAN).systems)


def test_systems_that_share_no_items_get_an_unpaired_test_and_a_warning(tmp_path):
    apart = CLEAN.assign(item_id=CLEAN["item_id"] + CLEAN["system"]).drop(columns="rater_id")
    found = knoblab.analyze(apart, tmp_path).comparisons.query("primary").iloc[0]
    a, b = (apart[apart["system"] == s].groupby("item_id")["score"].mean() for s in "ab")
    assert (found.test, found.n, found.p) == ("unpaired", 0, pytest.approx(stats.ttest_ind(a, b).pvalue, abs=0.01))
    assert "share no context" in (tmp_path / "report.html").read_text()


def test_metrics_are_correlated_with_ratings():
    means = CLEAN.groupby(["item_id", "system"], as_index=False)["score"].mean()
    metrics = means.assign(guess=means["score"] + np.arange(len(means)) % 3).drop(columns="score")
    found = knoblab.analyze(CLEAN, metrics=metrics).correlations.set_index("method")
    assert found.loc["spearman", "r"] == pytest.approx(stats.spearmanr(metrics["guess"], means["score"]).statistic)
    assert (found["ci_low"] < found["r"]).all() and (found["r"] < found["ci_high"]).all()


def test_names_stay_text_in_html_latex_svg_and_csv(tmp_path):
    evil = r"=<script>{{x}}</script> $\input{a}_% שלום 🙂"
    knoblab.analyze(CLEAN.replace({"a": evil, "quality": "../" + evil}), tmp_path / "out")
    assert "<script>" not in (tmp_path / "out/report.html").read_text()
    assert r"\$\textbackslash{}input\{a\}\_\%" in (tmp_path / "out/tables.tex").read_text()
    assert rows(tmp_path / "out/systems.csv")[0]["system"] == "'" + evil
    assert all(ElementTree.parse(plot).getroot().tag.endswith("svg") for plot in (tmp_path / "out").glob("*.svg"))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_the_planner_agrees_with_the_textbook_where_raters_have_no_tastes():
    # Paired differences with variance 2 * (0.5 + 0.5 / 5) = 1.2, so a difference of 0.2 is an effect of 0.1826.
    from statsmodels.stats.power import TTestPower

    plans = planner.plan(planner.Question(difference=0.2, raters=2000), Components(0.5, 0, 0.5))
    five = next(plan for plan in plans if plan.design == "5 raters")
    assert five.contexts == pytest.approx(TTestPower().solve_power(0.2 / 1.2**0.5, alpha=0.05, power=0.8), rel=0.03)
    assert plans[0].recommended and plans[0].cost == min(plan.cost for plan in plans)


def test_plan_takes_a_budget_and_a_pilot(data, site):
    pilot = data / "ratings/usr-topical-chat/long.csv"
    lines = site.run("plan", "--budget", 300, "--pilot", pilot, "--on", "Overall").splitlines()
    assert lines[0].startswith("Variances in the pilot")
    assert all(290 < float(line.removesuffix("recommended").split()[-1]) <= 300 for line in lines[3:])
    assert "give the difference" in site.run("plan", code=1)


@pytest.mark.parametrize(
    ("column", "typed"),
    [("system", "B"), ("system", "b."), ("system", "\uff42"), ("criterion", "Quality"), ("rater_id", "R0")],
)
def test_a_name_typed_in_two_ways_is_refused_with_both_rows(tmp_path, column, typed):
    table = CLEAN.copy()
    table.loc[15, column] = typed
    table.to_csv(tmp_path / "typed.csv", index=False)
    with pytest.raises(
        UserError, match=rf"row 17: the {column} .* is nearly .*, row {7 if column == 'system' else 2}\)"
    ):
        knoblab.analyze(tmp_path / "typed.csv")
