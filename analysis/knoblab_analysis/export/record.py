"""Systems' set-ups, a study's shortfall and chosen examples, read from the database for the report."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from django.db.models import QuerySet

from knoblab_analysis.models import Example
from knoblab_analysis.results.record import ChosenContext, ChosenResponse, Setup, Shortfall
from knoblab_annotation.models import Study
from knoblab_core.schema import dotted
from knoblab_generation.backends.checkpoint import TrainingRecord, training_record
from knoblab_generation.backends.resolver import follow_move, locate
from knoblab_generation.models import Context, Experiment, Response, System
from knoblab_generation.spec import DataSpec, Recipe


@dataclass(frozen=True)
class Group:
    """A context's examples."""

    context: Context
    responses: list[Response]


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


def groups(experiment: Experiment) -> list[Group]:
    """Contexts go in the order in which they were first chosen from, and their responses by system and run."""
    found: dict[int, Group] = {}
    for response in chosen(experiment).select_related("context", "system"):
        found.setdefault(response.context_id, Group(response.context, [])).responses.append(response)
    for group in found.values():
        group.responses.sort(key=lambda response: (response.system.position, response.run))
    return list(found.values())


def examples(experiment: Experiment) -> list[ChosenContext]:
    names = segment_names(experiment)
    found = []
    for group in groups(experiment):
        context = group.context
        segments = {name: context.segments[name] for name in names}
        texts = [ChosenResponse(response.system.name, response.run, response.text) for response in group.responses]
        found.append(ChosenContext(context.item_id, segments, context.reference, texts))
    return found


def segment_names(experiment: Experiment) -> list[str]:
    """Read without the schema, so that a stored file which today's checks refuse still exports."""
    return list(experiment.spec["data"].get("segments", DataSpec.model_fields["segments"].default))


def fine_tuning(system: System) -> TrainingRecord | None:
    """Where a generated system reads the layout that its model was trained on, in place of a prompt."""
    model = system.recipe.model
    if model.prompt or model.endpoint:
        return None
    return training_record(follow_move(locate(system.source)))


def knob_keys(recipe: Recipe) -> dict[str, Any]:
    """Those that are set, such as `bias.knowledge`."""
    keys: dict[str, Any] = {}
    for knob in recipe.knobs():
        keys |= dotted(knob.summary())
    return keys


def _settings(system: System) -> dict[str, Any]:
    if system.imported:
        return {"function": system.function}
    recipe = system.recipe
    return {
        "model": recipe.model.name,
        "adapter": recipe.model.adapter or "",
        "endpoint": recipe.model.endpoint or "",
        "prompt": "" if fine_tuning(system) else recipe.wording.prompt,
        "system_message": recipe.model.system_message or "",
        "knobs": knob_keys(recipe),
        "decoding": recipe.decoding.model_dump(),
    }
