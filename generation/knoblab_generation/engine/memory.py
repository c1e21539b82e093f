"""What the decoder consults: each context's keys and values, computed once for all its systems and runs."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from knoblab_generation.engine.grid import Grid, Indices, move, refill, round_up
from knoblab_generation.engine.knobs import Knobs, attention_weights
from knoblab_generation.engine.layout import Tokens
from knoblab_generation.engine.network import Attend, Network
from knoblab_generation.engine.sequences import encode


class Memory:
    def __init__(self, network: Network, inputs: Sequence[Tokens], systems: Sequence[Knobs], steps: int) -> None:
        self.network = network
        segments = sorted({label for tokens in inputs for label in tokens.labels})
        codes = list({id(knobs.code.vectors): knobs.code.vectors for knobs in systems if knobs.code}.values())
        self.segments = len(segments)

        # A cell's label indexes the segments, then the codes, then padding, whose weight is always 0.
        weights = [[attention_weights(knobs, segments, codes, step) for step in range(steps)] for knobs in systems]
        with np.errstate(divide="ignore"):
            self.log_weights = np.log(np.pad(weights, [(0, 0), (0, 0), (0, 1)]), dtype=np.float32)
        prefix = [len(segments) + i for i, code in enumerate(codes) for _ in range(len(code))]
        length = round_up(len(prefix) + max(len(tokens.ids) for tokens in inputs), 8)
        self.labels = np.full((len(inputs), length), len(segments) + len(codes))  # [contexts, length]
        for row, tokens in zip(self.labels, inputs, strict=True):
            row[: len(prefix) + len(tokens.ids)] = prefix + [segments.index(label) for label in tokens.labels]

        shape = (len(inputs), 2, network.heads, length, network.head_size)
        self.layers = [torch.zeros(shape, dtype=network.dtype, device=network.device) for _ in network.memory]
        self.slot = np.arange(len(inputs))  # of each context in `labels` and `layers`
        self._fill(inputs, codes)

    def _fill(self, inputs: Sequence[Tokens], codes: Sequence[Tensor]) -> None:
        network, first = self.network, sum(len(code) for code in codes)

        def project(layer: int, rows: Tensor) -> Tensor:  # -> [2, heads, rows, head_size]
            return network.memory[layer](rows).view(len(rows), 2, network.heads, -1).permute(1, 2, 0, 3)

        for layer, cells in enumerate(self.layers if codes else []):
            cells[:, :, :, :first] = project(layer, torch.cat(list(codes)).to(cells))
        for chunk, encoded in encode(network, inputs):
            for layer, cells in enumerate(self.layers):
                projected, start = project(layer, encoded), 0
                for context in chunk:
                    size = len(inputs[context].ids)
                    cells[context, :, :, first : first + size] = projected[:, :, start : start + size]
                    start += size

    def keep(self, contexts: Indices) -> None:
        """Forget all other contexts."""
        contexts = np.unique(contexts)
        if len(contexts) < len(self.labels):
            self.slot[contexts], sources, targets = refill(self.slot[contexts])
            self.labels[targets] = self.labels[sources]
            self.labels = self.labels[: len(contexts)]
            for cells in self.layers:
                move(cells, sources, targets)
            self.layers = [cells[: len(contexts)] for cells in self.layers]

    def attention(self, context: Indices, system: Indices, step: Indices) -> Attend:
        """Biased cross-attention for rows. All rows of one context form one block of queries."""
        network = self.network
        grid = Grid(self.slot[context], len(self.labels), network.device)
        # Multiplying attention by b and renormalising is adding log b to the scores.
        labels = self.labels[self.slot[context]]  # [rows, length]
        bias = np.take_along_axis(self.log_weights[system, step], labels, axis=1)
        blind = np.isneginf(bias).all(axis=1)  # with everything masked, a row reads its context unbiased
        bias[blind] = np.where(labels[blind] < self.segments, 0, -np.inf)
        mask = torch.from_numpy(bias[grid.rows]).to(network.device, network.dtype)[:, None]

        def consult(layer: int, rows: Tensor) -> Tensor:
            (query,) = grid.spread(rows, network.heads, network.head_size)
            key, value = self.layers[layer].unbind(1)
            return grid.collect(scaled_dot_product_attention(query, key, value, mask, scale=network.scale))

        return consult
