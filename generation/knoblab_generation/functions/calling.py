"""Importing a system's function and calling it, in this process. No web or worker process may come here."""

import copy
import inspect
import pkgutil
import reprlib
import sys
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from knoblab_core.errors import UserError
from knoblab_core.files.text import storable
from knoblab_generation.backends.base import response_seed
from knoblab_generation.data.contexts import MAX_TEXT, Item
from knoblab_generation.functions.code import beside, top_module
from knoblab_generation.settings import Segments

Function = Callable[[Segments, int, int], object]  # segments, run, seed
ARGUMENTS = ("segments", "run", "seed")


class CallError(UserError):
    """The function failed on one context."""


def responses(
    system: str, function: str, folder: Path, wanted: Iterable[tuple[Item, int]], prompted: list[str], seed: int
) -> Generator[tuple[Item, int, str], None, None]:
    """Each wanted context and run with its text, as soon as it is there. A module in `folder` comes first."""
    with _importing_from(folder):
        respond = _load(system, function, folder)
        for item, run in wanted:
            where = f"System '{system}', context '{item.item_id}', run {run}: {function}"
            segments = copy.deepcopy({name: item.segments[name] for name in prompted})
            try:
                result = respond(segments, run, response_seed(seed, item.item_id, run))
            except (Exception, SystemExit) as error:
                raise CallError(f"{where} raised {_described(error)}") from error
            yield item, run, _as_text(result, where)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """What came from there is forgotten afterwards, so the code that runs is always that on the disk."""
    place = str(folder.resolve())
    known = set(sys.modules)
    wrote_bytecode = sys.dont_write_bytecode
    sys.path.insert(0, place)
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        if place in sys.path:
            sys.path.remove(place)
        new = set(sys.modules) - known
        local = {name for name in new if "." not in name and _is_from(name, folder)}
        for name in new:
            if name.partition(".")[0] in local:
                del sys.modules[name]


def _is_from(name: str, folder: Path) -> bool:
    """Whether the loaded module of this name is the one in the folder."""
    found = beside(name, folder)
    return found is not None and found.origin == getattr(sys.modules[name], "__file__", None)


def _load(system: str, function: str, folder: Path) -> Function:
    name = top_module(function)
    found = beside(name, folder)
    if found and found.origin and name in sys.modules and name != "__main__" and not _is_from(name, folder):
        raise UserError(f"System '{system}': another module called '{name}' is in use. Rename {found.origin}.")
    try:
        respond: Callable[..., object] = pkgutil.resolve_name(function)
    except (Exception, SystemExit) as error:
        raise UserError(f"System '{system}': importing {function} raised {_described(error)}") from error
    if not callable(respond):
        raise UserError(f"System '{system}': {function} is no function. It has to take segments, run and seed.")
    try:
        signature = inspect.signature(respond)
    except ValueError:  # compiled code may have none
        return respond
    if _takes_in_order(signature):
        return respond
    if _takes_by_name(signature):
        return lambda segments, run, seed: respond(segments=segments, run=run, seed=seed)
    raise UserError(
        f"System '{system}': {function} takes ({', '.join(signature.parameters)}). It has to take segments, run and "
        "seed, by those names or in that order."
    )


def _takes_in_order(signature: inspect.Signature) -> bool:
    """Whether, by position, each parameter that has one of the three names gets what it names."""
    try:
        bound = signature.bind(*ARGUMENTS).arguments
    except TypeError:
        return False
    return all(bound.get(name) == name for name in ARGUMENTS if name in signature.parameters)


def _takes_by_name(signature: inspect.Signature) -> bool:
    try:
        signature.bind(**dict.fromkeys(ARGUMENTS))
    except TypeError:
        return False
    return True


def _described(error: BaseException) -> str:
    """With the lines of the user's code that led to it."""
    ours = (__file__, pkgutil.__file__)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename not in ours]
    lines = traceback.format_list([frame for frame in frames if "importlib" not in frame.filename])
    return f"{type(error).__name__}: {error}\n{''.join(lines)}".rstrip()


def _as_text(result: object, where: str) -> str:
    """Tidied as an imported response is."""
    if not isinstance(result, str):
        raise CallError(f'{where} returned {reprlib.repr(result)}. It has to return a str, and "" for no response.')
    text = storable(result.strip().replace("\r\n", "\n"))
    if len(text) > MAX_TEXT:
        raise CallError(f"{where} returned a text that is longer than the limit of {MAX_TEXT:,} characters.")
    return text
