"""Where a model's files are, and which version of them. Nothing here imports torch."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from knoblab_core.errors import UserError
from knoblab_core.schema import Schema
from knoblab_generation.prompts.slots import Slots

CONFIG_FILE = "config.json"
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"
RECORD_FILE = "knoblab.json"
FOLDER_NAME = re.compile(r"\w[\w.-]{0,95}", re.ASCII)

# The files that loading reads. A model card or a log may change beside them.
CORE_SUFFIXES = {".safetensors", ".json", ".model"}
TOKENIZER_SUFFIXES = {".jinja", ".spm", ".tiktoken", ".codes", ".tokenizer"}
TOKENIZER_FILES = {"merges.txt", "vocab.txt"}


@dataclass(frozen=True)
class Source:
    name: str  # a hub name, or a folder's absolute path
    revision: str  # the hub's commit, or the hash of the folder's files
    adapter: "Source | None" = None  # a PEFT adapter, which is merged into the model as it is loaded

    @property
    def version(self) -> str:
        """Equal for equal weights, wherever they are."""
        return f"{self.revision}+{self.adapter.revision}" if self.adapter else self.revision


class TrainingRecord(Schema):
    """What `knoblab finetune` saves beside the weights."""

    layout: Slots
    base: Source
    settings: dict[str, object]
    results: dict[str, float]


def is_folder(name: str) -> bool:
    return Path(name).is_absolute()


def pin(name: str, revision: str | None = None) -> Source:
    """Resolve a model's name to one fixed version."""
    return _pin(name, revision, "model", CONFIG_FILE)


def pin_unchanged(name: str, revision: str | None) -> Source:
    """`pin`, where `revision` may also be the hash that a folder had."""
    source = pin(name, revision)
    if revision and is_folder(name) and source.revision != revision:
        raise UserError(f"The files in {name} are not those that this experiment began with.")
    return source


def pin_adapter(name: str) -> Source:
    return _pin(name, None, "adapter", ADAPTER_CONFIG)


def is_unchanged(source: Source) -> bool:
    """Whether the files of a model, and of its adapter, are those that were pinned."""
    if source.adapter and not is_unchanged(source.adapter):
        return False
    if not is_folder(source.name):
        return True
    if not Path(source.name).is_dir():
        raise UserError(f"No model is visible in {source.name}: there is no such folder on this machine.")
    return source.revision in folder_hashes(source.name)


def folder_hashes(folder: str) -> tuple[str, ...]:
    """Each revision under which this folder's present files may have been pinned."""
    return _hash_folder(Path(folder))


def last_written(name: str) -> tuple[int, ...]:
    """A cheap sign of whether a folder's model has to be loaded again. It is empty for a hub name."""
    files = sorted(Path(name).glob("*")) if is_folder(name) else []
    return tuple(path.stat().st_ctime_ns for path in files if path.is_file())


def gated_message(name: str) -> str:
    return (
        f"'{name}' is gated. Accept its terms on the Hugging Face hub, "
        "and set HF_TOKEN to a token of that account wherever models run."
    )


def training_record(name: str) -> TrainingRecord | None:
    path = Path(name) / RECORD_FILE
    return TrainingRecord.model_validate_json(path.read_bytes()) if is_folder(name) and path.exists() else None


def _pin(name: str, revision: str | None, noun: str, config_file: str) -> Source:
    if is_folder(name):
        if not (Path(name) / config_file).is_file():
            raise UserError(f"No {noun} is visible in {name}: it has no {config_file} on this machine.")
        return Source(name, _hash_folder(Path(name)).whole)
    from huggingface_hub import errors, hf_hub_download

    try:
        return Source(name, Path(hf_hub_download(name, config_file, revision=revision)).parent.name)
    except errors.GatedRepoError:
        raise UserError(gated_message(name)) from None
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot get the {noun} '{name}': it is no folder, and the Hugging Face hub did not supply its "
            f"{config_file} ({str(error).splitlines()[0]}) Check the name and the network. "
            "A private one needs HF_TOKEN."
        ) from None


class _Hashes(NamedTuple):
    core: str  # of the weights and JSON files alone. Stored systems and fine-tuned models may hold this one.
    whole: str


def _hash_folder(folder: Path) -> _Hashes:
    core = hashlib.sha256()
    whole = hashlib.sha256()
    for path in [*sorted(folder.iterdir()), *sorted(folder.glob("additional_chat_templates/*.jinja"))]:
        is_core = path.suffix in CORE_SUFFIXES
        is_read = is_core or path.suffix in TOKENIZER_SUFFIXES or path.name in TOKENIZER_FILES
        if not is_read or not path.is_file():
            continue
        with path.open("rb") as file:
            entry = path.name.encode() + hashlib.file_digest(file, "sha256").digest()
        whole.update(entry)
        if is_core:
            core.update(entry)
    return _Hashes(core.hexdigest(), whole.hexdigest())
