"""Exact nucleus sampling without sorting the vocabulary, from random numbers that no batch can disturb."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from knoblab_generation.backends.base import response_digest

Streams = NDArray[np.uint64]

VOCABULARY_BLOCK = 128  # the vocabulary is read in blocks of this size, so it has to be padded to whole blocks


def stream(seed: int, item_id: str, run: int, draw: int = 0) -> int:
    """The key of one response's random numbers. Systems share it, so they differ by their knobs and not by luck."""
    return int.from_bytes(response_digest(seed, item_id, run, draw)[:8])


def branch(streams: Streams, counter: int) -> Streams:
    """The `counter`th number of each stream, which can key a stream in turn (the SplitMix64 generator)."""
    z = streams + np.uint64((counter + 1) * 0x9E3779B97F4A7C15 % 2**64)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> np.uint64(31)))


def sample(probabilities: Tensor, source: Tensor, top_p: float, streams: Streams) -> Tensor:
    """One token for each stream, from the nucleus of `probabilities[source]`.

    A token is in the nucleus when the likelier tokens add up to less than `top_p`. So draw from the whole
    distribution, and where the draw lies outside, draw again among the tokens that are likelier than it.
    """
    blocks = probabilities.view(len(probabilities), -1, VOCABULARY_BLOCK)
    block_sums = blocks.sum(-1).float()[source]  # [draws, blocks]
    block = _pick(block_sums, branch(streams, 0))
    within_block = _pick(blocks[source, block].float(), branch(streams, 1))
    token = block * VOCABULARY_BLOCK + within_block  # [draws]
    if top_p >= 1:
        return token

    # Blocks that sum to less than the drawn token hold nothing likelier. That bound settles most draws.
    drawn = probabilities[source, token][:, None]  # [draws, 1]
    likelier_at_most = block_sums.where(block_sums >= drawn, 0).sum(-1) - drawn[:, 0]
    unsure = _indices_of(likelier_at_most >= top_p)

    likelier = probabilities.index_select(0, source[unsure])  # [unsure, vocabulary]
    is_likelier = (likelier - drawn[unsure]).sign_().clamp_(min=0)  # 1 or 0, in the probabilities' own type
    likelier.mul_(is_likelier)
    likelier_total = likelier.unflatten(1, (-1, VOCABULARY_BLOCK)).sum(-1).float().sum(-1)
    outside = _indices_of(likelier_total >= top_p)
    if len(outside):
        again = unsure[outside]
        fresh = branch(streams[again.cpu().numpy()], 2)
        token[again] = sample(likelier[outside], torch.arange(len(again), device=token.device), top_p, fresh)
    return token


def _indices_of(condition: Tensor) -> Tensor:
    return condition.nonzero()[:, 0]


def _pick(weights: Tensor, numbers: Streams) -> Tensor:
    """An index for each row, in proportion to its weights."""
    top_24_bits = numbers >> np.uint64(40)
    uniform = (top_24_bits + np.uint64(1)).astype(np.float32) / 2**24  # in (0, 1], so a weight of 0 is never picked
    running_totals = weights.cumsum(-1)
    thresholds = running_totals[:, -1:] * torch.from_numpy(uniform).to(weights.device)[:, None]
    return torch.searchsorted(running_totals, thresholds)[:, 0]
