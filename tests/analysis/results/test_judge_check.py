"""All ratings here are simulated, but for SummEval's."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import knoblab
from knoblab_analysis.ratings.options import Options
from knoblab_analysis.ratings.outside import propose
from knoblab_core.errors import UserError

RESPONSE = ["item_id", "system"]


def people(contexts=40):
    """Three raters of the systems a, b and c, which get better in that order."""
    rng = np.random.default_rng(0)
    rows = []
    for context in range(contexts):
        for place, system in enumerate("abc"):
            truth = 2.2 + 0.8 * place + rng.normal(0, 0.6)
            for rater in ("r1", "r2", "r3"):
                score = int(np.clip(round(truth + rng.normal(0, 0.6)), 1, 5))
                rows.append((f"c{context}", system, rater, "quality", score))
    return pd.DataFrame(rows, columns=[*RESPONSE, "rater_id", "criterion", "score"])


def echo(ratings):
    """A judge that gives the raters' mean."""
    return ratings.groupby([*RESPONSE, "criterion"], as_index=False)["score"].mean().assign(rater_id="model")


def check(ratings, judge, **options):
    return knoblab.analyze(pd.concat([judge, ratings]), judges="model", **options)


def only(results):
    [row] = results.judges.itertuples()
    return row


def test_summeval_gives_the_published_figures(data):
    advantages = {
        "gemini_flash": 0.46,
        "gemini_pro": 0.44,
        "gpt-4o": 0.48,
        "llama-31": 0.58,
        "gpt-4o-mini": 0.54,
        "mistral-v03": 0.62,
    }
    criteria = ["coherence", "consistency", "fluency", "relevance"]
    results = knoblab.analyze(data / "judges/summeval.csv", scores=criteria, judges=[*advantages], judge_margin=0.2)
    overall = results.judges_overall.set_index("judge")
    assert overall["advantage"].to_dict() == pytest.approx(advantages, abs=0.005)
    assert (overall["winning_rate"] == 0).all()
    rows = results.judges.set_index(["judge", "criterion"])
    own = rows.loc["gpt-4o"].loc[criteria]
    assert list(own["advantage"]) == pytest.approx([0.7519, 0.4379, 0.2104, 0.5027], abs=5e-5)
    assert list(own["winning_rate"]) == [1, 0, 0, 0]
    assert list(own["bias"]) == pytest.approx([-0.2456, -0.7154, -1.2335, -1.1727], abs=5e-5)
    assert sorted(results.raters["rater_id"]) == ["e0", "e1", "e2"]
    # It nearly always gives the top score, as the experts do.
    assert list(rows.loc[("mistral-v03", "consistency"), ["winning_rate", "verdict"]]) == [1, "caution"]


def test_a_judge_changes_nothing_in_the_raters_tables():
    ratings = people()
    alone, judged = knoblab.analyze(ratings), check(ratings, echo(ratings)[::-1])
    assert only(judged).verdict == "passes"
    assert (judged.counts, judged.about.criteria) == (alone.counts, alone.about.criteria)
    for name, table in alone.tables.items():
        if not name.startswith("judge"):
            assert judged.tables[name].to_csv(index=False) == table.to_csv(index=False), name


def test_bias_correlations_and_furthest_texts_equal_scipys():
    ratings = people()
    means = echo(ratings)
    judge = means.assign(score=(means["score"] + np.random.default_rng(1).normal(-0.3, 1, len(means))).clip(1, 5))
    results = check(ratings, judge)
    row, gaps = only(results), judge["score"] - means["score"]
    assert row.bias == pytest.approx(gaps.mean())
    interval = stats.ttest_1samp(gaps.groupby(means["item_id"]).mean(), 0).confidence_interval()
    assert (row.bias_low, row.bias_high) == pytest.approx(tuple(interval))
    assert row.spearman == pytest.approx(stats.spearmanr(judge["score"], means["score"]).statistic)
    others = ratings.groupby(RESPONSE)["score"].transform("sum") - ratings["score"]
    assert row.raters_spearman == pytest.approx(stats.spearmanr(ratings["score"], others).statistic)
    assert list(results.judge_texts.loc[0, RESPONSE]) == list(means.loc[gaps.abs().idxmax(), RESPONSE])


def test_a_judge_that_swaps_two_systems_has_that_finding_reversed():
    ratings = people()
    judge = echo(ratings).replace({"system": {"b": "c", "c": "b"}})
    results = check(ratings, judge)
    row = only(results)
    assert (row.findings, row.reversed, row.contradicted, row.verdict) == (3, 1, 1, "fails")
    assert row.kendall_systems == pytest.approx(1 / 3)  # two pairs agree and one does not
    assert results.judge_findings.query("reversed")[["system_a", "system_b"]].to_numpy().tolist() == [["b", "c"]]
    ranks = results.judge_systems[["system", "judge_rank", "raters_rank"]].to_numpy().tolist()
    assert ranks == [["a", 3, 3], ["b", 1, 2], ["c", 2, 1]]


