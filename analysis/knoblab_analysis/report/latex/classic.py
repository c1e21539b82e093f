"""The tables of tables-paper.tex, which follow the paper's procedure and not the primary test."""

from dataclasses import replace
from math import isnan, nan

from knoblab_analysis.report.formatting import p_value
from knoblab_analysis.report.latex import means
from knoblab_analysis.report.latex.table import Cell, Column, Table
from knoblab_analysis.report.measures import Measure, measures
from knoblab_analysis.results.analysis import Results

LEVEL = 0.001
LABEL = "By the procedure of Hazarika et al. (2022), which takes all values to be independent."
ON_LOOKS = "Unlike the paper's, p-values of ratings allow for the planned looks."
UNTESTED = "†"


def tables(results: Results) -> list[Table]:
    found = measures(results)
    if not found:
        return []
    overall = [Column(measure.title, _cells(measure)) for measure in found]
    made = [
        _means("paper-means", "Means.", found, overall),
        _means("paper-splits", "Means by split.", found, means.split_columns(results, _cells)),
    ]
    if rated := [measure for measure in found if not measure.automatic]:
        made.append(_tukey(rated))
    if results.about.stop_early:
        made = [replace(table, caption=f"{table.caption.rstrip()} {ON_LOOKS}") for table in made]
    return [means.with_footnotes(table) for table in made if table.rows]


def _cells(measure: Measure) -> means.Cells:
    tukey = measure.against_baseline("tukey")["p"]
    student = measure.against_baseline("t")["p"]
    more = means.footnote_marks(measure)
    cells = {}
    for system, mean in measure.means.items():
        both = [tukey.get(system, nan), student.get(system, nan)]
        is_untested = system != measure.baseline and any(map(isnan, both))
        differs = all(p < LEVEL for p in both)
        cells[system] = Cell(measure.figure(mean), differs, (UNTESTED if is_untested else "") + more[system])
    return cells


def _means(label: str, subject: str, found: list[Measure], columns: list[Column]) -> Table:
    """Shaped like the paper's Table 1."""
    bold = f"Bold: differs from {found[0].baseline} by both Tukey's HSD and the t-test, at p < {LEVEL}."
    sentences = [subject, LABEL, bold]
    if any(UNTESTED in cell.mark for column in columns for cell in column.cells.values()):
        sentences.append(
            f"{UNTESTED} These tests cannot be made, as on a metric with only one run, or with no baseline."
        )
    sentences.append(means.directions(found))
    return Table(label, " ".join(sentences), columns)


def _tukey(rated: list[Measure]) -> Table:
    """Shaped like the paper's Tables 4 and 7."""
    columns = []
    for measure in rated:
        tested = measure.against_baseline("tukey")["p"].dropna()
        p_values = {system: Cell(p_value(p)) for system, p in tested.items()}
        answers = {system: Cell("Yes" if p < LEVEL else "No") for system, p in tested.items()}
        columns += [Column(measure.title, p_values, "p"), Column(measure.title, answers, "SSD")]
    caption = f"Tukey's HSD against {rated[0].baseline}. {LABEL} SSD: a significant difference at p < {LEVEL}."
    return Table("paper-tukey", caption, columns)
