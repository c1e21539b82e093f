"""Semantic exemplars (Gupta et al., 2021): the nearest examples in a file, as one more segment of the input."""

from typing import Any, Self

from pydantic import Field

from knoblab_core.errors import UserError
from knoblab_core.schema import Name, Schema
from knoblab_generation.data.contexts import Read
from knoblab_generation.knobs.base import Knob
from knoblab_generation.knobs.effects import Effects, LocalModel
from knoblab_generation.settings import FileName, SegmentName

MAX_COUNT = 20


class ExemplarsSpec(Schema):
    """As an experiment file writes it. A column that it does not name is the one that [data] names."""

    path: FileName
    count: int = Field(2, ge=0, le=MAX_COUNT)
    segments: dict[SegmentName, Name] = {}
    response: Name | None = None
    id: Name | None = None
    group: Name | None = None
    quotes: bool | None = None


class WrittenExemplars(Schema):
    exemplars: ExemplarsSpec | None = Field(None, exclude_if=lambda spec: spec is None)


class Exemplars(Knob):
    written = WrittenExemplars

    exemplars: ExemplarsSpec | None = Field(None, exclude_if=lambda pool: pool is None)

    @classmethod
    def resolve(cls, system: Any, seed: int, read: Read) -> Self:
        if system.exemplars:
            raise UserError("exemplars: this knob cannot run yet.")
        return cls()

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        pass
