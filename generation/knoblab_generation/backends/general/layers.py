"""Getting at what a decoder's layers hand to each other, whatever its family."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from torch import Tensor
from torch.nn import Module


@contextmanager
def changing(
    layers: Sequence[Module], chosen: Iterable[int], change: Callable[[int, Tensor], Tensor]
) -> Iterator[None]:
    """Within this, the model reads one token a row, and `change` gets each chosen layer's output as [rows, width]."""
    thread = threading.get_ident()

    def hook(layer: int, _module: Module, _arguments: Any, output: Any) -> Any:
        if threading.get_ident() != thread:  # another batch, on the same weights
            return output
        states = _states_in(output)
        changed = change(layer, states.reshape(-1, states.shape[-1])).reshape(states.shape)
        return changed if isinstance(output, Tensor) else (changed, *output[1:])

    with ExitStack() as hooks:
        for layer in chosen:
            hooks.enter_context(layers[layer].register_forward_hook(partial(hook, layer)))
        yield


def hand_on_one_state(layers: Sequence[Module], read_one_token: Callable[[], object]) -> bool:
    """Whether each runs once, and gives one vector, which the next takes as it is. Some families have several."""
    calls: list[tuple[Module, list[Any], Any]] = []

    def note(module: Module, arguments: Any, keywords: dict[str, Any], output: Any) -> None:
        calls.append((module, [*arguments, *keywords.values()], _states_in(output)))

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(note, with_kwargs=True))
        read_one_token()
    if [module for module, _, _ in calls] != list(layers):
        return False
    outputs = [states for _, _, states in calls]
    if not all(isinstance(states, Tensor) and states.squeeze().dim() == 1 for states in outputs):
        return False
    later_inputs = [inputs for _, inputs, _ in calls[1:]]
    return all(any(given is states for given in inputs) for states, inputs in zip(outputs, later_inputs, strict=False))


def _states_in(output: Any) -> Any:
    return output[0] if isinstance(output, tuple | list) else output
