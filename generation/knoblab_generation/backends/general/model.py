"""A model on the general back end."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import cycle, islice
from typing import Any

import torch

from knoblab_generation.backends.base import ModelError
from knoblab_generation.backends.checkpoint import Source
from knoblab_generation.backends.general.attention import SharedPrompts
from knoblab_generation.backends.general.beams import search
from knoblab_generation.backends.general.decoding import decode
from knoblab_generation.backends.general.network import Network
from knoblab_generation.backends.general.probing import TRIAL_TOKENS, Memory, choose_way, compare, has_one_state
from knoblab_generation.backends.general.products import pack_products
from knoblab_generation.backends.general.provider import stated_positions
from knoblab_generation.backends.general.tree_reading import read_tree, reads_trees
from knoblab_generation.backends.hardware import DTYPES, batch_bytes, best_device
from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.pretrained import load_pretrained
from knoblab_generation.backends.shared.answers import Continuation
from knoblab_generation.backends.shared.batches import BatchedDecoder, Footprint
from knoblab_generation.backends.shared.model import Draw, LoadedModel, Written, end_tokens, is_multilingual
from knoblab_generation.backends.shared.shape import Shape
from knoblab_generation.backends.shared.steps import Request
from knoblab_generation.backends.shared.token_tree import log_probabilities
from knoblab_generation.knobs.effects import Effects
from knoblab_generation.settings import Decoding
from knoblab_generation.spec import Recipe

TRIAL_TEXT = "Owls cannot move their eyes, so they turn their heads instead. Do you like tea? It comes from China."
# For families whose positions have no end, such as mT5 and BLOOM: what they were trained on.
USUAL_ENCODER_POSITIONS = 512
USUAL_DECODER_POSITIONS = 2048
SCORE_BYTES = 12  # of one score of attention in fp32, in the three copies that exist at once


class GeneralModel(LoadedModel):
    backend = "general"

    def __init__(self, source: Source, precision: str, device: torch.device | None = None) -> None:
        device = device or best_device()
        pretrained, tokenizer = load_pretrained(source, DTYPES[precision], device, attn_implementation="eager")
        super().__init__(source, precision, pretrained.requires_grad_(False), tokenizer)
        self.ends = end_tokens(pretrained) + self.ends
        if self.frame is not None and not self.ends:
            raise ModelError(f"'{source.name}' names no token that ends a response. Set its eos_token_id.")
        self.start = _start_tokens(pretrained, tokenizer, source.name)

        ids = tokenizer(TRIAL_TEXT, add_special_tokens=False)["input_ids"]
        text = list(islice(cycle(ids), TRIAL_TOKENS))  # a tokenizer that knows no English gives few
        self.network, memory = choose_way(Network(pretrained, self.start, self.ends), source.name, text)
        if device.type == "cpu":
            pack_products(pretrained, trial=partial(compare, self.network, text))
        self.shape = _shape(self.network, source.name, text)
        self._try_trees = partial(reads_trees, self.network, memory, text)
        batch_tokens = batch_bytes(self.device) // memory.per_token
        self.decode = BatchedDecoder(partial(decode, self.network), batch_tokens, self._footprint(memory))

    def for_recipe(self, recipe: Recipe) -> "GeneralModel":
        if recipe.prompt_format != 1 or self.family != "bart":
            return self
        config = self.network.model.config
        stored = copy(self)  # which shares the weights
        stored.start = [config.decoder_start_token_id, config.bos_token_id]
        stored.network = replace(self.network, start=stored.start)
        stored.shape = replace(self.shape, start_tokens=len(stored.start))
        stored.decode = BatchedDecoder(partial(decode, stored.network), self.decode.batch_tokens, self.decode.footprint)
        return stored

    def encode(self, prompts: Sequence[Prompt]) -> Iterator[tuple[list[int], torch.Tensor]]:
        for index, prompt in enumerate(prompts):
            yield [index], self.network.encode(prompt)

    @cached_property
    def reads_trees(self) -> bool:
        return self._try_trees()

    def log_probabilities(self, continuations: Sequence[Continuation]) -> list[float]:
        if not self.reads_trees:
            return super().log_probabilities(continuations)
        return log_probabilities(partial(read_tree, self.network), continuations, self.device)

    def open_other(self, source: Source) -> "GeneralModel":
        return GeneralModel(source, self.precision, self.device)

    def write(
        self,
        prompts: Sequence[Prompt],
        effects: Sequence[Effects],
        draws: Sequence[Draw],
        decoding: Decoding,
        traced: bool,
    ) -> list[Written]:
        if decoding.beams == 1:
            return super().write(prompts, effects, draws, decoding, traced)

        def search_batch(own_prompts: list[Prompt], own_requests: list[Request], _: list[int]) -> list[Written]:
            return search(self.network, effects, decoding, traced, own_prompts, own_requests)

        requests = [Request(draw.prompt, draw.system, decoding.max_new_tokens) for draw in draws]
        return self.decode.in_batches(prompts, requests, search_batch, prefixes_each=decoding.beams)

    def _footprint(self, memory: Memory) -> Footprint:
        logit_bytes = 2 * torch.float32.itemsize * len(self.tokenizer)
        per_prefix = (memory.per_prefix + logit_bytes) // memory.per_token
        footprint = Footprint(per_prefix=per_prefix, pads=self.network.pads)
        if self.network.attention is not SharedPrompts:
            per_score = SCORE_BYTES * self.shape.heads / memory.per_token
            return replace(footprint, copies_prompt=True, per_prompt_squared=per_score)
        # An encoder's keys and values are kept for each system, of which there may be as many as requests.
        per_mask_entry = torch.float32.itemsize / memory.per_token
        return replace(footprint, copies_prompt=self.shape.has_encoder, per_prompt_squared=per_mask_entry)


def _start_tokens(pretrained: Any, tokenizer: Any, name: str) -> list[int]:
    """What the decoder of an encoder-decoder model begins with. For a translation model, that names the language."""
    if not pretrained.config.is_encoder_decoder:
        return []
    settings = pretrained.generation_config
    first = settings.decoder_start_token_id
    if first is None:
        first = settings.bos_token_id
    if first is None:
        raise ModelError(f"'{name}' names no token that starts a response. Set its decoder_start_token_id.")
    if settings.forced_bos_token_id is not None:
        return [first, settings.forced_bos_token_id]
    if is_multilingual(tokenizer) and first in (tokenizer.bos_token_id, tokenizer.eos_token_id):
        raise ModelError(
            f"'{name}' writes many languages, and does not say which. Save a copy whose generation_config.json has "
            "the language's token as forced_bos_token_id, and whose tokenizer has the input's as src_lang."
        )
    return [first]


def _shape(network: Network, name: str, text: list[int]) -> Shape:
    usual = USUAL_ENCODER_POSITIONS if network.has_encoder else USUAL_DECODER_POSITIONS
    positions = stated_positions(network.model.config.to_dict(), name) or usual
    attending = {site.layer for site in network.sites.values()}
    layers = len(network.layers)
    return Shape(
        has_encoder=network.has_encoder,
        layers=layers,
        heads=min(site.heads for site in network.sites.values()),
        max_positions=positions,
        start_tokens=len(network.start),
        without_attention=frozenset(range(layers)) - attending,
        has_one_state=has_one_state(network, text),
    )
