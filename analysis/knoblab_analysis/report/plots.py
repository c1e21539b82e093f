"""The report's plots."""

import base64
import logging
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, pairwise
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import regex
from matplotlib.ticker import PercentFormatter

from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.report.drawing import lettering
from knoblab_analysis.report.drawing.canvas import GREY, ROW_WIDTH, WIDTH, Canvas
from knoblab_analysis.report.measures import CHOSEN, Measure
from knoblab_analysis.results.verdicts import Verdict
from knoblab_core.files.tables import composed

logger = logging.getLogger(__name__)

BLUE = "#2456b3"
MARKERS = "sD^vP<X>p*h"  # eleven, so that 110 systems differ in shape or in one of the ten colours
YES_NO = {0: "no", 1: "yes"}
MAX_SCORES = 11  # that each get a colour
RANGES = 5  # into which more scores are put
MAX_TICKS = 8
LEGEND_KEY = 0.35  # inches beside each of its labels
LEGEND_GAP = 0.07  # inches between its rows
SLUG_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
SLUG_LENGTH = 60  # characters, of up to 4 bytes each: a file's name has 255


@dataclass
class Plot:
    canvas: Canvas
    name: str = ""  # of its SVG file

    @property
    def title(self) -> str:
        return self.canvas.title

    @cached_property
    def svg(self) -> bytes:
        return self.canvas.svg()

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


def write_plots(plots: Sequence[Plot], folder: Path) -> None:
    """Each as SVG and as PDF. It gives each plot its file's name, which the report offers for download."""
    for number, plot in enumerate(plots, 1):
        slug = "-".join(SLUG_WORD.findall(composed(plot.title).lower()))
        plot.name = f"plot-{number:02d}-{slug[:SLUG_LENGTH]}.svg"
        (folder / plot.name).write_bytes(plot.svg)
        (folder / plot.name).with_suffix(".pdf").write_bytes(plot.canvas.pdf())
    for message in sorted({plot.canvas.missing_fonts for plot in plots} - {""}):
        logger.warning("PDF plots show boxes for some characters. %s", message)


def forest(measure: Measure) -> Plot:
    rows = measure.against_baseline()
    unit = 100 if measure.is_rate else 1
    margin = unit * rows["margin"].iloc[0]
    notes = ["95% CI, allowing for the looks" if measure.stopping else "95% CI", "filled: a clear difference"]
    if measure.is_rate:
        notes.insert(0, "Percentage points")
    if np.isfinite(margin):
        notes.append("band: equivalence margin")
    if measure.lower_is_better:
        notes.append("lower is better")
    labels = [
        f"{row.Index} (early stop)" if row.stopped_early else measure.label(row.Index) for row in rows.itertuples()
    ]
    canvas = Canvas(f"{measure.title}: difference from {measure.label(measure.baseline)}", labels)
    with canvas.rows(labels, note="; ".join(notes)) as axes:
        places = np.arange(len(rows))
        axes.axvline(0, color=GREY, linewidth=0.8)
        if np.isfinite(margin):
            axes.axvspan(-margin, margin, color=GREY, alpha=0.12, linewidth=0)
        axes.hlines(places, unit * rows["ci_low"], unit * rows["ci_high"], color=BLUE)
        fills = [BLUE if Verdict(verdict).is_difference else "white" for verdict in rows["verdict"]]
        axes.scatter(unit * rows["difference"], places, facecolors=fills, edgecolors=BLUE, zorder=3)
    return Plot(canvas)


def distribution(measure: Measure, counts: pd.DataFrame, scale: Scale) -> Plot:
    table = counts.pivot(index="system", columns="score", values="count").reindex(measure.systems["system"])
    table = _by_label(table.fillna(0), scale)
    shares = 100 * table.div(table.sum(axis=1), axis=0)
    starts = shares.cumsum(axis=1) - shares
    colours = matplotlib.colormaps["RdYlBu"](np.linspace(0.1, 0.9, len(shares.columns)))
    if scale.lower_is_better:  # red is always the bad end
        colours = colours[::-1]
    canvas = Canvas(f"{measure.title}: share of ratings (%)", shares.index)
    columns, legend_height = _legend_shape(canvas, list(shares.columns))
    with canvas.rows([measure.label(system) for system in shares.index], legend_height=legend_height) as axes:
        bars = [
            axes.barh(np.arange(len(shares)), shares[label], height=0.7, left=starts[label], color=colour)
            for label, colour in zip(shares.columns, colours, strict=True)
        ]
        axes.set_xlim(0, 100)
        canvas.legend(columns, bars, list(shares.columns))
    return Plot(canvas)