def test_too_few_texts_leave_it_undecided_and_say_how_many_more():
    ratings = people(7)  # 21 texts
    row = only(check(ratings, echo(ratings)))
    assert (row.verdict, row.texts_needed) == ("undecided", 9)
    assert np.isnan(row.advantage)
    assert "9 more" in row.reason


def test_missing_answers_are_counted_and_never_scored():
    ratings = people()
    judge = echo(ratings).astype({"score": object})
    judge.loc[:9, "score"] = ""
    judge.loc[10, "score"] = "I cannot say"
    results = check(ratings, judge)
    row = only(results)
    assert (row.judged, row.missing, row.compared, row.verdict) == (109, 11, 109, "caution")
    assert row.bias == pytest.approx(0)
    assert len(results.problems) == 11


@pytest.mark.parametrize("layout", ["long", "wide"])
def test_a_rated_text_that_the_judge_skipped_is_missing(layout):
    ratings = people()
    both, options = pd.concat([ratings, echo(ratings)[30:]]), {}
    if layout == "wide":
        both = both.pivot(index=RESPONSE, columns="rater_id", values="score")
        options = {"raters": list(both.columns)}
    row = only(knoblab.analyze(both, judges="model", **options))
    assert (row.judged, row.missing, row.verdict) == (90, 30, "caution")


def test_both_rankings_leave_out_a_system_that_nobody_rated():
    ratings = people(10)
    ranks = check(ratings.query("system != 'c'"), echo(ratings), scale="1-5").judge_systems.set_index("system")
    assert ranks["judge_rank"].dropna().to_dict() == ranks["raters_rank"].dropna().to_dict() == {"a": 2, "b": 1}


@pytest.mark.parametrize("column", ["judge", "JudgeName"])
def test_a_column_of_judges_beside_peoples_ratings_has_to_be_explained(column):
    ratings = people(5).assign(run=1)
    files = [ratings, echo(ratings).round().rename(columns={"rater_id": column})]
    for options in ({}, {"judges": "r1"}):
        with pytest.raises(UserError, match=f"names .?model.*--judges (r1,)?model.*--rater {column}"):
            knoblab.analyze(files, **options)
    results = knoblab.analyze(files, judges="model")
    assert (results.counts.ratings, only(results).compared) == (45, 15)
    assert knoblab.analyze(files, rater=column).counts.raters == 4


def test_where_all_files_call_their_raters_judges_those_not_named_as_models_are_people():
    ratings = people(5)
    files = [frame.rename(columns={"rater_id": "judge"}) for frame in (ratings, echo(ratings))]
    results = knoblab.analyze(files, judges="model")
    assert (results.counts.raters, only(results).compared) == (3, 15)


def test_a_text_that_two_systems_wrote_counts_once():
    ratings = people().query("system == 'a'")
    both = pd.concat([ratings, ratings.assign(system="b")]).assign(text_id=lambda frame: frame["item_id"])
    row = only(check(both, echo(both).assign(text_id=lambda frame: frame["item_id"])))
    assert (row.judged, row.compared) == (40, 40)


def test_with_no_ratings_by_people_it_is_unchecked(tmp_path):
    results = knoblab.analyze(echo(people()), tmp_path, judges="model", scale="slider:1-5", baseline="b")
    row = only(results)
    assert (row.verdict, row.findings) == ("unchecked", 3)
    assert np.isnan(row.reversed)
    assert results.systems.empty
    assert "unchecked" in (tmp_path / "report.html").read_text(encoding="utf-8").lower()


@pytest.mark.parametrize(("lower_is_better", "favours_long"), [(None, True), ("quality", False)])
def test_a_bonus_for_length_is_found_in_the_files_beside_the_ratings(tmp_path, lower_is_better, favours_long):
    ratings = people()
    judge = echo(ratings)
    lengths = np.random.default_rng(2).integers(1, 50, len(judge))
    judge["score"] = (judge["score"] + lengths / 50 - 0.5).clip(1, 5)
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    judge.rename(columns={"rater_id": "judge"}).to_csv(tmp_path / "judgements.csv", index=False)
    texts = judge[RESPONSE].assign(response=["word " * length for length in lengths])
    (tmp_path / "responses.jsonl").write_text("\n".join(map(json.dumps, texts.to_dict("records"))), encoding="utf-8")
    results = knoblab.analyze(tmp_path / "ratings.csv", lower_is_better=lower_is_better)
    row = only(results)
    assert row.favours_long == favours_long
    assert abs(row.length_judge) == pytest.approx(stats.spearmanr(lengths, judge["score"].round(10)).statistic)
    assert (results.judge_texts["text"] != "").sum() == 10
    given = knoblab.analyze(sorted(tmp_path.iterdir()), lower_is_better=lower_is_better)
    pd.testing.assert_frame_equal(given.judges, results.judges)


