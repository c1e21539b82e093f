"""Drawing several responses and keeping the best. No model is changed, so `Pipeline` carries it out."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from knoblab_core.schema import Name, Schema
from knoblab_generation.data.contexts import Read
from knoblab_generation.knobs.base import Knob
from knoblab_generation.knobs.effects import Effects, LocalModel
from knoblab_generation.settings import FileName

MAX_COUNT = 64
MODEL_KEYS = ("classifier", "masked_lm")


class BestOfSpec(Schema):
    """As an experiment file writes it."""

    count: int = Field(ge=1, le=MAX_COUNT)
    by: Name | None = None  # a metric
    classifier: FileName | None = None
    label: Name | None = None  # of the classifier
    masked_lm: FileName | None = None
    revision: Name | None = None  # of that model
    keep: Literal["highest", "lowest"] | None = None  # by default a metric's good end, and a model's highest score

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if [self.by, self.classifier, self.masked_lm].count(None) != 2:
            raise ValueError("give one of by (a metric), classifier and masked_lm")
        if self.label and not self.classifier:
            raise ValueError("label is one of a classifier's, so give it with classifier")
        if self.revision and self.by:
            raise ValueError("revision is that of a classifier or masked_lm")
        return self

    @property
    def model_key(self) -> str:
        """The key that names a model, if one does."""
        return next((key for key in MODEL_KEYS if getattr(self, key)), "")

    @property
    def model(self) -> str:
        return self.classifier or self.masked_lm or ""


class Selection(BestOfSpec):
    """As a recipe holds it. Whoever knows the metrics fills in `keep` and these."""

    options: dict[str, JsonValue] = {}  # the keys of [metrics] that the metric reads
    turns: list[str] = []  # has the metric's source, if that is one of data.turns

    @property
    def measure(self) -> str:
        """Equal for selections that give equal scores."""
        return self.model_dump_json(exclude={"count", "keep"})

    def winner(self, scores: Sequence[float | None]) -> int:
        """The earliest of the best. The first, if none has a score."""
        assert self.keep, "it was not completed"
        scored = {place: score for place, score in enumerate(scores) if score is not None}
        best = max if self.keep == "highest" else min
        return best(scored, key=scored.__getitem__, default=0)


class WrittenBestOf(Schema):
    best_of: BestOfSpec | None = None


class BestOf(Knob):
    written = WrittenBestOf
    needs_local_model = False

    best_of: Selection | None = Field(None, exclude_if=lambda selection: selection is None)

    @classmethod
    def resolve(cls, system: Any, seed: int, read: Read) -> Self:
        spec: BestOfSpec | None = system.best_of
        if spec is None or spec.count == 1:
            return cls()
        return cls(best_of=Selection(**spec.model_dump()))

    def why_no_perplexity(self) -> str | None:
        return "best_of chooses among samples, which gives a text no known probability" if self.best_of else None

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        """It has none."""
