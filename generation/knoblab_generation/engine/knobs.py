"""The knobs, as weights on what the decoder may attend to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from knoblab_generation.engine.settings import Weight, weight_at


@dataclass(frozen=True)
class Code:
    """Context augmentation: vectors that stand before the encoder's output, biased for the first `steps` tokens."""

    vectors: Tensor  # [length, width]
    bias: Weight = 1.0
    steps: int | None = None


@dataclass(frozen=True)
class Knobs:
    bias: Mapping[str, Weight] = field(default_factory=dict)
    code: Code | None = None


def attention_weights(knobs: Knobs, segments: Sequence[str], codes: Sequence[Tensor], step: int) -> NDArray[np.float64]:
    """One weight for each segment, then one for each of the batch's codes. Other systems' codes get 0."""
    weights = [weight_at(knobs.bias.get(name, 1.0), step) for name in segments] + [0.0] * len(codes)
    if code := knobs.code:
        place = next(i for i, vectors in enumerate(codes) if vectors is code.vectors)
        weights[len(segments) + place] = weight_at(code.bias, step) if code.steps is None or step < code.steps else 1
    return np.array(weights)
