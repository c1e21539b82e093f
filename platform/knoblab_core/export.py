"""Writing CSV that spreadsheets show as it is meant."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def guard(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and FORMULA.match(text) else text


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    rest = iter(rows)
    chunk: list[Sequence[Any]] = [header]
    while chunk:
        buffer = io.StringIO()
        csv.writer(buffer).writerows([_cell(value) for value in row] for row in chunk)
        yield buffer.getvalue()
        chunk = list(islice(rest, 2000))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_chunks(header, rows))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guard(value)
    if isinstance(value, float):
        return "" if value != value else int(value) if value.is_integer() and abs(value) < 1e15 else value
    return str(value).lower() if isinstance(value, bool) else value
