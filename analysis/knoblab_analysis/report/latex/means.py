"""Columns of means, marked with the primary test's verdicts, and the sentences that explain the marks."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from knoblab_analysis.report.formatting import listing
from knoblab_analysis.report.latex.table import Cell, Column, Table
from knoblab_analysis.report.measures import Measure, measures, measures_by_split
from knoblab_analysis.report.overview import footnotes
from knoblab_analysis.results.analysis import Results
from knoblab_analysis.results.verdicts import LEVEL, Verdict

MARKS = {
    Verdict.BETTER: "△",
    Verdict.WORSE: "▽",
    Verdict.HIGHER: "↑",
    Verdict.LOWER: "↓",
    Verdict.EQUIVALENT: "≈",
    Verdict.UNCLEAR: "?",
}
TESTS = {
    "clustered": "a test clustered by context and rater",
    "paired": "a paired test over contexts",
    "unpaired": "an unpaired test over contexts",
}
ALL_SPLITS = "All"

Cells = dict[str, Cell]  # by system


def verdicts(measure: Measure) -> dict[tuple[str, str], Verdict]:
    """Of the first system against the second, both ways round. Two that were not compared have none."""
    found = {}
    for row in measure.primary.itertuples():
        found[row.system_a, row.system_b] = Verdict(row.verdict)
        found[row.system_b, row.system_a] = Verdict(row.verdict).turned()
    return found


def marked(text: str, verdict: Verdict | None, more: str = "") -> Cell:
    return Cell(text, verdict.is_difference, MARKS[verdict] + more) if verdict else Cell(text, mark=more)


def footnote_marks(measure: Measure) -> dict[str, str]:
    """For each system's mean: how its comparison with the baseline stopped, and the mean's own footnote."""
    stops = {row.Index: footnotes.of_stop(row) for row in measure.against_baseline().itertuples()}
    return {
        system: footnotes.marks(stops.get(system, []) + footnotes.of_mean(measure, system))
        for system in measure.means.index
    }


def with_footnotes(table: Table) -> Table:
    """Its caption explains the footnotes' marks that it has."""
    used = "".join(cell.mark for column in table.columns for cell in column.cells.values())
    notes = [f"{note.mark} {note.text}" for note in footnotes.IN_CAPTIONS if note.mark in used]
    return replace(table, caption=" ".join([table.caption, *notes]))


def marked_means(measure: Measure) -> Cells:
    found = verdicts(measure)
    more = footnote_marks(measure)
    cells = {}
    for system, mean in measure.means.items():
        cells[system] = marked(measure.figure(mean), found.get((system, measure.baseline)), more[system])
    return cells


def means_with_spread(results: Results, measure: Measure) -> Cells:
    """A metric's mean is followed by the standard deviation of its runs, unless the metric pools them."""
    cells = marked_means(measure)
    if not any(metric.name == measure.criterion and not metric.pooled for metric in results.metrics):
        return cells
    runs = results.runs[(results.runs["criterion"] == measure.criterion) & (results.runs["split"] == "")]
    for system, deviation in runs.groupby("system")["mean"].std().dropna().items():
        spread = measure.figure(deviation).removesuffix("%")
        cells[system] = replace(cells[system], text=f"{cells[system].text} ± {spread}")
    return cells


def split_columns(results: Results, means: Callable[[Measure], Cells]) -> list[Column]:
    """Each measure's splits side by side. Ratings are fewer, so they are also given for all splits together."""
    by_split = measures_by_split(results)
    if not by_split:
        return []
    columns = []
    for measure in measures(results):
        parts = [
            (split, part)
            for split, found in by_split.items()
            for part in found
            if (part.criterion, part.wave) == (measure.criterion, measure.wave)
        ]
        if not parts or not measure.automatic:
            parts.append((ALL_SPLITS, measure))
        columns += [Column(measure.title, means(part), split) for split, part in parts]
    return columns


def legend(found: list[Measure], columns: list[Column]) -> str:
    """For columns of `marked` cells."""
    shown = key(cell.mark for column in columns for cell in column.cells.values())
    if not shown:
        return directions(found)
    bold = "Bold marks a clear difference."
    return f"Against {found[0].baseline}: {shown}. {bold} {procedure(found)} {directions(found)}".strip()


def key(marks: Iterable[str]) -> str:
    used = "".join(marks)
    return ", ".join(f"{mark} {verdict}" for verdict, mark in MARKS.items() if mark in used)


def procedure(found: list[Measure]) -> str:
    used = {test for measure in found for test in measure.primary["test"]}
    tests = " or ".join(words for test, words in TESTS.items() if test in used)
    sentence = f"By {tests}, at p < {LEVEL} after Holm's adjustment over all pairs."
    if any(measure.stopping for measure in found):
        sentence = (
            f"By {tests}, at p < {LEVEL} after Bonferroni's adjustment for planned comparisons and Holm's for others. "
            f"{footnotes.REPEATED}"
        )
    if any(not measure.automatic and (measure.primary["test"] != "clustered").any() for measure in found):
        sentence += " A test over contexts holds for these raters only."
    return sentence


def directions(found: list[Measure]) -> str:
    lower = [measure.title for measure in found if measure.lower_is_better]
    return f"Lower is better on {listing(lower)}." if lower else ""
