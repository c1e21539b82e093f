"""AMR in Penman notation. `penman` is imported where it is used, since GPU hosts may lack it."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

MAX_DEPTH = 50
MAX_NODES = 1000
COMMENT = re.compile(r"^[ \t]*#.*$", re.MULTILINE)
OPENING = re.compile(r"\(\s*[^\s()/|]+\s*/")
ALIGNMENT = re.compile(r"~(?:[a-z]\.?)?[0-9]+(?:,[0-9]+)*$")
TOO_DEEP = f"it is deeper than the limit of {MAX_DEPTH} levels"

# Its warnings are of faults that `parse` refuses in its own words.
logging.getLogger("penman").setLevel(logging.ERROR)

Node = tuple[str, list[tuple[str, Any]]]  # a variable, and its branches: ("/", concept), then each role with its target
Outline = list[Any]  # labels, each followed by a list of what hangs from it, if anything does


def opens_as_penman(text: str) -> bool:
    return bool(OPENING.match(_without_comments(text)))


def parse(text: str) -> list[Node]:
    """The top of each graph. Comments and alignments go: they give the sentence away. Raises `ValueError`."""
    import penman

    text = _without_comments(text)
    try:
        trees = list(penman.iterparse(text))
    except penman.DecodeError as error:
        raise ValueError(f"its Penman notation breaks off or goes wrong ({error.message})") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    tops = [_checked(tree.node, depth=1) for tree in trees]
    variables = [Counter(variable for variable, _ in _nodes(top)) for top in tops]
    if sum(counts.total() for counts in variables) > MAX_NODES:
        raise ValueError(f"it has more than the limit of {MAX_NODES:,} nodes")
    for counts in variables:
        [(variable, count)] = counts.most_common(1)
        if count > 1:
            raise ValueError(f"the variable '{variable}' stands for two nodes")

    # The parser stops without a word at whatever does not open a graph.
    parsed = "".join(as_lines([tree.node for tree in trees]).split())
    if unparsed := list(re.finditer(r"\S", text))[len(parsed) :]:
        rest = " ".join(text[unparsed[0].start() :].split())
        raise ValueError(f"'{rest[:40]}' stands after its last closing bracket")
    return tops


def as_lines(tops: list[Node]) -> str:
    """Penman notation is depth first already. A node that is reached again is its variable alone."""
    import penman

    return "\n".join(penman.format(penman.Tree(top), indent=None) for top in tops)


def outline(tops: list[Node]) -> Outline:
    """For people. A variable is shown only where the graph comes back to it."""
    entries: Outline = []
    for top in tops:
        concepts = {variable: branches[0][1] for variable, branches in _nodes(top)}
        constants = {target for _, branches in _nodes(top) for _, target in branches[1:] if isinstance(target, str)}
        shared = {variable: f"{concepts[variable]} ({variable})" for variable in constants & concepts.keys()}
        entries += _entries("", top, shared)
    return entries


def _entries(prefix: str, target: Node | str, shared: dict[str, str]) -> Outline:
    if isinstance(target, str):
        return [f"{prefix}→ {shared[target]}" if target in shared else prefix + target]
    variable, [(_, concept), *edges] = target
    label = f"{prefix}{shared.get(variable, concept)}"
    below = [entry for role, child in edges for entry in _entries(f"{role.removeprefix(':')}: ", child, shared)]
    return [label, below] if below else [label]


def _checked(node: Any, depth: int) -> Node:
    """Without alignments."""
    if depth > MAX_DEPTH:
        raise ValueError(TOO_DEEP)
    variable, branches = node
    if not branches or branches[0][0] != "/" or branches[0][1] is None:
        raise ValueError(f"the node '{variable or '()'}' has no concept, as in (b / boy)")
    checked = []
    for role, target in branches:
        if target is None:
            raise ValueError(f"the role '{role}' of '{variable}' has no value")
        child = ALIGNMENT.sub("", target) if isinstance(target, str) else _checked(target, depth + 1)
        checked.append((ALIGNMENT.sub("", role), child))
    return variable, checked


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for _, target in node[1]:
        if not isinstance(target, str):
            yield from _nodes(target)


def _without_comments(text: str) -> str:
    return COMMENT.sub("", text).strip()
