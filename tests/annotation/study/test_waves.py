import random

import pytest
from django.db.models import Sum

from knoblab.experiments import pricing
from knoblab.experiments.file import ExperimentFile, resolve
from knoblab.experiments.inputs import Inputs
from knoblab_analysis.export import exports
from knoblab_annotation.assignment import claims
from knoblab_annotation.models import Claim, Page, Study, Wave
from knoblab_annotation.study import prices, studies
from knoblab_core.jobs import queue
from knoblab_generation.data.contexts import read_contexts
from knoblab_generation.database import systems
from tests.annotation.situations import PROLIFIC
from tests.factories import SYSTEMS, launch, rows, visitors, work, write_experiment

pytestmark = pytest.mark.django_db

A, B, C = SYSTEMS


def version(folder, rated, contexts=4, **rating):
    """By default 4 contexts, 3 raters and 2.00 for each of them: a wave is 12 pages for 6.00."""
    return write_experiment(folder, contexts, rating={"systems": list(rated), "reward": 2} | rating)


def with_model(folder, model):
    path = version(folder, [A, "made"], raters_per_response=1)
    table = f'{{ name = "made", model = "{model}", decoding = {{ max_new_tokens = 2 }} }},'
    path.write_text(path.read_text().replace("systems = [\n    {", f"systems = [\n    {table}\n    {{", 1))
    return path


def waves():
    return list(Wave.objects.order_by("number").values_list("number", "systems"))


def totals():
    study = Study.objects.get()
    return study.page_count, study.places


def price_of(path, experiment):
    spec = ExperimentFile.from_toml(path.read_text(), path.name)
    read = Inputs(path.parent).read
    return pricing.price(experiment, spec, resolve(spec, read_contexts(spec.data, read), read), {})


@pytest.fixture
def begun(tmp_path):
    experiment = launch(version(tmp_path, [A, B]))
    visitors(experiment, 1)[0].rate_all()
    return experiment


@pytest.fixture
def complete(tmp_path):
    experiment = launch(version(tmp_path, [A, B], raters_per_response=1))
    visitors(experiment, 1)[0].rate_all()
    return experiment


def test_a_system_that_fails_on_its_worker_opens_no_wave_and_leaves_none(tmp_path, complete, tiny_bart, monkeypatch):
    def fail(family):
        raise MemoryError

    monkeypatch.setattr(systems, "pipeline_for", fail)
    launch(with_model(tmp_path, tiny_bart), new_wave=True)
    work()
    study = Study.objects.get()
    assert queue.failures(complete.scope) and totals() == (4, 4)
    assert study.is_closed and not claims.is_generating(study)
    launch(version(tmp_path, [A, B], raters_per_response=1))
    assert waves() == [(1, [A, B])] and totals() == (4, 4) and Page._base_manager.count() == 4


def test_a_wave_opens_with_its_first_texts(tmp_path, complete, tiny_bart):
    launch(with_model(tmp_path, tiny_bart), new_wave=True)
    assert totals() == (4, 4)
    work()
    assert totals() == (8, 8)
    visitors(complete, 1)[0].rate_all(lambda text: (1, 1, 1))
    assert Study.objects.get().filled == 8


def test_an_unrated_wave_gives_way_and_so_does_its_number(tmp_path, begun):
    launch(version(tmp_path, [A, B, C]), new_wave=True)
    path = version(tmp_path, [A, C])
    with pytest.raises(
        studies.NeedsWave, match=r"opens wave 2, .* Wave 2 \(.*\), which nobody has rated, is withdrawn"
    ):
        launch(path)
    launch(path, new_wave=True)
    assert waves() == [(1, [A, B]), (2, [A, C])] and totals() == (8, 24)


def test_a_rated_wave_stays_and_earlier_systems_go_back_to_their_own(tmp_path, begun):
    launch(version(tmp_path, [A, C]), new_wave=True)
    visitors(begun, 1)[0].rate_all()
    launch(version(tmp_path, [A, B], contexts=5))
    assert waves() == [(1, [A, B]), (2, [A, C])] and totals() == (5 + 4, 15 + 12)


def test_a_page_of_a_withdrawn_wave_can_still_be_saved(tmp_path, complete):
    launch(version(tmp_path, [A, C], raters_per_response=1), new_wave=True)
    (rater,) = visitors(complete, 1)
    launch(version(tmp_path, [A, B], raters_per_response=1))
    assert rater.rate().status == 200
    assert Claim.objects.latest("id").status == "late" and Study.objects.get().filled == 4
    exports.export(complete, tmp_path / "out")
    assert len(rows(tmp_path / "out/ratings_uncounted.csv")) == 2 * 3  # responses and criteria


def test_a_rating_during_the_launch_keeps_its_wave(tmp_path, complete, monkeypatch):
    launch(version(tmp_path, [A, C], raters_per_response=1), new_wave=True)
    waiting = visitors(complete, 1)
    stage = studies.stage

    def rate_meanwhile(*arguments):
        if waiting:
            waiting.pop().rate()
        return stage(*arguments)

    monkeypatch.setattr(studies, "stage", rate_meanwhile)
    launch(version(tmp_path, [A, B], raters_per_response=1))
    assert waves() == [(1, [A, B]), (2, [A, C])] and Study.objects.get().filled == 5


def test_the_price_has_the_added_money_and_the_new_total(tmp_path, begun):
    path = version(tmp_path, [A, C])
    price = price_of(path, begun)
    assert [(each.pages, each.money) for each in (price.now, price.added, price.total)] == [(12, 6), (12, 6), (24, 12)]
    told = "from 12 pages for 6.00 GBP to 24 pages for 12.00 GBP in all: 6.00 GBP more"
    with pytest.raises(studies.NeedsWave, match=told):
        launch(path)
    before = pricing.stored_price("study")
    assert told in pricing.since(before, launch(path, new_wave=True))
    assert price_of(version(tmp_path, [A, B]), begun).added == prices.Amount(-12, -6, "GBP")
    assert price_of(version(tmp_path, [A, C], currency="USD"), begun).added is None


def test_on_prolific_all_waves_are_priced_at_the_one_reward(tmp_path):
    terms = {"prolific": PROLIFIC, "contexts_per_rater": 2}
    experiment = launch(write_experiment(tmp_path, rating=terms | {"systems": [A, B]}))
    visitors(experiment, 1)[0].rate()
    launch(write_experiment(tmp_path, rating=terms), new_wave=True)
    price = prices.of_study(Study.objects.get())
    assert [wave.people for wave in price.waves] == [6, 6]  # 12 pages each, in shares of 2
    assert price.total.money == pytest.approx(12 * price.estimate.reward * 1.05 * 4 / 3, abs=0.01)  # bonuses, fee


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_changes_costs_what_was_announced(tmp_path, begun, seed):
    chance = random.Random(seed)
    contexts = 4
    for _ in range(6):
        contexts += chance.randint(0, 1)
        path = version(tmp_path, chance.sample(SYSTEMS, chance.randint(2, 3)), contexts)
        announced = price_of(path, begun)
        launch(path, new_wave=True)
        study = Study.objects.get()
        assert announced.waves == prices.of_study(study).waves
        assert announced.total.pages == study.places == Page._base_manager.aggregate(all=Sum("quota"))["all"]
        if chance.random() < 0.3:
            visitors(begun, 1)[0].rate()
