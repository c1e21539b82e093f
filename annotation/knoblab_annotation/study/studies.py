"""Setting a study up from its design, extending it, and opening and closing it.

A launch calls `plan`, which only reads; `stage`, which writes hidden rows; and `publish`, in its last transaction.
"""

from dataclasses import dataclass
from typing import Any

from django.db.models import F

from knoblab_annotation.assignment import checks, pages, totals
from knoblab_annotation.models import Page, Rater, Rating, Study, Wave, new_token
from knoblab_annotation.study import amendments, costs, frozen_plan, look_order, prices, restart, sampling, waves
from knoblab_annotation.study.design import Design
from knoblab_annotation.study.lengths import Sample
from knoblab_core import changes
from knoblab_core.database import in_turns, writing
from knoblab_core.errors import UserError
from knoblab_core.models import Change
from knoblab_core.sql import Parameter, PreparedUpdate
from knoblab_generation.database import storage
from knoblab_generation.models import Experiment

PROLIFIC_CURRENCIES = ("GBP", "USD")


class NeedsWave(UserError):
    """Other systems are to be rated than so far. That costs ratings, so the researcher has to agree."""


@dataclass(frozen=True)
class Plan:
    design: Design
    starts_over: bool
    choice: waves.Choice
    layout: waves.Layout
    own: tuple[int, int]  # the pages and places that the design's wave will have
    others: tuple[int, int]  # and those of the other waves
    reopens: bool  # whether imported responses may complete pages that were waiting for a model
    response_words: float | None
    offered_reward: float | None = None


@dataclass(frozen=True)
class Staged:
    plan: Plan
    study: Study
    wave: Wave


def has_begun(experiment: Experiment | None) -> bool:
    """Whether anyone has rated more than practice and qualification pages."""
    if experiment is None:
        return False
    ratings = Rating.objects.filter(claim__rater__study__experiment=experiment)
    return ratings.exclude(claim__page__use__in=checks.WARM_UP).exists()


def lock(experiment: Experiment) -> Study | None:
    return Study.objects.select_for_update().filter(experiment=experiment).first()


def plan(
    experiment: Experiment | None,
    design: Design | None,
    data: storage.Plan,
    pool: sampling.Pool,
    order: look_order.Order,
    sample: Sample,
    new_wave: bool,
) -> Plan | None:
    """What the study needs to match the design. `sample` is priced."""
    begun = has_begun(experiment)
    if not design:
        if begun:
            raise UserError("rating is no longer in the file, but people have rated. Put it back.")
        return None
    _refuse_currency(design)
    study = Study.objects.filter(experiment=experiment).first() if experiment else None
    sample = sample.fixed_by(study)
    if study and begun:
        amendments.check(study, design)
        frozen_plan.check(study, design, len(pool))
        _refuse_other_payment(study, design)

    if not study or not (begun or _can_go_on(study, design, data, len(pool))):
        layout = waves.lay_out_anew(design, pool, order)
        return Plan(
            design=design,
            starts_over=True,
            choice=waves.Choice(extended=None, others=[], withdrawn=[]),
            layout=layout,
            own=(len(layout.new), layout.added_places),
            others=(0, 0),
            reopens=False,
            response_words=sample.response_words,
        )

    choice = waves.choose(study, design, [entry.name for entry in data.entries])
    if choice.others and not choice.extended:
        _refuse_growing_share(design, len(design.quotas(len(pool))))
        if not new_wave:
            raise _needs_wave(prices.of_change(study, design, choice, len(pool), sample))
    staying = study.pages.filter(wave__isnull=False).exclude(wave__in=choice.withdrawn)
    if not data.kept:  # they go with their contexts
        staying = staying.none()
    rated = staying.filter(use=Page.Use.RATE)
    have = waves.quotas_of(rated.filter(wave=choice.extended)) if choice.extended else {}
    layout = waves.lay_out(design, pool, have, needs_checks=not staying.filter(use=Page.Use.ATTENTION).exists())
    generated = {system.name for system in study.experiment.systems.generated()}
    return Plan(
        design=design,
        starts_over=False,
        choice=choice,
        layout=layout,
        own=(len(have) + len(layout.new), sum(quota.raters for quota in have.values()) + layout.added_places),
        others=totals.add_up(rated.filter(wave__in=choice.others).exclude(wave__in=totals.waiting_waves(study))),
        reopens=any(entry.name in generated and not entry.recipe for entry in data.entries),
        response_words=sample.response_words,
        offered_reward=costs.offered_reward(study),
    )


def stage(change: Change, experiment: Experiment, aside: Experiment, plan: Plan, data: storage.Staged) -> Staged:
    """Write the new pages hidden. A new study belongs to the hidden experiment `aside` meanwhile.

    Texts are not hidden: they are reached only through pages, and any later page with the same wording shares them.
    """
    design = plan.design
    with writing():
        study = Study.objects.filter(experiment=experiment).first()
        if not study:
            study = Study.objects.create(experiment=aside, design_json=design.model_dump_json())
        changes.hide_new(change, Wave, study.id)
        wave = plan.choice.extended
        if not wave:
            free_number = waves.next_number(list(study.waves.all()))
            wave = study.waves.create(number=free_number, systems=design.systems, runs=design.runs)
        first = changes.hide_new(change, Page, wave.id)
    study.design_json = design.model_dump_json()
    in_turns(waves.adding(wave, plan.layout, data.contexts))
    in_turns(pages.opening(study, wave, data.systems, Page._base_manager.filter(wave=wave, id__gte=first)))
    return Staged(plan, study, wave)


