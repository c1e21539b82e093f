"""Where knobs and local back ends meet: knobs fill in `Effects`, and a back end carries them out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from knoblab_generation.prompts.passages import segment_of
from knoblab_generation.prompts.tokens import Tokens
from knoblab_generation.prompts.wording import Piece
from knoblab_generation.settings import Segments

if TYPE_CHECKING:
    from torch import Tensor

Schedule = Callable[[int], float]  # the number of tokens generated so far -> a weight
# A response's tokens so far -> the weights of some tokens of its input, by their places in it.
TokenWeights = Callable[[Sequence[int]], dict[int, float]]


@dataclass(frozen=True)
class InputAttention:
    """How some responses attended to their inputs at one step."""

    weights: Tensor  # [responses, length]: in fp32, averaged over the heads of the layers that point
    token_ids: Tensor  # [responses, length]
    labels: Tensor  # [responses, length]: indices into `segments`, and beyond them for what is no token
    segments: Sequence[str]


class StateChange(Protocol):
    """Hashable, so that systems with equal changes share one pass through the encoder."""

    def __call__(self, states: Tensor, stream: int) -> Tensor:
        """[tokens, width] -> the same. `stream` seeds any random numbers."""


class DecoderChange(Protocol):
    def __call__(self, states: Tensor) -> Tensor:
        """[responses, width] -> the same."""


class LogitChange(Protocol):
    def __call__(self, logits: Tensor, attention: InputAttention) -> Tensor:
        """[responses, vocabulary] -> the same."""


class Finish(NamedTuple):
    dropped: Sequence[int] = ()  # the places of tokens that the model read, and that are no part of the response
    cut_short: bool = False  # the model was stopped for lack of room


class Constraint(Protocol):
    """Which tokens may follow those `written`. It acts after all else that changes logits, penalties included."""

    def restrict(self, logits: Tensor, written: Sequence[int], max_tokens: int) -> None:
        """In place, on one response's [vocabulary]."""

    def finish(self, written: Sequence[int], max_tokens: int) -> Finish:
        """Of a whole response."""


@dataclass
class Effects:
    """All that one system's knobs do to a model."""

    # The attention mask: attention to a segment is multiplied by its weight, and renormalised.
    attention_weights: dict[str, Schedule] = field(default_factory=dict)
    token_mask: Callable[[Segments, Tokens], TokenWeights] | None = None  # further factors, for one input
    layers: Sequence[int] | None = None  # that the mask applies to; by default all
    heads: Sequence[int] | None = None

    # More to attend to. The states, [length, width], stand before the encoder's output as the segment `CONTROL`.
    preamble: tuple[Piece, ...] = ()  # text before the prompt's template
    extra_states: Tensor | None = None

    encoder_changes: list[StateChange] = field(default_factory=list)
    # Each with the layer whose output it changes, at every position that chooses a token of the response.
    decoder_changes: list[tuple[int, DecoderChange]] = field(default_factory=list)
    logit_changes: list[LogitChange] = field(default_factory=list)
    constraint: Constraint | None = None

    def attention_weight(self, label: str, step: int) -> float:
        """A passage has its own weight times that of its segment."""
        names = {label, segment_of(label)} & self.attention_weights.keys()
        return math.prod(self.attention_weights[name](step) for name in names)


class Vocabulary(Protocol):
    """The tokens of a model's responses."""

    ends: Sequence[int]  # those that end one

    @property
    def pieces(self) -> list[str]:
        """Each token's text in the middle of a response. A special token has none."""

    def read(self, tokens: Sequence[int]) -> str:
        """Their text in the middle of a response."""

    def write(self, text: str, at_start: bool) -> list[int] | None:
        """None, if no tokens give exactly this text."""

    def tokenize(self, text: str) -> list[int]:
        """As an input would have it."""

    def detokenize(self, tokens: Sequence[int]) -> str:
        """Special tokens are written out."""

    def __hash__(self) -> int: ...


class LocalModel(Protocol):
    """What a local back end offers to a knob that is working out its effects."""

    @property
    def has_encoder(self) -> bool: ...

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def layers(self) -> int:
        """Of the decoder."""

    def mean_state(self, replies: Sequence[str], layer: int) -> Tensor:
        """[width], in fp32 on the model's device: that decoder layer's output, averaged over these replies."""

    def mean_encoding(self, texts: Sequence[str], length: int, pretrained: bool) -> Tensor:
        """[length, width]: the encoder's output, averaged position by position.

        With `pretrained`, a fine-tuned model uses the encoder that it started from.
        """
