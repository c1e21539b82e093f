"""Joining what a draft has changed with what its experiment has changed since the draft began."""

import json
from dataclasses import dataclass
from itertools import count
from pathlib import PurePath
from typing import Any

from knoblab_generation.knobs.steer import is_file

Table = dict[str, Any]
FILE_KEYS = ("path", "responses", "phrases", "rubric", "files", "lines")
STEER_SIDES = ("toward", "away")  # each a file or a preset
NAMED_LISTS = ("systems", "judges")


@dataclass(frozen=True)
class Contents:
    spec: Table
    files: dict[str, str]
    folders: dict[str, str]


def merge(base: Contents, draft: Contents, latest: Contents) -> tuple[Contents, list[str]]:
    """Where both changed one thing, the experiment's value stands, and the list says what the draft had."""
    draft = _with_own_file_names(base, draft, latest)
    left_out: list[str] = []
    spec = _merged(base.spec, draft.spec, latest.spec, (), left_out)
    folders = _merged(base.folders, draft.folders, latest.folders, ("model folder",), left_out)
    files = draft.files | latest.files
    for name, digest in draft.files.items():
        if digest in (base.files.get(name), files[name]):
            continue
        if files[name] == base.files.get(name):
            files[name] = digest
        else:
            own_name = free_name(name, {*files})
            files[own_name] = digest
            left_out.append(f"{name}: your upload, which is kept as {own_name}")
    return Contents(spec, files, folders), left_out


def free_name(name: str, taken: set[str]) -> str:
    """outputs.csv, or else outputs (2).csv and so on."""
    if name not in taken:
        return name
    path = PurePath(name)
    numbered = (f"{path.stem} ({number}){path.suffix}" for number in count(2))
    return next(each for each in numbered if each not in taken)


def texts_in(value: Any) -> set[str]:
    if isinstance(value, dict):
        return texts_in(list(value.values()))
    if isinstance(value, list):
        return {text for each in value for text in texts_in(each)}
    return {value} if isinstance(value, str) else set()


def _with_own_file_names(base: Contents, draft: Contents, latest: Contents) -> Contents:
    """Two new files of one name are still two files."""
    spec = draft.spec
    files = dict(draft.files)
    for name, digest in draft.files.items():
        if name not in base.files and latest.files.get(name, digest) != digest:
            own_name = free_name(name, {*files, *latest.files})
            files[own_name] = files.pop(name)
            spec = _with_file_renamed(spec, "", name, own_name)
    return Contents(spec, files, draft.folders)


def _with_file_renamed(value: Any, key: str, old: str, new: str) -> Any:
    if isinstance(value, dict):
        # Every key of `lines` names files.
        return {
            inner: _with_file_renamed(each, key if key == "lines" else inner, old, new) for inner, each in value.items()
        }
    if isinstance(value, list):
        return [_with_file_renamed(each, key, old, new) for each in value]
    if value in (old, f"./{old}") and (key in FILE_KEYS or (key in STEER_SIDES and is_file(value))):
        return value.removesuffix(old) + new
    return value


def _merged(base: Any, draft: Any, latest: Any, path: tuple[str, ...], left_out: list[str]) -> Any:
    """None stands for a key that is not there."""
    if draft in (base, latest):
        return latest
    if latest == base:
        return draft
    if isinstance(draft, dict) and isinstance(latest, dict):
        earlier = base if isinstance(base, dict) else {}
        table = {}
        for key in latest | draft:
            value = _merged(earlier.get(key), draft.get(key), latest.get(key), (*path, key), left_out)
            if value is not None:
                table[key] = value
        return table
    if len(path) == 1 and path[0] in NAMED_LISTS:
        sides = [side or [] for side in (base, draft, latest)]
        if all(_are_named(side) for side in sides):
            return _merged_by_name(path[0], sides, left_out)
    written = "removed" if draft is None else json.dumps(draft, ensure_ascii=False, default=str)
    left_out.append(f"{'.'.join(path)}: {written}")
    return latest


def _merged_by_name(key: str, sides: list[list[Table]], left_out: list[str]) -> list[Table]:
    """Each is merged whole, since a mixture of two systems' settings is a system that nobody set up."""
    earlier, mine, theirs = ({table["name"]: table for table in side} for side in sides)
    is_reordered = [name for name in mine if name in earlier] != [name for name in earlier if name in mine]
    tables: list[Table] = []
    for name in mine | theirs if is_reordered else theirs | mine:
        whole = [[side[name]] if name in side else None for side in (earlier, mine, theirs)]
        tables += _merged(whole[0], whole[1], whole[2], (key, name), left_out) or []
    return tables


def _are_named(tables: Any) -> bool:
    if not isinstance(tables, list):
        return False
    names = {each.get("name") for each in tables if isinstance(each, dict)}
    return None not in names and len(names) == len(tables)
