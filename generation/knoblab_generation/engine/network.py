"""An encoder-decoder transformer over flat rows of tokens. Callers bring the attention."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from knoblab_generation.engine.linear import Linear

Map = Callable[[Tensor], Tensor]
Attend = Callable[[int, Tensor], Tensor]  # (layer, projected rows) -> attended rows

VOCABULARY_BLOCK = 128  # the sampler reads the vocabulary in blocks of this size


def identity(x: Tensor) -> Tensor:
    return x


@dataclass(frozen=True)
class Sublayer:
    norm: Map
    inner: Map
    outer: Map
    norm_first: bool

    def __call__(self, x: Tensor, mix: Map = identity) -> Tensor:
        if self.norm_first:
            return self.outer(mix(self.inner(self.norm(x)))).add_(x)
        return self.norm(self.outer(mix(self.inner(x))).add_(x))


@dataclass(frozen=True)
class Block:
    attention: Sublayer  # `inner` gives queries, keys and values
    feed_forward: Sublayer
    cross_attention: Sublayer | None = None  # `inner` gives queries


@dataclass(frozen=True)
class Stack:
    embed: Callable[[Tensor, Tensor], Tensor]  # (ids, positions) -> rows
    blocks: list[Block]
    final_norm: Map = identity
    position_bias: Callable[[int], Tensor] | None = None  # length -> [1, heads, length, length]

    def __call__(self, ids: Tensor, positions: Tensor, attend: Attend, consult: Attend | None = None) -> Tensor:
        x = self.embed(ids, positions)  # [rows, width]
        for layer, block in enumerate(self.blocks):
            x = block.attention(x, partial(attend, layer))
            if block.cross_attention and consult:
                x = block.cross_attention(x, partial(consult, layer))
            x = block.feed_forward(x)
        return self.final_norm(x)


@dataclass(frozen=True)
class Network:
    encoder: Stack
    decoder: Stack
    memory: list[Linear]  # for each decoder layer: encoder output -> keys and values
    head: Linear
    heads: int
    head_size: int
    scale: float  # of attention scores
    start: list[int]  # forced before the first token of text
    end: int
    max_positions: int
    dtype: torch.dtype
    device: torch.device


def vocabulary_head(weight: Tensor, bias: Tensor | None = None) -> Linear:
    """The output layer, filled up to whole blocks with tokens that can never be drawn."""
    extra = -len(weight) % VOCABULARY_BLOCK
    bias = weight.new_zeros(len(weight)) if bias is None else bias
    return Linear(functional.pad(weight, (0, 0, 0, extra)), functional.pad(bias, (0, extra), value=-1e30))
