"""The copy gate, after pointer-generator networks (See, Liu and Manning, 2017)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import regex
from pydantic import Field

from knoblab_generation.knobs.base import Knob, ModelFacts, Objection, require_known
from knoblab_generation.knobs.effects import Effects, InputAttention, LocalModel
from knoblab_generation.prompts.passages import segment_of
from knoblab_generation.settings import SegmentName

if TYPE_CHECKING:
    from torch import Tensor

PUNCTUATION = regex.compile(r"[\p{P}\s]*")


class CopyGate(Knob):
    copy_gate: dict[SegmentName, Annotated[float, Field(ge=0, lt=1)]] = Field({}, max_length=1)

    def check_segments(self, segments: Sequence[str]) -> None:
        require_known("copy_gate", self.copy_gate, segments)

    def objections(self, model: ModelFacts) -> Iterator[Objection]:
        yield from model.unread_segments("copy_gate", self.copy_gate)

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        for segment, gate in self.copy_gate.items():
            # Heads of self-attention that have nothing to look for rest on punctuation, above all on a full stop.
            pieces = None if model.has_encoder else model.vocabulary.pieces
            effects.logit_changes.append(MixInCopies(segment, gate, pieces))


@dataclass(frozen=True)
class MixInCopies:
    """p = (1 - gate) p + gate c, where c is the attention within one segment, summed by token."""

    segment: str
    gate: float
    pieces: Sequence[str] | None = None  # each token's text, if punctuation is not to be copied

    def __call__(self, logits: "Tensor", attention: InputAttention) -> "Tensor":
        import torch

        own = [index for index, label in enumerate(attention.segments) if segment_of(label) == self.segment]
        if not own:
            return logits
        outside = ~torch.isin(attention.labels, attention.labels.new_tensor(own))
        if self.pieces:
            present = attention.token_ids.unique().tolist()
            sinks = [token for token in present if PUNCTUATION.fullmatch(self.pieces[token])]
            outside |= torch.isin(attention.token_ids, attention.token_ids.new_tensor(sinks))
        weights = attention.weights.masked_fill(outside, 0)  # [responses, length]
        total = weights.sum(1, keepdim=True)  # [responses, 1]
        gate = total.new_full(total.shape, self.gate)
        gate.masked_fill_(total == 0, 0)  # an empty or masked segment has nothing to copy

        probabilities = logits.float().softmax(-1).mul_(1 - gate)  # [responses, vocabulary]
        probabilities.scatter_add_(1, attention.token_ids, gate * weights / total.clamp(min=1e-30))
        return probabilities.log_().to(logits.dtype)
