"""The decoding loop, which both samples responses and scores given ones.

Responses that have the same prompt, system and tokens so far are one *prefix*, and are computed once.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.packed.attention.cross_attention import CrossAttention
from knoblab_generation.backends.packed.attention.grid import Indices, as_rows, pad_rows
from knoblab_generation.backends.packed.attention.kv_cache import KVCache
from knoblab_generation.backends.packed.attention.unforked import UnforkedAttention
from knoblab_generation.backends.packed.network import Change, Network
from knoblab_generation.backends.packed.prefill import prefill
from knoblab_generation.backends.shared.layer_changes import LayerChanges
from knoblab_generation.backends.shared.steps import Choose, Request, Step
from knoblab_generation.backends.shared.token_masks import TokenMasks
from knoblab_generation.backends.shared.watching import is_watched
from knoblab_generation.knobs.effects import Effects

NO_TOKEN = -1


@torch.inference_mode()
def decode(
    network: Network,
    prompts: Sequence[Prompt],
    effects: Sequence[Effects],
    requests: Sequence[Request],
    choose: Choose,
    traced: bool = False,
) -> list[list[int]]:
    """Each request's tokens, without those that start and end it."""
    limits = np.array([request.max_tokens for request in requests])  # [requests]
    steps = int(limits.max())
    prefilled, first_token, first_position = _split_off_first_token(network, prompts)
    watched = is_watched(effects, traced)
    unforked = not watched and _is_unforked(network, requests)
    prompt_cache = prefill(network, prefilled, effects, steps, room=steps if unforked else 0)

    # At first there is one prefix for each distinct prompt and system.
    live = np.arange(len(requests))
    pairs, prefix = np.unique([(request.prompt, request.system) for request in requests], axis=0, return_inverse=True)
    prompt, system = pairs.T  # [prefixes] each
    first_columns = np.full(len(pairs), prompt_cache.first_token)
    token_masks = TokenMasks(prompts, effects, pairs, first_columns, prompt_cache.length)
    forced = network.start[:-1]
    tokens_in_all = 0 if unforked else int((limits + len(forced)).sum())
    kv_cache = KVCache(network, len(pairs), tokens_in_all, steps + len(forced))
    for token in forced:
        at_start = CrossAttention(prompt_cache, prompt, system, 0, token_masks.log_weights(), watched=False)
        decode_one_token(network, np.full(len(prompt), token), first_position[prompt], kv_cache, at_start)

    written = np.full((len(requests), steps), NO_TOKEN)
    last_token = first_token[prompt]  # [prefixes]
    for step in range(steps):
        attention: CrossAttention | UnforkedAttention
        changes = LayerChanges(effects, system, network.device)
        if unforked:
            attention = UnforkedAttention(prompt_cache, prompt, system, step, token_masks.log_weights())
            positions = as_rows(first_position[prompt] + step, network.device)
            states = network.decoder(as_rows(last_token, network.device), positions, attention, change=changes)
        else:
            attention = CrossAttention(prompt_cache, prompt, system, step, token_masks.log_weights(), watched)
            states = decode_one_token(network, last_token, first_position[prompt], kv_cache, attention, changes)
        logits = network.head(states)[: len(prompt)]  # [prefixes, vocabulary]
        if isinstance(attention, CrossAttention):
            _change_logits(logits, effects, attention)
        tokens = choose(Step(step, live, prefix, logits, attention))  # [live]

        ended = np.isin(tokens, network.ends)
        written[live[~ended], step] = tokens[~ended]
        going_on = ~ended & (step + 1 < limits[live])
        if not going_on.any():
            break

        # Each distinct prefix and token is a prefix of the next step.
        live = live[going_on]
        extended = np.stack([prefix[going_on], tokens[going_on]], axis=1)  # [live, 2]
        distinct, prefix = np.unique(extended, axis=0, return_inverse=True)
        parent, last_token = distinct.T  # [prefixes] each
        prompt, system = prompt[parent], system[parent]
        kv_cache.fork(parent)
        token_masks.extend(parent, last_token)
    return [row[row != NO_TOKEN].tolist() for row in written]


