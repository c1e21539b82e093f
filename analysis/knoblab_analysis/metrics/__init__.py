"""Automatic metrics. A new one is a file that defines a `Metric`, and a line in `METRICS`.

The web process imports every such file, so a metric's function imports its heavy libraries when it runs.
"""

from knoblab_analysis.metrics import (
    acts,
    bertscore,
    bleu,
    chrf,
    faithfulness,
    human_like,
    meteor,
    perplexity,
    rouge,
    sentiment,
    short_answers,
    surface,
)
from knoblab_analysis.metrics.base import MetricScale

__all__ = ["METRICS", "MetricScale", "metric_scale"]

METRICS = {
    metric.name: metric
    for metric in (
        bleu.TO_REFERENCES,
        chrf.TO_REFERENCES,
        rouge.TO_REFERENCES,
        rouge.WORDS,
        rouge.WORD_PAIRS,
        short_answers.EXACT,
        short_answers.F1,
        bleu.TO_SOURCE,
        rouge.TO_SOURCE,
        meteor.WITH_SYNONYMS,
        meteor.STEMS_ONLY,
        perplexity.PERPLEXITY,
        bertscore.BERTSCORE,
        faithfulness.FAITHFUL,
        human_like.HUMAN_LIKE,
        sentiment.SENTIMENT,
        surface.QUESTION_RATE,
        acts.YES_NO,
        acts.WH_QUESTIONS,
        acts.EITHER_OR,
        acts.FEEDBACK_SENTENCES,
        surface.LENGTH,
        surface.DISTINCT_1,
        surface.DISTINCT_2,
    )
}


def metric_scale(name: str, tokenizers: dict[str, str] | None = None, source: str = "source") -> MetricScale:
    return METRICS[name].scale(tokenizers, source)
