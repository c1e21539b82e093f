"""Finding out how to drive a model, by trying it. No family is named, and none is trusted without a trial."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.base import Unsupported
from knoblab_generation.backends.general.attention import Attention, OwnAttention, SharedPrompts, use_implementation
from knoblab_generation.backends.general.layers import hand_on_one_state
from knoblab_generation.backends.general.network import Network
from knoblab_generation.backends.general.prefixes import Prefixes
from knoblab_generation.backends.general.steering import Site
from knoblab_generation.backends.hardware import is_out_of_memory
from knoblab_generation.backends.local import Prompt
from knoblab_generation.knobs.effects import Effects
from knoblab_generation.prompts.tokens import Tokens
from knoblab_generation.settings import PROMPT

logger = logging.getLogger(__name__)

# Fastest first: the attention, and whether prompts are padded to share a batch.
WAYS: list[tuple[type[Attention], bool]] = [
    (SharedPrompts, True),
    (SharedPrompts, False),
    (OwnAttention, True),
    (OwnAttention, False),
]
# Of the logits' error, relative to their spread. It is well above rounding, and far below what a fault causes.
TOLERANCE = {torch.float32: 3e-4, torch.bfloat16: 0.15}
TRIAL_TOKENS = 14  # that `choose_way` needs


class Unfit(Exception):
    """This way does not work for this model. The message completes "it cannot be run, because"."""


class Memory(NamedTuple):
    """Bytes that a batch keeps between steps."""

    per_token: int
    per_prefix: int  # of recurrent states


class _Call(NamedTuple):
    module: str  # the name of the last that was entered
    rows: int
    scores: int  # in each row


@torch.inference_mode()
def choose_way(network: Network, name: str, text: list[int]) -> tuple[Network, Memory]:
    """The network, driven in the fastest way that gives the logits of its own plain pass over `text`."""
    reason = ""
    for attention, pads in WAYS:
        # Without positions of our own, padding would count towards them.
        if pads and not network.has_encoder and "position_ids" not in network.arguments:
            continue
        candidate = replace(network, attention=attention, pads=pads)
        try:
            use_implementation(network.model, attention.implementation)
            candidate, memory = _with_sites(candidate, text)
            compare(candidate, text)
        except Unfit as unfit:
            reason = str(unfit)
        except Exception as error:  # a family that is driven in a way that it does not expect may raise anything
            if is_out_of_memory(error):
                raise
            reason = f"it cannot be run a token at a time from its cache ({type(error).__name__}: {error})"
        else:
            return candidate, memory
        logger.debug("%s does not run with %s, padding %s: %s", name, attention.__name__, pads, reason)
    raise Unsupported(f"'{name}' is a {network.model.config.model_type} model, which knoblab cannot steer: {reason}.")


def _with_sites(network: Network, text: list[int]) -> tuple[Network, Memory]:
    """The softmaxes over the input are those that have one more score when the input has one more token."""
    short, short_bytes = _watch_one_step(network, text[:2])
    long, long_bytes = _watch_one_step(network, text[:3])
    sites = {}
    stack = ""  # the name of the list of layers
    for place, (before, after) in enumerate(zip(short, long, strict=True)):
        if after.scores == before.scores + 1:
            parts = after.module.split(".")
            numbered = next(index for index, part in enumerate(parts) if part.isdigit())
            stack = ".".join(parts[:numbered])
            sites[place] = Site(int(parts[numbered]), heads=after.rows, sinks=after.scores - 3)
    if not sites:
        raise Unfit("no layer of it attends to the tokens of its input")
    per_token = max(long_bytes - short_bytes, 1)
    memory = Memory(per_token, per_prefix=max(long_bytes - 3 * per_token, 0))
    return replace(network, sites=sites, layers=list(network.model.get_submodule(stack).children())), memory


@torch.inference_mode()
def has_one_state(network: Network, text: list[int]) -> bool:
    """Whether its layers' outputs are states that can be read and changed."""
    prefixes = Prefixes(network, [_prompt(text[:3])], [Effects()], np.array([[0, 0]]), steps=1)
    return hand_on_one_state(network.layers, prefixes.next_logits)


