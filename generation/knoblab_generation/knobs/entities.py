"""Entity memory: more attention to each name and number of a segment, until the response has mentioned it."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from knoblab_core.schema import Schema
from knoblab_generation.knobs.base import Knob, ModelFacts, Objection, require_known
from knoblab_generation.knobs.effects import Effects, LocalModel
from knoblab_generation.settings import Factor, SegmentName


class EntityBias(Schema):
    segment: SegmentName
    bias: Factor = 5
    after_mention: Factor = 1


class Entities(Knob):
    entities: EntityBias | None = Field(None, exclude_if=lambda entities: entities is None)

    def check_segments(self, segments: Sequence[str]) -> None:
        if self.entities:
            require_known("entities.segment", [self.entities.segment], segments)

    def objections(self, model: ModelFacts) -> Iterator[Objection]:
        if self.entities:
            yield Objection(("entities",), "No back end carries out 'entities' yet.")

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        pass
