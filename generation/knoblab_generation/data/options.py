"""The experiment file's [data], and the columns of imported responses."""

from collections.abc import Collection
from itertools import combinations
from pathlib import PurePath
from typing import Annotated, Any, Self

import regex
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from knoblab_core.errors import suggest
from knoblab_core.files.tables import key
from knoblab_core.schema import Name, Schema, refuse_repeats
from knoblab_generation.settings import CONTROL, MAX_SEGMENT_NAME, PROMPT, FileName, SegmentName, Segments

ROW = ":row"  # in place of a column of ids: the rows are numbered from 1
UNUSED = ":none"  # in place of the column of responses or splits: not even the one of that name is read
RESPONSE = "response"  # the keys of data.lines that are no segments
GROUP = "group"
MAX_REFERENCES = 100  # columns or files
NOT_IN_A_NAME = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def _as_list(path: Any) -> Any:
    paths = [path] if isinstance(path, str | PurePath) else path
    if not isinstance(paths, list):
        return paths
    return [str(each) if isinstance(each, PurePath) else each for each in paths]


Paths = Annotated[list[FileName], BeforeValidator(_as_list), Field(min_length=1)]
AlignedPaths = Annotated[list[FileName], BeforeValidator(_as_list), Field(min_length=1, max_length=MAX_REFERENCES)]


class DataSpec(Schema):
    path: Annotated[list[FileName], BeforeValidator(_as_list)] = []
    lines: dict[SegmentName, AlignedPaths] | None = None  # in place of `path`: files with one text a line
    id: Name | None = None
    segments: dict[SegmentName, Name] = Field(
        {"history": "history", "knowledge": "knowledge"}, min_length=1, max_length=20
    )
    turns: list[SegmentName] = ["history"]  # the segments that are lists of turns
    passages: list[SegmentName] = []  # those that are lists of passages, even where a cell holds plain text
    graphs: list[SegmentName] = Field([], exclude_if=lambda names: not names)  # triples, or AMR in Penman notation
    hidden: list[SegmentName] = []  # the segments that raters do not see
    unprompted: list[SegmentName] = []  # the segments that the model does not read
    response: Name | list[Name] | None = None  # the column of references, or several
    split: Name | None = None
    group: Name | None = None
    quotes: bool = True  # whether a quotation mark that starts a cell of CSV or TSV encloses it
    lists: bool = True  # whether a cell that is written as a list holds several references or passages
    keep_empty: bool = False  # whether a context may have no text at all, as an empty line has
    sample: int | None = Field(None, ge=1)
    equal_splits: bool = False
    central_turns: bool = False
    min_rouge: float | None = Field(None, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _with_keys_of_lines(cls, data: Any) -> Any:
        """The keys of `lines` are its columns, so they settle the keys that name columns."""
        if not isinstance(data, dict) or not isinstance(lines := data.get("lines"), dict):
            return data
        implied: dict[str, Any] = {
            "path": [],
            "id": ROW,
            "segments": {name: name for name in lines if name not in (RESPONSE, GROUP)},
            "response": RESPONSE if RESPONSE in lines else UNUSED,
            "split": UNUSED,
            "group": GROUP if GROUP in lines else None,
        }
        for name, value in implied.items():
            if data.get(name, value) != value:
                raise ValueError(f"'{name}' is for tables, and 'lines' stands in their place. Remove one of the two")
        if not implied["segments"]:
            raise ValueError('lines needs a file of inputs, such as source = "source.txt"')
        return data | {name: value for name, value in implied.items() if value}

    @model_validator(mode="after")
    def _has_files(self) -> Self:
        if not self.files:
            raise ValueError("give the contexts' file in 'path', or line-aligned files in 'lines'")
        if self.lines and len(self.lines.get(GROUP, [])) > 1:
            raise ValueError("lines.group takes one file")
        return self

    @model_validator(mode="after")
    def _segments_have_one_kind(self) -> Self:
        for first, second in combinations(("turns", "passages", "graphs"), 2):
            for name in getattr(self, second):
                if name in getattr(self, first):
                    raise ValueError(f"'{name}' is in both {first} and {second}. Set '{first}' to a list without it")
        return self

    @field_validator("response")
    @classmethod
    def _are_columns(cls, response: str | list[str] | None) -> str | list[str] | None:
        if isinstance(response, list):
            if not 0 < len(response) <= MAX_REFERENCES or UNUSED in response:
                raise ValueError(f"a list must name from 1 to {MAX_REFERENCES} columns")
            refuse_repeats(map(key, response), "column")
        return response

    @field_validator("segments")
    @classmethod
    def _not_reserved(cls, segments: dict[str, str]) -> dict[str, str]:
        if PROMPT in segments or CONTROL in segments:
            raise ValueError(f"'{PROMPT}' and '{CONTROL}' are the names of built-in segments")
        return segments

    @field_validator("passages", "graphs", "hidden", "unprompted")
    @classmethod
    def _are_segments(cls, names: list[str], info: ValidationInfo) -> list[str]:
        segments = info.data.get("segments")
        if segments is None:  # they have a fault of their own
            return names
        for name in names:
            if name not in segments:
                raise ValueError(f"no segment '{name}'. {suggest(name, segments)}")
        if info.field_name == "unprompted" and set(names) == set(segments):
            raise ValueError("the model must read at least one segment")
        return names

    @property
    def files(self) -> list[str]:
        """Every file that the contexts are read from."""
        aligned = [path for paths in (self.lines or {}).values() for path in paths]
        return self.path or list(dict.fromkeys(aligned))

    @property
    def response_columns(self) -> list[str]:
        """Those that are named."""
        columns = [self.response] if isinstance(self.response, str) else self.response or []
        return [column for column in columns if column != UNUSED]

    def passages_in(self, segments: Segments) -> list[str]:
        """Which segments of a context are passages: every list that is not turns. All contexts agree on it."""
        return [name for name in self.segments if isinstance(segments.get(name), list) and name not in self.turns]

    @property
    def shown(self) -> list[str]:
        """The segments that raters may see."""
        return [name for name in self.segments if name not in self.hidden]

    @property
    def prompted(self) -> list[str]:
        """The segments that the model may read."""
        return [name for name in self.segments if name not in self.unprompted]


class ResponseColumns(Schema):
    """The columns of a file of imported responses, where they do not have the usual names."""

    id: Name | None = None
    response: Name | None = None
    run: Name | None = None
    system: Name | None = None


def segment_name(column: str, taken: Collection[str] = ()) -> str:
    """A valid name for the segment that a column holds, in the column's own script."""
    stem: str = NOT_IN_A_NAME.sub("_", key(column)).strip("_")
    if not stem[:1].isalpha():
        stem = f"text_{stem}".rstrip("_")
    name = stem[:MAX_SEGMENT_NAME]
    number = 1
    while name in taken or name in (PROMPT, CONTROL):
        number += 1
        ending = f"_{number}"
        name = stem[: MAX_SEGMENT_NAME - len(ending)] + ending
    return name
