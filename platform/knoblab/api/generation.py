"""Generating from Python, with no database."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knoblab.api import functions
from knoblab.api.analysis import Source
from knoblab.experiments.trial import check_as_new, load_model, run_trial
from knoblab_analysis.metrics import metric_scale
from knoblab_analysis.metrics.choosing import MetricsSpec
from knoblab_analysis.metrics.perplexity import PERPLEXITY, unscored
from knoblab_analysis.metrics.scorer import per_response
from knoblab_analysis.ratings.outside import FRAME, frame_table
from knoblab_core.errors import UserError, suggest
from knoblab_core.files.text import read_file
from knoblab_generation import recipes
from knoblab_generation.backends import AUTO, backend_for, open_backend
from knoblab_generation.backends.base import Backend
from knoblab_generation.backends.resolver import find_again
from knoblab_generation.backends.shared.backend import LocalBackend
from knoblab_generation.data.contexts import Item, gather_contexts, read_contexts
from knoblab_generation.data.graphs.reading import undeclared_graphs
from knoblab_generation.data.tables import ID_COLUMNS
from knoblab_generation.model_spec import WORDING_KEYS
from knoblab_generation.pipeline import Pipeline, expand
from knoblab_generation.spec import REFERENCE, DataSpec, DecodingSpec, ModelSpec, Recipe, SystemSpec

Contexts = Source | Sequence[Mapping[str, Any]]

# Those of [data] that `generate` takes.
DATA_KEYS = (
    "lines",
    "id",
    "turns",
    "passages",
    "graphs",
    "unprompted",
    "response",
    "group",
    "quotes",
    "lists",
    "keep_empty",
)


class CutWarning(UserWarning):
    """The model read only part of a context, or had not finished its response."""


@dataclass(frozen=True)
class Steerable:
    """A loaded model."""

    backend: Backend
    spec: ModelSpec

    def generate(
        self,
        contexts: Contexts | None = None,
        systems: Sequence[Mapping[str, Any]] = ({"name": "base"},),
        *,
        seed: int = 0,
        segments: Mapping[str, str] | None = None,
        data: Mapping[str, Any] | None = None,
        metrics: Sequence[str] = (),
        source: str = "knowledge",
        language: str | None = None,
        tokenizer: str | None = None,
        allow_python: bool = False,
        **decoding: float,
    ) -> pd.DataFrame:
        """A row for each context, system and run. Systems, data and decoding are written as in an experiment file."""
        data_spec = _data_spec(contexts, segments, data or {})
        items = _read_contexts(contexts, data_spec)
        for note in undeclared_graphs((item.segments for item in items), data_spec):
            warnings.warn(note, stacklevel=2)
        settings = DecodingSpec.from_dict(decoding, "decoding")
        points = _points(systems, settings.runs)
        human = [system.name for system in points if system.responses == REFERENCE]
        generated = [system for system in points if system.name not in human and not system.python]
        called = functions.allowed(points, allow_python)
        call = partial(functions.call, called, items, settings.runs, data_spec.prompted, seed)
        by_name = self._recipes(generated, settings, seed, data_spec, items)
        _warn_of_idle_knobs(by_name, items)
        wanted = {backend_for(recipe) for recipe in by_name.values()}
        backend = self.backend if wanted <= {AUTO, self.backend.name} else self._general_backend
        pipeline = Pipeline(backend, by_name, seed)
        options: dict[str, Any] = {"names": list(metrics), "language": language, "tokenizer": tokenizer}
        if source != "knowledge":  # a source that is named has to exist, even where no metric reads it
            options["source"] = source
        scoring = MetricsSpec.from_dict(options, "metrics")
        if PERPLEXITY.name in metrics:
            _check_perplexity(by_name)
        trial = run_trial(pipeline, items, settings.runs, scoring, data_spec.turns, human, call)
        columns = {
            name: per_response(metric_scale(name), scores, trial.responses) for name, scores in trial.scores.items()
        }
        _warn_of_cuts(trial.responses)
        if self.spec.endpoint and by_name:
            _warn_of_marks(trial.responses)
        responses = _in_order(trial.responses.assign(**columns), items, points)
        if trial.signatures:
            responses.attrs = {"corpus_scores": trial.corpus_scores(), "signatures": trial.signatures}
        return responses

    @cached_property
    def _general_backend(self) -> Backend:
        """The same weights once more, loaded when beams are first asked of the packed engine."""
        if not isinstance(self.backend, LocalBackend):
            return self.backend  # a hosted model refuses them itself
        model = self.backend.model
        return open_backend(find_again(model.source), model.precision, model.device, backend="general")

    def _recipes(
        self, systems: Sequence[SystemSpec], decoding: DecodingSpec, seed: int, data: DataSpec, items: list[Item]
    ) -> dict[str, Recipe]:
        passages = data.passages_in(items[0].segments)
        found = {}
        for system in systems:
            own_keys = system.model.model_fields_set if system.model else set()
            if system.responses or not own_keys <= set(WORDING_KEYS):
                raise UserError(
                    f"System '{system.name}': these systems all use the loaded model, so they cannot have 'responses' "
                    f"other than '{REFERENCE}', and their 'model' can set only {', '.join(WORDING_KEYS)}."
                )
            found[system.name] = recipes.resolve(system, self.spec, decoding, seed, _read, data, passages)
            recipes.check_contexts(system.name, found[system.name], items)
            recipes.check_unprompted(system.name, found[system.name], data.unprompted)
            check_as_new(system.name, found[system.name], self.backend, list(items[0].segments))
        return found


def load(
    name: str | Path,
    *,
    prompt: str | None = None,
    system_message: str | None = None,
    turns: bool = False,
    precision: str = "auto",
    revision: str | None = None,
    adapter: str | Path | None = None,
    backend: str = "auto",
    device: str | None = None,
    endpoint: str | None = None,
) -> Steerable:
    """Load a model from a folder, from `KNOBLAB_HOME/models`, or from the Hugging Face hub; or use a hosted one."""
    keys = {
        "name": str(name),
        "prompt": prompt,
        "system_message": system_message,
        "turns": turns,
        "precision": precision,
        "revision": revision,
        "adapter": None if adapter is None else str(adapter),
        "backend": backend,
        "endpoint": endpoint,
    }
    spec = ModelSpec.from_dict(keys, "")
    return Steerable(load_model(spec, Path.cwd(), device), spec)


def _points(systems: object, runs: int) -> list[SystemSpec]:
    tables = list(systems) if isinstance(systems, Iterable) else []
    if not tables or not all(isinstance(table, Mapping) for table in tables):
        raise UserError('systems: give a list of dictionaries, such as [{"name": "base"}], or leave it out.')
    specs = [SystemSpec.from_dict(dict(table), "systems") for table in tables]
    try:
        return [system for system, _ in expand(specs, runs)]
    except ValueError as error:
        raise UserError(str(error)) from None


def _in_order(responses: pd.DataFrame, items: list[Item], systems: list[SystemSpec]) -> pd.DataFrame:
    """That of the contexts, and then of the systems."""
    places = {
        "item_id": {item.item_id: place for place, item in enumerate(items)},
        "system": {system.name: place for place, system in enumerate(systems)},
    }
    return responses.sort_values(
        list(places), key=lambda column: column.map(places[str(column.name)]), ignore_index=True
    )


def _warn_of_idle_knobs(systems: Mapping[str, Recipe], items: Sequence[Item]) -> None:
    for name, recipe in systems.items():
        for note in recipes.idle_knobs(recipe, items):
            warnings.warn(f"System '{name}': {note.message}", stacklevel=3)


def _check_perplexity(systems: Mapping[str, Recipe]) -> None:
    """An error if no system can have one, and a warning if only some can."""
    message = " ".join(f"There is {clause}." for clause in unscored(systems))
    if message and all(recipe.why_no_perplexity() for recipe in systems.values()):
        raise UserError(f"metrics: {message}")
    if message:
        warnings.warn(message, stacklevel=3)


def _warn_of_cuts(responses: pd.DataFrame) -> None:
    messages = []
    shortened = responses.loc[responses["input_truncated"], "item_id"]
    if len(shortened):
        messages.append(
            f"{shortened.nunique():,} of {responses['item_id'].nunique():,} contexts were too long for the model, "
            f"which read only part of them. The first is '{shortened.iloc[0]}'. See the column input_truncated."
        )
    unfinished = responses["cut_off"].sum()
    if unfinished:
        messages.append(
            f"{unfinished:,} of {len(responses):,} responses were cut off at max_new_tokens. See the column cut_off."
        )
    for message in messages:
        warnings.warn(message, CutWarning, stacklevel=3)  # at the line that called `generate`


def _warn_of_marks(responses: pd.DataFrame) -> None:
    marked = (responses["mark"].dropna() != "").sum()
    if marked:
        message = f"{marked:,} of {len(responses):,} responses were refused or empty. See the column mark."
        warnings.warn(message, stacklevel=3)


def _data_spec(contexts: Contexts | None, segments: Mapping[str, str] | None, options: Mapping[str, Any]) -> DataSpec:
    for name in options:
        if name not in DATA_KEYS:
            raise UserError(f"data: unknown key '{name}'. {suggest(name, DATA_KEYS)}")
    if (contexts is None) != ("lines" in options):
        raise UserError('Give either contexts, or line-aligned files in data={"lines": {"source": "source.txt"}}.')
    keys = dict(options)
    if contexts is not None:
        keys["path"] = str(contexts) if isinstance(contexts, str | Path) else FRAME
    if segments:
        keys["segments"] = segments
    return DataSpec.from_dict(keys, "data")


def _read_contexts(contexts: Contexts | None, data: DataSpec) -> list[Item]:
    if contexts is None or isinstance(contexts, str | Path):
        return read_contexts(data, _read)
    frame = pd.DataFrame(contexts)
    if not len(frame):
        raise UserError("There are no contexts to respond to.")
    table = frame_table(frame, FRAME)
    if not data.id and not table.find(*ID_COLUMNS):  # a frame's rows count from 0, as in pandas
        table = frame_table(frame.assign(id=range(len(frame))), FRAME)
    columns = {name: [_without_arrays(cell) for cell in cells] for name, cells in table.columns.items()}
    return gather_contexts([replace(table, columns=columns)], data)


def _without_arrays(cell: Any) -> Any:
    """A frame that was read from Parquet has arrays where the file has lists."""
    return [_without_arrays(part) for part in cell] if isinstance(cell, list | tuple | np.ndarray) else cell


def _read(path: str) -> bytes:
    return read_file(Path(path))
