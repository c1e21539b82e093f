"""Teacher forcing: what a system, under its knobs, makes of a given text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.engine.grid import as_rows
from knoblab_generation.engine.knobs import Knobs
from knoblab_generation.engine.layout import Tokens
from knoblab_generation.engine.memory import Memory
from knoblab_generation.engine.network import Network
from knoblab_generation.engine.sequences import owners, self_attention


@dataclass(frozen=True)
class Forced:
    context: int
    system: int
    tokens: list[int]


@torch.inference_mode()
def forced_logits(
    network: Network, inputs: Sequence[Tokens], systems: Sequence[Knobs], texts: Sequence[Forced]
) -> Iterator[Tensor]:
    """For each text, the logits that predict its tokens and then its end: [tokens + 1, vocabulary]."""
    skip = len(network.start) - 1
    lengths = [len(network.start) + len(text.tokens) for text in texts]
    owner, positions = owners(lengths), np.concatenate([np.arange(length) for length in lengths])
    context, system = np.array([(text.context, text.system) for text in texts])[owner].T
    hidden = network.decoder(
        as_rows(list(chain.from_iterable(network.start + text.tokens for text in texts)), network.device),
        as_rows(positions, network.device),
        self_attention(network, network.decoder, lengths, causal=True),
        Memory(network, inputs, systems, max(lengths)).attention(context, system, np.maximum(positions - skip, 0)),
    )
    for logits in network.head(hidden)[: len(owner)].split(lengths):
        yield logits[skip:].float()
