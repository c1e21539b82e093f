"""The models that a worker keeps loaded between jobs."""

import gc
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import torch
from django.conf import settings

from knoblab_core import worker
from knoblab_core.errors import UserError
from knoblab_generation.contexts import Item
from knoblab_generation.engine.checkpoint import Source, is_folder, pin
from knoblab_generation.engine.hardware import best_device, describe
from knoblab_generation.engine.model import Model
from knoblab_generation.generator import Generator
from knoblab_generation.models import Context, System
from knoblab_generation.spec import Recipe

T = TypeVar("T")
_loaded: dict[Hashable, Any] = {}


def device() -> torch.device:
    chosen = best_device(settings.DEVICE)
    worker.status["device"] = describe(chosen)
    return chosen


def keep_loaded(key: Hashable, name: str, load: Callable[[], T]) -> T:
    """One model at a time, so that a worker needs the memory of its largest and not of all."""
    if key not in _loaded:
        unload()
        _loaded[key] = load()
        worker.status["model"] = name
    found: T = _loaded[key]
    return found


def unload() -> None:
    if _loaded:
        _loaded.clear()
        gc.collect()


def load(source: Source, precision: str) -> Model:
    def checked() -> Model:
        if is_folder(source.name) and pin(source.name) != source:
            raise UserError(f"The files in {source.name} are not those that this experiment began with.")
        return Model(source, precision, device())

    return keep_loaded((source, precision), source.name, checked)


def generator(systems: Sequence[System], contexts: Sequence[Context]) -> Generator:
    first = systems[0]
    return Generator(
        load(Source(first.source, first.revision), first.precision),
        [Recipe.model_validate(system.settings) for system in systems],
        [Item(context.item_id, context.segments, context.reference) for context in contexts],
        first.experiment.seed,
        settings.HOME / "codes",
    )
