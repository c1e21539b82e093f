"""The report's tables."""

from dataclasses import dataclass, field

from knoblab_analysis.report.formatting import MINUS, figure, interval, p_value, percentage
from knoblab_analysis.report.grid import Grid
from knoblab_analysis.report.measures import Measure, title
from knoblab_analysis.report.overview import footnotes
from knoblab_analysis.results.analysis import Results

WORST = 5  # raters or texts shown for each criterion
QUOTED = 300  # characters of a response


@dataclass(frozen=True)
class Table(Grid):
    legend: list[str] = field(default_factory=list)  # under it


def means(measure: Measure) -> Table:
    rows = []
    for row in measure.systems.itertuples():
        rank = str(row.rank) if row.rank == row.rank_worst else f"{row.rank} to {row.rank_worst}"
        mean = measure.figure(row.mean) + footnotes.marks(footnotes.of_mean(measure, row.system))
        rows.append([row.system, mean, measure.interval(row), f"{row.n:,}", rank])
    legend = [footnotes.REPEATED] if measure.stopping else []
    legend += [f"{note.mark} {note.text}" for note in footnotes.of_means(measure)]
    header = ["System", "Mean", "95% CI", "Contexts", "Rank"]
    return Table(f"Means of {measure.title}{measure.direction}", header, rows, legend=legend)


def comparisons(measure: Measure) -> Table:
    """Every pair, by the primary test."""
    has_equivalence = measure.primary["margin"].notna().any()
    has_win_rate = measure.primary["win_rate"].notna().any()
    header = ["Pair", "Difference", "95% CI", "Adjusted p", "Verdict", "Test", "Effect size"]
    if has_equivalence:
        header.append("Equivalence p")
    if has_win_rate:
        header.append("Win rate")
    if measure.stopping:
        header += ["Look", "Contexts"]
    rows = []
    explained: dict[str, str] = {}
    for row in measure.primary.itertuples():
        notes = footnotes.of_comparison(row)
        if row.used_to_choose:
            notes.append(footnotes.USED_TO_CHOOSE)
        explained |= {note.mark: note.text for note in notes}
        cells = [
            f"{row.system_a} {MINUS} {row.system_b}",
            measure.figure(row.difference, signed=True),
            measure.interval(row, signed=True),
            p_value(row.p_adjusted),
            row.verdict + footnotes.marks(notes),
            row.test,
            figure(row.effect_size),
        ]
        if has_equivalence:
            cells.append(p_value(row.p_equivalent))
        if has_win_rate:
            cells.append(percentage(row.win_rate))
        if measure.stopping:
            cells += [f"{row.look:g}" if row.look else "none", f"{row.n:,.0f}"]
        rows.append(cells)
    legend = ["The verdict is on the first of the pair.", *(f"{mark} {text}" for mark, text in explained.items())]
    if measure.stopping:
        legend.insert(1, footnotes.REPEATED)
    return Table(f"Every pair on {measure.title}{measure.direction}", header, rows, legend=legend)


def agreement(results: Results) -> Grid:
    header = ["Criterion", "Scale", "Level", "Alpha", "95% CI", "Texts", "% same", "Fleiss' kappa", "Gwet's AC1"]
    rows = []
    bold = set()
    for place, row in enumerate(results.agreement.itertuples()):
        name = title(results, row.criterion, row.wave)
        cells = [name, row.scale, row.level, figure(row.alpha), interval(row), f"{row.units:,}"]
        if row.scale == "words":
            cells[-1] += " words"
        if row.level == "nominal":
            cells += [figure(row.percent_agreement), figure(row.fleiss_kappa), figure(row.gwet_ac1)]
        else:
            cells += ["", "", ""]
        rows.append(cells)
        if row.primary or row.scale == "words":
            bold.add((place, header.index("Alpha")))
    return Grid("Krippendorff's alpha. The one to quote is bold.", header, rows, bold)


def raters(results: Results) -> Grid:
    lowest_first = results.agreement_by_rater.dropna(subset="agreement").sort_values("agreement")
    worst = lowest_first.groupby(["criterion", "wave"]).head(WORST)
    rows = []
    for row in worst.sort_values(["criterion", "wave"], kind="stable").itertuples():
        name = title(results, row.criterion, row.wave)
        rows.append([row.rater_id, name, f"{row.ratings:,}", figure(row.agreement), figure(row.alpha_without)])
    header = ["Rater", "Criterion", "Ratings", "Agreement with others", "Alpha without them"]
    return Grid("The raters who agree least with the others", header, rows)


def disputed(results: Results) -> Grid:
    worst = results.disputed.fillna("").groupby(["criterion", "wave"]).head(WORST)
    rows = []
    for row in worst.itertuples():
        response = results.wordings.get(row.text_id, row.system)
        rows.append([title(results, row.criterion, row.wave), row.item_id, response[:QUOTED], row.scores])
    return Grid("The most disputed responses", ["Criterion", "Context", "Response", "Ratings"], rows)


def correlations(results: Results) -> Grid:
    spearman = results.correlations[results.correlations["method"] == "spearman"]
    rows = [
        [
            title(results, row.criterion, row.wave),
            title(results, row.metric, ""),
            figure(row.r),
            interval(row),
            f"{row.responses:,}",
        ]
        for row in spearman.itertuples()
    ]
    header = ["Criterion", "Metric", "Spearman", "95% CI", "Responses"]
    return Grid("Automatic metrics against each response's mean rating", header, rows)


def provenance(results: Results) -> Grid:
    return Grid("Settings and versions", ["What", "Value"], [[what, value] for what, value in results.provenance])
