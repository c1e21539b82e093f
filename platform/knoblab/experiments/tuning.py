"""Finding a knob's strength: search on half of the contexts, and confirm on the other half."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knoblab.experiments.file import ExperimentFile, resolve
from knoblab.experiments.trial import check_as_new, load_model, run_trial
from knoblab.experiments.tuning_values import near_the_edge, usual_values
from knoblab_analysis.metrics import metric_scale
from knoblab_analysis.metrics.choosing import MetricsSpec
from knoblab_analysis.metrics.perplexity import PERPLEXITY
from knoblab_analysis.results.comparisons import compare_metric
from knoblab_analysis.results.verdicts import LEVEL
from knoblab_core.errors import UserError, suggest
from knoblab_core.files.text import read_file
from knoblab_generation import recipes
from knoblab_generation.backends import backend_for
from knoblab_generation.backends.base import Backend
from knoblab_generation.backends.resolver import locate
from knoblab_generation.backends.shared.backend import LocalBackend
from knoblab_generation.data.contexts import Item, Read, read_contexts
from knoblab_generation.data.subsets import shuffled
from knoblab_generation.pipeline import Pipeline
from knoblab_generation.spec import Recipe, SystemSpec

BASELINE = "baseline"
FEWEST_GROUPS = 10


@dataclass(frozen=True)
class Limit:
    """How much worse than the baseline a metric may get."""

    metric: str
    amount: float
    relative: bool

    @classmethod
    def parse(cls, text: str) -> Limit:
        if not (found := re.fullmatch(r"\s*(\w+)\s*=\s*(\d+(?:\.\d+)?)\s*(%?)\s*", text)):
            raise UserError(f"'{text}' is no limit. Write how much worse a metric may get: ppl_r=5% or rouge_k=0.02.")
        return cls(found[1], float(found[2]), bool(found[3]))


@dataclass(frozen=True)
class Tuned:
    search: pd.DataFrame  # by value; the baseline's is NaN
    value: float
    confirmation: pd.Series
    entry: dict[str, Any]
    notes: list[str]

    @property
    def confirmed(self) -> bool:
        found = self.confirmation
        return bool(found["gain"] > 0 and found["gain_p"] < LEVEL and found["loss"] <= found["allowed"])


@dataclass(frozen=True)
class Search:
    """One knob, added to the system `origin` and set against the baseline."""

    spec: ExperimentFile
    read: Read
    folder: Path
    backend: Backend
    baseline: Recipe
    origin: SystemSpec
    knob: str
    goal: str
    limit: Limit
    options: MetricsSpec

    def system_at(self, value: float) -> SystemSpec:
        sweep = {self.knob: [int(value) if value.is_integer() else value]}
        swept = self.origin.model_dump(exclude_unset=True) | {"name": "tuned", "sweep": sweep}
        try:
            ((system, _),) = SystemSpec.from_dict(swept, "--knob").expand()
        except ValueError as error:
            raise UserError(
                f"Cannot set {self.knob} to {value:g} in the system '{self.origin.name}': {error}. "
                "The knob's other keys are that system's, and --system names another."
            ) from None
        return system

    def measure(self, contexts: list[Item], values: Sequence[float]) -> pd.DataFrame:
        """A row for the baseline, whose index is NaN, and one for each value."""
        spec, limit = self.spec, self.limit
        systems = {BASELINE: self.baseline}
        passages = spec.data.passages_in(contexts[0].segments)
        for value in values:
            systems[str(value)] = recipes.resolve(
                self.system_at(value), spec.model, spec.decoding, spec.seed, self.read, spec.data, passages
            )
            recipes.check_contexts("tuned", systems[str(value)], contexts)
            check_as_new(self.origin.name, systems[str(value)], self.backend, list(contexts[0].segments))
        if PERPLEXITY.name in (self.goal, limit.metric):
            _require_perplexity(systems)
        pipeline = Pipeline(self.backend, systems, spec.seed)
        trial = run_trial(pipeline, contexts, spec.decoding.runs, self.options, spec.data.turns, beside=self.folder)
        gains = _against_baseline(trial.scores[self.goal], self.goal)
        losses = _against_baseline(trial.scores[limit.metric], limit.metric)
        columns = {
            self.goal: gains["mean"],
            limit.metric: losses["mean"],
            "gain": gains["better"],
            "gain_p": gains["p"],
            "loss": -losses["better"],
            "loss_margin": losses["margin"],
            "allowed": limit.amount * (abs(losses["mean"][BASELINE]) / 100) if limit.relative else limit.amount,
        }
        return pd.DataFrame(columns).rename(lambda name: np.nan if name == BASELINE else float(name))


def tune(
    spec: ExperimentFile, folder: Path, knob: str, goal: str, limit: Limit, values: Sequence[float], start: str | None
) -> Tuned:
    """The knob is added to the system `start`. The baseline is the file's first system."""

    def read(name: str) -> bytes:
        return read_file(folder / Path(name).expanduser())

    known = {system.name: system for system, _ in spec.expanded if system.uses_model}
    if not known or (start and start not in known):
        raise UserError(f"There is no generated system '{start or ''}' to tune. {suggest(start or '', known)}")
    first = next(iter(known.values()))
    origin = known[start] if start else first
    options = MetricsSpec.from_dict(spec.metrics.model_dump(exclude_unset=True) | {"names": [goal, limit.metric]}, "")
    options = options.located({name: locate(name, folder) for name in options.models.values()})
    resolved = resolve(spec, read_contexts(spec.data, read), read)
    searched, held_out = _halves(resolved.items, spec.seed)
    baseline = resolved.recipes[first.name]
    if resolved.recipes[origin.name].model != baseline.model:
        raise UserError(f"'{origin.name}' and the baseline '{first.name}' must use the same model.")
    if baseline.model.endpoint:
        raise UserError(f"'{first.name}' uses a hosted model, which has no knobs to tune. Put a local system first.")
    model = baseline.model.model_copy(update={"backend": backend_for(baseline)})
    search = Search(spec, read, folder, load_model(model, folder), baseline, origin, knob, goal, limit, options)

    assert isinstance(search.backend, LocalBackend)
    grid = sorted({float(value) for value in values or usual_values(knob, origin, search.backend.model.shape.layers)})
    found = search.measure(searched, grid)
    if closer := near_the_edge(_best(found, limit), grid, knob):
        found = pd.concat([found, search.measure(searched, closer).loc[closer]])
    value = _best(found, limit)
    return Tuned(
        search=found.sort_index(na_position="first"),
        value=value,
        confirmation=search.measure(held_out, [value]).loc[value],
        entry=search.system_at(value).model_dump(exclude_unset=True),
        notes=[*_credit(origin, first, knob), *_notes(search.system_at(value), [goal, limit.metric])],
    )


