"""BERTScore, with the bert-score package's layers and baselines. Each distinct text is encoded once, and whole."""

import csv
import inspect
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch
from bert_score.utils import model2layers
from torch import Tensor, nn
from transformers import MODEL_MAPPING, AutoModel

from knoblab_analysis.metrics.base import Answer, Ratio
from knoblab_analysis.metrics.resources.encoders import Encoder
from knoblab_core.files.tables import composed
from knoblab_generation.backends import resident
from knoblab_generation.backends.checkpoint import last_written, pin
from knoblab_generation.backends.pretrained import load_config, load_model, load_tokenizer
from knoblab_generation.backends.shared.linear import pack_linears
from knoblab_generation.prompts.tokens import added_tokens

ROWS_AT_ONCE = 2048  # of the similarities between two texts' tokens


@dataclass(frozen=True)
class Vectors:
    """Of length 1. As in the package, a start or end token can be a word's best match, and needs none itself."""

    own: Tensor
    framed: Tensor


@torch.inference_mode()
def f1(name: str, package_name: str, baseline_file: Path | None, answers: list[Answer]) -> list[Ratio]:
    layer = model2layers.get(package_name)
    encoder = resident.keep_loaded(("bertscore", name, last_written(name)), name, lambda: _load(name, layer))
    texts = {_tidy(text) for answer in answers if answer.references for text in (answer.text, *answer.references)}
    vectors = _vectors(encoder, sorted(texts), layer)
    baseline = 0.0
    if baseline_file:
        baseline = float(list(csv.DictReader(baseline_file.read_text().splitlines()))[layer]["F"])

    def score(answer: Answer) -> float:
        best = max(_f1(vectors[_tidy(answer.text)], vectors[_tidy(each)]) for each in answer.references)
        return (best - baseline) / (1 - baseline)

    return [(score(answer), 1) if answer.references else None for answer in answers]


def _tidy(text: str) -> str:
    return composed(text).strip()


def _load(name: str, layer: int | None) -> Encoder:
    source = pin(name)
    config = load_config(source)
    kind = MODEL_MAPPING.get(type(config), None)
    has_pooler = isinstance(kind, type) and "add_pooling_layer" in inspect.signature(kind).parameters
    options = {"add_pooling_layer": False} if has_pooler else {}
    model = load_model(AutoModel, source, torch.float32, resident.device(), **options)
    if config.is_encoder_decoder:
        model = model.get_encoder()
    if layer and (stack := _stack(model, model.config.num_hidden_layers)):
        del stack[layer:]
    # Without the leading space, which transformers 5 drops by default, scores move by up to 0.07.
    return Encoder(pack_linears(model), load_tokenizer(source, add_prefix_space=True))


def _stack(model: nn.Module, depth: int) -> nn.ModuleList | None:
    """The list of its layers, so that those above the one in use need not run. ALBERT and XLM have no such list."""
    lists = [each for each in model.modules() if isinstance(each, nn.ModuleList) and len(each) == depth]
    return lists[0] if len(lists) == 1 else None


def _vectors(encoder: Encoder, texts: list[str], layer: int | None) -> dict[str, Vectors]:
    pieces = encoder.pieces(texts)
    before, after = added_tokens(encoder.tokenizer)
    own = defaultdict(list)
    framed = defaultdict(list)
    for chunk, batch in encoder.batches([inputs for _, inputs in pieces]):
        states = encoder.model(**batch, output_hidden_states=True).hidden_states[layer or -1]
        for index, padded in zip(chunk, nn.functional.normalize(states, dim=-1).cpu(), strict=True):
            text, inputs = pieces[index]
            length = len(inputs["input_ids"])
            framed[text].append(padded[:length])
            own[text].append(padded[len(before) : length - len(after)])
    return {text: Vectors(_joined(own[text]), _joined(framed[text])) for text in texts}


def _joined(parts: list[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(parts)  # most texts are one piece, and need no copy


def _f1(response: Vectors, reference: Vectors) -> float:
    if not (len(response.own) and len(reference.own)):
        return 0  # as the package defines it
    precision = _mean_best_match(response.own, reference.framed)
    recall = _mean_best_match(reference.own, response.framed)
    return 2 * precision * recall / (precision + recall)


def _mean_best_match(tokens: Tensor, others: Tensor) -> float:
    return float(torch.cat([(rows @ others.T).amax(1) for rows in tokens.split(ROWS_AT_ONCE)]).mean())
