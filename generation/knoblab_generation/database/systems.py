"""Stored systems on a worker: fixing their models, and loading them. This imports torch."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace

from knoblab_core.versions import versions
from knoblab_generation.backends import backend_for, resident
from knoblab_generation.backends.resolver import PinnedModel, locate, pin_model
from knoblab_generation.database.critic import critic_of, pin_critic
from knoblab_generation.database.pins import FIRST_BACKEND, pinned_among, pinned_model
from knoblab_generation.models import Experiment, System
from knoblab_generation.pipeline import Pipeline


def settle(experiment: Experiment) -> list[System]:
    """Fix each new system's revision, precision and back end, and check that it can run. Not yet saved."""
    systems = experiment.systems.local()
    settled = [system for system in systems if system.fingerprint]
    segments = list(experiment.contexts.values_list("segments", flat=True)[0])
    digests = sorted(experiment.launches.latest("id").files.values())
    new = [system for system in systems if not system.fingerprint]
    for system in new:
        model = pinned_among(settled, system.recipe) or _pin(system)
        system.source, system.revision, system.precision = model.source.name, model.source.revision, model.precision
        if adapter := model.source.adapter:
            system.adapter, system.adapter_revision = adapter.name, adapter.revision
        system.backend = resident.load(model).name
        of_critic = pin_critic(system)
        pipeline = pipeline_for([system])
        pipeline.check(segments)
        system.tokenizer = pipeline.backend.vocabulary_hash
        system.versions = versions()
        parts = [system.settings, digests, model.source.version, system.precision, experiment.seed, *of_critic]
        if system.backend != FIRST_BACKEND:
            parts.append(system.backend)
        system.fingerprint = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
        settled.append(system)
    return new


def pipeline_for(family: Sequence[System]) -> Pipeline:
    backend = resident.load(pinned_model(family[0]))
    experiment = family[0].experiment
    recipes = {system.name: system.pinned_recipe for system in family}
    return Pipeline(backend, recipes, experiment.seed, critic_of(experiment))


def _pin(system: System) -> PinnedModel:
    model = pin_model(locate(system.source), system.recipe.model, resident.device(), system.adapter)
    return replace(model, backend=backend_for(system.recipe))
