"""What launching an experiment file would ask of hosted models and judges. Nothing is written, and nothing is sent."""

import math
from collections import Counter

from knoblab.experiments import judges
from knoblab.experiments.file import ExperimentFile, Resolved
from knoblab_core.sql import scan
from knoblab_generation.backends.hosted.backend import question_for
from knoblab_generation.backends.hosted.estimates import SAMPLED, expect
from knoblab_generation.models import Experiment


def expected(
    experiment: Experiment | None, spec: ExperimentFile, resolved: Resolved, imported: judges.Imported
) -> list[str]:
    """A sentence for each hosted system and each judge with work to do. The file adds to `experiment`."""
    return [*_of_systems(experiment, spec, resolved), *judges.expected(experiment, spec, resolved, imported)]


def _of_systems(experiment: Experiment | None, spec: ExperimentFile, resolved: Resolved) -> list[str]:
    runs = spec.decoding.runs
    sentences = []
    for name, recipe in resolved.recipes.items():
        if not recipe.model.endpoint:
            continue
        have = _answers(experiment, name)
        lacking = [item for item in resolved.items if have[item.item_id] < runs * recipe.draws]
        if not lacking:
            continue
        requests = sum(runs * recipe.draws - have[item.item_id] for item in lacking)
        step = math.ceil(len(lacking) / SAMPLED)
        sample = [question_for(recipe, item, spec.seed, run=1) for item in lacking[::step]]
        sentences.append(
            f"'{name}' will ask {recipe.model.name} at the endpoint '{recipe.model.endpoint}': "
            f"{expect(sample, requests)}."
        )
    return sentences


def _answers(experiment: Experiment | None, name: str) -> Counter[str]:
    """The number that are paid for, by the context's id."""
    system = experiment.systems.filter(name=name).first() if experiment else None
    if not system or system.imported:
        return Counter()
    paid = Counter(item_id for _, item_id in scan(system.candidates.all(), "context__item_id"))
    for _, item_id in scan(system.responses.all(), "context__item_id"):
        paid[item_id] += system.recipe.draws
    return paid
