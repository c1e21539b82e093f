"""An export's experiment.toml: the experiment, so that it runs again to the same responses in a new home."""

import re
import textwrap
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from knoblab_analysis.export import data_files, inputs, record
from knoblab_analysis.judges import storage
from knoblab_analysis.metrics.critic import CandidateScorer
from knoblab_analysis.models import Judging
from knoblab_analysis.ratings.judged import JUDGEMENTS_FILE
from knoblab_analysis.scoring import options_of
from knoblab_generation.backends.checkpoint import Source, is_folder
from knoblab_generation.knobs.steer import is_file
from knoblab_generation.models import Experiment, System
from knoblab_generation.spec import REFERENCE

AS_LAUNCHED = "experiment-as-launched.toml"
HEADER = "`knoblab run` makes this experiment again in a new KNOBLAB_HOME. It collects new ratings, and imports none."
# Where contexts.jsonl is read.
KEPT_OF_DATA = ("turns", "passages", "graphs", "hidden", "unprompted", "quotes", "keep_empty")
COMMENT_WIDTH = 110

Table = dict[str, Any]


def write(folder: Path, experiment: Experiment, public: bool = False) -> None:
    """With the input files. Its comments say what someone who runs it has to know."""
    launch = experiment.launches.latest("id")
    file = tomllib.loads(launch.text)
    input_folder = inputs.InputFolder(folder)
    _point_to(file, input_folder.copy(launch))

    notes = []
    from_inputs = inputs.give_what_is_stored(experiment, launch)
    if not from_inputs:
        file["data"] = _stored_contexts(experiment, file["data"])
        notes.append(
            f"The contexts come from {data_files.CONTEXTS}, and imported responses from copies of the stored ones: "
            "read afresh, the input files no longer give exactly these."
        )
        if file.get("metrics", {}).get("files"):  # they may name contexts that contexts.jsonl does not have
            scores = input_folder.place("outside-scores.jsonl")
            data_files.write_outside_scores(folder / scores, experiment)
            file["metrics"]["files"] = [scores]
    for key, name in options_of(experiment).models.items():
        file["metrics"][key] = name
        if is_folder(name):
            notes.append(_not_copied("model", name))
    systems = list(experiment.systems.all())
    file["systems"] = _system_tables(file, systems, input_folder, from_inputs)
    judges = _judge_tables(file.pop("judges", []), storage.listed(experiment))
    notes += dict.fromkeys(_notes(experiment))

    if public:
        file.get("rating", {}).pop("prolific", None)  # its codes are worth money
    else:
        (folder / AS_LAUNCHED).write_text(launch.text, encoding="utf-8")
    comments = [f"# {line}\n" for note in [HEADER, *notes] for line in _lines(note)]
    parts = ["".join(comments), tomli_w.dumps(file), *judges]
    (folder / "experiment.toml").write_text("\n".join(parts), encoding="utf-8")


def _lines(note: str) -> list[str]:
    return textwrap.wrap(note, COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False)


def _point_to(file: Table, places: dict[str, str]) -> None:
    """Every key that names an input file."""
    keys = [(file["data"], "path"), (file.get("rating", {}), "rubric"), (file.get("metrics", {}), "files")]
    lines = file["data"].get("lines", {})
    keys += [(lines, name) for name in lines]
    for system in file["systems"]:
        keys.append((system.get("control", {}), "phrases"))
        steer = system.get("steer", {})
        keys += [(steer, side) for side in ("toward", "away") if is_file(steer.get(side, ""))]
        keys.append((system.get("exemplars", {}), "path"))
        if system.get("responses") != REFERENCE:
            keys.append((system, "responses"))
    for table, key in keys:
        value = table.get(key)
        if isinstance(value, list):
            table[key] = [places[path] for path in value]
        elif isinstance(value, str) and value in places:  # a built-in rubric is no file
            table[key] = places[value]


def _stored_contexts(experiment: Experiment, data: Table) -> Table:
    """A [data] that reads the export's own contexts, which are filtered and sampled already."""
    table = {
        "path": data_files.CONTEXTS,
        "id": "item_id",
        "segments": {name: data_files.segment_column(name) for name in record.segment_names(experiment)},
        "response": "references",
        "lists": False,  # JSON has lists of its own, so a text that looks like one is a text
    }
    if "group" in data or "group" in data.get("lines", {}):
        table["group"] = "group"
    if "lines" in data:
        table["keep_empty"] = True
    return table | {key: data[key] for key in KEPT_OF_DATA if key in data}


def _system_tables(file: Table, systems: list[System], folder: inputs.InputFolder, from_inputs: bool) -> list[Table]:
    tables = []
    for table in file["systems"]:
        points = [system for system in systems if system.name_in_file == table["name"].strip()]
        first = points[0]
        if "responses" in table and (from_inputs or table["responses"] == REFERENCE):
            tables.append(table)
        elif first.imported or first.recipe.model.endpoint:
            tables += [_imported(system, folder) for system in points]
        else:
            own = table if from_inputs else _with_example_columns(table, first)
            tables.append(_with_critic(_pinned(own, first), points))
    return tables


