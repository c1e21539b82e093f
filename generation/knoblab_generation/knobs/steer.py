"""Activation steering: the decoder's state is moved from where some replies have it toward where others do."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from knoblab_core.errors import UserError, suggest
from knoblab_core.schema import Schema
from knoblab_generation.data.contexts import Item, Read
from knoblab_generation.data.phrases import distinct_phrases, read_phrases, stray_lines, too_long
from knoblab_generation.knobs.base import Knob, ModelFacts, Objection
from knoblab_generation.knobs.effects import Effects, LocalModel
from knoblab_generation.knobs.phrase_sets import PLAIN, SIDE_PRESETS, read_preset
from knoblab_generation.settings import FileName

if TYPE_CHECKING:
    from torch import Tensor

MAX_PHRASES = 1_000  # on each side


def is_file(side: str) -> bool:
    """The spelling alone decides, so that a file which happens to lie in the folder never replaces a preset."""
    return any(sign in side for sign in "./\\")


def _check_side(side: str) -> str:
    if not is_file(side) and side not in SIDE_PRESETS:
        raise ValueError(f"unknown preset '{side}'. {suggest(side, SIDE_PRESETS)} For a file, write './{side}'.")
    return side


Side = Annotated[FileName, AfterValidator(_check_side)]


class SteerSettings(Schema):
    strength: float = Field(1, ge=-100, le=100)
    layer: int | None = Field(None, ge=0)  # whose output is moved; by default the middle one


class SteerSpec(SteerSettings):
    """As an experiment file writes it."""

    toward: Side
    away: Side = PLAIN
    quotes: bool = True  # as in [data], whose value an experiment file makes the default

    @model_validator(mode="after")
    def _sides_differ(self) -> Self:
        if self.toward == self.away:
            raise ValueError(f"toward and away are both '{self.away}', which leaves no direction. Change one")
        return self

    @property
    def files(self) -> list[str]:
        return [side for side in (self.toward, self.away) if is_file(side)]


class ResolvedSteer(SteerSettings):
    toward: list[str]
    away: list[str]

    @property
    def sizes(self) -> dict[str, str]:
        return {"toward": f"{len(self.toward)} phrases", "away": f"{len(self.away)} phrases"}


class WrittenSteer(Schema):
    steer: SteerSpec | None = Field(None, exclude_if=lambda steer: steer is None)


class Steer(Knob):
    written = WrittenSteer

    steer: ResolvedSteer | None = Field(None, exclude_if=lambda steer: steer is None)

    @classmethod
    def resolve(cls, system: Any, seed: int, read: Read) -> Self:
        spec: SteerSpec | None = system.steer
        if spec is None:
            return cls()
        toward, away = (_phrases_of(side, read, spec.quotes) for side in (spec.toward, spec.away))
        if toward == away:
            raise UserError(
                f"System '{system.name}', steer: '{spec.toward}' and '{spec.away}' have the same phrases, which "
                "leaves no direction. Change toward or away."
            )
        return cls(steer=ResolvedSteer(toward=toward, away=away, strength=spec.strength, layer=spec.layer))

    def summary(self) -> dict[str, Any]:
        keys = super().summary()
        if self.steer:
            keys["steer"] |= self.steer.sizes
        return keys

    def idle_in(self, contexts: Sequence[Item]) -> Iterator[Objection]:
        sides = {"toward": self.steer.toward, "away": self.steer.away} if self.steer else {}
        for side, phrases in sides.items():
            for note in stray_lines(f"steer.{side}", phrases):
                yield Objection(("steer", side), note)

    def objections(self, model: ModelFacts) -> Iterator[Objection]:
        if self.steer is None:
            return
        if not model.has_one_state:
            yield Objection(("steer",), f"The layers of '{model.name}' hand on no single state that steer could move.")
        layer = self.steer.layer
        if layer is not None and layer >= model.layers:
            yield Objection(
                ("steer", "layer"),
                f"The layers of '{model.name}' are numbered from 0 to {model.layers - 1}, so none is {layer}.",
            )

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        steer = self.steer
        if steer is None or steer.strength == 0:
            return
        layer = (model.layers - 1) // 2 if steer.layer is None else steer.layer
        direction = model.mean_state(steer.toward, layer) - model.mean_state(steer.away, layer)
        effects.decoder_changes.append((layer, partial(_moved, steer.strength * direction)))


def _moved(shift: "Tensor", states: "Tensor") -> "Tensor":
    return (states.float() + shift).to(states.dtype)


def _phrases_of(side: str, read: Read, quotes: bool) -> list[str]:
    """Sorted, since neither their order nor the experiment's seed has a say in their mean."""
    data = read(side) if is_file(side) else read_preset(side)
    phrases = distinct_phrases(read_phrases(data, side, column=None, quotes=quotes))
    if not phrases:
        raise UserError(f"{side}: has no phrases to steer by. Write one on each line.")
    if len(phrases) > MAX_PHRASES:
        raise UserError(f"{side}: has {len(phrases):,} phrases, and steer takes {MAX_PHRASES:,} at most. Keep fewer.")
    if fault := too_long(sorted(phrases)):
        raise UserError(f"{side}: {fault}")
    return sorted(phrases)
