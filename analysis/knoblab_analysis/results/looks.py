"""A planned look: what the ratings so far decide about each system against the baseline. It is a pure function."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import nan
from typing import NamedTuple

import pandas as pd

from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.results import frames
from knoblab_analysis.results.meetings import meetings, systems_in, tested
from knoblab_analysis.results.verdicts import LEVEL
from knoblab_analysis.stats.boundaries import futility_levels, nominal_levels
from knoblab_analysis.stats.jackknife import Estimate
from knoblab_analysis.stats.means import Means
from knoblab_analysis.stats.repeated import Repeated
from knoblab_core.errors import UserError


class State(StrEnum):
    DIFFERENT = "different"
    SMALLER = "smaller"  # than the difference that matters
    OPEN = "open"


class Comparison(NamedTuple):
    """A system against the baseline, on a criterion that decides."""

    criterion: str
    system: str


@dataclass(frozen=True)
class StopPlan:
    baseline: str
    systems: tuple[str, ...]  # the baseline may be among them
    looks: int
    differences: Mapping[str, float]  # for each criterion that decides, the smallest that matters

    @property
    def comparisons(self) -> list[Comparison]:
        rivals = [system for system in self.systems if system != self.baseline]
        return [Comparison(criterion, system) for criterion in self.differences for system in rivals]

    @property
    def alpha(self) -> float:
        """Each comparison's share, which it spends over the looks."""
        return LEVEL / len(self.comparisons)


class Tested(NamedTuple):
    test: str  # clustered, or paired where raters are few
    estimate: Estimate
    n: int  # the contexts that both systems have


UNRATED = Tested("", Estimate(nan), 0)


@dataclass(frozen=True)
class Outcome:
    criterion: str
    system: str
    state: State
    test: str
    estimate: Estimate  # the baseline minus the system, with its error, df and a p that allows for nothing
    n: int
    fractions: tuple[float, ...]  # of the looks up to this one
    family: int  # the comparisons that share alpha

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.criterion, self.system)

    @property
    def look(self) -> int:
        return len(self.fractions)

    @property
    def repeated(self) -> Repeated:
        """Its p and interval allow for the looks."""
        return Repeated.of(self.estimate, self.fractions)

    @property
    def p_adjusted(self) -> float:
        """For the looks and the other comparisons. It is under 0.05 just where the state is `DIFFERENT`."""
        return min(self.repeated.p * self.family, 1)


def look(
    ratings: pd.DataFrame,
    scales: Sequence[Scale],
    plan: StopPlan,
    fractions: Sequence[float],
    still_open: Collection[tuple[str, str]] | None = None,
) -> list[Outcome]:
    """An outcome for each (criterion, system) that is still open: by default, for all.

    `ratings` are those that this look sees, as `cleaning.clean` gives them. `fractions` end with this look's.
    """
    outcomes = []
    for criterion, difference in plan.differences.items():
        asked = [each for each in plan.comparisons if each.criterion == criterion]
        if still_open is not None:
            asked = [each for each in asked if each in still_open]
        if not asked:
            continue
        tests = _primary_tests(ratings, scales, criterion, plan.baseline)
        for _, system in asked:
            test, estimate, n = tests.get(system, UNRATED)
            state = decide(estimate, difference, fractions, plan.alpha)
            outcomes.append(
                Outcome(criterion, system, state, test, estimate, n, tuple(fractions), len(plan.comparisons))
            )
    return outcomes


def decide(estimate: Estimate, difference: float, fractions: Sequence[float], alpha: float) -> State:
    """A clear difference comes first, even where it is too small to matter. An undefined p decides nothing."""
    if estimate.p < nominal_levels(fractions, alpha)[-1]:
        return State.DIFFERENT
    if estimate.p_within(difference) < futility_levels(fractions)[-1]:
        return State.SMALLER
    return State.OPEN


def left_open(outcomes: Iterable[Outcome]) -> list[Comparison]:
    return [outcome.comparison for outcome in outcomes if outcome.state == State.OPEN]


def _primary_tests(ratings: pd.DataFrame, scales: Sequence[Scale], criterion: str, baseline: str) -> dict[str, Tested]:
    """Of the baseline against each system with which it shares a context."""
    frame = ratings[ratings["criterion"] == criterion]
    if frame.empty:
        return {}
    scale = next(scale for scale in scales if scale.name == criterion)
    if scale.type == "choice":
        raise UserError(f"'{criterion}' has a share for each choice and no one score, so it cannot decide a look.")
    if frame["wave"].nunique() > 1:
        raise UserError(f"A look takes one wave of ratings, but '{criterion}' has several.")
    scored = next((scored for _, scored in frames.measures(frame, scale)), None)
    if scored is None:
        return {}

    systems = systems_in(scored, [baseline, *scored["system"].unique()])
    family = [meeting for meeting in meetings(scored, scale, systems, Means(frames.arrays(scored))) if meeting.shared]
    return {
        meeting.b.name: Tested(primary.name, primary.estimate, meeting.shared)
        for meeting, primary, _ in tested(family)
        if meeting.a.name == baseline
    }
