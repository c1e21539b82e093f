"""What launching an experiment file would cost in ratings. Nothing is written."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from knoblab.experiments.file import ExperimentFile, Resolved
from knoblab_annotation.models import Study
from knoblab_annotation.study import costs, prices, studies, waves
from knoblab_annotation.study.lengths import LEAST_RESPONSE_WORDS, Sample, words_in
from knoblab_annotation.study.prices import Price
from knoblab_generation.data.imported import Responses
from knoblab_generation.models import Experiment

WORDS_A_TOKEN = 0.5  # of max_new_tokens, which most responses stay below


def price(
    experiment: Experiment | None, spec: ExperimentFile, resolved: Resolved, imported: Mapping[str, Responses]
) -> Price | None:
    """`experiment` is the one that the file adds to. A file without [rating] has no price."""
    design = resolved.design
    if not design:
        return None
    contexts = len(resolved.rateable)
    study = Study.objects.filter(experiment=experiment).first() if experiment else None
    to_read = sample(resolved, imported).fixed_by(study)
    if study and studies.has_begun(experiment):
        choice = waves.choose(study, design, [system.name for system, _ in spec.expanded])
        return prices.of_change(study, design, choice, contexts, to_read)
    fresh = prices.of_new_study(design, contexts, to_read)
    return replace(fresh, before=prices.of_study(study).waves) if study else fresh


def stored_price(name: str) -> Price | None:
    """Of the experiment of this name, as it is."""
    study = Study.objects.filter(experiment__in=Experiment.objects.filter(name=name)).first()
    return prices.of_study(study) if study else None


def since(before: Price | None, experiment: Experiment) -> str:
    """What a launch has done to the price, in words."""
    after = stored_price(experiment.name)
    if not after:
        return ""
    if not before and after.estimate.first_look:
        first = after.estimate.first_look
        least = prices.Amount(first.pages, first.total, after.design.currency)
        return f"Rating is estimated at up to {after.total}. The first look, which can end it, takes about {least}."
    if not before:
        return f"Rating is estimated at {after.total}."
    return replace(after, before=before.waves).change


def sample(resolved: Resolved, imported: Mapping[str, Responses]) -> Sample:
    """`imported` has the responses that are known, by system."""
    contexts = [item.segments for item in resolved.items[: costs.SAMPLED_CONTEXTS]]
    rated = resolved.design.systems if resolved.design else []
    lengths = [_response_words(name, resolved, imported.get(name, {})) for name in rated]
    return Sample(contexts, max(fmean(lengths or [0]), LEAST_RESPONSE_WORDS))


def _response_words(system: str, resolved: Resolved, known: Responses) -> float:
    """Responses that are yet to be written are taken to be as long as the human ones, or as their limit allows."""
    items = resolved.items[: costs.SAMPLED_CONTEXTS]
    own = [known[item.item_id, 1] for item in items if (item.item_id, 1) in known]
    texts = own or [item.reference for item in items if item.reference]
    if texts:
        return fmean(words_in(text) for text in texts)
    recipe = resolved.recipes.get(system)
    return recipe.decoding.max_new_tokens * WORDS_A_TOKEN if recipe else LEAST_RESPONSE_WORDS
