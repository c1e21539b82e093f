"""Reading the phrases that a control code or a direction to steer in is made from."""

import re
from collections.abc import Iterable, Iterator

from knoblab_core.errors import UserError
from knoblab_core.files.text import decode, storable
from knoblab_generation.data.subsets import shuffled
from knoblab_generation.data.tables import read_input
from knoblab_generation.data.words import sentences

MAX_PHRASES = 20_000
MAX_PHRASE = 1_000  # characters
PHRASE_COLUMNS = ("phrase", "phrases")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
# A table's header, a spreadsheet's note of its separator, and a Markdown fence.
NO_PHRASE = re.compile(r"phrases?([\t,;].*)?|sep=.|(```|~~~)\w*", re.IGNORECASE)


def read_phrases(data: bytes, source: str, column: str | None, quotes: bool) -> list[str]:
    """The sentences in a table's `column`, or else a table's phrases, or else a text's lines."""
    if column:
        texts = read_input(data, source, [column], quotes).texts(column)
        return [sentence for text in texts for sentence in sentences(text)]
    if source.lower().endswith(TABLE_SUFFIXES):
        return read_input(data, source, PHRASE_COLUMNS, quotes).texts(*PHRASE_COLUMNS)
    return storable(decode(data, source)).splitlines()


def distinct_phrases(phrases: Iterable[str]) -> set[str]:
    return {phrase.strip() for phrase in phrases} - {""}


def too_long(phrases: Iterable[str]) -> str | None:
    """What to say of the longest, if it is past the limit."""
    longest = max(phrases, key=len, default="")
    if len(longest) <= MAX_PHRASE:
        return None
    return (
        f"The phrase that begins {longest[:40]!r} has {len(longest):,} characters, and the limit is {MAX_PHRASE:,}. "
        "Shorten it, or split it into several."
    )


def stray_lines(key: str, phrases: Iterable[str]) -> Iterator[str]:
    """A note for each that looks like a part of the file's frame."""
    for phrase in filter(NO_PHRASE.fullmatch, phrases):
        yield f"{key}: the line '{phrase}' is used as a phrase. If it is none, remove it from the file."


def choose_phrases(
    phrases: Iterable[str], source: str, containing: str | None, count: int | None, seed: int
) -> list[str]:
    """A sample of `count` distinct phrases, or all of them."""
    if containing:
        phrases = [phrase for phrase in phrases if containing in phrase]
    distinct = distinct_phrases(phrases)
    needed = count or 1
    if len(distinct) < needed:
        raise UserError(f"{source}: has {len(distinct):,} distinct phrases, and {needed:,} are needed.")
    chosen = shuffled(distinct, seed, "phrases")[:count]
    if len(chosen) > MAX_PHRASES:
        raise UserError(f"{source}: more than the limit of {MAX_PHRASES:,} phrases. Set control.count.")
    return chosen
