"""What the checks need to know about a model's architecture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    has_encoder: bool
    layers: int  # of the decoder
    heads: int
    max_positions: int
    start_tokens: int = 0  # that the decoder of an encoder-decoder model begins with
    without_attention: frozenset[int] = frozenset()  # the layers of a hybrid that are recurrent or convolutional
    has_one_state: bool = True  # each layer of the decoder hands the next one vector for each token
