"""What one wave of a study will take, in time and money."""

import math
from dataclasses import dataclass

from knoblab_annotation.assignment import checks
from knoblab_annotation.crowd.prolific import FEE
from knoblab_annotation.models import Rater, Study
from knoblab_annotation.study.design import Design
from knoblab_annotation.study.lengths import LEAST_RESPONSE_WORDS, Sample

WORDS_A_SECOND = 200 / 60
INSTRUCTION_SECONDS = 150
DROPPING_OUT = 0.05  # of the rewards, for bonuses: one participant in ten leaves half-way, and is replaced
SAMPLED_CONTEXTS = 200  # enough for their mean length


@dataclass(frozen=True)
class FirstLook:
    """The least that a study with planned looks takes. Whole groups can make it a little more or less."""

    pages: int
    people: int
    total: float


@dataclass(frozen=True)
class Estimate:
    """With planned looks, the most that the study takes."""

    pages: int
    page_seconds: float
    hours: float
    people: int  # places to buy
    minutes: float  # for each of them
    reward: float
    uncounted: int  # pages that only make the last shares whole
    bonuses: float  # allowed for those who leave part-way
    total: float  # with those bonuses and Prolific's fee, where they apply
    bare_checks: bool  # whether a rater may have no context to spare for an attention check
    first_look: FirstLook | None


def estimate(design: Design, contexts: int, sample: Sample) -> Estimate:
    """Of the design's own wave."""
    return estimate_quotas(design, design.quotas(contexts), contexts, sample)


def estimate_quotas(design: Design, quotas: list[int], contexts: int, sample: Sample) -> Estimate:
    page_seconds = _page_seconds(design, sample)
    share = design.capped(len(quotas))
    people = _people(quotas, share)
    pages_each = share + checks.count(design, checks.WARM_UP + checks.HIDDEN)
    seconds_each = INSTRUCTION_SECONDS + page_seconds * pages_each

    reward = design.reward
    if reward is None:
        hundredths_of_an_hour = seconds_each / 36
        cents = math.ceil(hundredths_of_an_hour * design.hourly_pay)
        reward = cents / 100
    total = people * reward
    bonuses = 0.0
    if design.prolific:
        bonuses = total * DROPPING_OUT
        total = (total + bonuses) * (1 + FEE)
    return Estimate(
        pages=sum(quotas),
        page_seconds=page_seconds,
        hours=people * seconds_each / 3600,
        people=people,
        minutes=seconds_each / 60,
        reward=reward,
        uncounted=people * share - sum(quotas) if design.has_shares else 0,
        bonuses=bonuses,
        total=total,
        bare_checks=contexts - design.attention_checks < share,
        first_look=_first_look(design, quotas, total),
    )


def study_estimate(study: Study) -> Estimate:
    """Of the wave that the study's design describes, which sets the reward."""
    design = with_reward(study.design, study.offered_reward)
    return estimate(design, stored_contexts(study), stored_sample(study))


def offered_reward(study: Study) -> float | None:
    """An estimated reward stays what it was once participants have come for it."""
    if study.raters.filter(source=Rater.Source.PROLIFIC).exists():
        return study_estimate(study).reward
    return None


def with_reward(design: Design, offered: float | None) -> Design:
    if design.reward is None and offered is not None:
        return design.model_copy(update={"reward": offered})
    return design


def stored_contexts(study: Study) -> int:
    """How many the study draws on. Under a filter those with pages stand for them, so that it is not run again."""
    if study.design.min_rouge:
        return study.pages.filter(context__isnull=False).values("context").distinct().count()
    return study.experiment.contexts.count()


def stored_sample(study: Study) -> Sample:
    contexts = study.experiment.contexts.order_by("id").values_list("segments", flat=True)
    return Sample(list(contexts[:SAMPLED_CONTEXTS]), study.response_words)


def _people(quotas: list[int], share: int) -> int:
    return max(math.ceil(sum(quotas) / share), max(quotas))


def _first_look(design: Design, quotas: list[int], total: float) -> FirstLook | None:
    """Those with a share are paid for all of it, and others for their pages."""
    if not design.stop_early:
        return None
    first = quotas[: math.ceil(len(quotas) / design.stop_early.looks)]
    share = design.capped(len(quotas))
    people = _people(first, share)
    part = people / _people(quotas, share) if design.has_shares else sum(first) / sum(quotas)
    return FirstLook(sum(first), people, total * part)


def _page_seconds(design: Design, sample: Sample) -> float:
    context_seconds = sample.context_words(design.show) / WORDS_A_SECOND
    answering = sum(criterion.seconds for criterion in design.rubric.criteria)
    response_seconds = (sample.response_words or LEAST_RESPONSE_WORDS) / WORDS_A_SECOND + answering
    return context_seconds + design.on_page * response_seconds
