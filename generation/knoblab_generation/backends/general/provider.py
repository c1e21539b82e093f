"""Which models the general back end takes. Nothing here imports torch until a model is opened."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knoblab_generation.backends.base import Backend, ModelError, Unsupported
from knoblab_generation.backends.checkpoint import Source
from knoblab_generation.backends.lookup import CONFIG_FILE, look_up
from knoblab_generation.backends.shared.checker import LocalChecker
from knoblab_generation.backends.shared.shape import Shape
from knoblab_generation.spec import ModelSpec

if TYPE_CHECKING:
    import torch

Config = Mapping[str, Any]  # a checkpoint's config.json

# The names that families give to each size, the decoder's first.
LAYERS = ("decoder_layers", "num_decoder_layers", "num_hidden_layers", "num_layers", "n_layer", "n_layers")
HEADS = ("decoder_attention_heads", "num_attention_heads", "num_heads", "attention_heads", "n_head", "n_heads")
POSITIONS = ("max_position_embeddings", "max_encoder_position_embeddings", "n_positions", "max_seq_len")
TEXT_PARTS = ("text_config", "decoder")  # where a model of several parts describes the one that writes
WRITERS = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")  # how the names of their classes end
UNKNOWN = 1_000_000  # a size that config.json leaves out. Nothing is refused for it until a worker has seen the model.


class GeneralProvider:
    name = "general"

    def inspect(self, location: str, spec: ModelSpec) -> LocalChecker:
        checkpoint = look_up(location, spec.name, spec.revision)
        config = checkpoint.config
        has_encoder = bool(config.get("is_encoder_decoder"))
        classes = config.get("architectures") or []
        if not has_encoder and not any(str(name).endswith(WRITERS) for name in classes):
            raise Unsupported(f"'{spec.name}' is a {config['model_type']} model that was not saved to write text.")
        if not checkpoint.has_weights:
            raise ModelError(f"'{spec.name}' has no weights in the safetensors format, the only one that is loaded.")

        layers = _size(config, LAYERS, spec.name) or UNKNOWN
        heads = _size(config, HEADS, spec.name) or UNKNOWN
        positions = stated_positions(config, spec.name) or UNKNOWN
        shape = Shape(has_encoder, layers, heads, positions, start_tokens=int(has_encoder))
        return LocalChecker(shape, checkpoint.record, only_repeats=False, family=config["model_type"])

    def open(self, source: Source, precision: str, device: "torch.device", cache: Path | None) -> Backend:
        from knoblab_generation.backends.general.model import GeneralModel
        from knoblab_generation.backends.shared.backend import LocalBackend

        return LocalBackend(GeneralModel(source, precision, device), cache)


def stated_positions(config: Config, name: str) -> int | None:
    """How many tokens it can read, if its configuration says so."""
    text = _text_part(config)
    rope = text.get("rope_parameters") or text.get("rope_scaling")
    if isinstance(rope, dict) and "longrope" in (rope.get("rope_type"), rope.get("type")):
        # Beyond this, every position of a whole batch is rotated another way, and what was cached no longer fits.
        return _size({**text, **rope}, ("original_max_position_embeddings",), name)
    return _size(config, POSITIONS, name)


def _text_part(config: Config) -> Config:
    for key in TEXT_PARTS:
        if isinstance(config.get(key), dict):
            return _text_part(config[key])
    return config


def _size(config: Config, keys: tuple[str, ...], name: str) -> int | None:
    text = _text_part(config)
    for key in keys:
        size = text.get(key)
        if isinstance(size, int):
            return size if size > 0 else None
        if isinstance(size, str):
            raise ModelError(f"The {CONFIG_FILE} of '{name}' does not give its layers, heads and positions as numbers.")
    return None
