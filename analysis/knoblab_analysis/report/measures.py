"""The results, cut by what the systems were compared on."""

from dataclasses import dataclass
from functools import cached_property
from math import isclose, isnan
from typing import Any

import pandas as pd

from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.report import formatting
from knoblab_analysis.results.analysis import Results
from knoblab_analysis.results.stopping import Stopping
from knoblab_analysis.results.verdicts import Verdict

FEWER = "(fewer contexts)"
CHOSEN = "(chosen by this metric)"


@dataclass(frozen=True)
class Measure:
    """One criterion in one wave, or one automatic metric."""

    criterion: str
    wave: str
    title: str
    baseline: str  # the report's, which may have no score here
    automatic: bool
    lower_is_better: bool
    is_rate: bool  # its means are shares, and are shown as percentages
    systems: pd.DataFrame
    comparisons: pd.DataFrame
    stopping: Stopping | None = None  # the planned looks that its figures allow for

    @cached_property
    def left_early(self) -> set[str]:
        """The systems whose means are of an earlier look than the baseline's, and so of fewer contexts."""
        looks = self.systems["look"]
        return set(self.systems.loc[looks < looks.max(), "system"])

    @cached_property
    def chosen(self) -> list[str]:
        """The systems whose responses this metric was used to choose."""
        return list(self.systems.loc[self.systems["used_to_choose"].astype(bool), "system"])

    def label(self, system: str) -> str:
        """In a plot, which has no footnotes."""
        if system in self.chosen:
            return f"{system} {CHOSEN}"
        return f"{system} {FEWER}" if system in self.left_early else system

    @property
    def direction(self) -> str:
        """To follow its title where a reader would take it the wrong way round."""
        return " (lower is better)" if self.lower_is_better else ""

    @property
    def means(self) -> pd.Series:
        """By system."""
        return self.systems.set_index("system")["mean"]

    @property
    def primary(self) -> pd.DataFrame:
        return self.comparisons[self.comparisons["primary"].astype(bool)]

    def figure(self, value: float, signed: bool = False) -> str:
        """A mean, or with `signed` a difference of means, in this measure's unit."""
        if self.is_rate:
            return formatting.percentage(value, signed)
        return formatting.figure(value, signed, self._digits)

    @cached_property
    def _digits(self) -> int:
        """The same for all its figures, so that they line up."""
        largest = self.systems["mean"].abs().max()
        if largest >= 1:
            return 2
        return 4 if 0 < largest < 0.01 else 3

    def interval(self, row: formatting.HasInterval, signed: bool = False) -> str:
        if isnan(row.ci_low):
            return formatting.UNDEFINED
        return f"{self.figure(row.ci_low, signed)} to {self.figure(row.ci_high, signed)}"

    def reach(self, row: Any) -> str:
        """A difference's interval, in short."""
        if isnan(row.ci_low):
            return ""
        above, below = row.ci_high - row.difference, row.difference - row.ci_low
        if not isclose(above, below, rel_tol=1e-6):
            return f"({self.interval(row, signed=True)})"
        return "±" + self.figure(above).removesuffix("%")

    def against_baseline(self, test: str | None = None) -> pd.DataFrame:
        """Each other system minus the baseline, by system. The verdict, too, is on the other system."""
        rows = self.comparisons[self.comparisons["test"] == test] if test else self.primary
        rows = rows[rows["system_a"] == self.baseline]
        difference = 0 - rows["difference"]  # negating would turn 0 into -0
        turned = rows.assign(difference=difference, ci_low=-rows["ci_high"], ci_high=-rows["ci_low"])
        turned["verdict"] = [Verdict(verdict).turned() if verdict else "" for verdict in rows["verdict"]]
        return turned.set_index("system_b")


def measures(results: Results) -> list[Measure]:
    return _cut(results, results.systems, results.comparisons)


def measures_with_excluded(results: Results) -> list[Measure]:
    return _cut(results, results.systems_with_excluded, results.comparisons_with_excluded)


def measures_by_split(results: Results) -> dict[str, list[Measure]]:
    systems, comparisons = results.systems_by_split, results.comparisons_by_split
    return {
        split: _cut(results, systems[systems["split"] == split], comparisons[comparisons["split"] == split])
        for split in systems["split"].unique()
    }


def title(results: Results, criterion: str, wave: str) -> str:
    for metric in results.metrics:
        if metric.name == criterion:
            return metric.title or criterion
    if wave and results.agreement["wave"].nunique() > 1:
        return f"{criterion}, wave {wave}"
    return criterion


def scale_of(results: Results, measure: Measure) -> Scale | None:
    """A metric has none. Each choice of a question is a measure of its own."""
    for scale in results.about.criteria:
        if measure.criterion in _measured_as(scale):
            return scale
    return None


def _measured_as(scale: Scale) -> list[str]:
    return [f"{scale.name}={choice}" for choice in scale.choices] if scale.type == "choice" else [scale.name]


def _rates(results: Results) -> set[str]:
    names = {metric.name for metric in results.metrics if metric.is_rate}
    for scale in results.about.criteria:
        if scale.type in ("yes_no", "choice") or scale.is_contest:
            names.update(_measured_as(scale))
    return names


def _cut(results: Results, systems: pd.DataFrame, comparisons: pd.DataFrame) -> list[Measure]:
    metrics = {scale.name for scale in results.metrics}
    lower = {scale.name for scale in results.metrics if scale.lower_is_better}
    lower |= {scale.name for scale in results.about.criteria if scale.lower_is_better}
    rates = _rates(results)
    stopping = results.about.stop_early
    return [
        Measure(
            criterion=criterion,
            wave=wave,
            title=title(results, criterion, wave),
            baseline=results.baseline,
            automatic=criterion in metrics,
            lower_is_better=criterion in lower,
            is_rate=criterion in rates,
            systems=own,
            comparisons=comparisons[(comparisons["criterion"] == criterion) & (comparisons["wave"] == wave)],
            stopping=stopping if own["look"].notna().any() else None,
        )
        for (criterion, wave), own in systems.groupby(["criterion", "wave"], sort=False)
    ]
