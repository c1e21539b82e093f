"""A loaded model as a back end: recipes and contexts in, responses out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from knoblab_core.errors import UserError
from knoblab_generation.backends.base import Batch, Generated, Slot, Surprisal
from knoblab_generation.backends.local import Prompt, build_prompts, effects_of, stream_of
from knoblab_generation.backends.shared.checker import LocalChecker, reads_default_prompt
from knoblab_generation.backends.shared.mean_encoding import cached_mean_encoding
from knoblab_generation.backends.shared.mean_state import cached_mean_state
from knoblab_generation.backends.shared.model import Draw, GivenText, LoadedModel
from knoblab_generation.knobs.base import Objection
from knoblab_generation.knobs.effects import Effects, Vocabulary
from knoblab_generation.prompts.templates import Template
from knoblab_generation.spec import Recipe


@dataclass(frozen=True)
class LocalBackend:
    """A `Backend` to its callers, and a `LocalModel` to knobs."""

    model: LoadedModel
    cache: Path | None = None

    @property
    def name(self) -> str:
        return self.model.backend

    @property
    def vocabulary_hash(self) -> str:
        return self.model.vocabulary_hash

    @property
    def has_encoder(self) -> bool:
        return self.model.shape.has_encoder

    @property
    def vocabulary(self) -> Vocabulary:
        return self.model.vocabulary

    @property
    def layers(self) -> int:
        return self.model.shape.layers

    def mean_state(self, replies: Sequence[str], layer: int) -> torch.Tensor:
        return cached_mean_state(self.model, replies, layer)

    def mean_encoding(self, texts: Sequence[str], length: int, pretrained: bool) -> torch.Tensor:
        return cached_mean_encoding(self.model, texts, length, pretrained, self.cache)

    def objections(self, recipe: Recipe, segments: Sequence[str]) -> Iterator[Objection]:
        record = self.model.record
        only_repeats = self.has_encoder and reads_default_prompt(recipe, record) and self.model.only_repeats
        return LocalChecker(self.model.shape, record, only_repeats, self.model.family).objections(recipe, segments)

    def check(self, recipe: Recipe, segments: Sequence[str]) -> None:
        objections = [objection for objection in self.objections(recipe, segments) if not objection.only_if_new]
        if objections:
            raise UserError(" ".join(objection.message for objection in objections))
        for knob in recipe.knobs():
            knob.check_loaded(self, recipe.decoding.max_new_tokens)
        layout = self.model.layout(recipe)
        if isinstance(layout, Template):
            layout.check(self.model.tokenizer)

    def generate(self, batch: Batch, slots: Sequence[Slot], traced: bool = False) -> list[Generated]:
        effects, prompts, indices = self._prepare(batch, slots)
        draws = [Draw(index, slot.system, stream_of(batch, slot)) for index, slot in zip(indices, slots, strict=True)]
        shared = batch.recipes[0]
        return self.model.for_recipe(shared).generate(prompts, effects, draws, shared.decoding, traced)

    def surprisal(self, batch: Batch, slots: Sequence[Slot]) -> list[Surprisal]:
        first_runs = [slot._replace(run=1) for slot in slots]  # so that it is one number, even under random effects
        effects, prompts, indices = self._prepare(batch, first_runs)
        texts = [
            GivenText(index, slot.system, batch.contexts[slot.context].reference)
            for index, slot in zip(indices, slots, strict=True)
        ]
        return self.model.for_recipe(batch.recipes[0]).surprisal(prompts, effects, texts)

    def _prepare(self, batch: Batch, slots: Sequence[Slot]) -> tuple[list[Effects], list[Prompt], list[int]]:
        """Each system's effects, the distinct prompts, and the index of each slot's prompt."""
        effects = [effects_of(recipe, self) for recipe in batch.recipes]
        layout = self.model.layout(batch.recipes[0])
        prompts, indices = build_prompts(batch, slots, effects, layout, self.model.tokenizer)
        return effects, prompts, indices
