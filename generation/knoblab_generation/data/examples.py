"""A file of examples. A recipe names it by its digest, and each process reads it once."""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import PurePath
from typing import ClassVar, Self

from pydantic import Field

from knoblab_core.errors import UserError, suggest
from knoblab_core.schema import Schema
from knoblab_generation.data.contexts import context_tables, gather_contexts
from knoblab_generation.data.options import UNUSED, DataSpec
from knoblab_generation.data.retrieval import Pool

MAX_EXAMPLES = 100_000
POOLS_KEPT = 4


class Reading(Schema):
    """The keys of [data] that the file is read with."""

    segments: dict[str, str]
    response: str
    id: str | None
    group: str | None
    turns: list[str]
    passages: list[str]
    graphs: list[str]
    quotes: bool
    lists: bool


class ExampleFile(Schema):
    # Gives the contents of a digest, for a recipe that was stored. The database's app sets it.
    read_stored: ClassVar[Callable[[str], bytes]]

    name: str  # without its folder, so that it may move
    digest: str
    reading: Reading
    contents: bytes | None = Field(None, exclude=True, repr=False)

    @classmethod
    def of(cls, path: str, contents: bytes, reading: Reading) -> Self:
        digest = hashlib.sha256(contents).hexdigest()
        return cls(name=PurePath(path).name, digest=digest, reading=reading, contents=contents)

    def has_same_examples(self, other: Self) -> bool:
        """However each is named and saved."""
        if self.reading != other.reading:
            return False
        return self.digest == other.digest or pool_of(self).examples == pool_of(other).examples

    def __eq__(self, other: object) -> bool:
        """Whether or not the contents are at hand."""
        return isinstance(other, ExampleFile) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash(self.digest)


@lru_cache(maxsize=POOLS_KEPT)
def pool_of(file: ExampleFile) -> Pool:
    if file.reading.response == UNUSED:
        raise UserError(f"examples need responses. Name the column of {file.name} that has them in exemplars.response.")
    contents = ExampleFile.read_stored(file.digest) if file.contents is None else file.contents
    data = DataSpec(path=[file.name], split=UNUSED, keep_empty=True, **file.reading.model_dump())
    [table] = context_tables(data, lambda path: contents)
    if len(table.numbers) > MAX_EXAMPLES:
        raise UserError(f"{file.name}: more than the limit of {MAX_EXAMPLES:,} examples. Use a part of it.")
    if data.group and not table.find(data.group):
        raise UserError(
            f"{file.name}: no column '{data.group}', so an example could come from a context's own group. Add it, or "
            f"name the file's own in exemplars.group. {suggest(data.group, table.names[:40])}"
        )
    examples = gather_contexts([table], data)
    for row, example in enumerate(examples):
        if not example.reference:
            raise table.fault(row, f"'{file.reading.response}' is empty, so it is no example. Remove the row.")
    pool = Pool(examples, sorted(data.segments), data.turns)
    if not pool.has_words:
        raise UserError(f"{file.name}: there are no words in {' or '.join(data.segments)} to find examples by.")
    return pool
