"""Running a stack over whole sequences at once."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from knoblab_generation.engine.grid import Grid, Indices, as_rows
from knoblab_generation.engine.layout import Tokens
from knoblab_generation.engine.network import Attend, Network, Stack

ENCODER_TOKENS = 1024  # at a time: enough to keep the matrix units busy, few enough to stay in cache


def owners(lengths: Sequence[int]) -> Indices:
    return np.repeat(np.arange(len(lengths)), lengths)


def self_attention(network: Network, stack: Stack, lengths: Sequence[int], causal: bool) -> Attend:
    """Attention within sequences that lie end to end in the rows."""
    grid = Grid(owners(lengths), len(lengths), network.device, width_step=8)
    visible = np.tri(grid.width, dtype=bool)[None, None] if causal else grid.filled[:, None, None, :]
    mask = torch.from_numpy(np.where(visible, 0, -np.inf)).to(network.dtype).to(network.device)
    if stack.position_bias:
        mask = mask + stack.position_bias(grid.width)

    def attend(layer: int, rows: Tensor) -> Tensor:
        query, key, value = grid.spread(rows, network.heads, network.head_size)
        return grid.collect(scaled_dot_product_attention(query, key, value, mask, scale=network.scale))

    return attend


def encode(network: Network, inputs: Sequence[Tokens]) -> Iterator[tuple[list[int], Tensor]]:
    """Yields indices of inputs of similar length, and the encoder's output for their tokens, end to end."""
    for chunk in chunks([len(tokens.ids) for tokens in inputs], ENCODER_TOKENS):
        ids = as_rows(list(chain.from_iterable(inputs[i].ids for i in chunk)), network.device)
        positions = as_rows(list(chain.from_iterable(inputs[i].positions for i in chunk)), network.device)
        attend = self_attention(network, network.encoder, [len(inputs[i].ids) for i in chunk], causal=False)
        yield chunk, network.encoder(ids, positions, attend)


def chunks(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in order of size, in groups whose sizes add up to the budget at most (or of one)."""
    chunk: list[int] = []
    total = 0
    for index in sorted(range(len(sizes)), key=sizes.__getitem__):
        if chunk and total + sizes[index] > budget:
            yield chunk
            chunk, total = [], 0
        chunk.append(index)
        total += sizes[index]
    if chunk:
        yield chunk
