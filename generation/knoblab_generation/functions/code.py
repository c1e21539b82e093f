"""Finding a function's code, and telling whether it has changed. Nothing is imported."""

import ast
import hashlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from knoblab_core.errors import UserError
from knoblab_core.files.text import read_file


def top_module(function: str) -> str:
    """`lab` for `lab.models:reply`."""
    return function.partition(":")[0].partition(".")[0]


def beside(name: str, folder: Path) -> ModuleSpec | None:
    importlib.invalidate_caches()
    return PathFinder.find_spec(name, [str(folder.resolve())])


def code_digest(function: str, folder: Path) -> str:
    """SHA-256 of its module or package, and of those in `folder` that it imports, however indirectly."""
    name = top_module(function)
    found = beside(name, folder)
    if not found or not found.origin:  # a plain folder gives way to an installed module, as it does in an import
        found = _installed(name) or found
    if not found:
        raise UserError(f"There is no module '{name}' in {folder.resolve()}, and none is installed.")
    sources = _sources(found)
    if found.origin is None or Path(found.origin).is_relative_to(folder.resolve()):
        sources = _with_neighbours(name, sources, folder)
    digest = hashlib.sha256()
    for path, source in sorted(sources.items()):
        digest.update(f"{path}\n{len(source)}\n".encode() + source)
    return digest.hexdigest()


def _installed(name: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(name)
    except ValueError:  # a script's __main__ has none
        return None


def _sources(module: ModuleSpec) -> dict[str, bytes]:
    """By paths that stay the same when the folder moves. Another system's line ends are no change."""
    paths: dict[str, Path] = {}
    for root in map(Path, module.submodule_search_locations or []):
        paths |= {path.relative_to(root.parent).as_posix(): path for path in root.rglob("*.py")}
    if not paths and module.has_location and module.origin:
        paths[module.name] = Path(module.origin)
    return {name: read_file(path).replace(b"\r\n", b"\n") for name, path in paths.items()}


def _with_neighbours(name: str, sources: dict[str, bytes], folder: Path) -> dict[str, bytes]:
    found = dict(sources)
    seen = {name, *sys.builtin_module_names}
    unread = list(sources.values())
    while unread:
        for imported in _imports(unread.pop()) - seen:
            seen.add(imported)
            if neighbour := beside(imported, folder):
                its_sources = _sources(neighbour)
                found |= its_sources
                unread += its_sources.values()
    return found


def _imports(source: bytes) -> set[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # importing it will say where
        return set()
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}
