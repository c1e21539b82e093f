"""Context augmentation: a control code, made from phrases, that the decoder attends to beside its input.

With an encoder, the code is the phrases' mean encoding. Without one, the phrases go into the prompt.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from knoblab_core.errors import suggest
from knoblab_core.schema import Name, Schema
from knoblab_generation.data.contexts import Item, Read
from knoblab_generation.data.phrases import choose_phrases, read_phrases, stray_lines, too_long
from knoblab_generation.knobs.base import Knob, ModelFacts, Objection
from knoblab_generation.knobs.effects import Effects, LocalModel
from knoblab_generation.knobs.phrase_sets import PRESETS, read_preset
from knoblab_generation.prompts.wording import Piece
from knoblab_generation.settings import CONTROL, PROMPT, FileName, Weight, weight_at

MAX_PHRASES_IN_PROMPT = 50


class CodeSettings(Schema):
    """How a control code is made and applied."""

    bias: Weight = 1.0
    steps: int | None = Field(None, ge=0)  # that the bias lasts for
    length: int = Field(16, ge=1, le=128)
    encoder: Literal["pretrained", "own"] = "pretrained"
    force: bool = Field(False, exclude_if=lambda force: not force)  # even where such a code is known to fail

    def weight(self, step: int) -> float:
        if self.steps is not None and step >= self.steps:
            return 1
        return weight_at(self.bias, step)


class ControlSpec(CodeSettings):
    """As an experiment file writes it."""

    preset: Name | None = None
    phrases: FileName | None = None
    column: Name | None = None  # makes `phrases` a table, whose sentences are the phrases
    containing: Name | None = None
    quotes: bool = True  # as in [data], whose value an experiment file makes the default
    count: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.preset is None) == (self.phrases is None):
            raise ValueError("give either preset or phrases")
        if self.preset and self.preset not in PRESETS:
            raise ValueError(f"unknown preset '{self.preset}'. {suggest(self.preset, PRESETS)}")
        return self

    def load_phrases(self, seed: int, read: Read) -> list[str]:
        if self.phrases:
            source = self.phrases
            data = read(self.phrases)
        else:
            source = f"the preset '{self.preset}'"
            data = read_preset(str(self.preset))
        phrases = read_phrases(data, source, self.column, self.quotes)
        return choose_phrases(phrases, source, self.containing, self.count, seed)


class ResolvedControl(CodeSettings):
    phrases: list[str]

    @property
    def is_of_questions(self) -> bool:
        return 2 * sum("?" in phrase for phrase in self.phrases) > len(self.phrases)


class WrittenControl(Schema):
    control: ControlSpec | None = None


class Control(Knob):
    written = WrittenControl

    control: ResolvedControl | None = None

    @classmethod
    def resolve(cls, system: Any, seed: int, read: Read) -> Self:
        spec: ControlSpec | None = system.control
        if spec is None:
            return cls()
        settings = spec.model_dump(include=set(CodeSettings.model_fields))
        return cls(control=ResolvedControl(**settings, phrases=spec.load_phrases(seed, read)))

    def summary(self) -> dict[str, Any]:
        keys = super().summary()
        if self.control:
            keys["control"]["phrases"] = len(self.control.phrases)
        return keys

    def idle_in(self, contexts: Sequence[Item]) -> Iterator[Objection]:
        for note in stray_lines("control.phrases", self.control.phrases if self.control else ()):
            yield Objection(("control", "phrases"), note)

    def objections(self, model: ModelFacts) -> Iterator[Objection]:
        # Not refused on reading: an unchanged system goes on with its stored phrases, which were cut to the limit.
        if self.control and (fault := too_long(self.control.phrases)):
            yield Objection(("control", "phrases"), f"Its control code cannot be made. {fault}")
        if self.control and not model.has_encoder and len(self.control.phrases) > MAX_PHRASES_IN_PROMPT:
            yield Objection(
                ("control", "count"),
                f"'{model.name}' has no encoder, so the phrases go into its prompt. "
                f"Set control.count to {MAX_PHRASES_IN_PROMPT} or fewer.",
            )
        if self.control and self.control.is_of_questions and model.answers_questions and not self.control.force:
            yield Objection(
                ("control",),
                f"'{model.name}' is a T5 model, and these answer a control code made of questions, and ask no more. "
                'Use steer = { toward = "questions" } instead. To run the code all the same, set control.force = true.',
                only_if_new=True,
            )

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        code = self.control
        if code is None:
            return
        effects.attention_weights[CONTROL] = code.weight
        if model.has_encoder:
            effects.extra_states = model.mean_encoding(code.phrases, code.length, code.encoder == "pretrained")
        else:
            effects.preamble += (
                Piece(PROMPT, "Write in the manner of these phrases:\n"),
                Piece(CONTROL, "\n".join(code.phrases) + "\n"),
            )
