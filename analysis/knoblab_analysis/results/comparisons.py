"""Systems' means, and the tests between each pair of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import isnan, nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from knoblab_analysis.metrics import MetricScale
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.results import frames
from knoblab_analysis.results.meetings import System, meetings, systems_in, tested
from knoblab_analysis.results.rows import ComparisonRow, SystemRow
from knoblab_analysis.results.verdicts import Verdict, decide, if_higher
from knoblab_analysis.stats.boundaries import repeated_p
from knoblab_analysis.stats.classic import Samples
from knoblab_analysis.stats.differences import Difference
from knoblab_analysis.stats.jackknife import Codes, Estimate, Floats, divide, lift, recode
from knoblab_analysis.stats.means import Means
from knoblab_analysis.stats.multiple import holm
from knoblab_analysis.stats.ratios import Pooled, sums_by
from knoblab_analysis.stats.repeated import Repeated


class Compared(NamedTuple):
    systems: list[SystemRow]
    comparisons: list[ComparisonRow]


@dataclass(frozen=True)
class Scope:
    """Which systems and pairs are wanted of some ratings, and the planned looks that their tests allow for."""

    fractions: tuple[float, ...]  # of the looks up to the one that saw these ratings; none in a study without looks

    def has(self, *systems: str) -> bool:
        return True

    def allowing(self, estimate: Estimate) -> Estimate:
        return Repeated.of(estimate, self.fractions) if self.fractions else estimate


WITHOUT_LOOKS = Scope(())


@dataclass(frozen=True)
class Pair:
    """Two systems on one criterion or metric. It turns their tests into rows."""

    scale: Scale | MetricScale
    wave: str
    a: System
    b: System
    scope: Scope = WITHOUT_LOOKS

    def row(self, test: str, estimate: Estimate, shared: float = nan) -> ComparisonRow:
        estimate = self.scope.allowing(estimate)
        low, high = within_scale(estimate.interval(), self.scale)
        return ComparisonRow(
            criterion=self.scale.name,
            wave=self.wave,
            system_a=self.a.name,
            system_b=self.b.name,
            test=test,
            difference=estimate.value,
            ci_low=low,
            ci_high=high,
            p=estimate.p,
            n=shared,
            df=estimate.df,
        )

    def primary_row(self, test: str, estimate: Estimate, shared: int, values: Samples, margin: float) -> ComparisonRow:
        deviation, _ = values.spread((self.a.place, self.b.place))
        return replace(
            self.row(test, estimate, shared),
            primary=True,
            effect_size=estimate.value / deviation,
            margin=margin,
            p_equivalent=nan if isnan(margin) else self.scope.allowing(estimate).p_within(margin),
        )

    def classic_rows(self, samples: Samples) -> list[ComparisonRow]:
        """The paper's two tests."""
        student = self.row("t", samples.student(self.a.place, self.b.place))
        difference, low, high, p = samples.tukey(self.a.place, self.b.place)
        low, high = within_scale((low, high), self.scale)
        if self.scope.fractions:  # its simultaneous interval has no repeated form
            low, high, p = nan, nan, repeated_p(p, self.scope.fractions)
        tukey = replace(student, test="tukey", difference=difference, ci_low=low, ci_high=high, p=p, df=nan)
        return [tukey, student]


def within_scale(interval: tuple[float, float], scale: Scale | MetricScale) -> tuple[float, float]:
    """A difference's interval, less what no two means on this scale can differ by."""
    widest = scale.high - scale.low
    low, high = np.clip(interval, -widest, widest)
    return float(low), float(high)


def compare_ratings(frame: pd.DataFrame, scale: Scale, order: Sequence[str], wave: str) -> Compared:
    systems, comparisons = measure_ratings(frame, scale, order, wave, WITHOUT_LOOKS)
    return concluded(Compared(systems, adjusted(comparisons)), scale)


def measure_ratings(frame: pd.DataFrame, scale: Scale, order: Sequence[str], wave: str, scope: Scope) -> Compared:
    """Without adjusted p-values, verdicts or ranks."""
    ratings = frames.arrays(frame)
    systems = systems_in(frame, order)
    means = Means(ratings)
    many_raters = frames.generalises(frame)
    samples = Samples([ratings.score[ratings.system == system.code] for system in systems])

    system_rows = []
    for system in systems:
        if not scope.has(system.name):
            continue
        left_out = means.mean(system.code)
        estimate = left_out.over_both() if many_raters else left_out.over_contexts()
        contexts = int(np.isfinite(means.columns[system.code].values).sum())
        row = _system_row(scale, system, contexts, scope.allowing(estimate))
        system_rows.append(replace(row, wave=wave, ratings=len(samples.values[system.place])))

    comparisons = []
    for meeting, primary, other in tested(meetings(frame, scale, systems, means)):
        if not scope.has(meeting.a.name, meeting.b.name):
            continue
        pair = Pair(scale, wave, meeting.a, meeting.b, scope)
        first = pair.primary_row(*primary, meeting.shared, samples, scale.equivalence_margin)
        if scale.is_contest:
            first = replace(first, win_rate=(1 + first.difference) / 2)
        comparisons += [first, pair.row(*other, meeting.shared), *pair.classic_rows(samples)]
    return Compared(system_rows, comparisons)


