"""One step's biased attention from the live prefixes to their inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.shared.masks import UNBIASED, biased_heads, log_weight_table
from knoblab_generation.backends.shared.steps import Indices
from knoblab_generation.backends.shared.watching import pointing_attention
from knoblab_generation.knobs.effects import Effects, InputAttention
from knoblab_generation.settings import CONTROL


@dataclass(frozen=True)
class Site:
    """A softmax over the input. A pass has other softmaxes too, such as those that choose experts."""

    layer: int
    heads: int
    sinks: int  # scores after those of the keys


Sites = dict[int, Site]  # by its place among a pass's softmaxes


class Inputs:
    """The columns that a batch attends to: each input's tokens, padded to one width, and each system's weights."""

    def __init__(
        self,
        ids: Sequence[list[int]],
        labels: Sequence[list[str]],
        effects: Sequence[Effects],
        steps: int,
        sites: Sites,
        has_encoder: bool,
    ) -> None:
        self.sites = sites
        self.has_encoder = has_encoder
        self.segments = sorted({label for own in labels for label in own})
        self.width = max(len(own) for own in ids)
        if has_encoder:
            self.width = max(self.width, 2)  # cross-attention is told by having more keys than queries

        self.ids = np.zeros((len(ids), self.width), dtype=np.int64)
        self.labels = np.full_like(self.ids, len(self.segments))  # the label of padding
        # Without an encoder, a response follows its prompt with no gap.
        self.first_column = np.array([0 if has_encoder else self.width - len(own) for own in ids])
        for row, (first, own_ids, own_labels) in enumerate(zip(self.first_column, ids, labels, strict=True)):
            columns = slice(first, first + len(own_ids))
            self.ids[row, columns] = own_ids
            self.labels[row, columns] = [self.segments.index(label) for label in own_labels]
        self.is_token = self.labels < len(self.segments)

        layers = 1 + max((site.layer for site in sites.values()), default=0)
        heads = max((site.heads for site in sites.values()), default=0)
        # [systems, steps + 1, labels] and [systems, layers, heads]
        self.log_weights = np.array([log_weight_table(own, self.segments, (), steps) for own in effects])
        self.biased_heads = np.array([biased_heads(own, layers, heads) for own in effects])

    def log_bias(self, row: Indices, system: Indices, step: int, by_token: np.ndarray | None) -> np.ndarray:
        """[prefixes, width]. Multiplying attention by b and renormalising is adding log b to the scores."""
        labels = self.labels[row]
        bias = np.take_along_axis(self.log_weights[system, step], labels, axis=1)
        if by_token is not None:
            bias += by_token
        if self.has_encoder:  # with everything masked, a prefix attends to its prompt's tokens unbiased
            all_masked = np.isneginf(bias).all(axis=1)
            unbiased = self.log_weights[0, UNBIASED].copy()
            if CONTROL in self.segments:
                unbiased[self.segments.index(CONTROL)] = -np.inf
            bias[all_masked] = unbiased[labels[all_masked]]
        return bias


class Steering:
    """The softmax of one pass. It biases the attention to the input, and notes where that attention went."""

    def __init__(
        self,
        inputs: Inputs,
        row: Indices,
        system: Indices,
        log_bias: np.ndarray,
        fed: int,
        device: torch.device,
        watched: bool,
    ) -> None:
        """`row` and `system` are [prefixes]. `fed` counts the tokens after the input, with that of this pass."""
        self.inputs = inputs
        self.row = row
        self.watched = watched
        self.calls = 0
        self.weights: list[Tensor] = []  # [prefixes, width]: if watched, of each layer, averaged over heads

        own_tokens = 0 if inputs.has_encoder else fed
        bias = np.pad(log_bias, [(0, 0), (0, own_tokens)])
        self.bias = torch.from_numpy(bias).to(device)[:, None]  # [prefixes, 1, keys]
        self.biased_heads = None
        if not inputs.biased_heads.all():
            self.biased_heads = torch.from_numpy(inputs.biased_heads[system]).to(device)

    def __call__(self, scores: Tensor) -> Tensor:
        site = self.inputs.sites.get(self.calls)
        self.calls += 1
        if site is None:
            return scores.softmax(-1, dtype=torch.float32)

        keys = scores.shape[-1] - site.sinks
        bias = self.bias[..., -keys:]  # a sliding window has the last keys only
        if self.biased_heads is not None:
            bias = bias.where(self.biased_heads[:, site.layer, : site.heads, None], 0)
        biased = scores.to(torch.float32, copy=True).reshape(len(self.row), site.heads, -1)
        biased[..., :keys] += bias
        weights = biased.softmax(-1)
        if self.watched:
            self.weights.append(self._to_input(weights[..., :keys]))
        return weights.view(scores.shape)

    def of_prefixes(self, prefixes: Indices) -> InputAttention:
        """The attention as knobs take it."""
        device = self.bias.device
        row = self.row[prefixes]
        return InputAttention(
            weights=pointing_attention(self.weights, self.inputs.has_encoder)[torch.from_numpy(prefixes).to(device)],
            token_ids=torch.from_numpy(self.inputs.ids[row]).to(device),
            labels=torch.from_numpy(self.inputs.labels[row]).to(device),
            segments=self.inputs.segments,
        )

    def by_segment(self) -> list[dict[str, float]]:
        """Each prefix's attention to each segment, averaged over heads and layers."""
        attention = torch.stack(self.weights).mean(0).cpu().numpy()
        segments = self.inputs.segments
        found = []
        for labels, own_attention in zip(self.inputs.labels[self.row], attention, strict=True):
            *totals, _padding = np.bincount(labels, own_attention, len(segments) + 1).tolist()
            shares = dict(zip(segments, totals, strict=True))
            shares.setdefault(CONTROL, 0.0)
            found.append(shares)
        return found

    def _to_input(self, weights: Tensor) -> Tensor:
        """[prefixes, heads, keys] -> [prefixes, width]"""
        behind_window = self.bias.shape[-1] - weights.shape[-1]
        return torch.nn.functional.pad(weights.mean(1), (behind_window, 0))[:, : self.inputs.width]
