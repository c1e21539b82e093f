"""The decoding loop.

Responses that have the same context, system and tokens so far are one *prefix*, and are computed once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from knoblab_generation.engine.grid import Indices, as_rows, move, refill
from knoblab_generation.engine.knobs import Knobs
from knoblab_generation.engine.layout import Tokens
from knoblab_generation.engine.memory import Memory
from knoblab_generation.engine.network import Attend, Network
from knoblab_generation.engine.sampling import Streams, branch, sample
from knoblab_generation.engine.settings import Decoding

GREEDY_BELOW = 1e-4  # dividing by a smaller temperature would overflow


@dataclass(frozen=True)
class Draw:
    """One response to generate."""

    context: int
    system: int
    stream: int


@torch.inference_mode()
def decode(
    network: Network, inputs: Sequence[Tokens], systems: Sequence[Knobs], draws: Sequence[Draw], decoding: Decoding
) -> list[list[int]]:
    """The tokens of each draw, without the start and end tokens."""
    memory = Memory(network, inputs, systems, decoding.max_new_tokens)
    cache = Cache(network, len(draws), len(network.start) - 1 + decoding.max_new_tokens)
    streams = np.array([draw.stream for draw in draws], dtype=np.uint64)
    written = np.full((len(draws), decoding.max_new_tokens), -1)

    live = np.arange(len(draws))
    pairs, prefix = np.unique([(draw.context, draw.system) for draw in draws], axis=0, return_inverse=True)

    def advance(tokens: Indices, step: int) -> Tensor:  # -> [prefixes, width]
        memory.keep(pairs[:, 0])
        ids = as_rows(tokens, network.device)
        positions = torch.full_like(ids, cache.length)
        consult = memory.attention(pairs[:, 0], pairs[:, 1], np.full(len(pairs), step))
        return network.decoder(ids, positions, cache.extend(len(pairs)), consult)

    for forced in network.start[:-1]:
        advance(np.full(len(pairs), forced), 0)
    last = np.full(len(pairs), network.start[-1])
    for step in range(decoding.max_new_tokens):
        tokens = _choose(network, advance(last, step), prefix, branch(streams[live], step), decoding)
        going = tokens != network.end
        live, prefix, tokens = live[going], prefix[going], tokens[going]
        written[live, step] = tokens
        if not len(live):
            break
        grown, prefix = np.unique(np.stack([prefix, tokens], axis=1), axis=0, return_inverse=True)
        slot = cache.keep(grown[:, 0])
        order = np.argsort(slot)
        pairs, last, prefix = pairs[grown[order, 0]], grown[order, 1], slot[prefix]
    return [row[row >= 0].tolist() for row in written]


def _choose(network: Network, hidden: Tensor, prefix: Indices, streams: Streams, decoding: Decoding) -> Indices:
    logits = network.head(hidden)[: prefix.max() + 1]  # [prefixes, vocabulary]
    source = torch.from_numpy(prefix).to(network.device)
    if decoding.temperature < GREEDY_BELOW:
        return logits.argmax(-1)[source].cpu().numpy()
    return sample(logits.mul_(1 / decoding.temperature).softmax(-1), source, decoding.top_p, streams).cpu().numpy()


class Cache:
    """The keys and values of each prefix's own tokens."""

    def __init__(self, network: Network, prefixes: int, tokens: int) -> None:
        self.network = network
        self.length = 0
        shape = (prefixes, len(network.decoder.blocks), 2, network.heads, tokens, network.head_size)
        self.cells = torch.empty(shape, dtype=network.dtype, device=network.device)
        self.bias = network.decoder.position_bias(tokens) if network.decoder.position_bias else None

    def extend(self, prefixes: int) -> Attend:
        """Self-attention for one more token of each prefix."""
        network, at = self.network, self.length
        self.length += 1
        mask = None if self.bias is None else self.bias[:, :, at : at + 1, : at + 1]

        def attend(layer: int, rows: Tensor) -> Tensor:
            parts = rows[:prefixes].view(prefixes, 3, network.heads, 1, network.head_size)
            cells = self.cells[:prefixes, layer, :, :, : at + 1]
            cells[:, :, :, at:] = parts[:, 1:]
            mixed = scaled_dot_product_attention(parts[:, 0], cells[:, 0], cells[:, 1], mask, scale=network.scale)
            return pad(mixed.reshape(prefixes, -1), (0, 0, 0, len(rows) - prefixes))

        return attend

    def keep(self, parents: Indices) -> Indices:
        """Give each new prefix its parent's keys and values. Returns the slot of each."""
        slot, sources, targets = refill(parents)
        move(self.cells[:, :, :, :, : self.length], sources, targets)
        return slot