def decode_one_token(
    network: Network,
    tokens: Indices,
    first_position: Indices,
    kv_cache: KVCache,
    attention: CrossAttention,
    change: Change | None = None,
) -> Tensor:
    """[prefixes] -> [rows, width]: the decoder's output after one more token. Rows past the prefixes are padding."""
    ids = as_rows(tokens, network.device)
    positions = as_rows(first_position + kv_cache.length, network.device)
    kv_cache.grow()
    if network.encoder:
        return network.decoder(ids, positions, partial(self_attend, kv_cache), partial(cross_attend, attention), change)
    return network.decoder(ids, positions, partial(attend_to_prompt_and_self, attention, kv_cache), change=change)


def self_attend(kv_cache: KVCache, layer: int, rows: Tensor) -> Tensor:
    """[rows, queries + keys + values] -> [rows, heads * head_size]"""
    queries, keys, values = kv_cache.network.decoder.split(rows[: kv_cache.prefixes])
    kv_cache.store(layer, keys, values)
    weights = kv_cache.scores(layer, queries).contiguous().softmax(-1)  # [prefixes, heads, tokens so far]
    return pad_rows(kv_cache.mix(layer, weights), len(rows))


def cross_attend(attention: CrossAttention, layer: int, rows: Tensor) -> Tensor:
    """[rows, heads * head_size] -> the same"""
    queries = rows[: attention.prefixes].view(attention.prefixes, attention.cache.network.heads, -1)
    weights = attention.scores(layer, queries).softmax(-1).to(rows.dtype)  # [prefixes, heads, prompt length]
    return pad_rows(attention.mix(layer, weights), len(rows))


def attend_to_prompt_and_self(attention: CrossAttention, kv_cache: KVCache, layer: int, rows: Tensor) -> Tensor:
    """As `self_attend`, for a model without an encoder: one softmax spans the prompt and the tokens so far."""
    queries, keys, values = kv_cache.network.decoder.split(rows[: kv_cache.prefixes])
    queries = queries * kv_cache.network.query_scale
    kv_cache.store(layer, keys, values)
    scores = torch.cat([attention.scores(layer, queries), kv_cache.scores(layer, queries)], -1)
    weights = scores.softmax(-1).to(rows.dtype)  # [prefixes, heads, prompt length + tokens so far]
    from_prompt = attention.mix(layer, weights[..., : -kv_cache.length])
    from_self = kv_cache.mix(layer, weights[..., -kv_cache.length :])
    return pad_rows(from_prompt.add_(from_self), len(rows))


def _is_unforked(network: Network, requests: Sequence[Request]) -> bool:
    """Whether `UnforkedAttention` serves. In bf16 each of its ever new lengths would cost a kernel's compilation."""
    one_response_each = len({request.prompt for request in requests}) == len(requests)
    return one_response_each and not network.encoder and network.dtype == torch.float32


def _split_off_first_token(network: Network, prompts: Sequence[Prompt]) -> tuple[Sequence[Prompt], Indices, Indices]:
    """What to prefill, each prompt's token that the loop starts from, and the decoder's first position."""
    if network.encoder:
        return prompts, np.full(len(prompts), network.start[-1]), np.zeros(len(prompts), dtype=np.int64)
    # The prompt's last token chooses the response's first, so its attention has to be biased like theirs.
    shortened = [replace(prompt, tokens=prompt.tokens.without_last()) for prompt in prompts]
    tokens = np.array([prompt.tokens.ids[-1] for prompt in prompts])
    positions = np.array([len(prompt.tokens.ids) for prompt in shortened])
    return shortened, tokens, positions


def _change_logits(logits: Tensor, effects: Sequence[Effects], attention: CrossAttention) -> None:
    """In place, for the prefixes of each system."""
    for system, system_effects in enumerate(effects):
        for change in system_effects.logit_changes:
            prefixes = np.flatnonzero(attention.system == system)
            if len(prefixes):
                rows = torch.from_numpy(prefixes).to(logits.device)
                logits[rows] = change(logits[rows], attention.of_prefixes(prefixes))
