"""Which metrics an experiment gets, and whether this machine can compute them."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import field_validator

from knoblab_analysis.metrics import METRICS
from knoblab_analysis.metrics.base import Metric, Model, Need, Options
from knoblab_core.errors import UserError, suggest
from knoblab_core.schema import Name, refuse_repeats
from knoblab_generation.data.contexts import Item
from knoblab_generation.settings import FileName

USUAL_NAMES = {
    "sacrebleu": "bleu",
    "bleu4": "bleu",
    "chrf2": "chrf",
    "rougel": "rouge",
    "em": "exact",
    "exactmatch": "exact",
    "tokenf1": "f1",
    "perplexity": "ppl",
}
MODEL_KEYS = ("bertscore_model", "entailment_model")


class MetricsSpec(Options):
    """The experiment file's [metrics]."""

    names: list[Name] | None = None
    files: list[FileName] = []  # tables of outside scores
    better: dict[Name, Literal["higher", "lower"]] = {}  # the good end of each of their metrics

    @field_validator("files", mode="before")
    @classmethod
    def _one_or_several(cls, files: object) -> object:
        return [files] if isinstance(files, str) else files

    @field_validator("names")
    @classmethod
    def _known(cls, names: list[str] | None) -> list[str] | None:
        refuse_repeats(names or [], "metric")
        for name in names or []:
            if name not in METRICS:
                raise ValueError(f"unknown metric '{name}'. {suggestion(name)}")
        return names

    @property
    def models(self) -> dict[str, str]:
        """Those that the file chooses, by their keys. Each may be a folder."""
        return {key: getattr(self, key) for key in MODEL_KEYS if key in self.model_fields_set}

    def located(self, folders: dict[str, str]) -> MetricsSpec:
        """With the paths that a launch found for models' folders."""
        return self.model_copy(update={key: folders.get(name, name) for key, name in self.models.items()})


def choose(options: MetricsSpec, segments: list[str], references: Sequence[str], generated: bool) -> list[str]:
    """Those named, or by default all that suit the data and need no extra model."""
    has_source = options.source in segments
    if "source" in options.model_fields_set and not has_source:
        raise UserError(f"metrics.source: no segment '{options.source}'. {suggest(options.source, segments)}")
    if options.names is None:
        suited = _suited(options, segments, references, generated)
        return [name for name in suited if not _objection(METRICS[name], options, references)]
    for name in options.names:
        if METRICS[name].needs is Need.SOURCE and not has_source:
            raise UserError(f"metrics: {name} needs metrics.source to name a segment: {', '.join(segments)}.")
        if METRICS[name].needs is Need.REFERENCE and not references:
            raise UserError(f"metrics: {name} needs human responses, in the data's column 'response'.")
        if objection := _objection(METRICS[name], options, references):
            raise UserError(f"metrics: {name}: {objection}")
    return options.names


def check_contexts(names: Iterable[str], contexts: Sequence[Item]) -> None:
    for name in names:
        check = METRICS[name].check_contexts
        if check and (reason := check(contexts)):
            raise UserError(f"metrics: {name}: {reason}")


def left_out(options: MetricsSpec, segments: list[str], references: Sequence[str]) -> list[str]:
    """A note on each metric that would be a default, but objects to these references."""
    if options.names is not None:
        return []
    return [
        f"{name} is left out of the default metrics: {objection}"
        for name in _suited(options, segments, references, generated=True)
        if (objection := _objection(METRICS[name], options, references))
    ]


def check_installed(names: Iterable[str], options: Options) -> None:
    for name in names:
        if check := METRICS[name].check:
            check(options)


def _suited(options: MetricsSpec, segments: list[str], references: Sequence[str], generated: bool) -> list[str]:
    is_dialogue = "history" in segments
    has_source = options.source in segments
    has = {None: True, Need.SOURCE: has_source, Need.REFERENCE: bool(references), Need.DIALOGUE: is_dialogue}
    return [
        name for name, metric in METRICS.items() if has[metric.needs] and _is_default(metric, generated, is_dialogue)
    ]


def _objection(metric: Metric, options: Options, references: Sequence[str]) -> str | None:
    return metric.objection(options, references) if metric.objection else None


def suggestion(typed: str) -> str:
    """A metric's usual name does not say what it is compared with, so offer each, the references first."""
    spelled = re.sub(r"[\W_]", "", typed.casefold())
    stem = USUAL_NAMES.get(spelled, spelled)
    family = [name for name in (f"{stem}_r", f"{stem}_k") if name in METRICS]
    if not family:
        return suggest(typed, METRICS)
    offers = [f"'{name}' ({METRICS[name].scale().title})" for name in family]
    return f"Did you mean {' or '.join(offers)}?"


def _is_default(metric: Metric, generated: bool, is_dialogue: bool) -> bool:
    if is_dialogue and not metric.suits_dialogue:
        return False
    if metric.model is Model.EXTRA or (metric.model is Model.OWN and not generated):
        return False
    return metric.is_default is None or metric.is_default()
