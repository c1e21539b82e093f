"""Which models the packed engine takes. Nothing here imports torch until a model is opened."""

from pathlib import Path
from typing import TYPE_CHECKING

from knoblab_generation.backends.base import Backend, ModelError, Unsupported
from knoblab_generation.backends.checkpoint import Source
from knoblab_generation.backends.lookup import CONFIG_FILE, Checkpoint, look_up
from knoblab_generation.backends.packed.families import FAMILIES, Family
from knoblab_generation.backends.shared.checker import LocalChecker
from knoblab_generation.backends.shared.shape import Shape
from knoblab_generation.spec import ModelSpec

if TYPE_CHECKING:
    import torch


class PackedProvider:
    name = "packed"

    def inspect(self, location: str, spec: ModelSpec) -> LocalChecker:
        checkpoint = look_up(location, spec.name, spec.revision)
        # BART is published as the bare model that learnt to mend text. Training it to write saves another class.
        is_bare_bart = checkpoint.config.get("architectures") == ["BartModel"]
        return LocalChecker(
            shape_of(checkpoint, spec.name),
            checkpoint.record,
            only_repeats=is_bare_bart,
            family=checkpoint.config["model_type"],
        )

    def open(self, source: Source, precision: str, device: "torch.device", cache: Path | None) -> Backend:
        from knoblab_generation.backends.packed.model import Model
        from knoblab_generation.backends.pretrained import load_config
        from knoblab_generation.backends.shared.backend import LocalBackend

        family_of(source.name, load_config(source).model_type)  # before any weights are read
        return LocalBackend(Model(source, precision, device), cache)


def family_of(name: str, model_type: str) -> Family:
    if model_type not in FAMILIES:
        raise Unsupported(f"'{name}' is a {model_type} model. Supported families: {', '.join(FAMILIES)}.")
    return FAMILIES[model_type]


def shape_of(checkpoint: Checkpoint, name: str) -> Shape:
    """Raises `ModelError` if the engine cannot load it."""
    family = family_of(name, checkpoint.config["model_type"])
    if not checkpoint.has_weights:
        raise ModelError(f"'{name}' has no weights in the safetensors format, the only one that is loaded.")
    damaged = ModelError(f"The {CONFIG_FILE} of '{name}' does not give its layers, heads and positions as numbers.")
    try:
        shape = family.shape(checkpoint.config)
    except TypeError:
        raise damaged from None
    if not all(isinstance(size, int) for size in (shape.layers, shape.heads, shape.max_positions)):
        raise damaged
    return shape
