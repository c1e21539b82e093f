"""A model with systems on it: recipes and contexts in, responses out. Workers and the Python API share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from knoblab_core.errors import UserError
from knoblab_generation.contexts import Item
from knoblab_generation.engine.codes import control_vectors
from knoblab_generation.engine.decoding import Draw
from knoblab_generation.engine.knobs import Code, Knobs
from knoblab_generation.engine.layout import Template, Tokens
from knoblab_generation.engine.model import Generated, Model
from knoblab_generation.engine.sampling import stream
from knoblab_generation.engine.settings import PROMPT
from knoblab_generation.spec import Recipe

Slot = tuple[int, int, int]  # the indices of a context and a system, and the run


def check(model: Model, name: str, recipe: Recipe, segments: Sequence[str]) -> None:
    """Refuse a system that this model cannot carry out."""

    def refuse(reason: str) -> UserError:
        return UserError(f"System '{name}': {reason}")

    layout, network = model.layout(recipe.model.prompt), model.network
    if isinstance(layout, Template) and recipe.model.prompt is None and model.only_repeats:
        raise refuse(
            f"'{recipe.model.name}' cannot hold a dialogue: it repeats its input. Fine-tune it first with "
            "`knoblab finetune`, and name the folder that this makes as the model."
        )
    if missing := [segment for segment in layout.segments if segment not in (*segments, PROMPT)]:
        raise refuse(
            f"the model reads the segment '{missing[0]}', which the data lacks. Set model.prompt or data.segments."
        )
    if unread := [segment for segment in [*recipe.bias, *recipe.copy_gate] if segment not in layout.segments]:
        raise refuse(f"the model's input has no segment '{unread[0]}' to steer. It has: {', '.join(layout.segments)}.")
    if recipe.decoding.max_new_tokens + len(network.start) > network.max_positions:
        raise refuse(f"decoding.max_new_tokens is more than the model's {network.max_positions} positions allow.")


@dataclass(frozen=True)
class Generator:
    """Its recipes differ only in what the decoder attends to."""

    model: Model
    recipes: Sequence[Recipe]
    items: Sequence[Item]
    seed: int
    cache: Path | None = None  # for control codes

    def inputs(self) -> list[Tokens]:
        layout = self.model.layout(self.recipes[0].model.prompt)
        return [layout.encode(self.model.tokenizer, item.segments) for item in self.items]

    def knobs(self) -> list[Knobs]:
        found = []
        for recipe in self.recipes:
            code = None
            if control := recipe.control:
                vectors = control_vectors(
                    self.model, tuple(control.phrases), control.length, control.encoder, self.cache
                )
                code = Code(vectors, control.bias, control.steps)
            found.append(Knobs(recipe.bias, code))
        return found

    def generate(self, slots: Sequence[Slot]) -> list[Generated]:
        draws = [Draw(c, system, stream(self.seed, self.items[c].item_id, run)) for c, system, run in slots]
        return self.model.generate(self.inputs(), self.knobs(), draws, self.recipes[0].decoding)

    def surprisal(self, pairs: Sequence[tuple[int, int]]) -> list[tuple[float, int]]:
        """Of the human response, for each (context, system)."""
        texts = [(context, system, self.items[context].reference) for context, system in pairs]
        return self.model.surprisal(self.inputs(), self.knobs(), texts)
