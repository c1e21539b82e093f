"""A loaded model: text in, text out."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging

from knoblab_core.errors import UserError
from knoblab_generation.engine.checkpoint import Source, is_folder, training_record
from knoblab_generation.engine.decoding import Draw, decode
from knoblab_generation.engine.families import FAMILIES
from knoblab_generation.engine.forcing import Forced, forced_logits
from knoblab_generation.engine.hardware import DTYPES, best_device, keep_freed_memory
from knoblab_generation.engine.knobs import Knobs
from knoblab_generation.engine.layout import DEFAULT_TEMPLATE, Layout, Template, Tokens, tokenize
from knoblab_generation.engine.sequences import chunks
from knoblab_generation.engine.settings import Decoding, Segments

BATCH_BYTES = 1 << 30  # for a batch's keys and values
FORCED_TOKENS = 1024  # at a time: each has a row of logits

PROBE: Segments = {"history": ["Do you like tea?"], "knowledge": "Tea comes from China."}

Work = TypeVar("Work", Draw, Forced)


def load_pretrained(source: Source, dtype: torch.dtype) -> tuple[Any, Any]:
    """The transformers model and its tokenizer, from safetensors and with no remote code."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    options: dict[str, Any] = {"trust_remote_code": False}
    if not is_folder(source.name):
        options["revision"] = source.revision
    try:
        family = AutoConfig.from_pretrained(source.name, **options).model_type
        if family not in FAMILIES:
            raise UserError(f"'{source.name}' is a {family} model. Supported families: {', '.join(FAMILIES)}.")
        model = AutoModelForSeq2SeqLM.from_pretrained(source.name, dtype=dtype, use_safetensors=True, **options)
        return model, AutoTokenizer.from_pretrained(source.name, **options)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load the model '{source.name}': {error}") from None


@dataclass(frozen=True)
class Generated:
    text: str
    input_truncated: bool
    cut_off: bool  # it reached max_new_tokens


class Model:
    def __init__(self, source: Source, precision: str, device: torch.device | None = None) -> None:
        pretrained, self.tokenizer = load_pretrained(source, DTYPES[precision])
        self.source, self.precision = source, precision
        self.codes: dict[str, torch.Tensor] = {}
        self.family: str = pretrained.config.model_type
        self.record = training_record(source.name)
        pretrained.requires_grad_(False).to(device or best_device(), DTYPES[precision])
        self.network = FAMILIES[self.family](pretrained)
        keep_freed_memory()

    def layout(self, prompt: str | None = None) -> Layout:
        if self.record and prompt is None:
            return self.record.layout
        return Template(prompt or DEFAULT_TEMPLATE, self.network.max_positions)

    def generate(
        self, inputs: Sequence[Tokens], systems: Sequence[Knobs], draws: Sequence[Draw], decoding: Decoding
    ) -> list[Generated]:
        network = self.network
        token_bytes = len(network.memory) * 2 * network.heads * network.head_size * network.dtype.itemsize
        sizes = [decoding.max_new_tokens] * len(draws)
        written: dict[int, list[int]] = {}
        for places, some_inputs, some in _batches(inputs, draws, sizes, BATCH_BYTES // token_bytes):
            written.update(zip(places, decode(network, some_inputs, systems, some, decoding), strict=True))
        return [
            Generated(
                self.tokenizer.decode(ids, skip_special_tokens=True).strip(),
                inputs[draws[place].context].truncated,
                len(ids) == decoding.max_new_tokens,
            )
            for place, ids in sorted(written.items())
        ]

    @cached_property
    def vocabulary_hash(self) -> str:
        """Equal for models that split text alike, whatever special tokens were added to them."""
        pieces = self.tokenizer.get_vocab().keys() - self.tokenizer.get_added_vocab().keys()
        return hashlib.sha256(json.dumps(sorted(pieces)).encode()).hexdigest()

    @cached_property
    def only_repeats(self) -> bool:
        """Whether it answers a prompt by saying it again, as a model does that has only learnt to mend text."""
        tokens = self.layout().encode(self.tokenizer, PROBE)
        (reply,) = self.generate([tokens], [Knobs()], [Draw(0, 0, 0)], Decoding(temperature=0, max_new_tokens=5))
        return len(reply.text.split()) > 2 and reply.text in DEFAULT_TEMPLATE

    def surprisal(
        self, inputs: Sequence[Tokens], systems: Sequence[Knobs], texts: Sequence[tuple[int, int, str]]
    ) -> list[tuple[float, int]]:
        """For each (context, system, text): its negative log-likelihood in nats, and its tokens with the end token."""
        network = self.network
        room = network.max_positions - len(network.start)
        words = tokenize(self.tokenizer, [text for _, _, text in texts])["input_ids"]
        forced = [Forced(context, system, ids[:room]) for (context, system, _), ids in zip(texts, words, strict=True)]
        found = {}
        for places, some_inputs, some in _batches(inputs, forced, [len(f.tokens) for f in forced], 2 * FORCED_TOKENS):
            for place, logits in zip(places, forced_logits(network, some_inputs, systems, some), strict=True):
                targets = torch.tensor([*words[place], network.end][: len(logits)], device=network.device)
                found[place] = (cross_entropy(logits, targets, reduction="sum").item(), len(targets))
        return [result for _, result in sorted(found.items())]


def _batches(
    inputs: Sequence[Tokens], work: Sequence[Work], sizes: Sequence[int], budget: int
) -> Iterator[tuple[list[int], list[Tokens], list[Work]]]:
    """Split work into batches of about `budget` tokens, keeping each context's work together where it fits."""
    groups: dict[int, list[list[int]]] = {}
    for place, item in enumerate(work):
        own = groups.setdefault(item.context, [[]])
        if own[-1] and (len(own[-1]) + 1) * sizes[place] > budget:
            own.append([])
        own[-1].append(place)
    parts = [(context, places) for context, own in groups.items() for places in own]
    for chunk in chunks([len(inputs[c].ids) + sum(sizes[p] for p in places) for c, places in parts], budget):
        placed = [(place, replace(work[place], context=i)) for i, part in enumerate(chunk) for place in parts[part][1]]
        yield [p for p, _ in placed], [inputs[parts[part][0]] for part in chunk], [item for _, item in placed]
