"""Running a BERT-like model over texts of any length, with hardly any padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification

from knoblab_analysis.metrics.resources.bart_classifier import BartClassifier
from knoblab_generation.backends import resident
from knoblab_generation.backends.checkpoint import last_written, pin_unchanged
from knoblab_generation.backends.pretrained import load_model, load_tokenizer
from knoblab_generation.backends.shared.batches import chunks
from knoblab_generation.backends.shared.linear import pack_linears
from knoblab_generation.prompts.tokens import added_tokens, tokenize

TOKENS = 1024  # at a time
USUAL_WINDOW = 512  # where neither the model nor its tokenizer states one
UNSTATED = 1_000_000  # a tokenizer with no limit states a higher one
RESERVED_POSITIONS = 2  # RoBERTa and its kin count these among their positions, and put no token there

Inputs = dict[str, list[int]]  # `input_ids`, and whatever else a model takes for each token


@dataclass(frozen=True)
class Encoder:
    model: Any
    tokenizer: Any

    @property
    def window(self) -> int:
        """The most tokens that it reads at once."""
        stated: int = self.tokenizer.model_max_length
        positions: int = getattr(self.model.config, "max_position_embeddings", 0)
        if 0 < positions < stated:
            return positions - RESERVED_POSITIONS
        return stated if stated < UNSTATED else USUAL_WINDOW

    def pieces(self, texts: Sequence[str]) -> list[tuple[str, Inputs]]:
        """Each text as one input, or as several in order if it is longer than the window."""
        if not texts:
            return []
        before, after = added_tokens(self.tokenizer)
        room = self.window - len(before) - len(after)
        return [
            (text, {"input_ids": before + part + after})
            for text, ids in zip(texts, tokenize(self.tokenizer, texts)["input_ids"], strict=True)
            for part in even_parts(ids, room)
        ]

    def batches(self, inputs: Sequence[Inputs]) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        """Indices of inputs of like length, and the model's arguments for them."""
        pad_token = self.tokenizer.pad_token_id or 0
        for chunk in chunks([len(each["input_ids"]) for each in inputs], TOKENS):
            batch = {"attention_mask": _padded([[1] * len(inputs[index]["input_ids"]) for index in chunk], 0)}
            for name in inputs[chunk[0]]:
                padding = pad_token if name == "input_ids" else 0
                batch[name] = _padded([inputs[index][name] for index in chunk], padding)
            yield chunk, {name: rows.to(self.model.device) for name, rows in batch.items()}

    @torch.inference_mode()
    def probabilities(self, inputs: Sequence[Inputs], label: int) -> list[float]:
        """That a classifier gives this label."""
        found: dict[int, float] = {}
        for chunk, batch in self.batches(inputs):
            logits = self.model(**batch)[0]
            found.update(zip(chunk, logits.softmax(-1)[:, label].tolist(), strict=True))
        return [found[index] for index in range(len(inputs))]


def even_parts(ids: list[int], most: int) -> list[list[int]]:
    """As few as can be, so that none is a scrap without context."""
    count = max(1, ceil(len(ids) / most))
    bounds = [len(ids) * part // count for part in range(count + 1)]
    return [ids[start:end] for start, end in pairwise(bounds)]


def classifier(name: str, revision: str | None = None) -> Encoder:
    def load() -> Encoder:
        source = pin_unchanged(name, revision)
        model = load_model(AutoModelForSequenceClassification, source, torch.float32, resident.device())
        if model.config.model_type == "bart":
            return Encoder(BartClassifier(model), load_tokenizer(source))
        return Encoder(pack_linears(model), load_tokenizer(source))

    return resident.keep_loaded(("classifier", name, revision, last_written(name)), name, load)


def _padded(rows: list[list[int]], padding: int) -> Tensor:
    return pad_sequence([torch.tensor(row, dtype=torch.long) for row in rows], True, padding)
