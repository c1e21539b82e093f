"""Which recipes a local model can carry out. Nothing here imports torch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knoblab_core.errors import UserError
from knoblab_generation.backends.checkpoint import TrainingRecord
from knoblab_generation.backends.shared.shape import Shape
from knoblab_generation.knobs.base import ModelFacts, Objection
from knoblab_generation.recipes import check_layout
from knoblab_generation.settings import PROMPT
from knoblab_generation.spec import Recipe

SHORTEST_PROMPT = 128  # tokens


@dataclass(frozen=True)
class LocalChecker:
    """The same checks serve before launch, with what a configuration says, and later with what was loaded."""

    shape: Shape
    record: TrainingRecord | None
    only_repeats: bool  # it answers the default prompt by saying it again
    family: str  # its `model_type`

    def objections(self, recipe: Recipe, segments: Sequence[str]) -> Iterator[Objection]:
        name = recipe.model.name
        shape = self.shape
        if self.only_repeats and reads_default_prompt(recipe, self.record):
            yield Objection(
                ("model", "name"),
                f"'{name}' cannot hold a dialogue: it repeats its input. Fine-tune it first with "
                "`knoblab finetune`, and name the folder that this makes as the model.",
            )
        if shape.has_encoder or self.record:
            for key in recipe.model.chat_keys:
                yield Objection(("model", key), f"model.{key} is for chat models, and '{name}' reads one text.")
        read = self._segments_read(recipe)
        yield from _input_objections(recipe, read, recipe.segments_given(segments))
        has_slots = self.record is not None and recipe.model.prompt is None
        facts = ModelFacts(
            name,
            read,
            shape.has_encoder,
            shape.layers,
            shape.heads,
            shape.without_attention,
            has_slots,
            shape.has_one_state,
            answers_questions=self.family == "t5" and self.record is None,
        )
        for knob in recipe.knobs():
            yield from knob.objections(facts)
        yield from _beam_objections(recipe)
        room = shape.max_positions - (shape.start_tokens if shape.has_encoder else SHORTEST_PROMPT)
        if recipe.decoding.max_new_tokens > room:
            yield Objection(
                ("decoding", "max_new_tokens"),
                f"decoding.max_new_tokens is more than the model's {shape.max_positions} positions allow. "
                f"'{name}' can write {max(room, 0)} tokens at most.",
            )

    def _segments_read(self, recipe: Recipe) -> list[str]:
        if self.record and recipe.model.prompt is None:
            return recipe.slots(self.record.layout).segments
        return [*recipe.wording.segments, PROMPT]


def _beam_objections(recipe: Recipe) -> Iterator[Objection]:
    if recipe.decoding.beams == 1:
        return
    if recipe.decoding.temperature > 0:
        yield Objection(
            ("decoding", "temperature"),
            "Beam search does not sample. With decoding.beams, set decoding.temperature = 0.",
        )
    if recipe.model.backend == "packed":
        yield Objection(("decoding", "beams"), "The packed back end has no beam search. Remove model.backend.")


def _input_objections(recipe: Recipe, read: Sequence[str], segments: Sequence[str]) -> Iterator[Objection]:
    """`read` are the segments of the model's input, and `segments` those of the data."""
    key = ("model", "prompt")
    lacking = [segment for segment in read if segment != PROMPT and segment not in segments]
    for segment in lacking:
        yield Objection(
            key,
            f"'{recipe.model.name}' reads the segment '{segment}', which the data lacks. "
            "Set model.prompt or data.segments.",
        )
    if not lacking:
        try:
            check_layout(recipe, read)
        except UserError as error:
            yield Objection(key, str(error))


def reads_default_prompt(recipe: Recipe, record: TrainingRecord | None) -> bool:
    return record is None and recipe.model.prompt is None