def concluded(compared: Compared, scale: Scale | MetricScale) -> Compared:
    """With the verdicts and ranks that its adjusted p-values give."""
    comparisons = _decided(compared.comparisons, if_higher(scale.has_direction, bool(scale.lower_is_better)))
    return Compared(_ranked(compared.systems, comparisons), comparisons)


def compare_metric(frame: pd.DataFrame, scale: MetricScale, order: Sequence[str]) -> Compared:
    """`frame` has a numerator `top` and a denominator `bottom` for each response, and a corpus score's `counts`."""
    systems = systems_in(frame, order)
    context = recode(frames.codes(frame, "item_id"))
    group = lift(context, frames.codes_or(frame, "group", context))
    system_code = frames.codes(frame, "system")
    run = frames.codes(frame, "run")
    top = frame["top"].to_numpy()
    parts = scale.parts(frame)

    pooled, run_means, values = [], [], []
    for system in systems:
        own = system_code == system.code
        pooled.append(Pooled(_by_context(scale, context[own], parts[own], len(group)), group, scale.value))
        by_run = scale.value(sums_by(recode(run[own]), parts[own]))
        by_run = by_run[np.isfinite(by_run)]
        if scale.error_factor != 1:  # the runs share a fitted model, so the tests over runs do not hold
            by_run = by_run.mean(keepdims=True) if len(by_run) else by_run
        run_means.append(by_run if len(by_run) else np.full(1, nan))
        # A pooled metric has no value for one response, so it has no spread and no effect size.
        values.append(np.zeros(1) if scale.pooled else top[own])

    system_rows = [
        _system_row(scale, system, int(scores.present.sum()), _widened(scores.mean().over_contexts(), scale))
        for system, scores in zip(systems, pooled, strict=True)
    ]
    run_samples, value_samples = Samples(run_means), Samples(values)
    comparisons = []
    for a, b in combinations(systems, 2):
        shared = int((pooled[a.place].present & pooled[b.place].present).sum())
        if shared and scale.kinds.get(a.name) == scale.kinds.get(b.name):
            pair = Pair(scale, "", a, b)
            estimate = _widened(Difference.paired(pooled[a.place].minus(pooled[b.place])).over_contexts(), scale)
            comparisons.append(pair.primary_row("paired", estimate, shared, value_samples, margin=nan))
            comparisons += pair.classic_rows(run_samples)
    return concluded(Compared(system_rows, adjusted(comparisons)), scale)


def _widened(estimate: Estimate, scale: MetricScale) -> Estimate:
    return replace(estimate, error=estimate.error * scale.error_factor)


def _by_context(scale: MetricScale, context: Codes, parts: Floats, contexts: int) -> Floats:
    """The mean over a context's runs. A corpus holds every run whole."""
    sums = sums_by(context, parts, contexts)
    runs = np.bincount(context, minlength=contexts)[:, None]
    return divide(sums, runs > 0 if scale.corpus else runs)


def _system_row(scale: Scale | MetricScale, system: System, contexts: int, mean: Estimate) -> SystemRow:
    low, high = np.clip(mean.interval(), scale.low, scale.high)
    return SystemRow(criterion=scale.name, system=system.name, n=contexts, mean=mean.value, ci_low=low, ci_high=high)


def adjusted(rows: list[ComparisonRow]) -> list[ComparisonRow]:
    """Holm's adjustment within each test. The primary tests are one family, even where pairs need different ones."""
    p = np.array([row.p for row in rows], dtype=float)
    p_equivalent = np.array([row.p_equivalent for row in rows], dtype=float)
    places = defaultdict(list)
    for place, row in enumerate(rows):
        places[row.test].append(place)

    p_adjusted = p.copy()
    for test, family in places.items():
        if test != "tukey":  # its p already allows for all pairs
            p_adjusted[family] = holm(p[family])
    primary = [place for place, row in enumerate(rows) if row.primary]
    p_adjusted[primary] = holm(p[primary])
    p_equivalent[primary] = holm(p_equivalent[primary])
    return [
        replace(row, p_adjusted=float(p_adjusted[place]), p_equivalent=float(p_equivalent[place]))
        for place, row in enumerate(rows)
    ]


def _decided(rows: list[ComparisonRow], higher: Verdict) -> list[ComparisonRow]:
    decided = []
    for row in rows:
        verdict = decide(row.difference, row.p_adjusted, row.p_equivalent, higher)
        decided.append(replace(row, verdict=verdict.value) if row.primary else row)
    return decided


def _ranked(systems: list[SystemRow], comparisons: list[ComparisonRow]) -> list[SystemRow]:
    """From the best, or from the highest where there is no good end."""
    wins: Counter[str] = Counter()
    losses: Counter[str] = Counter()
    for row in comparisons:
        if row.verdict in (Verdict.BETTER, Verdict.HIGHER):
            wins[row.system_a] += 1
            losses[row.system_b] += 1
        elif row.verdict in (Verdict.WORSE, Verdict.LOWER):
            wins[row.system_b] += 1
            losses[row.system_a] += 1
    return [replace(row, rank=1 + losses[row.system], rank_worst=len(systems) - wins[row.system]) for row in systems]
