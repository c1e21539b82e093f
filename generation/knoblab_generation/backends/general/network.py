"""A transformers model, and the way in which it is driven."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from knoblab_generation.backends.general.attention import Attention, OwnAttention
from knoblab_generation.backends.general.steering import Sites
from knoblab_generation.backends.local import Prompt


@dataclass(frozen=True)
class Network:
    model: Any
    start: list[int]  # forced before the first token of text, if it has an encoder
    ends: list[int]
    attention: type[Attention] = OwnAttention
    pads: bool = True  # whether prompts of different lengths can share a batch
    sites: Sites = field(default_factory=dict)
    layers: Sequence[torch.nn.Module] = ()  # of the decoder, with those that have no attention

    @cached_property
    def has_encoder(self) -> bool:
        return bool(self.model.config.is_encoder_decoder)

    @cached_property
    def device(self) -> torch.device:
        device: torch.device = self.model.device
        return device

    @cached_property
    def arguments(self) -> set[str]:
        """That its `forward` names."""
        return set(inspect.signature(self.model.forward).parameters)

    @cached_property
    def cache_name(self) -> str:
        """Of its argument and its output. Newer versions of transformers have the shorter one."""
        return "cache" if "cache" in self.arguments else "past_key_values"

    def encode(self, prompt: Prompt) -> Tensor:
        """[tokens, width]: the encoder's output. Each prompt goes alone, since padding sways some encoders."""
        ids, mask = (torch.tensor([row], device=self.device) for row in prompt.tokens.padded(pad=0))
        states: Tensor = self.model.get_encoder()(input_ids=ids, attention_mask=mask)[0][0, prompt.tokens.positions]
        for change in prompt.encoder_changes:
            states = change(states, prompt.stream)
        return states
