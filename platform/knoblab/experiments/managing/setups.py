"""What each system of an experiment does, in the words of its file."""

import json
from dataclasses import dataclass
from typing import Any

from knoblab_analysis.export.record import fine_tuning, knob_keys
from knoblab_core.schema import dotted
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
    record = fine_tuning(system)
    decoding = recipe.decoding.model_dump(include=ALWAYS_SHOWN) | recipe.decoding.model_dump(exclude_defaults=True)
    return Setup(
        system=system,
        knobs=_lines(knob_keys(recipe)),
        decoding=_lines(dotted(decoding)),
        phrases=tuple(recipe.control.phrases) if recipe.control else (),
        template="" if record else recipe.wording.prompt,
        first_prompt=shown_prompt(recipe, context, record.layout if record else None),
    )


def _lines(keys: dict[str, Any]) -> tuple[str, ...]:
    """Such as `bias.knowledge = 5`."""
    return tuple(f"{key} = {json.dumps(value, ensure_ascii=False).removesuffix('.0')}" for key, value in keys.items())
