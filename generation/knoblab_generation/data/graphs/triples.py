"""A graph as triples. Each function raises `ValueError` with the cause."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from knoblab_core.files.tables import composed
from knoblab_core.files.text import storable

MAX_TRIPLES = 1000
BAR = re.compile(r"(?<!\\)\|")
END = " ."  # of each line, since some tokenizers read a line break as a space
KEYS = [
    ("subject", "predicate", "object"),
    ("subject", "property", "object"),
    ("subject", "relation", "object"),
    ("head", "relation", "tail"),
    ("s", "p", "o"),
]
BRACKETS = [("(", ")"), ("[", "]"), ("{", "}"), ("<", ">")]


class Triple(NamedTuple):
    subject: str
    predicate: str
    object: str


def from_lines(text: str) -> list[Triple]:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if all(line.endswith(END) for line in lines):
        lines = [line.removesuffix(END) for line in lines]
    return from_list(lines)


def from_list(entries: Sequence[Any]) -> list[Triple]:
    if len(entries) > MAX_TRIPLES:
        raise ValueError(f"it has more than the limit of {MAX_TRIPLES:,} triples")
    triples = []
    for number, entry in enumerate(entries, 1):
        try:
            triples.append(_as_fact(Triple(*map(_term, _parts(entry)))))
        except ValueError as error:
            shown = json.dumps(entry, ensure_ascii=False, default=str)[:80]
            raise ValueError(f"triple {number}, {shown}, {error}") from None
    return triples


def depth_first(triples: Sequence[Triple]) -> list[Triple]:
    """Each triple as often as it is given, followed by those of its object. Ties keep the given order.

    A walk starts at each subject that nothing points to, and then at whatever is left, which only cycles reach.
    """
    unvisited: dict[str, list[Triple]] = defaultdict(list)  # by subject, in one Unicode form
    for triple in triples:
        unvisited[composed(triple.subject)].append(triple)
    objects = {composed(triple.object) for triple in triples}
    ordered = []
    for start in sorted(unvisited, key=lambda subject: subject in objects):
        stack = unvisited.pop(start, [])[::-1]
        while stack:
            triple = stack.pop()
            ordered.append(triple)
            stack += reversed(unvisited.pop(composed(triple.object), []))
    return ordered


def as_lines(triples: Sequence[Triple]) -> str:
    lines = (" | ".join(term.replace("|", r"\|") for term in triple) for triple in triples)
    return "\n".join(line + END for line in lines)


def _parts(entry: Any) -> Sequence[Any]:
    if isinstance(entry, dict):
        by_key = {str(key).lower(): value for key, value in entry.items()}
        for keys in KEYS:
            if sorted(str(key).lower() for key in entry) == sorted(keys):
                return [by_key[key] for key in keys]
        raise ValueError("needs the keys subject, predicate and object, and no others")
    if isinstance(entry, str):
        entry = [part.replace(r"\|", "|") for part in BAR.split(entry)]
    if not isinstance(entry, list | tuple) or len(entry) != len(Triple._fields):
        raise ValueError("needs three parts, as in subject | predicate | object")
    return entry


def _as_fact(triple: Triple) -> Triple:
    if tuple(term.lower() for term in triple) in KEYS and len(triple.subject) > 1:
        raise ValueError("names the parts, and is no fact. Remove it")
    for opening, closing in BRACKETS:
        opens = triple.subject.startswith(opening) and triple.subject.count(opening) > triple.subject.count(closing)
        closes = triple.object.count(closing) > triple.object.count(opening)
        if opens and closes:
            raise ValueError("stands in brackets, which would be read as words. Remove them")
    return triple


def _term(value: Any) -> str:
    if isinstance(value, int | float):
        value = json.dumps(value)
    if not isinstance(value, str) or not value.strip():
        raise ValueError("needs a text or a number in each part")
    return " ".join(storable(value).split())
