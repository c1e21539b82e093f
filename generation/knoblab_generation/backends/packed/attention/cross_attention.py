"""One step's biased attention from the live prefixes to their prompts."""

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.packed.attention.grid import Grid, Indices
from knoblab_generation.backends.packed.attention.kv_cache import weighted_sums
from knoblab_generation.backends.packed.attention.prompt_cache import PromptCache
from knoblab_generation.backends.packed.attention.step_bias import StepBias
from knoblab_generation.backends.shared.watching import pointing_attention
from knoblab_generation.knobs.effects import InputAttention
from knoblab_generation.settings import CONTROL

BLOCK_FROM = 4  # queries for a prompt's keys, from which one matrix product beats separate sums


class CrossAttention:
    def __init__(
        self,
        cache: PromptCache,
        prompt: Indices,
        system: Indices,
        step: int,
        by_token: np.ndarray | None,
        watched: bool,
    ) -> None:
        """As for `StepBias`. If `watched`, it notes where the attention went."""
        self.cache = cache
        self.prompt = prompt
        self.system = system
        self.prefixes = len(prompt)
        self.watched = watched
        self.weights: list[Tensor] = []  # [prefixes, length]: of each layer, averaged over heads

        self.bias = StepBias(cache, prompt, system, step, by_token)

        network = cache.network
        queries = len(prompt) * network.heads
        key_matrices = len(np.unique(prompt)) * network.key_heads
        self.grid = None
        if queries >= BLOCK_FROM * key_matrices:
            cache.keep_only(prompt)
            self.grid = Grid(cache.place[prompt], cache.places_used, network.device, width_step=2)
        else:
            place = torch.from_numpy(cache.place[prompt]).to(network.device)
            matrix = (place[:, None] * network.key_heads + network.key_head).view(-1, 1)  # [prefixes * heads, 1]
            head_size, length = cache.keys.shape[-2:]
            self.key_bags = matrix * head_size + torch.arange(head_size, device=network.device)
            self.value_bags = matrix * length + torch.arange(length, device=network.device)

    def scores(self, layer: int, queries: Tensor) -> Tensor:
        """[prefixes, heads, head_size] -> [prefixes, heads, length], biased and in fp32."""
        keys = self.cache.keys[layer]
        if self.grid:
            scores = self.grid.multiply(queries, keys[: self.cache.places_used])
        else:
            scores = weighted_sums(keys.flatten(0, 2), self.key_bags, queries).view(*queries.shape[:2], -1)
        return scores.float().add_(self.bias.of_layer(layer))

    def mix(self, layer: int, weights: Tensor) -> Tensor:
        """[prefixes, heads, length] -> [prefixes, heads * head_size]"""
        if self.watched:
            self.weights.append(weights.float().mean(1))
        values = self.cache.values[layer]
        if self.grid:
            return self.grid.multiply(weights, values[: self.cache.places_used]).flatten(1)
        return weighted_sums(values.flatten(0, 2), self.value_bags, weights).view(len(weights), -1)

    def of_prefixes(self, prefixes: Indices) -> InputAttention:
        """The attention as knobs take it."""
        device = self.cache.network.device
        prompt = self.prompt[prefixes]
        weights = pointing_attention(self.weights, has_encoder=self.cache.network.encoder is not None)
        return InputAttention(
            weights=weights[torch.from_numpy(prefixes).to(device)],
            token_ids=torch.from_numpy(self.cache.ids[prompt]).to(device),
            labels=torch.from_numpy(self.cache.labels[prompt]).to(device),
            segments=self.cache.segments,
        )

    def by_segment(self) -> list[dict[str, float]]:
        """Each prefix's attention to each segment, averaged over heads and layers."""
        attention = torch.stack(self.weights).mean(0).cpu().numpy()  # [prefixes, length]
        segments = self.cache.segments
        # All extra states count as one label after the segments. So does padding, which gets no attention.
        labels = np.minimum(self.cache.labels[self.prompt], len(segments))
        found = []
        for own_labels, own_attention in zip(labels, attention, strict=True):
            *totals, extra = np.bincount(own_labels, own_attention, len(segments) + 1).tolist()
            shares = dict(zip(segments, totals, strict=True))
            shares[CONTROL] = shares.get(CONTROL, 0) + extra
            found.append(shares)
        return found
