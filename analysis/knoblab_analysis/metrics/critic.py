"""What `best_of` chooses by: a metric, a classifier or a masked language model. This is generation's `Critic`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from math import isnan
from pathlib import Path
from typing import Any

from knoblab_analysis.metrics import METRICS
from knoblab_analysis.metrics.base import Metric, Model, Need, Options
from knoblab_analysis.metrics.choosing import MODEL_KEYS, check_installed, suggestion
from knoblab_core.errors import UserError
from knoblab_core.schema import plain
from knoblab_generation.backends.base import ModelError, Unreachable
from knoblab_generation.backends.checkpoint import pin_unchanged
from knoblab_generation.backends.lookup import look_up
from knoblab_generation.backends.resolver import follow_move, locate
from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.base import Objection
from knoblab_generation.knobs.best_of import Selection
from knoblab_generation.pipeline import ResponseKey
from knoblab_generation.spec import Recipe
lazy from knoblab_analysis.metrics.resources.encoders import Encoder, classifier
lazy from knoblab_analysis.metrics.resources.label_scores import label_scores
lazy from knoblab_analysis.metrics.resources.masked_lm import masked_lm, pseudo_log_likelihoods
lazy from knoblab_analysis.metrics.scorer import Scorer
lazy from knoblab_generation.backends import resident

# By key: what its model has to be, and how transformers' classes of that kind end.
KINDS = {
    "classifier": ("sequence classifier", ("ForSequenceClassification",)),
    "masked_lm": ("masked language model", ("ForMaskedLM", "ForPreTraining", "WithLMHeadModel")),
}
MOST_LABELS_SHOWN = 40


def completed(recipe: Recipe, options: Options, turns: Collection[str]) -> Recipe:
    """With all that `best_of` takes from the experiment and its metric, so that nothing else decides a response."""
    selection: Selection | None = recipe.best_of
    if not selection:
        return recipe
    keys: dict[str, Any] = {}
    if selection.model:
        keys["keep"] = selection.keep or "highest"
    elif metric := METRICS.get(selection.by or ""):
        keys["options"] = {name: getattr(options, name) for name in metric.options}
        if metric.needs is Need.SOURCE and options.source in turns:
            keys["turns"] = [options.source]
        if metric.has_direction:
            keys["keep"] = selection.keep or ("lowest" if metric.lower_is_better else "highest")
    return recipe.model_copy(update={"best_of": selection.model_copy(update=keys)})


@dataclass(frozen=True)
class CandidateScorer:
    folders: Mapping[str, str] = field(default_factory=dict)  # as a launch found them, by the model's name
    beside: Path | None = None  # the user's own folder, where there is no launch

    def objections(self, selection: Selection, segments: Sequence[str]) -> Iterator[Objection]:
        if selection.by:
            yield from _metric_objections(selection, selection.by, segments)
            return
        key = selection.model_key
        try:
            config = self._config(selection)
        except Unreachable:
            raise
        except UserError as error:
            yield Objection(("best_of", key), f"best_of.{key}: {error}")
            return
        if selection.classifier:
            try:
                _label_number(selection, _labels_in(config))
            except UserError as error:
                yield Objection(("best_of", "label"), str(error))

    def check(self, selection: Selection) -> None:
        if selection.by:
            check_installed([selection.by], self._options(selection))
        elif selection.classifier:
            _label_number(selection, self._load(selection).model.config.id2label)
        else:
            self._load(selection)

    def revision(self, selection: Selection) -> str:
        return pin_unchanged(self.locate(selection.model), selection.revision).revision

    def scores(self, selection: Selection, texts: Sequence[tuple[Item, str]]) -> list[float | None]:
        responses = [text for _, text in texts]
        if selection.by:
            found = self._by_metric(METRICS[selection.by], selection, texts)
        elif selection.classifier:
            encoder = self._load(selection)
            found = label_scores(encoder, _label_number(selection, encoder.model.config.id2label), responses)
        else:
            found = pseudo_log_likelihoods(self._load(selection), responses)
        return [None if score is None or isnan(score) else score for score in found]

    def locate(self, name: str) -> str:
        return follow_move(locate(self.folders.get(name, name), self.beside))

    def _config(self, selection: Selection) -> dict[str, Any]:
        name = selection.model
        checkpoint = look_up(self.locate(name), name, selection.revision)
        kind, endings = KINDS[selection.model_key]
        saved_as = [str(each) for each in checkpoint.config.get("architectures") or []]
        if saved_as and not any(each.endswith(endings) for each in saved_as):
            raise ModelError(f"'{name}' is a {saved_as[0]}, and no {kind}.")
        if not checkpoint.has_weights:
            raise ModelError(f"'{name}' has no weights as safetensors, which is all that knoblab reads.")
        return checkpoint.config

    def _load(self, selection: Selection) -> Encoder:
        load = classifier if selection.classifier else masked_lm
        with resident.alongside():
            return load(self.locate(selection.model), selection.revision)

    def _options(self, selection: Selection) -> Options:
        located = {key: self.locate(str(name)) for key, name in selection.options.items() if key in MODEL_KEYS}
        return Options.model_validate(selection.options | located)

    def _by_metric(self, metric: Metric, selection: Selection, texts: Sequence[tuple[Item, str]]) -> list[float | None]:
        # Each text stands as a system of its own, so that none counts as an earlier run of another.
        keyed = {ResponseKey(item.item_id, str(place), 1): text for place, (item, text) in enumerate(texts)}
        contexts = [item for item, _ in texts]
        scorer = Scorer(contexts, keyed, self._options(selection), lambda *_: {}, selection.turns)
        with resident.alongside() if metric.model is Model.EXTRA else nullcontext():
            ratios = scorer.score(metric, list(keyed))
        return [ratio[0] / ratio[1] if ratio and ratio[1] else None for ratio in ratios]


def why_unfit(metric: Metric) -> str | None:
    """For choosing among candidates."""
    if metric.across_runs or metric.across_contexts:
        return "describes several responses together, so one candidate has no score"
    if metric.needs is Need.REFERENCE:
        return "needs the human response, which a system must not see"
    return None


def _metric_objections(selection: Selection, name: str, segments: Sequence[str]) -> Iterator[Objection]:
    key = ("best_of", "by")
    if name not in METRICS:
        yield Objection(key, f"best_of.by: unknown metric '{name}'. {suggestion(name)}")
        return
    metric = METRICS[name]
    if reason := why_unfit(metric):
        fit = ", ".join(other.name for other in METRICS.values() if not why_unfit(other))
        yield Objection(key, f"best_of.by: {name} {reason}. Choose by one of {fit}.")
        return
    source = str(selection.options.get("source"))
    if metric.needs is Need.SOURCE and source not in segments:
        yield Objection(
            key,
            f"best_of.by: {name} compares with the segment '{source}', which the data lacks. "
            f"Set metrics.source to one of {', '.join(segments)}.",
        )
    if not selection.keep:
        yield Objection(("best_of", "keep"), f'{name} has no good end. Set best_of.keep to "highest" or "lowest".')


def _labels_in(config: dict[str, Any]) -> dict[int, str]:
    """As transformers reads them. It saves none where they are its default."""
    labels = config.get("id2label")
    if isinstance(labels, dict):
        return dict(enumerate(map(str, labels.values())))
    return {number: f"LABEL_{number}" for number in range(config.get("num_labels", 2))}


def _label_number(selection: Selection, labels: Mapping[int, str]) -> int:
    """Letter case matters only where labels differ in nothing else."""
    wanted = selection.label or ""
    exact = [number for number, label in labels.items() if label == wanted]
    found = exact or [number for number, label in labels.items() if plain(label) == plain(wanted)]
    if len(found) == 1:
        return found[0]
    names = list(labels.values())
    shown = ", ".join(names[:MOST_LABELS_SHOWN])
    if len(names) > MOST_LABELS_SHOWN:
        shown += f" and {len(names) - MOST_LABELS_SHOWN:,} more"
    fault = f"has no label '{wanted}'" if wanted else "needs a label to choose by"
    raise UserError(f"best_of.label: '{selection.classifier}' {fault}. Its labels are {shown}.")
