"""The results of a study with planned looks. Each comparison is of the ratings that its last look saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import nan

import pandas as pd

from knoblab_analysis.ratings.look_column import seen_by
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.results import looks
from knoblab_analysis.results.comparisons import Compared, Scope, adjusted, concluded, measure_ratings, within_scale
from knoblab_analysis.results.rows import ComparisonRow, DecisionRow, LookRow
from knoblab_analysis.results.stopping import Stopping
from knoblab_analysis.stats.boundaries import critical_z, futility_levels, nominal_levels


@dataclass(frozen=True)
class AtLook(Scope):
    stopping: Stopping
    criterion: str
    look: int

    def has(self, *systems: str) -> bool:
        return min(self.stopping.last_look(self.criterion, system) for system in systems) == self.look


def compare_at_looks(
    frame: pd.DataFrame, scale: Scale, order: Sequence[str], wave: str, stopping: Stopping, is_whole: bool
) -> Compared:
    """Only the whole study has the planned comparisons. A split's are adjusted like any others."""
    rated = set(frame["system"].unique())
    places = {name: place for place, name in enumerate(dict.fromkeys([*order, *frame["system"].cat.categories]))}
    systems, comparisons = [], []
    for look in sorted({stopping.last_look(scale.name, system) for system in rated}):
        seen = seen_by(frame, look, stopping.made)
        if seen.empty:
            continue
        found = measure_ratings(
            seen, scale, order, wave, AtLook(_fractions(stopping, look), stopping, scale.name, look)
        )
        systems += [replace(row, look=look) for row in found.systems]
        comparisons += [_at_look(row, look, stopping) for row in found.comparisons]
    systems.sort(key=lambda row: places[row.system])
    comparisons.sort(key=lambda row: (places[row.system_a], places[row.system_b]))
    comparisons = adjusted(comparisons)
    if is_whole:
        comparisons = [_as_planned(row, stopping) for row in comparisons]
    return concluded(Compared(systems, comparisons), scale)


def look_rows(ratings: pd.DataFrame, stopping: Stopping) -> Iterator[LookRow]:
    fractions, alpha = stopping.fractions, _plan(stopping).alpha
    z, levels, futility = critical_z(fractions, alpha), nominal_levels(fractions, alpha), futility_levels(fractions)
    for place, contexts in enumerate(stopping.contexts):
        made = place < stopping.made
        yield LookRow(
            look=place + 1,
            contexts=contexts,
            contexts_rated=seen_by(ratings, place + 1, stopping.made)["item_id"].nunique() if made else nan,
            fraction=fractions[place],
            made=made,
            critical_z=float(z[place]),
            level=float(levels[place]),
            level_smaller=float(futility[place]),
        )


def decision_rows(ratings: pd.DataFrame, scales: list[Scale], stopping: Stopping) -> Iterator[DecisionRow]:
    """Each look that decided something is made again, on those of its ratings that still count."""
    if not stopping.made:
        return
    plan = _plan(stopping)
    by_name = {scale.name: scale for scale in scales}
    last_looks = {comparison: stopping.last_look(*comparison) for comparison in plan.comparisons}
    for look in sorted(set(last_looks.values())):
        asked = [comparison for comparison, last in last_looks.items() if last == look]
        seen = seen_by(ratings, look, stopping.made)
        for outcome in looks.look(seen, scales, plan, _fractions(stopping, look), asked):
            yield _decision_row(outcome, by_name.get(outcome.criterion), stopping)


def _decision_row(outcome: looks.Outcome, scale: Scale | None, stopping: Stopping) -> DecisionRow:
    """A criterion that has no rating left may have no scale."""
    decided = stopping.decision(outcome.criterion, outcome.system)
    difference = 0 - outcome.estimate.value  # a bare minus would export -0.0
    low, high = within_scale(outcome.repeated.interval(), scale) if scale else (nan, nan)
    holds = None
    if decided:
        has_turned = decided.outcome == "different" and difference * decided.difference < 0
        holds = outcome.state == decided.outcome and not has_turned
    return DecisionRow(
        criterion=outcome.criterion,
        system=outcome.system,
        baseline=stopping.baseline,
        decision=decided.outcome if decided else looks.State.OPEN.value,
        look=outcome.look,
        n=outcome.n,
        matters=stopping.differences[outcome.criterion],
        difference=difference,
        ci_low=-high,
        ci_high=-low,
        p_adjusted=outcome.p_adjusted,
        p_nominal=outcome.estimate.p,
        difference_when_decided=decided.difference if decided else nan,
        holds=holds,
    )


def _plan(stopping: Stopping) -> looks.StopPlan:
    return looks.StopPlan(stopping.baseline, tuple(stopping.systems), stopping.planned, stopping.differences)


def _fractions(stopping: Stopping, look: int) -> tuple[float, ...]:
    """Until the first look is made, its boundary holds."""
    return stopping.fractions[: max(look, 1)]


def _at_look(row: ComparisonRow, look: int, stopping: Stopping) -> ComparisonRow:
    stops = [stopping.stopped_at(row.criterion, system) for system in (row.system_a, row.system_b)]
    return replace(row, look=look, stopped_early=look < stopping.planned and look in stops)


def _as_planned(row: ComparisonRow, stopping: Stopping) -> ComparisonRow:
    """A planned comparison has an equal share of the error rate, as in the look that decided it."""
    system = row.system_b if row.system_a == stopping.baseline else row.system_a
    has_baseline = stopping.baseline in (row.system_a, row.system_b)
    if not (row.primary and has_baseline and stopping.decides(row.criterion, system)):
        return row
    decided = stopping.decision(row.criterion, system)
    decision = decided.outcome if decided else looks.State.OPEN.value
    return replace(row, p_adjusted=min(row.p * stopping.comparisons, 1), decision=decision)
