"""Responses -> scores, with no database. Workers, `knoblab tune` and the Python API all score through `Scorer`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from knoblab_analysis.metrics.base import Answer, Metric, MetricScale, Model, Options, Ratio
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.words import composed
from knoblab_generation.pipeline import ResponseKey

VARYING = "var"  # in a signature, in place of the number of references


@dataclass(frozen=True)
class Scorer:
    contexts: Sequence[Item]
    texts: Mapping[ResponseKey, str]  # all that there are for these contexts, each system's runs in order
    options: Options
    surprisal: Callable[[Sequence[Item], Collection[ResponseKey]], Mapping[ResponseKey, Ratio]]  # as in `Pipeline`
    turns: Collection[str] = ("history",)  # as in [data]: any other segment that is a list holds passages
    human: Collection[str] = ()  # systems that are the reference, and so have none to be scored against

    def score(self, metric: Metric, keys: Sequence[ResponseKey]) -> list[Ratio]:
        if not keys:
            return []
        if metric.across_contexts:
            return self._by_system(metric, keys)
        answers = [self._answers[key] for key in keys]
        if metric.model is Model.OWN:
            found = self.surprisal(self.contexts, set(keys))
            answers = [replace(answer, surprisal=found.get(key)) for key, answer in zip(keys, answers, strict=True)]
        return metric.function(self.options, answers)

    def signature(self, metric: Metric, references: str | None = None) -> str:
        """sacreBLEU's, for a corpus score of these contexts."""
        numbers = {len(context.references) for context in self.contexts} - {0}
        if not metric.corpus or not numbers:
            return ""
        found = str(numbers.pop()) if len(numbers) == 1 else VARYING
        return metric.corpus.signature(self.options, references or found)

    def _by_system(self, metric: Metric, keys: Sequence[ResponseKey]) -> list[Ratio]:
        """The metric reads all of a system's responses, whichever are asked for."""
        found: dict[ResponseKey, Ratio] = {}
        for system in {key.system for key in keys}:
            own = {key: answer for key, answer in self._answers.items() if key.system == system}
            found.update(zip(own, metric.function(self.options, list(own.values())), strict=True))
        return [found[key] for key in keys]

    @cached_property
    def _answers(self) -> dict[ResponseKey, Answer]:
        contexts = {context.item_id: context for context in self.contexts}
        blanks = {item_id: self._blank(context) for item_id, context in contexts.items()}
        earlier: dict[tuple[str, str], tuple[str, ...]] = defaultdict(tuple)
        answers = {}
        for key, written in self.texts.items():
            text = composed(written)
            answer = replace(blanks[key.item_id], text=text, earlier=earlier[key.item_id, key.system], run=key.run)
            answers[key] = replace(answer, reference="", references=()) if key.system in self.human else answer
            earlier[key.item_id, key.system] += (text,)
        return answers

    def _blank(self, context: Item) -> Answer:
        """What all of a context's responses share."""
        segment = context.segments.get(self.options.source, "")
        parts = tuple(map(composed, segment if isinstance(segment, list) else [segment]))
        return Answer(
            text="",
            source="\n".join(parts),
            reference=composed(context.reference),
            references=tuple(map(composed, context.references)),
            sources=() if self.options.source in self.turns else parts,
            context=context,
        )


def score_table(ratios: Sequence[Ratio]) -> pd.DataFrame:
    """Indexed by their places. Responses that have no score have no row."""
    rows = {place: (*ratio[:2], ratio[2:]) for place, ratio in enumerate(ratios) if ratio}
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=["top", "bottom", "counts"])
    return table.astype({"top": float, "bottom": float})


def per_response(scale: MetricScale, scores: pd.DataFrame, responses: pd.DataFrame) -> pd.Series:
    """A metric's column in a table of responses. `scores` has `top` and `bottom`, by that table's index."""
    values = (scores["top"] / scores["bottom"]).reindex(responses.index)
    if not scale.of_response:
        values = values.groupby([responses["item_id"], responses["system"]]).transform("first")
    return np.exp(values) if scale.logarithmic else values