def _watch_one_step(network: Network, ids: list[int]) -> tuple[list[_Call], int]:
    """The softmaxes of the first step after this prompt, and the bytes that are kept after it."""
    if network.cache_name not in network.arguments:
        raise Unfit("it keeps no keys and values of attention")
    prefixes = Prefixes(network, [_prompt(ids)], [Effects()], np.array([[0, 0]]), steps=1)
    entered = [""]
    calls = []

    def note_module(name: str, *_: Any) -> None:
        entered.append(name)

    def softmax(scores: Tensor) -> Tensor:
        calls.append(_Call(entered[-1], scores[..., 0].numel(), scores.shape[-1]))
        return scores.softmax(-1, dtype=torch.float32)

    modules = network.model.named_modules()
    hooks = [module.register_forward_pre_hook(partial(note_module, name)) for name, module in modules]
    try:
        prefixes.feed(prefixes.last_token, softmax)
    finally:
        for hook in hooks:
            hook.remove()
    if any("Compressed" in type(layer).__name__ for layer in getattr(prefixes.cache, "layers", ())):
        raise Unfit("it merges tokens before it attends to them, so its attention has no segments")
    return calls, sum(tensor.nbytes for tensor in _tensors_in([prefixes.cache, prefixes.attention]))


@torch.inference_mode()
def compare(network: Network, text: list[int]) -> None:
    """Read two prompts, fork the second, go on for two tokens, and expect what the model gives with no cache."""
    first = text[:4] if network.pads else text[1:10]
    prompts = [first, text[2:11]]
    prefixes = Prefixes(network, [_prompt(ids) for ids in prompts], [Effects()], np.array([[0, 0], [1, 0]]), steps=3)
    parent = np.array([0, 1, 1])
    responses = np.array([text[11:13], text[12:14], text[0:2]])
    ours = [prefixes.next_logits()[0][parent.tolist()]]
    prefixes.extend(parent, responses[:, 0])
    ours.append(prefixes.next_logits()[0])
    prefixes.extend(np.arange(3), responses[:, 1])
    ours.append(prefixes.next_logits()[0])

    use_implementation(network.model, OwnAttention.implementation)
    for row, response in enumerate(responses.tolist()):
        theirs = _plain_logits(network, prompts[parent[row]], response)  # [steps, vocabulary]
        found = torch.stack([logits[row, : theirs.shape[1]] for logits in ours])
        possible = theirs.min(0).values > -1e4  # some families rule tokens out
        error = (found - theirs)[:, possible].std() / theirs[:, possible].std()
        if not error <= TOLERANCE[network.model.dtype]:
            raise Unfit("read a token at a time, it gives other probabilities than it does for the whole text")
    use_implementation(network.model, network.attention.implementation)


def _plain_logits(network: Network, prompt: list[int], response: list[int]) -> Tensor:
    if network.has_encoder:
        texts = {"input_ids": prompt, "decoder_input_ids": network.start + response}
    else:
        texts = {"input_ids": prompt + response}
    arguments = {name: torch.tensor([ids], device=network.device) for name, ids in texts.items()}
    mask = torch.ones_like(arguments["input_ids"])
    output = network.model(**arguments, attention_mask=mask, return_dict=True)
    logits: Tensor = output.logits[0, -len(response) - 1 :].float()
    return logits


def _prompt(ids: list[int]) -> Prompt:
    return Prompt(Tokens(ids, list(range(len(ids))), [PROMPT] * len(ids)))


def _tensors_in(holder: Any, depth: int = 7) -> Iterator[Tensor]:
    """Those of a cache, however its family nests them."""
    if isinstance(holder, Tensor):
        yield holder
    elif depth and not callable(holder):
        if isinstance(holder, dict):
            parts = list(holder.values())
        elif isinstance(holder, list | tuple):
            parts = list(holder)
        else:
            parts = list(getattr(holder, "__dict__", {}).values())
        for part in parts:
            yield from _tensors_in(part, depth - 1)
