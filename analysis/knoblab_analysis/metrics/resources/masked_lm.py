"""A masked language model's pseudo-log-likelihood (Salazar et al., 2020): each token is masked in turn, and guessed."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM

from knoblab_analysis.metrics.resources.encoders import Encoder
from knoblab_generation.backends import resident
from knoblab_generation.backends.base import ModelError
from knoblab_generation.backends.checkpoint import last_written, pin_unchanged
from knoblab_generation.backends.pretrained import load_model, load_tokenizer
from knoblab_generation.backends.shared.linear import pack_linears
from knoblab_generation.prompts.tokens import added_tokens


def masked_lm(name: str, revision: str | None = None) -> Encoder:
    def load() -> Encoder:
        source = pin_unchanged(name, revision)
        tokenizer = load_tokenizer(source)
        if tokenizer.mask_token_id is None:
            raise ModelError(f"The tokenizer of '{name}' has no mask token, which a masked language model needs.")
        model = load_model(AutoModelForMaskedLM, source, torch.float32, resident.device())
        pack_linears(model.base_model)  # a head may read its layers' weights itself
        return Encoder(model, tokenizer)

    return resident.keep_loaded(("masked_lm", name, revision, last_written(name)), name, load)


def pseudo_log_likelihoods(encoder: Encoder, texts: Sequence[str]) -> list[float | None]:
    """The mean over each text's own tokens, in nats. A text that is longer than the window is read in pieces."""
    distinct = sorted(set(texts))
    found: dict[str, list[float]] = {text: [] for text in distinct}
    for text, inputs in encoder.pieces(distinct):
        found[text] += _log_probabilities(encoder, inputs["input_ids"])
    return [fmean(found[text]) if found[text] else None for text in texts]


@torch.inference_mode()
def _log_probabilities(encoder: Encoder, ids: list[int]) -> list[float]:
    before, after = added_tokens(encoder.tokenizer)
    places = range(len(before), len(ids) - len(after))
    found: list[float] = []
    for chunk, batch in encoder.batches([{"input_ids": ids}] * len(places)):
        tokens = batch["input_ids"]  # [copies, length]
        copies = torch.arange(len(chunk), device=tokens.device)
        masked = tokens.new_tensor([places[index] for index in chunk])
        hidden = tokens[copies, masked]
        tokens[copies, masked] = encoder.tokenizer.mask_token_id
        found += _logits_at(encoder.model, batch, masked).log_softmax(-1)[copies, hidden].tolist()
    return found


def _logits_at(model: Any, batch: dict[str, Tensor], places: Tensor) -> Tensor:
    """[rows, vocabulary]. The head, which is a third of RoBERTa's work, gets only each row's one place."""
    rows = torch.arange(len(places), device=places.device)

    def narrow(module: Any, arguments: Any, output: Any) -> None:
        output["last_hidden_state"] = output["last_hidden_state"][rows, places, None]

    with model.base_model.register_forward_hook(narrow):
        logits: Tensor = model(**batch).logits
    return logits[:, 0]
