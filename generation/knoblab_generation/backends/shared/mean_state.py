"""A decoder layer's mean state while the model writes given replies."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.shared.model import PROBE, LoadedModel
from knoblab_generation.backends.shared.steps import Indices, Request, Step
from knoblab_generation.knobs.effects import Effects

MAX_REPLY_TOKENS = 64  # that are read of each


def cached_mean_state(model: LoadedModel, replies: Sequence[str], layer: int) -> Tensor:
    key = (tuple(replies), layer)
    if key not in model.mean_states:
        model.mean_states[key] = mean_state(model, replies, layer)
    return model.mean_states[key]


@torch.inference_mode()
def mean_state(model: LoadedModel, replies: Sequence[str], layer: int) -> Tensor:
    """[width], in fp32: the mean over replies of the mean over a reply's tokens.

    All answer one fixed context, in the model's own layout, so that no system, context or batch has a say.
    """
    max_tokens = min(MAX_REPLY_TOKENS + 1, model.shape.max_positions - model.shape.start_tokens)
    targets = [ids[:max_tokens] for ids in model.as_responses(replies)]
    reader = _StateReader(targets)
    prompt = Prompt(model.layout().encode(model.tokenizer, PROBE))
    requests = [Request(prompt=0, system=0, max_tokens=len(ids)) for ids in targets]
    model.decode([prompt], [Effects(decoder_changes=[(layer, reader.keep)])], requests, reader.choose)
    return torch.stack(reader.means).mean(0)


class _StateReader:
    """Has the decoder write the targets, and watches its states."""

    def __init__(self, targets: list[list[int]]) -> None:
        self.targets = targets
        self.newest = torch.zeros(())  # becomes [prefixes, width]
        self.means = [self.newest] * len(targets)  # each becomes [width]

    def keep(self, states: Tensor) -> Tensor:
        self.newest = states.float()
        return states

    def choose(self, step: Step) -> Indices:
        """The state at step n is that of a reply's nth token. That of step 0 belongs to no token of the reply."""
        for request, prefix in zip(step.live, step.prefix, strict=True):
            state = self.newest[prefix]
            if step.number <= 1:
                self.means[request] = state
            else:
                self.means[request] = self.means[request].lerp(state, 1 / step.number)
        return np.array([self.targets[request][step.number] for request in step.live])
