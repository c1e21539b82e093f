"""Calling a system's Python function during a launch from the command line.

A launch stores all or nothing, so each response first goes to a file, where the next launch finds it.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

lazy from tqdm import tqdm

from knoblab.experiments.file import ExperimentFile
from knoblab.experiments.functions import FunctionSystem
from knoblab_core.errors import UserError
from knoblab_core.home import home
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.imported import Responses
from knoblab_generation.functions import calling

FOLDER = "unfinished"


def complete(
    spec: ExperimentFile, system: FunctionSystem, digest: str, folder: Path, tell: Callable[[str], None]
) -> Responses:
    """All its responses. `digest` is that of its code."""
    path = home() / FOLDER / f"{_key(spec.name, system.name)}-{_key(system.function, digest, spec.seed)}.jsonl"
    for other in _files(spec.name, system.name):
        if other != path:
            tell(
                f"System '{system.name}': the unfinished work in {other} had other code or another seed, so is unused."
            )

    def input_of(item: Item) -> str:
        return _key({name: item.segments[name] for name in spec.data.prompted})

    unfinished = _read(path)
    found = dict(system.stored)
    wanted = []
    for item, run in system.lacking:
        text = unfinished.get((item.item_id, run, input_of(item)))
        if text is None:
            wanted.append((item, run))
        else:
            found[item.item_id, run] = text
    if not wanted:
        return found

    path.parent.mkdir(parents=True, exist_ok=True)
    made = calling.responses(system.name, system.function, folder, wanted, spec.data.prompted, spec.seed)
    progress = tqdm(made, system.name, len(wanted), unit=" responses", disable=None)
    try:
        with closing(made), progress:
            for item, run, text in progress:
                _append(path, {"item_id": item.item_id, "run": run, "response": text, "input": input_of(item)})
                found[item.item_id, run] = text
    except calling.CallError as error:
        done = len(found) - len(system.stored)
        if not done:
            raise
        raise UserError(
            f"{error}\nThe {done:,} responses so far are kept in {path}. "
            "The next run goes on from there, unless the code has changed."
        ) from None
    return found


def forget(experiment: str, system: str) -> None:
    """Once its responses are stored."""
    for path in _files(experiment, system):
        path.unlink(missing_ok=True)


def _files(experiment: str, system: str) -> list[Path]:
    return sorted((home() / FOLDER).glob(f"{_key(experiment, system)}-*.jsonl"))


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def _append(path: Path, record: dict[str, object]) -> None:
    """The line break comes first, so that a line which a crash cut short spoils no other."""
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n{json.dumps(record)}")


def _read(path: Path) -> dict[tuple[str, int, str], str]:
    found = {}
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):
            record = json.loads(line)
            found[record["item_id"], record["run"], record["input"]] = record["response"]
    return found