def is_overtaken(plan: Plan) -> bool:
    """Whether someone has since rated in a wave that is to go. The study is locked."""
    return any(waves.is_rated(wave) for wave in plan.choice.withdrawn)


def publish(change: Change, experiment: Experiment, staged: Staged, keeps_contexts: bool) -> dict[str, Any]:
    """The study is locked. Returns what `follow_up` has still to do."""
    plan = staged.plan
    study = Study.objects.get(id=staged.study.id)
    if plan.starts_over or not keeps_contexts:
        for wave in study.waves.all():
            changes.discard(change, Page, wave.id)
    old_design = study.design
    study.experiment = experiment
    study.design_json = plan.design.model_dump_json()
    study.page_count, study.places = _totals(staged)
    study.offered_reward = plan.offered_reward
    study.response_words = plan.response_words
    study.changes += 1
    study.save()
    if has_begun(experiment):
        amendments.record(study, old_design)
    if plan.starts_over:
        restart.start_over(change, study, old_design, staged.wave)
    else:
        for wave in plan.choice.withdrawn:
            restart.withdraw_wave(change, wave)
        Wave._base_manager.filter(id=staged.wave.id).update(number=plan.choice.number)
    return {"study": study.id, "raised": plan.layout.raised, "reopens": plan.reopens}


def follow_up(work: dict[str, Any], **_: Any) -> None:
    """Change the pages that raters can already see, a few at a time. Doing it twice changes nothing."""
    study = Study.objects.get(id=work["study"])
    in_turns(waves.raising(study.id, work["raised"]))
    if work["reopens"]:
        systems = list(study.experiment.systems.all())
        for wave in study.waves.all():
            in_turns(pages.offering(study, wave, systems, wave.pages.all()))


def withdraw(study: Study, aside: Experiment) -> None:
    """End all links to a locked study, and leave it to be deleted with the hidden experiment `aside`."""
    Study.objects.filter(id=study.id).update(experiment=aside, state=Study.State.CLOSED, token=new_token())
    renew = PreparedUpdate(Rater.objects.filter(id=Parameter("rater")), token=Parameter("token"))
    renew.run_many({"rater": rater, "token": new_token()} for rater in study.raters.values_list("id", flat=True))


def set_state(study: Study, state: str) -> None:
    with writing():
        Study.objects.filter(id=study.id).update(state=state, changes=F("changes") + 1)


def _can_go_on(study: Study, design: Design, data: storage.Plan, contexts: int) -> bool:
    """Whether a study that nobody has rated keeps its pages. Planned looks have no room for more of them."""
    if study.design != design or not data.kept:
        return False
    return not design.stop_early or len(design.quotas(contexts)) == study.page_count


def _refuse_other_payment(study: Study, new: Design) -> None:
    if not study.raters.filter(source=Rater.Source.PROLIFIC, done__gt=0).exists():
        return
    if not new.prolific:
        raise UserError(
            "rating.prolific is no longer in the file, but its participants need their codes and bonuses. "
            "Put it back. To admit no more of them, stop the study on Prolific."
        )
    currency = study.design.currency
    if currency in PROLIFIC_CURRENCIES and new.currency != currency:
        raise UserError(f"rating.currency has changed, but participants have earned in {currency}. Change it back.")


def _refuse_growing_share(design: Design, pages: int) -> None:
    """An estimated reward pays for one wave's pages at most, but a share runs on into the next wave."""
    if design.prolific and design.reward is None and design.capped(pages) != design.contexts_per_rater:
        raise UserError(
            f"rating.contexts_per_rater is {design.contexts_per_rater}, but the reward was estimated for the {pages} "
            f"pages of one wave. With another wave, participants would do more for the same pay. Lower it to {pages}, "
            "or set rating.reward."
        )


def _refuse_currency(design: Design) -> None:
    """Not part of the design's own checks, which a stored study has to pass too."""
    if design.prolific and design.currency not in PROLIFIC_CURRENCIES:
        raise UserError(
            f"rating.currency is {design.currency}, but Prolific pays only in {' or '.join(PROLIFIC_CURRENCIES)}. "
            "Set it to the currency of your Prolific workspace."
        )


def _totals(staged: Staged) -> tuple[int, int]:
    """The study's pages and places, as `totals.recount` would find them once the launch is through."""
    plan = staged.plan
    has_texts = Page._base_manager.filter(wave=staged.wave, texts__isnull=False).exists()
    if plan.choice.number > 1 and not has_texts:
        return plan.others
    own_pages, own_places = plan.own
    other_pages, other_places = plan.others
    return own_pages + other_pages, own_places + other_places


def _needs_wave(price: prices.Price) -> NeedsWave:
    more = price.estimate.pages
    sentences = [
        f"Rating has begun, so this opens wave {price.wave}, in which {', '.join(price.design.systems)} are rated "
        f"side by side: {more:,} more pages, with up to {more * price.design.on_page:,} responses.",
        price.change,
        "List fewer comparators in rating.systems to lower that.",
    ]
    return NeedsWave(" ".join(sentence for sentence in sentences if sentence))