def _require_perplexity(systems: Mapping[str, Recipe]) -> None:
    for recipe in systems.values():
        if reason := recipe.why_no_perplexity():
            raise UserError(
                f"Cannot tune by {PERPLEXITY.name}: {reason}. Name another metric, as in --limit distinct_2=5%."
            )


def _credit(origin: SystemSpec, baseline: SystemSpec, knob: str) -> list[str]:
    """Says so if the gain is not the tuned knob's alone. The keys that turn that knob on count as part of it."""
    own, other = (system.model_dump(exclude={"name", "sweep"}) for system in (origin, baseline))
    table, _, tuned = knob.partition(".")
    keys = [key for key in own | other if key != table and own.get(key) != other.get(key)]
    own_table, other_table = own.get(table), other.get(table)
    if isinstance(own_table, dict) and isinstance(other_table, dict):
        differing = [key for key in own_table | other_table if own_table.get(key) != other_table.get(key)]
        keys += [f"{table}.{key}" for key in differing if key not in (tuned, tuned.partition(".")[0])]
    if not keys:
        return []
    return [
        f"The baseline is '{baseline.name}'. '{origin.name}' also differs from it in {', '.join(keys)}, so the gain "
        f"is not that of {knob} alone. For that, put first a system that differs in nothing else."
    ]


def _notes(system: SystemSpec, metrics: Sequence[str]) -> list[str]:
    if system.best_of and system.best_of.by in metrics:
        return [f"best_of chooses by {system.best_of.by}, so a change in it is no evidence of better responses."]
    return []


def _best(found: pd.DataFrame, limit: Limit) -> float:
    """A value right at the limit would miss it on half of all new data, so keep one standard error inside."""
    within = found[found["loss"] + found["loss_margin"].fillna(0) / 2 <= found["allowed"]]
    if within.empty:
        raise UserError(f"No value keeps {limit.metric} within the limit. Try weaker ones with --values.")
    return float(within["gain"].idxmax())


def _against_baseline(frame: pd.DataFrame, metric: str) -> pd.DataFrame:
    scale = metric_scale(metric)
    systems, comparisons = compare_metric(frame, scale, [BASELINE])
    against_baseline = [row for row in comparisons if row.primary and row.system_a == BASELINE]
    rows = pd.DataFrame(against_baseline).set_index("system_b")
    better = rows["difference"] * (1 if scale.lower_is_better else -1)
    found = pd.DataFrame(systems).set_index("system")[["mean"]]
    return found.assign(better=better, p=rows["p"], margin=rows["ci_high"] - rows["difference"])


def _halves(items: list[Item], seed: int) -> tuple[list[Item], list[Item]]:
    groups = shuffled({item.group or item.item_id for item in items}, seed, "tuning")
    if len(groups) < FEWEST_GROUPS:
        raise UserError(f"Tuning needs at least {FEWEST_GROUPS} contexts, or groups of them.")
    held = set(groups[::2])
    search = [item for item in items if (item.group or item.item_id) not in held]
    return search, [item for item in items if (item.group or item.item_id) in held]
