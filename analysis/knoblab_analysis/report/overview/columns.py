"""The grid's contents, which the page and the terminal both show. Verdicts are read, and nothing is tested here."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any

from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.report.formatting import p_clause
from knoblab_analysis.report.measures import Measure, scale_of
from knoblab_analysis.report.overview import agreement, bars, footnotes
from knoblab_analysis.report.overview.agreement import AgreementLabel
from knoblab_analysis.report.overview.footnotes import Footnote
from knoblab_analysis.results.analysis import Results
from knoblab_analysis.results.verdicts import Verdict

PANEL_COLUMNS = 6  # the most that fit a laptop or a printed page; report.css has a rule for each
SYMBOLS = {
    Verdict.BETTER: "✓",
    Verdict.WORSE: "✕",
    Verdict.HIGHER: "↑",
    Verdict.LOWER: "↓",
    Verdict.EQUIVALENT: "≈",
    Verdict.UNCLEAR: "",
}


@dataclass(frozen=True)
class Difference:
    """From the baseline."""

    verdict: Verdict
    text: str
    reach: str  # of its interval, in short; empty if it has none
    evidence: str
    bar: bars.Bar | None

    @property
    def symbol(self) -> str:
        return SYMBOLS[self.verdict]


@dataclass(frozen=True)
class Cell:
    system: str
    mean: str = ""
    difference: Difference | None = None
    remark: str = ""  # in place of a difference
    footnotes: list[Footnote] = field(default_factory=list)

    @property
    def marks(self) -> str:
        return footnotes.marks(self.footnotes)


@dataclass(frozen=True)
class Column:
    measure: Measure
    hint: str  # what its numbers are
    agreement: AgreementLabel | None  # a metric has none
    cells: list[Cell]  # for each of the grid's systems

    @cached_property
    def of_means(self) -> list[Footnote]:
        return footnotes.of_means(self.measure)

    @cached_property
    def has_long_means(self) -> bool:
        return bool(self.of_means) or any(len(cell.mean) > len("99.9%") for cell in self.cells)

    @property
    def footnotes(self) -> list[Footnote]:
        """Of its heading."""
        return [footnotes.PULLED_DOWN] if self.agreement and self.agreement.is_pulled_down else []

    @property
    def marks(self) -> str:
        return footnotes.marks(self.footnotes)


@dataclass(frozen=True)
class Overview:
    baseline: str
    systems: list[str]
    columns: list[Column]
    raters: int  # of the whole study, as far as they are identified

    @property
    def rows(self) -> list[tuple[str, list[tuple[Column, Cell]]]]:
        return [
            (system, [(column, column.cells[place]) for column in self.columns])
            for place, system in enumerate(self.systems)
        ]

    @property
    def panels(self) -> list[Overview]:
        """The grid in parts of even width, to stand one below another."""
        count = ceil(len(self.columns) / PANEL_COLUMNS)
        size = ceil(len(self.columns) / count)
        starts = range(0, len(self.columns), size)
        return [replace(self, columns=self.columns[start : start + size]) for start in starts]

    @property
    def differences(self) -> list[Difference]:
        return [cell.difference for column in self.columns for cell in column.cells if cell.difference]

    @property
    def has_margins(self) -> bool:
        return any(difference.bar and difference.bar.margin for difference in self.differences)

    @property
    def has_agreement(self) -> bool:
        return any(column.agreement for column in self.columns)

    @property
    def on_contexts(self) -> str:
        """Where two systems were measured on partly different contexts."""
        for column in self.columns:
            contexts = column.measure.systems.set_index("system")["n"]
            for row in column.measure.against_baseline().itertuples():
                if 0 < row.n < max(contexts[row.Index], contexts[self.baseline]):
                    return footnotes.SHARED_ONLY
        return ""

    @property
    def on_looks(self) -> str:
        return footnotes.REPEATED if any(column.measure.stopping for column in self.columns) else ""

    @property
    def has_points(self) -> bool:
        return any(column.measure.is_rate for column in self.columns)

    @property
    def footnotes(self) -> list[Footnote]:
        found = []
        for column in self.columns:
            found += column.footnotes
            found += [footnote for cell in column.cells for footnote in cell.footnotes]
            found += column.of_means
        return list(dict.fromkeys(found))


def overview(results: Results, measures: list[Measure], with_agreement: bool = True) -> Overview:
    """Agreement is of all counted ratings, so it does not belong over a split, or over excluded raters' ratings."""
    systems = list(dict.fromkeys(name for measure in measures for name in measure.systems["system"]))
    systems.sort(key=lambda name: name != results.baseline)
    columns = []
    for measure in measures:
        scale = scale_of(results, measure)
        label = _agreement(results, measure, scale) if scale and with_agreement else None
        columns.append(Column(measure, _hint(measure, scale), label, _cells(measure, systems)))
    return Overview(results.baseline, systems, columns, results.counts.raters)


def _agreement(results: Results, measure: Measure, scale: Scale) -> AgreementLabel:
    rows = results.agreement
    return agreement.label(rows[(rows["criterion"] == scale.name) & (rows["wave"] == measure.wave)])


def _hint(measure: Measure, scale: Scale | None) -> str:
    parts = []
    if scale:
        shares = {"yes_no": "share of yes", "choice": "share chosen", "best": "share won", "pair": "share won"}
        parts.append((shares | {"spans": "penalty"}).get(scale.type, f"{scale.low:g} to {scale.high:g}"))
        if scale.type == "pair" and len(measure.systems) > 2:
            parts.append("differences are head to head")
    if measure.lower_is_better:
        parts.append("lower is better")
    return ", ".join(parts)


def _cells(measure: Measure, systems: list[str]) -> list[Cell]:
    means = measure.means
    compared = measure.against_baseline()
    axis = bars.axis(compared)
    rows = {row.Index: row for row in compared.itertuples()}
    cells = []
    for system in systems:
        if system not in means:
            cells.append(Cell(system, remark="not measured" if measure.automatic else "not rated"))
            continue
        mean = measure.figure(means[system]) + footnotes.marks(footnotes.of_mean(measure, system))
        if system in rows:
            row = rows[system]
            cells.append(Cell(system, mean, _difference(measure, row, axis), footnotes=footnotes.of_comparison(row)))
        elif system == measure.baseline:
            cells.append(Cell(system, mean, remark="baseline" if len(systems) > 1 else ""))
        elif measure.baseline not in means:
            cells.append(Cell(system, mean, remark="no baseline"))
        else:
            reason = footnotes.NOT_COMPARABLE if measure.automatic else footnotes.NEVER_MET
            cells.append(Cell(system, mean, remark="not compared", footnotes=[reason]))
    return cells


def _difference(measure: Measure, row: Any, axis: bars.Axis) -> Difference:
    p = p_clause(row.p_adjusted)
    if len(measure.primary) > 1 or measure.stopping:
        p = f"adjusted {p}"
    return Difference(
        verdict=Verdict(row.verdict),
        text=measure.figure(row.difference, signed=True),
        reach=measure.reach(row),
        evidence=f"95% CI {measure.interval(row, signed=True)}, {p}",
        bar=axis.bar(row.difference, row.ci_low, row.ci_high, row.margin),
    )
