import numpy as np
import pandas as pd
import pytest
from scipy import stats

import knoblab
from tests.analysis.simulated import CLEAN


def test_metrics_are_correlated_with_ratings():
    means = CLEAN.groupby(["item_id", "system"], as_index=False)["score"].mean()
    metrics = means.assign(guess=means["score"] + np.arange(len(means)) % 3).drop(columns="score")
    found = knoblab.analyze(CLEAN, metrics=metrics).correlations.set_index("method")
    assert found.loc["spearman", "r"] == pytest.approx(stats.spearmanr(metrics["guess"], means["score"]).statistic)
    assert (found["ci_low"] < found["r"]).all() and (found["r"] < found["ci_high"]).all()


def test_means_that_differ_only_by_rounding_are_tied():
    scores = [(0.1, 0.2), (0.15, 0.15), (0.3, 0.0), (0.6, 0.7), (0.8, 0.9)]
    rows = [(item, "a", rater, score) for item, both in enumerate(scores) for rater, score in enumerate(both)]
    ratings = pd.DataFrame(rows, columns=["item", "system", "rater", "score"])
    metrics = pd.DataFrame({"item": range(5), "system": "a", "guess": range(5)})
    found = knoblab.analyze(ratings, metrics=metrics).correlations.set_index("method")
    assert found.loc["spearman", "r"] == pytest.approx(stats.spearmanr(range(5), [1, 1, 1, 2, 3]).statistic)
