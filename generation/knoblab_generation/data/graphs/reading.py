"""A segment that is a graph. It is stored as its linearisation, which reads as the same graph again."""

import ast
import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from knoblab_core.files.text import storable
from knoblab_generation.data.graphs import amr, triples
from knoblab_generation.data.graphs.triples import Triple
from knoblab_generation.data.lists import written_list
from knoblab_generation.data.options import DataSpec
from knoblab_generation.settings import Segments

SAMPLED = 20  # contexts, to tell whether a segment holds graphs


@dataclass(frozen=True)
class Graph:
    """It has one of the two, or is empty."""

    triples: list[Triple] = field(default_factory=list)  # depth first
    trees: list[amr.Node] = field(default_factory=list)

    @property
    def text(self) -> str:
        """What models, judges and metrics read."""
        return amr.as_lines(self.trees) if self.trees else triples.as_lines(self.triples)


def read_graph(cell: Any) -> Graph:
    """From a text, or from JSON's own lists and objects. Raises `ValueError` with the cause."""
    if isinstance(cell, str):
        cell = storable(cell).strip()
        if _is_penman(cell):
            return Graph(trees=amr.parse(cell))
        cell = _written_value(cell)
    if isinstance(cell, str):
        found = triples.from_lines(cell)
    else:
        found = triples.from_list([cell] if isinstance(cell, dict) else cell)
    return Graph(triples=triples.depth_first(found))


def graph_or_none(cell: Any) -> Graph | None:
    """None for what is empty, too."""
    try:
        graph = read_graph(cell)
    except ValueError:
        return None
    return graph if graph.triples or graph.trees else None


def undeclared_graphs(contexts: Iterable[Segments], data: DataSpec) -> list[str]:
    """A note for each segment that plainly holds graphs, and is read as something else."""
    sample = list(islice(contexts, SAMPLED))
    notes = []
    for name in data.segments:
        if name in data.graphs:
            continue
        cells = [context[name] for context in sample if context[name]]
        if 2 * sum(graph_or_none(cell) is not None for cell in cells) > len(cells):
            notes.append(
                f"'{name}' looks like graphs, but is read as text, in its written order and with any comments. "
                "To have it linearised and shown as a graph, name it in data.graphs."
            )
    return notes


def _is_penman(text: str) -> bool:
    """A triple's subject may begin with a bracket too."""
    is_linearised_triples = text.endswith(triples.END) and " | " in text
    if is_linearised_triples:
        return False
    return amr.opens_as_penman(text) or (text.startswith("(") and "|" not in text)


def _written_value(text: str) -> Any:
    """A list or object in a cell, as JSON or as pandas writes it. Any other text stays."""
    if not text.startswith(("[", "{")) or not text.endswith(("]", "}")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    if texts := written_list(text):  # first, since NumPy leaves out the commas, and Python would join its texts
        return texts
    try:
        with warnings.catch_warnings(action="ignore"):  # of a backslash that escapes nothing
            value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, list | dict) else text
