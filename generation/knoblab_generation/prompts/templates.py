"""The tokens of a prompt such as `Fact: {knowledge} ...`, for models that were not trained on slots."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from knoblab_core.errors import UserError
from knoblab_generation.prompts.chat import ChatFrame
from knoblab_generation.prompts.labelling import Labelled, as_plain_text, with_special_tokens
from knoblab_generation.prompts.passages import segment_of
from knoblab_generation.prompts.tokens import Tokens, added_tokens
from knoblab_generation.prompts.wording import HISTORY, Message, Piece, Role, Wording, turns_of
from knoblab_generation.settings import EXEMPLARS, PROMPT, Segments


@dataclass(frozen=True)
class Template:
    wording: Wording
    max_tokens: int
    frame: ChatFrame | None = None
    preamble: tuple[Piece, ...] = ()  # stands before the prompt
    prompt_format: int = 2  # as in `Recipe`

    @property
    def segments(self) -> list[str]:
        return [*self.wording.segments, PROMPT]

    def check(self, tokenizer: Any) -> None:
        """Refuse a wording that the model cannot read whole, whatever the context."""
        if self.prompt_format == 1:  # it has stored responses, so it has to go on as it began
            return
        self._check_roles()
        own_words = len(self._whole(tokenizer, {}).ids)
        if own_words + len(self.wording.segments) > self.max_tokens:
            raise UserError(
                f"The prompt's own words take {own_words:,} tokens, and the model can read {self.max_tokens:,} "
                "beside its response. That leaves no room for a context: shorten model.prompt."
            )

    def encode(self, tokenizer: Any, context: Segments) -> Tokens:
        tokens = self._whole(tokenizer, context)
        truncated = len(tokens.ids) > self.max_tokens
        if truncated and self.wording.turns:
            tokens = self._whole(tokenizer, self._with_newest_turns(tokenizer, context))
        kept = self._fit(tokens.labels, context)
        return Tokens(
            ids=[tokens.ids[index] for index in kept],
            positions=list(range(len(kept))),
            labels=[tokens.labels[index] for index in kept],
            truncated=truncated,
        )

    def _check_roles(self) -> None:
        """Templates differ: some refuse a system message, and some drop it or the earlier turns without a word."""
        trials = {}
        if self.wording.system_message:
            trials["system_message"] = [_sample("system"), _sample("user")]
        if self.wording.turns:
            trials["turns"] = [_sample("user"), _sample("assistant"), _sample("user")]
        for key, messages in trials.items():
            advice = f"Remove model.{key}, and say it all in model.prompt."
            if self.frame is None:
                raise UserError(f"The model has no chat template, so it reads one text. {advice}")
            try:
                self.frame.around(messages)
            except UserError as error:
                raise UserError(f"{error} {advice}") from None

    def _whole(self, tokenizer: Any, context: Segments) -> Labelled:
        """Before any cut."""
        messages = self.wording.messages(context, self.preamble)
        if self.prompt_format == 1:
            before, after = self.frame.tokens_apart if self.frame else added_tokens(tokenizer)
            return as_plain_text(tokenizer, messages[0].pieces).between(before, after)
        return whole_tokens(tokenizer, messages, self.frame)

    def _with_newest_turns(self, tokenizer: Any, context: Segments) -> Segments:
        """As many turns as fit uncut, and the last in any case. A turn that goes takes its frame with it."""
        turns = turns_of(context)

        def fit_from(first: int) -> bool:
            labels = self._whole(tokenizer, context | {HISTORY: turns[first:]}).labels
            kept = [labels[index] for index in self._fit(labels, context)]
            return kept.count(HISTORY) == labels.count(HISTORY)

        first = bisect_left(range(len(turns) - 1), True, key=fit_from)
        return context | {HISTORY: turns[first:]}

    def _fit(self, labels: list[str], context: Segments) -> list[int]:
        """Indices of the tokens that fit. The longest segments give way: turns lose their start, texts their end.

        Within a segment of passages, the longest passages give way. An example keeps its end, which is its response.
        """
        indices: dict[str, dict[str, list[int]]] = {}  # by segment, and then by label
        for index, label in enumerate(labels):
            indices.setdefault(segment_of(label), {}).setdefault(label, []).append(index)
        kept = indices.pop(PROMPT, {}).get(PROMPT, [])
        sizes = {segment: sum(map(len, parts.values())) for segment, parts in indices.items()}
        for segment, room in _shares(sizes, self.max_tokens - len(kept)).items():
            parts = indices[segment]
            are_examples = segment == EXEMPLARS and self.wording.has_exemplars
            for label, share in _shares({label: len(own) for label, own in parts.items()}, room).items():
                own = parts[label]
                keeps_end = are_examples or isinstance(context.get(label), list)
                kept += own[len(own) - share :] if keeps_end else own[:share]
        return sorted(kept)[: self.max_tokens]


def whole_tokens(tokenizer: Any, messages: Sequence[Message], frame: ChatFrame | None) -> Labelled:
    """A model with no chat template reads one message."""
    if frame:
        return with_special_tokens(tokenizer, frame.around(messages))
    [message] = messages
    return with_special_tokens(tokenizer, message.pieces).between(*added_tokens(tokenizer))


def _shares(sizes: dict[str, int], room: int) -> dict[str, int]:
    """Even shares of the room. What the small ones do not need goes to the others."""
    shares = {}
    for served, name in enumerate(sorted(sizes, key=lambda name: sizes[name])):
        shares[name] = min(sizes[name], max(room, 0) // (len(sizes) - served))
        room -= shares[name]
    return shares


def _sample(role: Role) -> Message:
    return Message(role, [Piece("sample", "Hello.")])
