"""What each system of an experiment does, in the words of its file."""

import json
from dataclasses import dataclass
from typing import Any

from knoblab_generation.backends.checkpoint import training_record
from knoblab_generation.backends.resolver import follow_move, locate
from knoblab_generation.models import Experiment, System
from knoblab_generation.prompts.messages import shown_prompt
from knoblab_generation.settings import EXEMPLARS, Segments

ALWAYS_SHOWN = {"top_p", "temperature", "max_new_tokens"}  # the other keys of decoding do nothing by default


@dataclass(frozen=True)
class Setup:
    """An imported system has only a file."""

    system: System
    file: str = ""
    knobs: tuple[str, ...] = ()
    decoding: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    template: str = ""  # empty for a fine-tuned model that reads its own layout
    first_prompt: str = ""  # for the first context


def setups(experiment: Experiment) -> list[Setup]:
    first = experiment.contexts.order_by("id").first()
    files = {table["name"]: table.get("responses") or table.get("python", "") for table in experiment.spec["systems"]}
    found = []
    for system in experiment.systems.all():
        if system.imported:
            found.append(Setup(system, file=files.get(system.name, "")))
        else:
            found.append(_generated(system, first.segments if first else {}))
    return found


def _generated(system: System, context: Segments) -> Setup:
    recipe = system.recipe
    if retrieval := recipe.exemplars:  # retrieving them would keep the page waiting
        context = context | {EXEMPLARS: [f"(an example from {retrieval.file.name})"] * retrieval.count}
    record = None
    if not recipe.model.prompt and not recipe.model.endpoint:
        record = training_record(follow_move(locate(system.source)))
    decoding = recipe.decoding.model_dump(include=ALWAYS_SHOWN) | recipe.decoding.model_dump(exclude_defaults=True)
    knobs: dict[str, Any] = {}
    for knob in recipe.knobs():
        knobs |= knob.summary()
    return Setup(
        system=system,
        knobs=tuple(_lines(knobs)),
        decoding=tuple(_lines(decoding)),
        phrases=tuple(recipe.control.phrases) if recipe.control else (),
        template="" if record else recipe.wording.prompt,
        first_prompt=shown_prompt(recipe, context, record.layout if record else None),
    )


def _lines(settings: dict[str, Any], prefix: str = "") -> list[str]:
    """Such as `bias.knowledge = 5`."""
    lines = []
    for key, value in settings.items():
        if isinstance(value, dict):
            lines += _lines(value, f"{prefix}{key}.")
        else:
            lines.append(f"{prefix}{key} = {json.dumps(value, ensure_ascii=False).removesuffix('.0')}")
    return lines
