"""Between the role that each column is given in the form, and the keys of [data] that say the same."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from knoblab.launcher.forms.wizard.values import Table, as_list, changed, one_or_list
from knoblab_core.files import tables
from knoblab_generation.data.options import GROUP, RESPONSE, ROW, UNUSED, DataSpec, segment_name
from knoblab_generation.data.tables import ID_COLUMNS

OTHER_TEXT = "segment"
ROLES = {
    "": "Not used",
    "id": "Id",
    "history": "Conversation",
    "knowledge": "Knowledge",
    OTHER_TEXT: "Other text",
    "response": "Human response",
    "group": "Group",
    "split": "Split",
}
AUDIENCES = {"": "Model and raters", "model": "Model only", "raters": "Raters only", "nobody": "Metrics only"}
SEGMENT_ROLES = ("history", "knowledge", OTHER_TEXT)
USUAL_NAMES: dict[str, tuple[str, ...]] = {
    "id": ID_COLUMNS,
    "response": ("response",),
    "group": (),
    "split": ("split",),
}


@dataclass(frozen=True)
class Use:
    """One use of a column. A file may give a column several, of which the form shows the first."""

    column: str
    role: str
    segment: str = ""
    audience: str = ""
    is_passages: bool = False
    is_graph: bool = False


def uses_in(data: Table, table: tables.Table) -> list[Use]:
    """Of the columns that the table has."""
    uses = []
    for segment, name in _segments(data).items():
        if column := table.find(name):
            uses.append(segment_use(data, segment, column))
    for role, usual in USUAL_NAMES.items():
        if data.get(role) in (ROW, UNUSED):
            continue
        found = [table.find(name) for name in as_list(data[role])] if role in data else [table.find(*usual)]
        uses += [Use(column, role) for column in found if column]
    return uses


def segment_use(data: Table, segment: str, column: str, has_several_files: bool = False) -> Use:
    role = segment if segment in ("history", "knowledge") else OTHER_TEXT
    is_turns = segment in data.get("turns", DataSpec.model_fields["turns"].default)
    is_passages = segment in data.get("passages", []) or (has_several_files and not is_turns)
    return Use(column, role, segment, _audience(data, segment), is_passages, segment in data.get("graphs", []))


def with_uses(data: Table, uses: list[Use], table: tables.Table, numbers_rows: bool) -> Table:
    """A key that already says what is wanted, or whose default does, is left as it is."""
    earlier_uses = uses_in(data, table)
    chosen = {use.role for use in uses}
    for role in USUAL_NAMES:
        earlier = [use.column for use in earlier_uses if use.role == role]
        columns = in_earlier_order([use.column for use in uses if use.role == role], earlier)
        names_lost_column = len(as_list(data.get(role, []))) > len(earlier)
        if not columns or columns != earlier or names_lost_column:
            data = changed(data, **{role: one_or_list(columns)})
    if "id" not in chosen and (numbers_rows or table.find(*ID_COLUMNS)):
        data["id"] = ROW
    for role in ("response", "split"):
        if role not in chosen and table.find(role):
            data[role] = UNUSED

    named = with_segment_names(uses)
    segments = {use.segment: use.column for use in named}
    if segments != {name: table.find(column) for name, column in _segments(data).items()}:
        data = data | {"segments": segments}
    return with_segment_lists(data, named, earlier_uses)


def with_segment_lists(data: Table, named: list[Use], earlier: list[Use]) -> Table:
    """The keys that list segments."""
    hidden = [use.segment for use in named if use.audience in ("model", "nobody")]
    unprompted = [use.segment for use in named if use.audience in ("raters", "nobody")]
    passages = [use.segment for use in named if use.is_passages]
    implied = {use.segment for use in earlier if use.is_passages} - {*data.get("passages", [])}
    passages = [name for name in passages if name not in implied]
    graphs = [use.segment for use in named if use.is_graph]
    for key, names in [("hidden", hidden), ("unprompted", unprompted), ("passages", passages), ("graphs", graphs)]:
        if set(names) != set(data.get(key, [])):
            data = changed(data, **{key: list(dict.fromkeys(names))})
    return data


def clashes(uses: list[Use], by_line: bool) -> Iterator[tuple[Use, str]]:
    """Each use that cannot stand beside an earlier one, and why. Only line-aligned files can share a segment."""
    holders: dict[tuple[str, str], Use] = {}
    for use in uses:
        if use.role == "response" or (use.role == OTHER_TEXT and not use.segment):
            continue
        first = holders.setdefault((use.role, use.segment if use.role == OTHER_TEXT else ""), use)
        if first is use:
            continue
        taken = f"'{first.column}' is the {use.segment or ROLES[use.role].lower()} already."
        if not by_line or use.role not in SEGMENT_ROLES:
            yield use, f"{taken} Only one {'file' if by_line else 'column'} can be."
        elif use.role != "history" and not (first.is_passages and use.is_passages):
            yield use, f"{taken} If they are passages of it, tick “A passage” for each."
        elif first.audience != use.audience:
            yield use, f"{taken} Choose the same readers for both."
        elif first.is_graph != use.is_graph:
            yield use, f"{taken} Tick “A graph” for both, or for neither."


def segment_names(data: Table) -> list[str]:
    if "lines" in data:
        return [key for key in data["lines"] if key not in (RESPONSE, GROUP)]
    return list(_segments(data))


def named_columns(data: Table) -> list[str]:
    return [*_segments(data).values(), *(name for role in USUAL_NAMES for name in as_list(data.get(role, [])))]


def in_earlier_order(columns: list[str], earlier: list[str]) -> list[str]:
    """New ones come last."""
    return [name for name in earlier if name in columns] + [name for name in columns if name not in earlier]


def with_segment_names(uses: list[Use], title: Callable[[str], str] = str, reserved: Collection[str] = ()) -> list[Use]:
    """The conversation, the knowledge, and then the other texts, which are named after their column's `title`."""
    taken = {"history", "knowledge", *reserved, *(use.segment for use in uses)}
    named = []
    for role in SEGMENT_ROLES:
        for use in uses:
            if use.role != role:
                continue
            name = role
            if role == OTHER_TEXT:
                name = use.segment or segment_name(title(use.column), taken)
            taken.add(name)
            named.append(replace(use, segment=name))
    return named


def _segments(data: Table) -> dict[str, Any]:
    return dict(data.get("segments", DataSpec.model_fields["segments"].default))


def _audience(data: Table, segment: str) -> str:
    is_hidden = segment in data.get("hidden", [])
    if segment in data.get("unprompted", []):
        return "nobody" if is_hidden else "raters"
    return "model" if is_hidden else ""
