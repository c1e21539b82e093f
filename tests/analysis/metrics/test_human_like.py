import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from knoblab_analysis.metrics import METRICS
from knoblab_analysis.metrics.base import Options
from knoblab_analysis.metrics.choosing import MetricsSpec, check_contexts, choose
from knoblab_analysis.metrics.critic import why_unfit
from knoblab_analysis.metrics.scorer import Scorer
from knoblab_analysis.models import Score
from knoblab_analysis.ratings.answers import categories
from knoblab_analysis.results.comparisons import compare_metric
from knoblab_core.errors import UserError
from knoblab_core.models import Job
from knoblab_generation.data.contexts import Item
from knoblab_generation.models import Response
from knoblab_generation.pipeline import ResponseKey
from tests.factories import launch, work, write_experiment

METRIC = METRICS["human_like"]


def noise(count, seed):
    """Texts that only a leak could tell apart."""
    draw = random.Random(seed)
    return [" ".join("".join(draw.choices("abcdefghij", k=5)) for _ in range(4)) for _ in range(count)]


def contexts(human, groups=None):
    return [Item(f"c{n}", {"source": f"{n}"}, text, group=groups[n] if groups else "") for n, text in enumerate(human)]


def scores(items, *runs):
    texts = {
        ResponseKey(item.item_id, "a", run): text
        for run, its_texts in enumerate(runs, 1)
        for item, text in zip(items, its_texts, strict=True)
    }
    return [ratio[0] for ratio in Scorer(items, texts, Options(), None).score(METRIC, list(texts))]


def test_two_halves_of_real_human_responses_are_at_chance_and_copied_knowledge_is_not(data):
    lines = (data / "topical-chat-grounded/valid_freq.jsonl").read_text().splitlines()
    rows = random.Random(0).sample([json.loads(line) for line in lines], 500)
    items = contexts([row["response"] for row in rows[:250]], [row["conversation_id"] for row in rows[:250]])
    # Twice the standard error of 250 tosses of a coin, times 1.5, is 0.095.
    assert np.mean(scores(items, [row["response"] for row in rows[250:]])) == pytest.approx(0.5, abs=0.095)
    assert np.mean(scores(items, [row["knowledge"] for row in rows[:250]])) < 0.15


def test_a_copy_of_the_human_responses_ties_and_one_stock_reply_loses_even_if_a_person_gave_it():
    human = [*noise(59, 0), "I do not know."]
    assert scores(contexts(human), human) == [0.5] * 60
    assert scores(contexts(human), ["I do not know."] * 60) == [0] * 59 + [0.5]


@pytest.mark.parametrize("leak", ["duplicates", "groups", "borrowed", "same context"])
def test_nothing_is_learnt_from_related_contexts(leak):
    human, system = noise(80, 0), noise(80, 1)
    items = {
        "duplicates": contexts(human * 2),
        "groups": contexts(human + [text[6:] + " " + text[:5] for text in human], [f"g{n % 80}" for n in range(160)]),
        "borrowed": contexts(human),
        "same context": [
            replace(item, segments={"source": f"{n % 80}"}) for n, item in enumerate(contexts(human + noise(80, 2)))
        ],
    }[leak]
    texts = human[1:] + human[:1] if leak == "borrowed" else system * 2
    assert 0.33 < np.mean(scores(items, texts)) < 0.67


def test_human_responses_drawn_at_random_are_at_chance_in_every_run():
    human = noise(500, 0)
    runs = [random.Random(run).choices(human, k=500) for run in range(2)]
    # Twice the standard error of 500 tosses of a coin, times 1.5, is 0.067.
    assert np.reshape(scores(contexts(human), *runs), (2, 500)).mean(axis=1) == pytest.approx([0.5, 0.5], abs=0.067)


def test_a_score_depends_on_neither_further_runs_nor_the_order_of_contexts():
    items, first = contexts(noise(50, 0)), noise(50, 1)
    alone = scores(items, first)
    assert scores(items, first, noise(50, 2), first)[:50] == alone == scores(items[::-1], first[::-1])[::-1]


def test_errors_are_half_as_large_again_as_a_paired_t_tests_and_the_tests_over_runs_are_withheld():
    top = np.random.default_rng(0).integers(0, 2, (2, 2, 60)).astype(float)  # systems, runs, contexts
    keys = pd.MultiIndex.from_product(
        [["a", "b"], [1, 2], range(60), [""]], names=["system", "run", "item_id", "group"]
    )
    frame = pd.DataFrame({name: categories(column.astype(str)) for name, column in keys.to_frame(index=False).items()})
    _, (primary, *classic) = compare_metric(frame.assign(top=top.ravel(), bottom=1.0), METRIC.scale(), ["a", "b"])
    t = stats.ttest_rel(*top.mean(axis=1)).statistic / 1.5
    assert primary.p == pytest.approx(2 * stats.t.sf(abs(t), 59))
    assert classic and all(np.isnan(row.p) for row in classic)


def test_it_is_no_default_and_says_how_many_contexts_it_needs():
    assert "human_like" not in choose(MetricsSpec(), ["source"], noise(100, 0), generated=True)
    with pytest.raises(UserError, match="needs 50 contexts with different human responses, and there are 49"):
        check_contexts(["human_like"], contexts(noise(49, 0) * 2))
    with pytest.raises(UserError, match="needs 10 groups"):
        check_contexts(["human_like"], contexts(noise(60, 0), ["a", "b"] * 30))


def test_best_of_cannot_choose_by_it():
    assert "one candidate has no score" in why_unfit(METRIC)


def launched(folder, count, name="study"):
    wordings = noise(80, 1)
    path = write_experiment(
        folder, count, ["a"], lambda n, _: f"It is {n + 7}." if n % 2 else f"It is {ord(wordings[n][0])}.", name
    )
    text = path.read_text().replace("names = []", 'names = ["human_like"]').replace("[rating]", "")
    path.write_text(text.replace("systems = [", 'systems = [{ name = "human", responses = "reference" },'))
    return launch(path)


def stored(experiment):
    rows = Score.objects.filter(scoring__experiment=experiment, top__isnull=False)
    return set(rows.values_list("response__system__name", "response__context__item_id", "top"))


@pytest.mark.django_db
def test_added_contexts_renew_every_score_and_the_reference_has_none(tmp_path):
    with pytest.raises(UserError, match="needs 50 contexts"):
        launched(tmp_path, 49)
    experiment = launched(tmp_path, 50)
    work()
    before = stored(experiment)
    assert len(before) == 50 and {system for system, _, _ in before} == {"a"}
    launched(tmp_path, 80)
    assert not stored(experiment)
    fresh = launched(tmp_path, 80, "fresh")
    work()
    assert stored(experiment) == stored(fresh) and not before <= stored(fresh)


@pytest.mark.django_db
def test_a_system_that_lacks_a_response_is_not_scored_and_its_job_says_why(tmp_path):
    experiment = launched(tmp_path, 50)
    Response.objects.filter(system__name="a", context__item_id="c3").delete()
    work()
    assert not stored(experiment)
    assert "1 have none" in Job.objects.get(status="failed").error
