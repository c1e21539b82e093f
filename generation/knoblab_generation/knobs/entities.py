"""Entity memory: more attention to each name and number of a segment, until the response has mentioned it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from pydantic import Field

from knoblab_core.errors import UserError, suggest
from knoblab_core.schema import Schema
from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.base import Knob, ModelFacts, Objection, require_known
from knoblab_generation.knobs.effects import Effects, LocalModel, Vocabulary
from knoblab_generation.knobs.names import Phrase, PhraseFinder, names_and_numbers, words_of
from knoblab_generation.prompts.passages import segment_of
from knoblab_generation.prompts.spans import token_spans
from knoblab_generation.prompts.tokens import Tokens
from knoblab_generation.settings import Factor, SegmentName, Segments


class EntityBias(Schema):
    segment: SegmentName
    bias: Factor = 5
    after_mention: Factor = 1

    def found_in(self, context: Segments) -> list[str]:
        value = context[self.segment]
        texts = [value] if isinstance(value, str) else value
        return [entity for text in texts for entity in names_and_numbers(text)]

    def count_without(self, contexts: Sequence[Item]) -> int:
        return sum(not self.found_in(context.segments) for context in contexts)


class Entities(Knob):
    entities: EntityBias | None = Field(None, exclude_if=lambda entities: entities is None)

    def check_segments(self, segments: Sequence[str]) -> None:
        if self.entities:
            require_known("entities.segment", [self.entities.segment], segments)

    def check_contexts(self, contexts: Sequence[Item]) -> None:
        if not self.entities:
            return
        segment, known = self.entities.segment, list(contexts[0].segments)
        if segment not in known:  # such as one that another knob adds
            raise UserError(f"entities.segment: the data has no segment '{segment}'. {suggest(segment, known)}")
        if not any(self.entities.found_in(context.segments) for context in contexts):
            raise UserError(
                f"entities: no context has a name or a number in '{segment}', so it would do nothing. "
                "They are found by capitals and digits. For text without those, use 'bias'."
            )

    def idle_in(self, contexts: Sequence[Item]) -> Iterator[Objection]:
        if self.entities and (lacking := self.entities.count_without(contexts)):
            yield Objection(
                ("entities",),
                f"{lacking:,} of {len(contexts):,} contexts have no name or number in '{self.entities.segment}', "
                "so 'entities' does nothing there.",
            )

    def objections(self, model: ModelFacts) -> Iterator[Objection]:
        if self.entities:
            for objection in model.unread_segments("entities", [self.entities.segment]):
                yield objection._replace(key=("entities", "segment"))

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        if self.entities:
            effects.token_mask = EntityMask(self.entities, model.vocabulary)


@dataclass(frozen=True)
class EntityMask:
    settings: EntityBias
    vocabulary: Vocabulary

    def __call__(self, context: Segments, tokens: Tokens) -> "EntityMemory":
        # A tokenizer may change case and accents, so an entity is looked for as it comes back from its tokens.
        detokenize = self.vocabulary.detokenize
        phrases = {words_of(detokenize(self.vocabulary.tokenize(text))) for text in self.settings.found_in(context)}
        finder = PhraseFinder(phrases - {()})

        places: dict[Phrase, list[int]] = {}
        for stretch in self._stretches(tokens):
            ids = [tokens.ids[place] for place in stretch]
            spans = token_spans(ids, detokenize)
            for found in finder.find(detokenize(ids)):
                places.setdefault(found.phrase, []).extend(stretch[spans.covering(found.start, found.end)])
        return EntityMemory(self, places, PhraseFinder(places, ignore_case=True))

    def _stretches(self, tokens: Tokens) -> Iterator[list[int]]:
        """The places of the segment's tokens, in unbroken runs."""
        for label, places in groupby(range(len(tokens.ids)), key=tokens.labels.__getitem__):
            if segment_of(label) == self.settings.segment:
                yield list(places)


@dataclass(frozen=True)
class EntityMemory:
    """The entities of one input."""

    mask: EntityMask
    places: dict[Phrase, list[int]]  # of each one's tokens, wherever the segment has it
    mentions: PhraseFinder

    def __call__(self, written: Sequence[int]) -> dict[int, float]:
        """The whole text is read again, since "Rome" stops being a mention when it goes on to "Romeo"."""
        settings = self.mask.settings
        mentioned = {found.phrase for found in self.mentions.find(self.mask.vocabulary.detokenize(written))}
        return {
            place: settings.after_mention if phrase in mentioned else settings.bias
            for phrase, places in self.places.items()
            for place in places
        }
