"""What every back end does. Nothing here imports torch."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from knoblab_core.errors import UserError
from knoblab_generation.backends.checkpoint import Source
from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.base import Objection
from knoblab_generation.spec import ModelSpec, Recipe

if TYPE_CHECKING:
    import torch

Trace = list[tuple[str, dict[str, float]]]  # each token, with the attention to each segment that chose it


@dataclass(frozen=True)
class Batch:
    """Contexts, and systems that have the same model, prompt and decoding."""

    contexts: Sequence[Item]
    recipes: Sequence[Recipe]
    seed: int


class Slot(NamedTuple):
    """One response in a batch."""

    context: int  # an index into the batch's contexts
    system: int  # an index into its recipes
    run: int  # from 1
    draw: int = 0  # of the response's candidates. The first is the response of a system that draws no others.


def response_digest(seed: int, item_id: str, run: int, draw: int = 0) -> bytes:
    """What decides the random numbers of one response, or of one of its further candidates."""
    parts = [seed, item_id, run, draw] if draw else [seed, item_id, run]
    return hashlib.sha256(json.dumps(parts).encode()).digest()


def response_seed(seed: int, item_id: str, run: int, draw: int = 0) -> int:
    """For a generator that draws its own random numbers: as large as every server and library takes."""
    return int.from_bytes(response_digest(seed, item_id, run, draw)) % 2**31


@dataclass(frozen=True)
class Generated:
    text: str
    input_truncated: bool
    cut_off: bool  # it reached max_new_tokens
    trace: Trace

    @property
    def offered(self) -> str:
        """Its text as a candidate."""
        return self.text

    def among(self, candidates: Sequence[Self]) -> Self:
        """As the one that was chosen from these."""
        return self


class Surprisal(NamedTuple):
    nats: float  # a text's negative log-likelihood
    tokens: int  # with the end token


class ModelError(UserError):
    """The model is not there, or cannot be run."""

    def __init__(self, message: str, key: str = "name") -> None:
        super().__init__(message)
        self.key = key  # the one of [model] to mend


class Unsupported(ModelError):
    """One back end does not take this model. The next may."""


class Unreachable(UserError):
    """Nothing can be learnt about the model from this machine. It may still be sound."""


class Checker(Protocol):
    """What a back end can tell about one model before it is loaded."""

    def objections(self, recipe: Recipe, segments: Sequence[str]) -> Iterable[Objection]:
        """Every reason why the model cannot carry out this recipe, on contexts with these segments."""


class Backend(Protocol):
    """A loaded model."""

    @property
    def name(self) -> str:
        """Which back end it is, as a system records it."""

    @property
    def vocabulary_hash(self) -> str:
        """Equal for models that split text alike."""

    def check(self, recipe: Recipe, segments: Sequence[str]) -> None:
        """Raise `UserError` if the model cannot carry out this recipe, on contexts with these segments."""

    def generate(self, batch: Batch, slots: Sequence[Slot], traced: bool = False) -> list[Generated]:
        """One response for each slot."""

    def surprisal(self, batch: Batch, slots: Sequence[Slot]) -> list[Surprisal] | None:
        """Of each slot's human response. None, if this back end cannot see the model's probabilities."""


class Provider(Protocol):
    """A back end's entry in `BACKENDS`. Both methods raise `Unsupported` for a model that it does not take."""

    name: str  # as `model.backend` gives it

    def inspect(self, location: str, spec: ModelSpec) -> Checker:
        """For the web process: it imports no torch and reads no weights. Raises `ModelError` or `Unreachable`."""

    def open(self, source: Source, precision: str, device: "torch.device", cache: Path | None) -> Backend: ...
