"""What a knob is, and what it may know about a model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from knoblab_core.errors import UserError, suggest
from knoblab_core.schema import Schema
from knoblab_generation.data.contexts import Item, Read
from knoblab_generation.knobs.effects import Effects, LocalModel
from knoblab_generation.settings import EXEMPLARS


class Objection(NamedTuple):
    """Why a model cannot carry out one key of a system."""

    key: tuple[str, ...]  # within the system, as in ("bias", "knowledge") or ("decoding", "max_new_tokens")
    message: str
    only_if_new: bool = False  # or changed. A system that was stored before this was known has to go on generating.


@dataclass(frozen=True)
class ModelFacts:
    """What a knob is checked against."""

    name: str  # as the user wrote it
    segments: Sequence[str]  # that its input has
    has_encoder: bool
    layers: int  # of the decoder
    heads: int
    without_attention: frozenset[int] = frozenset()  # of those layers
    has_slots: bool = False  # it reads the layout that it was fine-tuned on, and no prompt
    has_one_state: bool = True  # each layer of the decoder hands the next one vector for each token
    answers_questions: bool = False  # that stand anywhere in its encoder's input, rather than imitating them

    def unread_segments(self, key: str, segments: Iterable[str]) -> Iterator[Objection]:
        for segment in segments:
            if segment not in self.segments:
                known = ", ".join(self.segments)
                yield Objection(
                    (key, segment), f"The model's input has no segment '{segment}' to steer. It has: {known}."
                )


class Knob(Schema):
    """Its fields become keys of every system. Their defaults leave it off, and their types do all the validating.

    A knob whose keys name files gives those keys in `written`, and reads the files in `resolve`.
    """

    written: ClassVar[type[Schema] | None] = None
    needs_local_model: ClassVar[bool] = True

    @classmethod
    def pick(cls, system: Schema) -> Self:
        """This knob, from a system or recipe that has its keys."""
        return cls.model_validate({key: getattr(system, key) for key in cls.model_fields})

    @classmethod
    def resolve(cls, system: Any, seed: int, read: Read) -> Self:
        """From a system as it is written to settings that depend on no file."""
        return cls.pick(system)

    def summary(self) -> dict[str, Any]:
        """What is set, as a page or a table shows it."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def check_segments(self, segments: Sequence[str]) -> None:
        """Raise `UserError`, starting with the key, if it names a segment that the data lacks."""

    def check_contexts(self, contexts: Sequence[Item]) -> None:
        """Raise `UserError`, starting with the key, if it can act on none of them."""

    def idle_in(self, contexts: Sequence[Item]) -> Iterable[Objection]:
        """What to tell the user about those that it cannot act on, or about its files. The launch goes on."""
        return ()

    def objections(self, model: ModelFacts) -> Iterable[Objection]:
        """Every reason why the model cannot carry it out. This runs before launch, so it imports no torch."""
        return ()

    def check_loaded(self, model: LocalModel, max_new_tokens: int) -> None:
        """Raise `UserError` for what only the loaded model can tell."""

    def why_no_perplexity(self) -> str | None:
        """If it leaves the human response with no probability: a clause that says why."""
        return None

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        raise NotImplementedError


def require_known(key: str, segments: Iterable[str], known: Sequence[str]) -> None:
    for segment in segments:
        if segment == EXEMPLARS and segment not in known:
            raise UserError(
                f"{key}: no segment '{segment}'. Only bias, copy_gate and a prompt can name it, in a system that has "
                "exemplars. To compare with none, set their count to 0."
            )
        if segment not in known:
            raise UserError(f"{key}: no segment '{segment}'. {suggest(segment, known)}")
