"""Systems' set-ups, a study's shortfall and chosen examples, read from the database for the report."""

from typing import Any

import pandas as pd
from django.db.models import QuerySet

from knoblab_analysis.models import Example
from knoblab_analysis.results.record import ChosenContext, ChosenResponse, Setup, Shortfall
from knoblab_annotation.models import Study
from knoblab_core.schema import dotted
from knoblab_generation.backends.checkpoint import training_record
from knoblab_generation.backends.resolver import follow_move, locate
from knoblab_generation.models import Experiment, Response, System
from knoblab_generation.spec import DataSpec, Recipe


def setups(experiment: Experiment, responses: pd.DataFrame) -> list[Setup]:
    """`responses` is what `stored.responses` gives."""
    found = []
    for system in experiment.systems.all():
        own = responses[responses["system"] == system.name]
        setup = Setup(
            name=system.name,
            responses=len(own),
            empty=int(own["empty"].sum()),
            cut_off=int(own["cut_off"].sum()),
            truncated=int(own["input_truncated"].sum()),
            **_settings(system),
        )
        found.append(setup)
    return found


def shortfall(study: Study | None) -> Shortfall | None:
    if study and study.is_closed and not study.is_full:
        return Shortfall(study.filled, study.places)
    return None


def chosen(experiment: Experiment) -> QuerySet[Response]:
    """In the order of choosing."""
    # As a subquery, so that the database starts from the few examples and not from every response.
    ids = Example.objects.values("response")
    return Response.objects.filter(id__in=ids, context__experiment=experiment).order_by("example__id")


def examples(experiment: Experiment) -> list[ChosenContext]:
    """Contexts go in the order in which they were first chosen from."""
    by_context: dict[int, list[Response]] = {}
    for response in chosen(experiment).select_related("context", "system"):
        by_context.setdefault(response.context_id, []).append(response)
    names = segment_names(experiment)
    found = []
    for responses in by_context.values():
        responses.sort(key=lambda response: (response.system.position, response.run))
        context = responses[0].context
        segments = {name: context.segments[name] for name in names}
        texts = [ChosenResponse(response.system.name, response.run, response.text) for response in responses]
        found.append(ChosenContext(context.item_id, segments, context.reference, texts))
    return found


def segment_names(experiment: Experiment) -> list[str]:
    """Read without the schema, so that a stored file which today's checks refuse still exports."""
    return list(experiment.spec["data"].get("segments", DataSpec.model_fields["segments"].default))


def _settings(system: System) -> dict[str, Any]:
    if system.imported:
        return {"function": system.function}
    recipe = system.recipe
    has_own_layout = False
    if not recipe.model.prompt and not recipe.model.endpoint:
        has_own_layout = training_record(follow_move(locate(system.source))) is not None
    return {
        "model": recipe.model.name,
        "adapter": recipe.model.adapter or "",
        "endpoint": recipe.model.endpoint or "",
        "prompt": "" if has_own_layout else recipe.wording.prompt,
        "system_message": recipe.model.system_message or "",
        "knobs": _knobs(recipe),
        "decoding": recipe.decoding.model_dump(),
    }


def _knobs(recipe: Recipe) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for knob in recipe.knobs():
        keys |= dotted(knob.summary())
    return keys
