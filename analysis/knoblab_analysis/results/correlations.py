"""Whether automatic metrics follow the ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from knoblab_analysis.metrics import MetricScale
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.ratings.spans.marked import RESPONSE
from knoblab_analysis.results import frames
from knoblab_analysis.results.rows import CorrelationRow
from knoblab_analysis.stats.correlation import DECIMALS, pearson, ranks


@dataclass(frozen=True)
class Scores:
    """One automatic metric. `frame` has item_id, system, run, group and split, a numerator and a denominator."""

    scale: MetricScale
    frame: pd.DataFrame


def correlations(frame: pd.DataFrame, scale: Scale, wave: str, metrics: list[Scores]) -> list[CorrelationRow]:
    """Between each response's mean rating and its metrics."""
    metrics = [metric for metric in metrics if metric.scale.of_response]
    if not metrics or not scale.scores_responses:
        return []
    responses = frame.assign(cluster=frames.arrays(frame).group).groupby(RESPONSE, observed=True)
    means = responses.agg(score=("score", "mean"), cluster=("cluster", "first")).reset_index()
    rows = []
    for metric in metrics:
        scored = metric.frame.loc[metric.frame["bottom"] > 0, [*RESPONSE, "top", "bottom"]]
        both = means.merge(scored, on=RESPONSE)
        values = (both["top"] / both["bottom"]).to_numpy()
        ratings = both["score"].to_numpy()
        cluster = np.asarray(both["cluster"], dtype=np.int64)
        by_method = {
            "spearman": pearson(ranks(values), ranks(ratings.round(DECIMALS)), cluster),  # equal means tie
            "pearson": pearson(values, ratings, cluster),
        }
        for method, (r, low, high) in by_method.items():
            rows.append(
                CorrelationRow(
                    criterion=scale.name,
                    wave=wave,
                    metric=metric.scale.name,
                    method=method,
                    r=r,
                    ci_low=low,
                    ci_high=high,
                    responses=len(both),
                )
            )
    return rows
