"""A transformer over flat rows of tokens. Callers bring the attention."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import torch
from torch import Tensor
from torch.nn import functional

from knoblab_generation.backends.sampling import VOCABULARY_BLOCK
from knoblab_generation.backends.shared.linear import Linear

Map = Callable[[Tensor], Tensor]
Attend = Callable[[int, Tensor], Tensor]  # (layer, projected rows) -> attended rows
Change = Callable[[int, Tensor], Tensor]  # (layer, its output) -> what the next one gets

FEED_FORWARD_ROWS = 1024  # at a time, since their inner activations are the largest of all


def identity(x: Tensor) -> Tensor:
    return x


@dataclass(frozen=True)
class Sublayer:
    """x + outer(mix(inner(x))), with a norm before or after."""

    norm: Map
    inner: Map
    outer: Map
    norm_first: bool

    def __call__(self, x: Tensor, mix: Map = identity) -> Tensor:
        y = self.outer(mix(self.project(x))).add_(x)
        return y if self.norm_first else self.norm(y)

    def project(self, x: Tensor) -> Tensor:
        return self.inner(self.norm(x) if self.norm_first else x)


@dataclass(frozen=True)
class Block:
    attention: Sublayer  # `inner` gives queries, keys and values
    feed_forward: Sublayer
    cross_attention: Sublayer | None = None  # `inner` gives queries
    window: int | None = None  # a token attends to this many, itself included. None: to all before it


@dataclass(frozen=True)
class Stack:
    embed: Callable[[Tensor, Tensor], Tensor]  # (ids, positions) -> rows
    blocks: list[Block]
    heads: int
    key_heads: int  # several heads may share their keys and values
    final_norm: Map = identity
    position_bias: Callable[[int], Tensor] | None = None  # length -> [1, heads, length, length]
    rotation: Callable[[Tensor], Map] | None = None  # positions -> what turns queries and keys

    def __call__(
        self,
        ids: Tensor,
        positions: Tensor,
        attend: Attend,
        cross_attend: Attend | None = None,
        change: Change | None = None,
    ) -> Tensor:
        x = self.embed(ids, positions)  # [rows, width]
        rotate = self.rotation(positions) if self.rotation else identity

        def self_attend(layer: int, rows: Tensor) -> Tensor:
            return attend(layer, rotate(rows))

        for layer, block in enumerate(self.blocks):
            x = block.attention(x, partial(self_attend, layer))
            if block.cross_attention and cross_attend:
                x = block.cross_attention(x, partial(cross_attend, layer))
            x = _in_pieces(block.feed_forward, x)
            if change:
                x = change(layer, x)
        return self.final_norm(x)

    def last_projections(self, ids: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        """The last layer's queries, keys and values. Reading a prompt needs nothing that comes after them."""
        *earlier, last = self.blocks
        x = replace(self, blocks=earlier, final_norm=identity)(ids, positions, attend)
        rows = last.attention.project(x)
        return self.rotation(positions)(rows) if self.rotation else rows

    def split(self, rows: Tensor) -> Sequence[Tensor]:
        """Projected rows -> queries, keys and values, each [rows, heads or key heads, head_size]."""
        counts = (self.heads, self.key_heads, self.key_heads)
        return rows.view(rows.shape[0], sum(counts), -1).split_with_sizes(counts, 1)


def _in_pieces(feed_forward: Map, x: Tensor) -> Tensor:
    if x.shape[0] <= FEED_FORWARD_ROWS:
        return feed_forward(x)
    for piece in x.split(FEED_FORWARD_ROWS):
        piece.copy_(feed_forward(piece))
    return x


@dataclass(frozen=True, kw_only=True)
class Network:
    """Its heads are the decoder's. An encoder may have others."""

    decoder: Stack
    encoder: Stack | None = None
    cross_projections: Sequence[Linear] = ()  # for each decoder layer: encoder output -> keys and values
    head: Linear
    head_size: int
    query_scale: float = 1  # of a model without an encoder: what its projections have not applied already
    start: Sequence[int] = ()  # forced before the first token of text
    format_1_start: Sequence[int] | None = None  # in its place, for a recipe with `prompt_format` 1
    ends: list[int]
    max_positions: int
    dtype: torch.dtype
    device: torch.device

    @property
    def heads(self) -> int:
        return self.decoder.heads

    @property
    def key_heads(self) -> int:
        return self.decoder.key_heads

    @cached_property
    def key_head(self) -> Tensor:
        """Of each head."""
        return torch.arange(self.heads, device=self.device) // (self.heads // self.key_heads)


def vocabulary_head(weight: Tensor, bias: Tensor | None = None) -> Linear:
    """The output layer, filled up to whole blocks with tokens that can never be drawn."""
    extra = -len(weight) % VOCABULARY_BLOCK
    if not extra:
        return Linear(weight, bias)
    if bias is None:
        bias = weight.new_zeros(len(weight))
    return Linear(functional.pad(weight, (0, 0, 0, extra)), functional.pad(bias, (0, extra), value=-1e30))
