"""What a user can set about generation."""

from typing import Annotated, Literal, Self

import regex
from pydantic import AfterValidator, Discriminator, Field, StringConstraints, Tag, model_validator

from knoblab_core.schema import Schema

Precision = Literal["auto", "fp32", "bf16"]
Factor = Annotated[float, Field(ge=0, le=1e6)]
FileName = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern=r"^\P{Cc}*$")]
Segments = dict[str, str | list[str]]  # a context: each segment is a text or a list of turns or passages
MAX_RESPONSE_TOKENS = 128  # that fine-tuning learns from

PROMPT = "prompt"  # the segment that a template's own words form
CONTROL = "control"  # the segment that a control code forms
EXEMPLARS = "exemplars"  # the segment that retrieved examples form
MAX_SEGMENT_NAME = 40
SEGMENT_NAME = regex.compile(r"\p{L}[\p{L}\p{M}\p{N}_]*")
PASSAGE_NUMBER = regex.compile("[1-9][0-9]{0,4}")


def _check_segment_name(name: str) -> str:
    if len(name) > MAX_SEGMENT_NAME or not SEGMENT_NAME.fullmatch(name):
        raise ValueError(
            f"a segment's name must start with a letter, and have at most {MAX_SEGMENT_NAME} letters, digits and _"
        )
    return name


SegmentName = Annotated[str, AfterValidator(_check_segment_name)]


def _check_label(label: str) -> str:
    name, point, number = label.partition(".")
    _check_segment_name(name)
    if point and not PASSAGE_NUMBER.fullmatch(number):
        raise ValueError(f"passages are numbered from 1, as in {name}.1")
    return label


Label = Annotated[str, AfterValidator(_check_label)]  # a segment's name, or that of one of its passages: sources.2


class Ramp(Schema):
    """A weight that moves by `slope` with each generated token."""

    start: Factor = 0
    slope: float
    min: Factor = 0
    max: Factor = 1e6

    @model_validator(mode="after")
    def _start_within_bounds(self) -> Self:
        if not self.min <= self.start <= self.max:
            raise ValueError("start must lie between min and max")
        return self


def _kind_of_weight(value: object) -> str:
    return "<ramp>" if isinstance(value, dict | Ramp) else "<constant>"


Weight = Annotated[
    Annotated[Factor, Tag("<constant>")] | Annotated[Ramp, Tag("<ramp>")],
    Discriminator(_kind_of_weight),
]


def weight_at(weight: Weight, step: int) -> float:
    if isinstance(weight, Ramp):
        return min(max(weight.start + weight.slope * step, weight.min), weight.max)
    return weight


class Decoding(Schema):
    top_p: float = Field(0.9, gt=0, le=1)
    temperature: float = Field(0.7, ge=0, le=100)
    max_new_tokens: int = Field(40, ge=1, le=1000)
    # At their defaults these are left out of a stored system's settings, and so of its fingerprint.
    beams: int = Field(1, ge=1, le=64, exclude_if=lambda beams: beams == 1)
    repetition_penalty: float = Field(1, gt=0, le=100, exclude_if=lambda penalty: penalty == 1)
    no_repeat_ngram: int = Field(0, ge=0, le=100, exclude_if=lambda size: size == 0)

    @property
    def has_penalties(self) -> bool:
        return self.repetition_penalty != 1 or self.no_repeat_ngram > 0


class Training(Schema):
    """The defaults are the paper's."""

    batch_size: int = Field(5, ge=1, le=1024, description="examples in a batch")
    accumulation: int = Field(4, ge=1, le=1024, description="batches in a step")
    learning_rate: float = Field(6.25e-5, gt=0, le=1, description="at the start; it falls to 0")
    epochs: int = Field(10, ge=1, le=1000, description="at most")
    patience: int = Field(1, ge=1, description="epochs without a better validation perplexity before it stops")
    max_steps: int | None = Field(None, ge=1, description="stop after this many steps")
    max_minutes: float | None = Field(None, gt=0, description="stop after this long")
    seed: int = Field(0, ge=0, lt=2**32, description="of the order of examples, and of dropout")