def _with_example_columns(table: Table, system: System) -> Table:
    """A file of examples had the columns of a [data] that now reads the export's own contexts."""
    if not system.recipe.exemplars:
        return table
    reading = system.recipe.exemplars.file.reading
    columns = reading.model_dump(include={"segments", "response", "id", "group", "lists"}, exclude_none=True)
    return table | {"exemplars": table["exemplars"] | columns}


def _imported(system: System, folder: inputs.InputFolder) -> Table:
    words = "-".join(re.findall("[a-z0-9]+", system.name.lower()))
    path = folder.place(f"responses-{words or system.position + 1}.jsonl")
    data_files.write_importable(folder.export / path, system)
    return {"name": system.name, "responses": path, "columns": {"id": "item_id"}}


def _judge_tables(tables: list[Table], judgings: list[Judging]) -> list[str]:
    """As text. A hosted judge's is in comments, so that nobody pays unawares."""
    by_name = {table["name"].strip(): table for table in tables}
    texts = []
    for judging in judgings:
        is_hosted = bool(judging.spec.model.endpoint)
        table = by_name[judging.name]
        if not is_hosted:
            table = _pinned(table, judging)
        text = tomli_w.dumps({"judges": table}).replace("[judges]", "[[judges]]", 1)
        texts.append(re.sub("(?m)^(?=.)", "# ", text) if is_hosted else text)
    return texts


def _pinned(table: Table, system: System | Judging) -> Table:
    """With the model's version and precision as they ran, since the hub moves on and `auto` depends on the device."""
    own = table.get("model", {})
    model = {"name": own} if isinstance(own, str) else dict(own)
    source = system.checkpoint
    if is_folder(source.name):
        model["name"] = source.name
    elif source.revision:
        model["revision"] = source.revision
    if source.adapter and is_folder(source.adapter.name):
        model["adapter"] = source.adapter.name
    if system.precision:
        model["precision"] = system.precision
    return table | {"model": model} if model else table


def _with_critic(table: Table, points: list[System]) -> Table:
    """With the place and the version of the model that `best_of` names."""
    for system in points:
        selection = system.recipe.best_of
        if selection and selection.model:
            folder = _critic_folder(system)
            keys = {selection.model_key: folder} if folder else {"revision": system.critic_revision}
            return table | {"best_of": table["best_of"] | {key: value for key, value in keys.items() if value}}
    return table


def _critic_folder(system: System) -> str:
    """That of the model which chooses its responses, if that is a folder."""
    name = system.recipe.best_of.model if system.recipe.best_of else ""
    location = CandidateScorer(system.experiment.launches.latest("id").folders).locate(name) if name else ""
    return location if is_folder(location) else ""


def _notes(experiment: Experiment) -> Iterator[str]:
    for system in experiment.systems.local():
        yield from _local_notes(system)
    for judging in storage.listed(experiment):
        yield from _judge_notes(judging)
    for system in experiment.systems.all():
        if system.function:
            yield f"The responses of '{system.name}' are imported, so the Python function {system.function} is not run."
    contexts = experiment.contexts.count()
    for system in experiment.systems.hosted():
        yield f"The answers of the hosted system '{system.name}' are imported, so its model is not asked or paid again."
        lacking = contexts - system.responses.filter(run=1).count()
        if lacking:
            yield f"'{system.name}' has no answer for {lacking:,} of the contexts. Remove it, or the run is refused."


def _not_copied(what: str, folder: str) -> str:
    return f"The {what} in {folder} is named, and not copied. On another machine, copy it and mend its path."


def _judge_notes(judging: Judging) -> Iterator[str]:
    if judging.spec.model.endpoint:
        yield (
            f"The hosted judge '{judging.name}' is commented out at the end, so its model is not asked or paid again. "
            f"Its answers are in {JUDGEMENTS_FILE}. To ask it anew, remove those comment signs."
        )
    else:
        yield from _source_notes(judging.checkpoint)


def _source_notes(source: Source) -> Iterator[str]:
    for what, files in [("model", source), ("adapter", source.adapter)]:
        if files and is_folder(files.name):
            yield _not_copied(what, files.name)
    if source.adapter and not is_folder(source.adapter.name):
        yield f"The adapter {source.adapter.name} ran at revision {source.adapter.revision}. The hub's latest is used."


def _local_notes(system: System) -> Iterator[str]:
    yield from _source_notes(system.checkpoint)
    if folder := _critic_folder(system):
        yield _not_copied("model", folder)
    if system.recipe.prompt_format == 1:
        yield (
            f"'{system.name}' was made with prompt format 1. A new home has format 2 and today's default prompt, so "
            "its responses may differ."
        )
