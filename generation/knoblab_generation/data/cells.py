"""What the cells of a column hold: a text each, a graph, or a list of turns, passages or references."""

import json
from collections.abc import Sequence
from typing import Any

from knoblab_core.files.tables import Table
from knoblab_core.files.text import storable
from knoblab_generation.data.graphs.reading import graph_or_none, read_graph
from knoblab_generation.data.lists import LIST_OPENINGS, written_list
from knoblab_generation.data.options import DataSpec
from knoblab_generation.data.tables import MAX_TEXT


def limited(table: Table, column: str, limit: int) -> list[str]:
    texts = [text.strip().replace("\r\n", "\n") for text in table.texts(column)]
    for row, text in enumerate(texts):
        if len(text) > limit:
            raise table.fault(row, f"'{column}' is longer than the limit of {limit:,} characters.")
    return texts


def references_in(table: Table, data: DataSpec) -> list[tuple[str, ...]]:
    """Of each row, from all its columns of references. An empty text is none."""
    columns = data.response_columns
    if data.response is None and (usual := table.find("response")):
        columns = [usual]
    found: list[tuple[str, ...]] = [()] * len(table.numbers)
    for column in columns:
        for row, cell in enumerate(_cells(table, column, data)):
            found[row] += tuple(filter(None, as_texts(cell)))
    return found


def segment_in(table: Table, data: DataSpec, name: str) -> Sequence[str | list[str]]:
    column = data.segments[name]
    if name in data.graphs:
        return _graphs(table, column)
    if name in data.turns or name in data.passages:
        if data.lines:
            found = [as_texts(cell) for cell in _cells(table, column, data)]
        else:
            found = _declared_lists(table, column, "turn" if name in data.turns else "passage")
        return [list(filter(None, turns)) for turns in found] if name in data.turns else found
    cells = _cells(table, column, data)
    has_real_lists = any(isinstance(cell, list) for cell in table.columns[table.require(column)])
    if has_real_lists or _mostly_lists(cells):
        return cells
    return limited(table, column, MAX_TEXT)  # among texts, one that looks like a list is a text too


def _cells(table: Table, column: str, data: DataSpec) -> list[str | list[str]]:
    """Each a text, or a list of texts."""
    found: list[str | list[str]] = []
    reads_lists = data.lists and not data.lines
    for row, cell in enumerate(table.columns[table.require(column)]):
        value = _within_limit(table, row, cell, column)
        if isinstance(value, str):
            written = written_list(value) if reads_lists else None
            found.append(value if written is None else _tidy(written))
        elif _is_list_of_texts(value):
            found.append(_tidy(value))
        else:
            odd = next(part for part in value if not isinstance(part, str)) if isinstance(value, list) else value
            _refuse_graph(table, row, value, column)
            raise table.fault(
                row,
                f"'{column}' must be one text, or a list of texts, and holds {json.dumps(odd, default=str)[:80]}. "
                "Write that as one text in quotation marks, or remove it.",
            )
    if reads_lists and _mostly_lists(found):
        for row, value in enumerate(found):
            if isinstance(value, str) and value.startswith(LIST_OPENINGS):
                raise table.fault(
                    row,
                    f"'{column}' starts like the lists in other rows, but is not a list of texts. Mend it, or set "
                    "lists = false in [data] to read the column as plain text.",
                )
    return found


def _mostly_lists(cells: Sequence[str | list[str]]) -> bool:
    lists = sum(isinstance(cell, list) for cell in cells)
    texts = sum(isinstance(cell, str) and cell != "" for cell in cells)
    return lists > 0 and lists >= texts


def _declared_lists(table: Table, column: str, part: str) -> list[list[str]]:
    """A list of texts; in a spreadsheet's cell, a JSON or Python list, or one `part` a line."""
    found = []
    for row, cell in enumerate(table.columns[table.require(column)]):
        texts = _within_limit(table, row, cell, column)
        if isinstance(texts, str):
            lines = [line for line in texts.splitlines() if line.strip()]
            texts = written_list(texts) if texts.startswith(LIST_OPENINGS) else lines
        if not _is_list_of_texts(texts):
            _refuse_graph(table, row, cell, column)
            raise table.fault(
                row, f'\'{column}\' must be a list of {part}s, such as ["Hi.", "Hello."], or one {part} a line.'
            )
        found.append(_tidy(texts))
    return found


def _graphs(table: Table, column: str) -> list[str]:
    """Linearised."""
    found = []
    for row, cell in enumerate(table.columns[table.require(column)]):
        value = _within_limit(table, row, cell, column)
        try:
            found.append(read_graph(value).text)
        except ValueError as error:
            raise table.fault(row, f"'{column}' is in data.graphs, but cannot be read as a graph: {error}.") from None
    return found


def _refuse_graph(table: Table, row: int, cell: Any, column: str) -> None:
    if graph_or_none(cell):
        raise table.fault(
            row, f"'{column}' holds triples, and must be one text, or a list of texts, unless data.graphs names it."
        )


def _within_limit(table: Table, row: int, cell: Any, column: str) -> Any:
    """The cell's text, or its list or object."""
    if isinstance(cell, list | dict):
        characters = sum(len(str(part)) for part in cell)
    else:
        cell = table.as_text(row, cell, column).strip().replace("\r\n", "\n")
        characters = len(cell)
    if characters > MAX_TEXT:
        raise table.fault(row, f"'{column}' is longer than the limit of {MAX_TEXT:,} characters.")
    return cell


def _is_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(text, str) for text in value)


def _tidy(texts: list[str]) -> list[str]:
    """An empty text stays if another follows it, so that passages keep their numbers."""
    tidied = [storable(text).strip() for text in texts]
    while tidied and not tidied[-1]:
        tidied.pop()
    return tidied


def as_texts(value: str | list[str]) -> list[str]:
    if isinstance(value, list):
        return value
    return [value] if value else []
