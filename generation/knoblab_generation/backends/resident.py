"""The model that a process keeps loaded between batches."""

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import torch

from knoblab_core.errors import UserError
from knoblab_core.home import home
from knoblab_core.jobs.status import status
from knoblab_generation.backends import open_backend
from knoblab_generation.backends.base import Backend
from knoblab_generation.backends.checkpoint import is_unchanged
from knoblab_generation.backends.hardware import best_device, describe, release_memory
from knoblab_generation.backends.resolver import PinnedModel

_loaded: dict[Hashable, Any] = {}
_second: dict[Hashable, Any] = {}  # the model that was loaded `alongside`
_is_alongside = ContextVar("is_alongside", default=False)


def device() -> torch.device:
    chosen = best_device(os.environ.get("KNOBLAB_DEVICE", "auto"))
    status["device"] = describe(chosen)
    return chosen


def keep_loaded[T](key: Hashable, name: str, load: Callable[[], T]) -> T:
    """One model at a time, so that a worker needs the memory of its largest and not of all."""
    if key not in _loaded and key not in _second:
        if _is_alongside.get():
            _release(_second)
            _second[key] = load()
        else:
            unload()
            _loaded[key] = load()
            status["model"] = name
    found: T = (_loaded | _second)[key]
    return found


@contextmanager
def alongside() -> Iterator[None]:
    """One more model may be loaded here, for work that needs it by turns with the first."""
    token = _is_alongside.set(True)
    try:
        yield
    finally:
        _is_alongside.reset(token)


def unload() -> None:
    _release(_second)
    _release(_loaded)


def _release(models: dict[Hashable, Any]) -> None:
    if models:
        models.clear()
        release_memory()


def load(model: PinnedModel) -> Backend:
    source = model.source

    def checked() -> Backend:
        if not is_unchanged(source):
            raise UserError(f"The files in {source.name} are not those that this experiment began with.")
        return open_backend(source, model.precision, device(), home() / "codes", model.backend)

    backend = keep_loaded(model, source.name, checked)
    _loaded[replace(model, backend=backend.name)] = backend  # a system asks by this name, once it has recorded it
    return backend
