import numpy as np

from knoblab_analysis.stats.jackknife import Floats


def holm(p: Floats) -> Floats:
    """Holm's adjustment, over the values that are defined."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
