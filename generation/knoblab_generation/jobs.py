"""What a worker does for an experiment: check its models, and generate."""

import hashlib
import json
import time
from itertools import product

from django.conf import settings

from knoblab_core import worker
from knoblab_core.database import insert
from knoblab_core.files import storable
from knoblab_core.models import Job
from knoblab_core.queue import Commit
from knoblab_core.versions import versions
from knoblab_generation import loading
from knoblab_generation.engine.checkpoint import Source, locate, pin
from knoblab_generation.engine.hardware import resolve_precision
from knoblab_generation.generator import check
from knoblab_generation.models import Context, Experiment, Response, System
from knoblab_generation.signals import responses_stored
from knoblab_generation.spec import Recipe


def settle_systems(experiment: Experiment) -> list[System]:
    """Fix the revision and precision of each new system, and check that its model can carry it out. Not yet saved."""
    systems = [system for system in experiment.systems.all() if not system.imported]
    settled = {str(system.settings["model"]): system for system in systems if system.fingerprint}
    segments = list(experiment.contexts.values_list("segments", flat=True)[0])
    data = experiment.launches.latest("id").files
    new = [system for system in systems if not system.fingerprint]
    for system in new:
        recipe = Recipe.model_validate(system.settings)
        sibling = settled.setdefault(str(system.settings["model"]), system)
        if sibling is system:
            source = pin(locate(system.source, settings.HOME / "models"), recipe.model.revision)
            system.precision = resolve_precision(recipe.model.precision, loading.device())
        else:
            source, system.precision = Source(sibling.source, sibling.revision), sibling.precision
        system.source, system.revision, system.versions = source.name, source.revision, versions()
        model = loading.load(source, system.precision)
        check(model, system.name, recipe, segments)
        system.tokenizer = model.vocabulary_hash
        parts = [system.settings, sorted(data.values()), system.revision, system.precision, experiment.seed]
        system.fingerprint = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
    return new


def generate(job: Job) -> Commit:
    systems = list(System.objects.filter(id__in=job.payload["systems"]).select_related("experiment"))
    contexts = list(Context.objects.filter(id__in=job.payload["items"]).order_by("id"))
    experiment = systems[0].experiment
    have = set(
        Response.objects.filter(context__in=contexts, system__in=systems).values_list("context", "system", "run")
    )
    slots = [
        (c, s, run)
        for c, s, run in product(range(len(contexts)), range(len(systems)), range(1, experiment.runs + 1))
        if (contexts[c].id, systems[s].id, run) not in have
    ]
    generator = loading.generator(systems, contexts)
    began = time.perf_counter()
    try:
        generated = generator.generate(slots)
    except Exception as error:
        error.add_note(f"Context '{contexts[0].item_id}':")
        raise
    worker.status["rate"] = len(slots) / (time.perf_counter() - began)
    rows = [
        (contexts[c].id, systems[s].id, run, storable(made.text), made.input_truncated, made.cut_off)
        for (c, s, run), made in zip(slots, generated, strict=True)
    ]

    def commit() -> None:
        insert(Response, ["context", "system", "run", "text", "input_truncated", "cut_off"], rows)
        responses_stored.send(Response, experiment=experiment, contexts=job.payload["items"])

    return commit
