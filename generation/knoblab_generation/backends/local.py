"""What back ends that run a model in this process have in common: turning a recipe into inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from knoblab_generation.backends.base import Batch, Slot
from knoblab_generation.backends.sampling import stream
from knoblab_generation.knobs.effects import Effects, LocalModel, StateChange
from knoblab_generation.prompts.slots import Slots
from knoblab_generation.prompts.templates import Template
from knoblab_generation.prompts.tokens import Layout, Tokens
from knoblab_generation.settings import Segments
from knoblab_generation.spec import Recipe


@dataclass(frozen=True)
class Prompt:
    """One input of a model."""

    tokens: Tokens
    encoder_changes: Sequence[StateChange] = ()
    stream: int = 0  # of the random numbers that those changes draw
    context: Segments = field(default_factory=dict)  # that the tokens were made from


def effects_of(recipe: Recipe, model: LocalModel) -> Effects:
    effects = Effects()
    for knob in recipe.knobs():
        knob.add_effects(effects, model)
    return effects


def stream_of(batch: Batch, slot: Slot) -> int:
    return stream(batch.seed, batch.contexts[slot.context].item_id, slot.run, slot.draw)


def build_prompts(
    batch: Batch, slots: Sequence[Slot], effects: Sequence[Effects], layout: Layout, tokenizer: Any
) -> tuple[list[Prompt], list[int]]:
    """The distinct prompts, and the index of each slot's. A context has one, unless a system's effects vary it."""
    prompts: list[Prompt] = []
    index_of: dict[tuple[object, ...], int] = {}
    indices = []
    for slot in slots:
        preamble = effects[slot.system].preamble
        changes = tuple(effects[slot.system].encoder_changes)
        run = slot.run if changes else None  # changes may be random
        key = (slot.context, preamble, changes, run)
        if key not in index_of:
            own_layout = layout
            if preamble:
                assert isinstance(layout, Template), "slots have no room for a preamble"
                own_layout = replace(layout, preamble=preamble)
            context = batch.recipes[slot.system].input_for(batch.contexts[slot.context], isinstance(layout, Slots))
            tokens = own_layout.encode(tokenizer, context)
            index_of[key] = len(prompts)
            prompts.append(Prompt(tokens, changes, stream_of(batch, slot._replace(draw=0)), context))
        indices.append(index_of[key])
    return prompts, indices
