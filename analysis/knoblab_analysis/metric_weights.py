"""Which weights a metric's scores come from. A folder's may be replaced while its path stays the same."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from knoblab_analysis.metrics import METRICS
from knoblab_analysis.metrics.choosing import MetricsSpec
from knoblab_analysis.models import Scoring
from knoblab_core.errors import UserError
from knoblab_generation.backends.checkpoint import CONFIG_FILE, is_folder, last_written, pin
from knoblab_generation.models import Experiment

Weights = Mapping[str, str]  # a folder's hash, by metric


def present(names: Iterable[str], options: MetricsSpec) -> Weights:
    """Of the metrics whose model is in a folder that this machine can see. `options` are located."""
    found = {}
    for name in names:
        for key, model in options.models.items():
            if key in METRICS[name].options and is_folder(model) and (Path(model) / CONFIG_FILE).is_file():
                found[name] = _folder_hash(model, last_written(model))
    return found


def are_recorded(experiment: Experiment, weights: Weights) -> bool:
    return all(experiment.scorings.filter(metric=name, weights=digest).exists() for name, digest in weights.items())


def were_replaced(scoring: Scoring, weights: Weights) -> bool:
    """Scores that were stored with no hash are taken to come from the present files."""
    return bool(scoring.weights) and weights.get(scoring.metric, scoring.weights) != scoring.weights


def refuse_replaced(scorings: Iterable[Scoring], weights: Weights) -> None:
    for scoring in scorings:
        if were_replaced(scoring, weights):
            raise UserError(
                f"The files of {scoring.metric}'s model have changed since the launch. "
                "Put them back, or run the experiment file again to compute all its scores anew."
            )


def record(experiment: Experiment, weights: Weights) -> None:
    for name, digest in weights.items():
        experiment.scorings.filter(metric=name, weights="").update(weights=digest)


@lru_cache(maxsize=8)
def _folder_hash(folder: str, written: tuple[int, ...]) -> str:
    """Every job that scores asks for it, so the weights are read again only when they would be loaded again."""
    return pin(folder).revision