def test_peoples_ratings_may_be_called_judgements(tmp_path):
    people().rename(columns={"rater_id": "judge"}).to_csv(tmp_path / "judgements.csv", index=False)
    results = knoblab.analyze(tmp_path / "judgements.csv", rater="judge")
    assert (results.counts.raters, len(results.judges)) == (3, 0)


@pytest.mark.parametrize(
    ("words", "answers"), [(["red", "green"], ["red", "green"]), (["yes", "no"], ["0.6", "0.4"])], ids=["choice", "yes"]
)
def test_categories_count_by_their_matches(words, answers):
    # The judge, r1 and r2 agree. r3 differs on every other text, so the judge beats or ties with everyone.
    rows = []
    for text in range(40):
        own = {"r1": words[text % 2], "r2": words[text % 2], "r3": words[0], "model": answers[text % 2]}
        rows += [(f"c{text}", "a", rater, answer) for rater, answer in own.items()]
    frame = pd.DataFrame(rows, columns=[*RESPONSE, "rater_id", "score"])
    row = only(knoblab.analyze(frame, judges="model", scale="choice:red,green" if "red" in words else None))
    assert (row.advantage, row.winning_rate) == (1, 1)
    assert (row.matches, row.raters_matches) == pytest.approx((5 / 6, 2 / 3))


def test_a_pair_is_the_same_in_either_order():
    rows = []
    for context in range(40):
        answer, turned = ("A", "B") if context % 5 else ("B", "A")
        rows += [(context, "x", "y", "r1", answer), (context, "y", "x", "r2", turned)]
        rows.append((context, "y", "x", "model", turned))
    frame = pd.DataFrame(rows, columns=["item_id", "system_a", "system_b", "rater_id", "winner"])
    row = only(knoblab.analyze(frame, judges="model"))
    assert (row.compared, row.matches, row.findings, row.reversed, row.verdict) == (40, 1, 1, 0, "passes")
    assert row.missing == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judges": "modle"}, "no rater 'modle' for --judges. Did you mean 'model'"),
        ({"judge_margin": 0.2}, "there is none"),
        ({"judges": "model", "judge_margin": 20}, "judge_margin"),
        ({"judges": "model"}, "The judge 'model' answers '7"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, message):
    ratings = people(5)
    with pytest.raises(UserError, match=message):
        knoblab.analyze(pd.concat([ratings, echo(ratings).assign(score=7)]), **options)


def test_a_judges_repeated_rows_are_averaged_although_no_rater_repeats():
    ratings = people()
    judge = echo(ratings)
    row = only(check(ratings, pd.concat([judge.assign(score=2), judge.assign(score=5)]), repeats="mean"))
    assert row.bias == pytest.approx(3.5 - ratings["score"].mean())


@pytest.mark.parametrize("given", ["ratings.csv", "judgements.csv"])
def test_an_export_that_nobody_rated_has_no_means_by_people(tmp_path, given):
    ratings = people(5)
    ratings[:0].to_csv(tmp_path / "ratings.csv", index=False)
    judge = echo(ratings).rename(columns={"rater_id": "judge"}).assign(text_id="")
    judge.to_csv(tmp_path / "judgements.csv", index=False)
    results = knoblab.analyze(tmp_path / given)
    assert (only(results).verdict, only(results).judged, len(results.systems)) == ("unchecked", 15, 0)


def test_a_system_that_the_judges_file_spells_differently_is_refused(tmp_path):
    ratings = people(5)
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    judge = echo(ratings).rename(columns={"rater_id": "judge"}).replace({"system": {"b": "B"}})
    judge.to_csv(tmp_path / "judgements.csv", index=False)
    with pytest.raises(UserError, match=r"system 'B' in judgements\.csv is nearly 'b'"):
        knoblab.analyze(tmp_path / "ratings.csv", judges="model")


@pytest.mark.parametrize("names", [["model"], ["model", "other"]])
def test_a_lone_file_with_a_column_of_judges_must_say_what_they_are(names):
    judge = echo(people(5)).drop(columns="rater_id")
    frame = pd.concat([judge.assign(judge=name) for name in names])
    with pytest.raises(UserError, match=f"For models, pass --judges {','.join(names)}. For people, pass --rater judge"):
        knoblab.analyze(frame)
    assert list(knoblab.analyze(frame, judges=names).judges["judge"]) == names
    assert knoblab.analyze(frame, rater="judge").counts.raters == len(names)


def test_a_column_of_a_judges_scores_names_nobody():
    frame = echo(people(5)).drop(columns="rater_id").assign(llm_judge=np.linspace(0, 1, 15))
    assert knoblab.analyze(frame).counts.ratings == 15


def test_the_proposal_takes_a_baseline_that_only_a_judge_saw():
    assert propose([echo(people(5))], Options(judges="model", baseline="b")).refusal is None
