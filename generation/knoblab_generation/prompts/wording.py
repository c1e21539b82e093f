"""What a model is told, as text: a prompt such as `Fact: {knowledge} ...`, filled in and divided into messages."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from string import Formatter
from typing import Literal, NamedTuple

from knoblab_generation.prompts.passages import numbered, passage_label
from knoblab_generation.settings import EXEMPLARS, PROMPT, Segments

DEFAULT_TEMPLATE = "Read the dialog and the fact, then write B's reply.\nDialog:\n{history}\nFact: {knowledge}\nB:"
HISTORY = "history"
OPENING = "(The conversation begins.)"  # many chat templates and servers refuse a chat that the assistant opens

Role = Literal["system", "user", "assistant"]


class Piece(NamedTuple):
    """A stretch of a prompt."""

    segment: str  # or the label of one of its passages
    text: str


class Message(NamedTuple):
    role: Role
    pieces: list[Piece]

    @property
    def text(self) -> str:
        return joined(self.pieces)


@dataclass(frozen=True)
class Wording:
    prompt: str
    system_message: str | None = None
    turns: bool = False  # earlier turns are messages of their own, and the prompt's {history} is the last turn
    passages: tuple[str, ...] = ()  # the segments that are lists of passages. Any other list is a dialogue
    has_exemplars: bool = False  # retrieved ones, and not a segment of the data that has their name

    def with_exemplars(self, count: int) -> "Wording":
        """They stand before the prompt, unless it or the system message places them. None leave no trace."""
        prompt = self.prompt
        if EXEMPLARS not in self.segments:
            prompt = ("Examples:\n{exemplars}\n\n" if count else "{exemplars}") + prompt
        return replace(self, prompt=prompt, passages=(*self.passages, EXEMPLARS), has_exemplars=True)

    @property
    def segments(self) -> list[str]:
        """Those of a context that it holds."""
        return template_segments(self.system_message or "") + template_segments(self.prompt)

    def messages(self, context: Segments, preamble: Sequence[Piece] = ()) -> list[Message]:
        """The last is the user's: the `preamble`, and then the prompt."""
        messages = []
        if self.system_message:
            messages.append(Message("system", _fill(self.system_message, context, self.passages)))
        if self.turns:
            *earlier, last = turns_of(context) or [""]
            messages += _exchange(earlier)
            context = context | {HISTORY: last}
        messages.append(Message("user", [*preamble, *_fill(self.prompt, context, self.passages)]))
        return messages

    def shown(self, context: Segments) -> str:
        """Several messages stand each under its role."""
        messages = self.messages(context)
        if len(messages) == 1:
            return messages[0].text
        return "\n\n".join(f"[{message.role}]\n{message.text}" for message in messages)


def default_template(segments: Collection[str], turns: bool = False) -> str:
    """A prompt that holds all these segments. The order in which they are given makes no difference."""
    others = sorted(set(segments) - {HISTORY, "knowledge"})
    if "knowledge" in segments:
        others.append("knowledge")
    lines = [f"{heading(name)}: {{{name}}}" for name in others]
    if turns:
        return "\n\n".join([*lines, "{history}"])
    if HISTORY not in segments:
        return "\n".join(["Read the following, then write a response.", *lines, "Response:"])
    subject = "the dialog and the fact" if "knowledge" in segments else "the dialog"
    return "\n".join([f"Read {subject}, then write B's reply.", "Dialog:", "{history}", *lines, "B:"])


def heading(segment: str) -> str:
    return "Fact" if segment == "knowledge" else segment.replace("_", " ").capitalize()


def template_segments(template: str) -> list[str]:
    return [name for _, name, _, _ in Formatter().parse(template) if name is not None]


def turns_of(context: Segments) -> list[str]:
    history = context.get(HISTORY, [])
    return history if isinstance(history, list) else [history]


def joined(pieces: Sequence[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def _fill(template: str, context: Segments, passages: Collection[str]) -> list[Piece]:
    pieces = []
    for words, name, _, _ in Formatter().parse(template):
        pieces.append(Piece(PROMPT, words))
        if name is None:
            continue
        value = context.get(name, "")
        if isinstance(value, str):
            pieces.append(Piece(name, value))
        elif name in passages:
            pieces += [Piece(passage_label(name, number), line) for number, line in enumerate(numbered(value), 1)]
        else:
            pieces.append(Piece(name, _dialogue(value)))
    return pieces


def _dialogue(turns: list[str]) -> str:
    """The last turn is always A's, so the model always answers as B."""
    lines = []
    for index, turn in enumerate(turns):
        turns_after = len(turns) - 1 - index
        speaker = "A" if turns_after % 2 == 0 else "B"
        lines.append(f"{speaker}: {turn}")
    return "\n".join(lines)


def _exchange(turns: list[str]) -> list[Message]:
    """Messages that begin with the user's and end with the assistant's."""
    pieces = [Piece(HISTORY, turn) for turn in turns]
    if len(pieces) % 2 == 1:
        pieces.insert(0, Piece(PROMPT, OPENING))
    return [Message("user" if index % 2 == 0 else "assistant", [piece]) for index, piece in enumerate(pieces)]
