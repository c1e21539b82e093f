"""One step's changes to the decoder's states, for the prefixes of each system that has any."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.shared.steps import Indices
from knoblab_generation.knobs.effects import DecoderChange, Effects


class LayerChanges:
    def __init__(self, effects: Sequence[Effects], system: Indices, device: torch.device) -> None:
        """`system` is [prefixes]."""
        self.by_layer: dict[int, list[tuple[Tensor, DecoderChange]]] = {}
        for index, own in enumerate(effects):
            for layer, change in own.decoder_changes:
                prefixes = np.flatnonzero(system == index)
                if len(prefixes):
                    self.by_layer.setdefault(layer, []).append((torch.from_numpy(prefixes).to(device), change))

    def __call__(self, layer: int, states: Tensor) -> Tensor:
        """That layer's output, [prefixes and any padding, width] -> the same."""
        for rows, change in self.by_layer.get(layer, ()):
            states = states.index_copy(0, rows, change(states[rows]))
        return states