def curve(measure: Measure, points: dict[str, dict[str, Any]]) -> Plot:
    """A criterion along one sweep, whose `points` go by their systems."""
    measured = measure.systems.set_index("system")
    rows = measured.loc[sorted(set(points) & set(measured.index), key=lambda name: points[name]["value"])]
    values = [points[name]["value"] for name in rows.index]
    sweep = next(iter(points.values()))
    title = f"{measure.title} along the sweep of {sweep['name']}"
    if measure.left_early & set(rows.index):
        title += " (hollow: fewer contexts)"
    if rows.index.isin(measure.chosen).any():
        title += f" {CHOSEN}"
    canvas = Canvas(title, [sweep["key"]])
    with canvas.chart(sweep["key"], measure.title + measure.direction) as axes:
        axes.fill_between(values, rows["ci_low"], rows["ci_high"], color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(values, rows["mean"], "o-", color=BLUE)
        is_early = rows.index.isin(measure.left_early)
        if is_early.any():
            axes.plot(np.array(values)[is_early], rows["mean"][is_early], "o", color=BLUE, markerfacecolor="white")
        if values[0] > 0 and values[-1] / values[0] >= 10:
            axes.set_xscale("log")
            axes.minorticks_off()
        ticks = values[:: math.ceil(len(values) / MAX_TICKS)]
        axes.set_xticks(ticks, [f"{value:g}" for value in ticks])
        if measure.is_rate:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return Plot(canvas)


def trade_off(points: pd.DataFrame, sweep: dict[str, str], name: str = "", rates: Collection[str] = ()) -> Plot:
    """`points` has a row for each system, and two columns: quality and control. Those among `rates` are shares.

    `sweep` has the labels of the systems that a line joins, in its order, and `name` is its name. The rest stand alone.
    """
    quality, control = points.columns
    joined = points.loc[[system for system in sweep if system in points.index]]
    alone = points.drop(joined.index)
    title = f"{control} against {quality}"
    if name:
        title += f", along {name}"
    canvas = Canvas(title, [*alone.index, *sweep.values()])
    labels = [canvas.lettering.wrap(system, ROW_WIDTH) for system in alone.index]
    columns, legend_height = _legend_shape(canvas, labels)
    with canvas.chart(quality, control, legend_height) as axes:
        axes.plot(joined[quality], joined[control], "o-", color=BLUE)
        for system, x, y in joined.itertuples():
            axes.annotate(sweep[system], (x, y), xytext=(5, -10), textcoords="offset points")
        marks = []
        for (x, y), marker in zip(alone.to_numpy(), cycle(MARKERS)):
            marks += axes.plot(x, y, marker=marker, linestyle="none")
        if marks:
            canvas.legend(columns, marks, labels)
        axes.margins(0.12)
        for column, axis in [(quality, axes.xaxis), (control, axes.yaxis)]:
            if column in rates:
                axis.set_major_formatter(PercentFormatter(1))
    return Plot(canvas)


def rater_pairs(title: str, confusion: pd.DataFrame) -> Plot:
    pairs = [confusion["rater_a"], confusion["rater_b"]]
    same = confusion["count"].where(confusion["score_a"] == confusion["score_b"], 0).groupby(pairs).sum()
    share = (100 * same / confusion["count"].groupby(pairs).sum()).unstack()
    names = sorted({*share.index, *share.columns})
    square = share.reindex(names, columns=names).combine_first(share.T).reindex(names, columns=names)
    letters = ascii_uppercase[: len(names)]  # which stand for the names under the columns
    canvas = Canvas(f"{title}: identical answers of two raters (%)", names)
    with canvas.rows([f"{name} ({letter})" for name, letter in zip(names, letters, strict=True)]) as axes:
        edges = np.arange(len(names) + 1) - 0.5
        cells = axes.pcolormesh(
            edges, edges, square.to_numpy(float), cmap="Blues", vmin=0, vmax=100, edgecolors="white"
        )
        axes.set_xticks(range(len(names)), list(letters))
        axes.figure.colorbar(cells, aspect=30)
    return Plot(canvas)


def _by_label(counts: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Its columns are scores. They become every score of a short scale, or else equal ranges of the scale."""
    scores = sorted(counts.columns)
    if scale.high - scale.low < MAX_SCORES:
        steps = np.arange(scale.low, scale.high + 1)
        if set(scores) <= set(steps):
            scores = list(steps)
    if len(scores) <= MAX_SCORES:
        words = YES_NO if scale.type == "yes_no" else {}
        labels = [words.get(score, f"{score:g}") for score in scores]
        return counts.reindex(columns=scores, fill_value=0).set_axis(labels, axis=1)
    edges = np.linspace(min(scale.low, scores[0]), max(scale.high, scores[-1]), RANGES + 1)
    labels = [f"{low:g} to <{high:g}" for low, high in pairwise(edges)]
    labels[-1] = labels[-1].replace("<", "")
    places = np.digitize(counts.columns.to_numpy(float), edges[1:-1])
    return pd.DataFrame({label: counts.loc[:, places == place].sum(axis=1) for place, label in enumerate(labels)})


def _legend_shape(canvas: Canvas, labels: list[str]) -> tuple[int, float]:
    """Its columns, and its height in inches."""
    if not labels:
        return 1, 0
    column_width = LEGEND_KEY + max(map(canvas.lettering.width, labels))
    columns = max(1, int(WIDTH / column_width))
    heights = [LEGEND_GAP + lettering.height(label) for label in labels]
    return columns, max(sum(column) for column in np.array_split(heights, columns))
