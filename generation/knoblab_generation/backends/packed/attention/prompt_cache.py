"""Each prompt's keys and values, computed once for all its systems and runs."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.packed.attention.grid import Indices, round_up
from knoblab_generation.backends.packed.network import Network
from knoblab_generation.backends.shared.masks import biased_heads, log_weight_table
from knoblab_generation.knobs.effects import Effects
from knoblab_generation.prompts.tokens import Tokens


class PromptCache:
    """A prompt's row holds all systems' extra states, then its tokens, then padding. `prefill` stores the tokens."""

    def __init__(
        self, network: Network, inputs: Sequence[Tokens], effects: Sequence[Effects], steps: int, room: int = 0
    ) -> None:
        """`room` is for that many more tokens behind the padding."""
        self.network = network
        self.segments = sorted({label for tokens in inputs for label in tokens.labels})
        self.sizes = [len(tokens.ids) for tokens in inputs]
        layers = len(network.decoder.blocks)
        extra_states = _distinct_extra_states(effects)

        # [systems, steps + 1, labels] and [systems, layers, heads]
        self.log_weights = np.array([log_weight_table(own, self.segments, extra_states, steps) for own in effects])
        self.biased_heads = np.array([biased_heads(own, layers, network.heads) for own in effects])

        extra_labels = []
        for label, states in enumerate(extra_states, start=len(self.segments)):
            extra_labels += [label] * len(states)
        padding_label = len(self.segments) + len(extra_states)
        self.first_token = len(extra_labels)
        self.length = round_up(self.first_token + max(*self.sizes, 1), 16)
        self.labels = np.full((len(inputs), self.length), padding_label)  # [prompts, length]
        self.ids = np.zeros_like(self.labels)
        for prompt, tokens in enumerate(inputs):
            end = self.first_token + len(tokens.ids)
            self.labels[prompt, :end] = extra_labels + [self.segments.index(label) for label in tokens.labels]
            self.ids[prompt, self.first_token : end] = tokens.ids

        length = self.length + room
        matrices = (layers, len(inputs), network.key_heads)
        self.keys = torch.zeros((*matrices, network.head_size, length), dtype=network.dtype, device=network.device)
        self.values = torch.zeros((*matrices, length, network.head_size), dtype=network.dtype, device=network.device)
        self.place = np.arange(len(inputs))  # of each prompt in `keys` and `values`
        self.places_used = len(inputs)
        if extra_states:
            all_states = torch.cat(extra_states).to(self.keys)
            for layer, project in enumerate(network.cross_projections):
                self._write(layer, slice(None), 0, project(all_states))

    def store(self, layer: int, prompts: Sequence[int], rows: Tensor) -> None:
        """`rows` is [rows, keys + values]: these prompts' tokens end to end, and then padding."""
        sizes = [self.sizes[prompt] for prompt in prompts]
        for prompt, own_rows in zip(prompts, rows[: sum(sizes)].split(sizes), strict=True):
            self._write(layer, prompt, self.first_token, own_rows)

    def _write(self, layer: int, prompts: int | slice, start: int, rows: Tensor) -> None:
        keys, values = rows.unflatten(1, (2, self.network.key_heads, -1)).unbind(1)  # [tokens, key heads, head_size]
        end = start + len(rows)
        self.keys[layer, prompts, :, :, start:end] = keys.permute(1, 2, 0)
        self.values[layer, prompts, :, start:end] = values.transpose(0, 1)

    def keep_only(self, prompts: Indices) -> None:
        """Forget all other prompts, and move as few of these as it takes for them to have the first places."""
        prompts = np.unique(prompts)
        self.places_used = len(prompts)
        places = self.place[prompts]
        beyond = prompts[places >= self.places_used]
        free_places = np.setdiff1d(np.arange(self.places_used), places, assume_unique=True)
        for prompt, free in zip(beyond.tolist(), free_places.tolist(), strict=True):
            old = int(self.place[prompt])
            self.keys[:, free] = self.keys[:, old]
            self.values[:, free] = self.values[:, old]
            self.place[prompt] = free

    def window_mask(self, prompt: Indices, step: int, window: int) -> Tensor:
        """[prefixes, 1, length]: minus infinity for the tokens that this step's window has left behind."""
        first_visible = self.first_token + np.array(self.sizes)[prompt] + step - window + 1
        mask = np.where(np.arange(self.length) < first_visible[:, None], -np.inf, 0).astype(np.float32)
        return torch.from_numpy(mask).to(self.network.device)[:, None]

    def log_bias(self, prompt: Indices, system: Indices, step: int, by_token: np.ndarray | None = None) -> Tensor:
        """[prefixes, 1, length]. Multiplying attention by b and renormalising is adding log b to the scores."""
        labels = self.labels[prompt]  # [prefixes, length]
        bias = np.take_along_axis(self.log_weights[system, step], labels, axis=1)
        if by_token is not None:
            bias += by_token
        if self.network.encoder:  # with everything masked, a prefix attends to its prompt's tokens unbiased
            all_masked = np.isneginf(bias).all(axis=1)
            is_token = labels[all_masked] < len(self.segments)
            bias[all_masked] = np.where(is_token, 0, -np.inf)
        return torch.from_numpy(bias).to(self.network.device)[:, None]


def _distinct_extra_states(effects: Sequence[Effects]) -> list[Tensor]:
    """Systems that hold the very same tensor share it."""
    by_identity = {id(own.extra_states): own.extra_states for own in effects if own.extra_states is not None}
    return list(by_identity.values())
