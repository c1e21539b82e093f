"""What one step adds to the scores of the prompts' tokens: the systems' weights, the padding and the window."""

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.packed.attention.grid import Indices
from knoblab_generation.backends.packed.attention.prompt_cache import PromptCache
from knoblab_generation.backends.shared.masks import UNBIASED


class StepBias:
    def __init__(
        self, cache: PromptCache, prompt: Indices, system: Indices, step: int, by_token: np.ndarray | None
    ) -> None:
        """`prompt` and `system` are [prefixes]. `by_token` is as `TokenMasks.log_weights` gives it."""
        self.cache = cache
        self.system = system
        self.biased = cache.log_bias(prompt, system, step, by_token)
        self.unbiased = None  # for the heads that a system leaves alone
        if not cache.biased_heads.all():
            self.unbiased = cache.log_bias(prompt, system, UNBIASED)
        self.windows = [block.window for block in cache.network.decoder.blocks]
        self.window_masks = {window: cache.window_mask(prompt, step, window) for window in set(self.windows) if window}

    @property
    def same_in_all_layers(self) -> bool:
        return self.unbiased is None and len(set(self.windows)) == 1

    def of_layer(self, layer: int) -> Tensor:
        """[prefixes, 1 or heads, length], in fp32."""
        bias = self.biased
        if self.unbiased is not None:
            is_biased = torch.from_numpy(self.cache.biased_heads[self.system, layer])  # [prefixes, heads]
            bias = torch.where(is_biased[:, :, None].to(bias.device), bias, self.unbiased)
        window = self.windows[layer]
        if window:
            bias = bias + self.window_masks[window]
        return bias
