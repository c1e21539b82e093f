"""One step's attention, for a model without an encoder whose prompts have one response each.

Such a response never forks, so its tokens are stored right behind its prompt, and two products attend to both. That
takes a fifth of the operations, whose fixed costs are much of a small batch's time.
"""

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.packed.attention.grid import Indices, pad_rows
from knoblab_generation.backends.packed.attention.prompt_cache import PromptCache
from knoblab_generation.backends.packed.attention.step_bias import StepBias


class UnforkedAttention:
    def __init__(
        self, cache: PromptCache, prompt: Indices, system: Indices, step: int, by_token: np.ndarray | None
    ) -> None:
        """`prompt` and `system` are [prefixes], and no prompt stands twice."""
        self.network = cache.network
        self.step = step
        self.prefixes = len(prompt)

        # The work is done in the order of the cache's places.
        cache.keep_only(prompt)
        place = cache.place[prompt]
        prefix_at = np.argsort(place)
        self.in_order = np.array_equal(place, np.arange(len(place)))
        self.place = torch.from_numpy(place).to(self.network.device)
        self.prefix_at = torch.from_numpy(prefix_at).to(self.network.device)

        end = cache.length + step + 1
        keys = cache.keys[:, : self.prefixes, :, :, :end]
        values = cache.values[:, : self.prefixes, :, :end]
        self.keys = keys.flatten(1, 2).unbind()  # for each layer: [prefixes * key heads, head_size, end]
        self.values = values.flatten(1, 2).unbind()  # for each layer: [prefixes * key heads, end, head_size]
        self.newest_keys = keys[..., -1].unbind()  # for each layer: [prefixes, key heads, head_size]
        self.newest_values = values[..., -1, :].unbind()

        placed_by_token = None if by_token is None else by_token[prefix_at]
        self.prompt_bias = StepBias(cache, prompt[prefix_at], system[prefix_at], step, placed_by_token)
        self.common_bias = self._bias(0) if self.prompt_bias.same_in_all_layers else None

    def __call__(self, layer: int, rows: Tensor) -> Tensor:
        """[rows, queries + keys + values] -> [rows, heads * head_size]"""
        network = self.network
        placed = rows[: self.prefixes] if self.in_order else rows[self.prefix_at]
        queries, keys, values = network.decoder.split(placed)
        self.newest_keys[layer].copy_(keys)
        self.newest_values[layer].copy_(values)

        grouped = queries.reshape(self.prefixes * network.key_heads, -1, network.head_size)
        bias = self._bias(layer) if self.common_bias is None else self.common_bias
        weights = torch.baddbmm(bias, grouped, self.keys[layer], alpha=network.query_scale).softmax(-1)
        mixed = torch.bmm(weights, self.values[layer]).view(self.prefixes, -1)
        return pad_rows(mixed if self.in_order else mixed[self.place], rows.shape[0])

    def _bias(self, layer: int) -> Tensor:
        """[prefixes * key heads, sharing heads, end]"""
        network = self.network
        of_prompt = self.prompt_bias.of_layer(layer).expand(-1, network.heads, -1)
        of_response = of_prompt.new_zeros(self.prefixes, network.heads, self.step + 1)
        window = network.decoder.blocks[layer].window
        if window:
            of_response[..., :-window] = -torch.inf
        bias = torch.cat([of_prompt, of_response], -1)
        return bias.view(self.prefixes * network.key_heads, -1, bias.shape[-1])

    def by_segment(self) -> list[dict[str, float]]:
        raise AssertionError("traced responses are decoded with CrossAttention, which keeps its weights")
