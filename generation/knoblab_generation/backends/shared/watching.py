"""When a back end has to note where attention went, and which of it knobs are shown."""

from collections.abc import Sequence

import torch
from torch import Tensor

from knoblab_generation.knobs.effects import Effects


def is_watched(effects: Sequence[Effects], traced: bool) -> bool:
    return traced or any(own.logit_changes for own in effects)


def pointing_attention(by_layer: Sequence[Tensor], has_encoder: bool) -> Tensor:
    """Of the layers that attend, [prefixes, length] each -> the attention that points at the token to write next.

    With an encoder, that is the last layer's. Without one, copying is the work of induction heads (Olsson et al.,
    2022), which lie scattered over the upper layers. They attend to the very token to copy, so nothing is shifted.
    """
    if has_encoder:
        return by_layer[-1]
    return torch.stack(list(by_layer[len(by_layer) // 2 :])).mean(0)
