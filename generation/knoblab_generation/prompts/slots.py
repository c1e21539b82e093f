"""The paper's layout, which fine-tuned models read."""

from typing import Any, NamedTuple

from knoblab_core.schema import Schema
from knoblab_generation.prompts.passages import numbered
from knoblab_generation.prompts.tokens import Tokens, tokenize
from knoblab_generation.settings import EXEMPLARS, Segments


class _Slot(NamedTuple):
    segment: str
    marker: str  # the token that opens it
    ids: list[int]
    room: int  # for tokens after the marker
    position: int  # of the marker, when slots are padded


class Slots(Schema):
    """A start token and the knowledge, then the last turns, each behind its speaker's token."""

    knowledge_tokens: int = 32
    turn_tokens: int = 25
    turns: int = 5
    start: str = "<s>"
    speakers: tuple[str, str] = ("<speaker1>", "<speaker2>")
    padded: bool = True  # whether each slot starts at a fixed position

    @property
    def segments(self) -> list[str]:
        return ["knowledge", "history"]

    def with_exemplars(self) -> "Slots":
        return SlotsWithExemplars(**self.model_dump())

    def encode(self, tokenizer: Any, context: Segments) -> Tokens:
        ids: list[int] = []
        positions: list[int] = []
        labels: list[str] = []
        truncated = len(context["history"]) > self.turns
        for slot in self._fill(tokenizer, context):
            slot_ids = [tokenizer.convert_tokens_to_ids(slot.marker), *slot.ids[: slot.room]]
            first = slot.position if self.padded else len(ids)
            ids += slot_ids
            positions += range(first, first + len(slot_ids))
            labels += [slot.segment] * len(slot_ids)
            if len(slot.ids) > slot.room:
                truncated = True
        return Tokens(ids, positions, labels, truncated)

    def shown(self, context: Segments) -> str:
        """A line for each slot, before any is cut to its length."""
        turns = context["history"][-self.turns :]
        lines = [f"{self.start} {_knowledge(context)}"]
        for number, turn in enumerate(turns, 1):
            turns_after = len(turns) - number
            lines.append(f"{self.speakers[turns_after % 2]} {turn}")
        return "\n".join(lines)

    def _fill(self, tokenizer: Any, context: Segments) -> list[_Slot]:
        """The newest turn always has the last slot and the first speaker."""
        texts = [_knowledge(context), *context["history"][-self.turns :]]
        knowledge, *turns = tokenize(tokenizer, texts)["input_ids"]
        slots = [_Slot("knowledge", self.start, knowledge, self.knowledge_tokens, position=0)]
        for number, turn in enumerate(turns, start=self.turns - len(turns)):
            turns_after = self.turns - 1 - number
            speaker = self.speakers[turns_after % 2]
            slots.append(_Slot("history", speaker, turn, self.turn_tokens, self._position(number)))
        return slots

    def _position(self, turn: int) -> int:
        return 1 + self.knowledge_tokens + turn * (1 + self.turn_tokens)


class SlotsWithExemplars(Slots):
    """Each example's response is one more turn of the responder's, in a slot after those that training filled.

    The context keeps its tokens and their positions.
    """

    @property
    def segments(self) -> list[str]:
        return [*super().segments, EXEMPLARS]

    def shown(self, context: Segments) -> str:
        return "\n".join([super().shown(context), *(f"{self.speakers[1]} {text}" for text in context[EXEMPLARS])])

    def _fill(self, tokenizer: Any, context: Segments) -> list[_Slot]:
        slots = super()._fill(tokenizer, context)
        responses = tokenize(tokenizer, context[EXEMPLARS])["input_ids"] if context[EXEMPLARS] else []
        for number, response in enumerate(responses, start=self.turns):
            slots.append(_Slot(EXEMPLARS, self.speakers[1], response, self.turn_tokens, self._position(number)))
        return slots


def _knowledge(context: Segments) -> str:
    knowledge = context["knowledge"]
    return knowledge if isinstance(knowledge, str) else "".join(numbered(knowledge))
