"""Each sweep's curves, and what a knob gains against what it costs."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import pandas as pd

from knoblab_analysis.report import plots
from knoblab_analysis.report.measures import FEWER, Measure
from knoblab_analysis.report.plots import Plot
from knoblab_analysis.results.analysis import Results

# The axes of a trade-off are the first of each list that was measured.
QUALITY = ["relevance", "fluency", "ppl_r", "bertscore_r"]
CONTROL = ["informativeness", "rouge_k", "question_rate", "sentiment", "distinct_2"]

Points = dict[str, dict[str, Any]]  # one sweep's name, key and value, by system


def knob_curves(results: Results, measures: list[Measure]) -> list[Plot]:
    if not results.sweeps:
        is_experiment = bool(results.provenance)
        return _trade_off(measures, {}, swept=()) if is_experiment else []
    sweeps: dict[tuple[str, str], Points] = defaultdict(dict)
    for system, point in results.sweeps.items():
        sweeps[point["name"], point["key"]][system] = point
    drawn = []
    for points in sweeps.values():
        measured = [measure for measure in measures if measure.systems["system"].isin(list(points)).any()]
        drawn += [plots.curve(measure, points) for measure in measured]
        drawn += _trade_off(measured, points, swept=results.sweeps)
    return drawn


def _trade_off(measures: list[Measure], points: Points, swept: Collection[str]) -> list[Plot]:
    """A line through one sweep, if any, beside the systems that are in no sweep."""
    quality, control = _first(measures, QUALITY), _first(measures, CONTROL)
    if not quality or not control:
        return []
    means = pd.DataFrame({"quality": quality.means, "control": control.means}).dropna()
    means = means.loc[[system for system in means.index if system in points or system not in swept]]
    if len(means) < 2:
        return []
    axes = {_axis_title(measure, means.index): measure for measure in (quality, control)}
    means = means.set_axis(list(axes), axis="columns")
    in_order = sorted(points, key=lambda system: points[system]["value"])
    labels = {system: f"{points[system]['value']:g}" for system in in_order}
    early = quality.left_early | control.left_early
    labels = {system: f"{label} {FEWER}" if system in early else label for system, label in labels.items()}
    means = means.rename(index={system: f"{system} {FEWER}" for system in early if system not in points})
    name = points[in_order[0]]["name"] if points else ""
    rates = [title for title, measure in axes.items() if measure.is_rate]
    return [plots.trade_off(means, labels, name, rates)]


def _axis_title(measure: Measure, systems: pd.Index) -> str:
    if systems.isin(measure.chosen).any():
        return f"{measure.title} (also used to choose responses)"
    return measure.title


def _first(measures: list[Measure], criteria: list[str]) -> Measure | None:
    for criterion in criteria:
        for measure in measures:
            if measure.criterion == criterion:
                return measure
    return None
