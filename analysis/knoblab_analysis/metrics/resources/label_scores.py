"""How strongly any sequence classifier gives a label to each text."""

from collections.abc import Sequence
from statistics import fmean

import torch

from knoblab_analysis.metrics.resources.encoders import Encoder, Inputs


def label_scores(encoder: Encoder, label: int, texts: Sequence[str]) -> list[float | None]:
    """The label's probability, or a regression's own output. A long text has the mean of its pieces."""
    distinct = sorted(set(texts))
    pieces = [(text, inputs) for text, inputs in encoder.pieces(distinct) if inputs["input_ids"]]
    inputs = [each for _, each in pieces]
    # A classifier on a decoder finds a text's end by its own padding token, and may have none.
    can_pad = encoder.model.config.pad_token_id == (encoder.tokenizer.pad_token_id or 0)
    groups = [inputs] if can_pad else [[each] for each in inputs]
    scores = [score for group in groups for score in _scores(encoder, label, group)]
    by_text: dict[str, list[float]] = {text: [] for text in distinct}
    for (text, _), score in zip(pieces, scores, strict=True):
        by_text[text].append(score)
    return [fmean(by_text[text]) if by_text[text] else None for text in texts]


@torch.inference_mode()
def _scores(encoder: Encoder, label: int, inputs: Sequence[Inputs]) -> list[float]:
    config = encoder.model.config
    found: dict[int, float] = {}
    for chunk, batch in encoder.batches(inputs):
        scores = encoder.model(**batch)[0].cpu().double()  # in fp32, a sure classifier's probabilities tie at 1
        if config.problem_type == "multi_label_classification":
            scores = scores.sigmoid()
        elif config.problem_type != "regression" and config.num_labels > 1:
            scores = scores.softmax(-1)
        found.update(zip(chunk, scores[:, label].tolist(), strict=True))
    return [found[index] for index in range(len(inputs))]
