"""Which of an experiment's metrics `best_of` also used to choose a system's responses."""

from knoblab_analysis.metrics import faithfulness, sentiment
from knoblab_analysis.scoring import options_of
from knoblab_generation.backends.checkpoint import is_folder
from knoblab_generation.models import Experiment


def chosen_by(experiment: Experiment) -> dict[str, list[str]]:
    """By system. A classifier stands for the metrics that are computed with it."""
    folders = experiment.launches.latest("id").folders
    models = {
        sentiment.SENTIMENT.name: sentiment.MODEL,
        faithfulness.FAITHFUL.name: options_of(experiment).entailment_model,
    }
    found = {}
    for system in experiment.systems.generated():
        selection = system.recipe.best_of
        if selection and selection.by:
            found[system.name] = [selection.by]
        elif selection and selection.classifier:
            classifier = folders.get(selection.classifier, selection.classifier)
            found[system.name] = [metric for metric, model in models.items() if _is_same(classifier, model)]
    return {system: metrics for system, metrics in found.items() if metrics}


def _is_same(one: str, other: str) -> bool:
    """The hub ignores letter case, and still knows its oldest models without their owners' names."""
    if is_folder(one) or is_folder(other):
        return one == other
    shorter, longer = sorted([one.casefold(), other.casefold()], key=len)
    return shorter in (longer, longer.partition("/")[2])
