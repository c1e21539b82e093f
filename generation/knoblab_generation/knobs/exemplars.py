"""Semantic exemplars (Gupta et al., 2021): the nearest examples in a file, as one more segment of the input."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Self

from pydantic import Field

from knoblab_core.errors import UserError
from knoblab_core.schema import Name, Schema
from knoblab_generation.data.contexts import Item, Read
from knoblab_generation.data.examples import ExampleFile, Reading, pool_of
from knoblab_generation.data.options import RESPONSE, DataSpec
from knoblab_generation.data.retrieval import Match
from knoblab_generation.data.tables import ID_COLUMNS
from knoblab_generation.knobs.base import Knob, Objection, require_known
from knoblab_generation.knobs.effects import Effects, LocalModel
from knoblab_generation.prompts.examples import worded_example
from knoblab_generation.settings import EXEMPLARS, FileName, SegmentName

MAX_COUNT = 20
AS_THE_DATA = "The file is read like the data, unless exemplars has its own segments, response, id, group or quotes."


class Retrieval(Schema):
    file: ExampleFile
    count: int
    responses_only: bool = False

    def matches(self, context: Item) -> list[Match]:
        found = pool_of(self.file).nearest(context, self.count) if self.count else []
        if len(found) < self.count:
            raise self._too_few(context, len(found))
        return found

    def texts(self, context: Item, has_slots: bool) -> list[str]:
        """A slot has room for a response alone."""
        examples = [match.example for match in self.matches(context)]
        if self.responses_only or has_slots:
            return [example.reference for example in examples]
        return [worded_example(example, self.file.reading.segments, self.file.reading.turns) for example in examples]

    def check_enough(self, contexts: Sequence[Item]) -> None:
        pool = pool_of(self.file)
        if pool.always_eligible >= self.count:
            return
        for context in contexts:
            if (eligible := pool.eligible(context)) < self.count:
                raise self._too_few(context, eligible)

    def check_no_copies(self, contexts: Sequence[Item]) -> None:
        pool = pool_of(self.file)
        for context in contexts if self.count else ():
            if copy := pool.partial_copy(context):
                raise UserError(
                    f"exemplars: the example '{copy.item_id}' of {self.file.name} is the context '{context.item_id}' "
                    "with a segment left empty, so it would give the human response away. Fill it in, or remove it."
                )

    def _too_few(self, context: Item, eligible: int) -> UserError:
        return UserError(
            f"exemplars.count is {self.count}, but {self.file.name} has only {eligible} for the context "
            f"'{context.item_id}', apart from that context and its own group or dialogue. Add examples, or lower it."
        )


class ExemplarsSpec(Schema):
    """As an experiment file writes it. Where it says nothing, the file is read as [data] says."""

    path: FileName
    count: int = Field(2, ge=0, le=MAX_COUNT)
    responses_only: bool = False
    segments: dict[SegmentName, Name] = {}
    response: Name | None = None
    id: Name | None = None
    group: Name | None = None
    quotes: bool | None = None
    lists: bool | None = None

    def resolve(self, data: DataSpec, read_by_model: Collection[str], read: Read) -> Retrieval:
        """A segment that the model does not read has no part in choosing examples, or in showing them."""
        if EXEMPLARS in data.segments:
            raise UserError(f"exemplars: the data has a segment called '{EXEMPLARS}' already. Rename that one.")
        if self.group and not data.group:
            raise UserError("exemplars.group: the contexts have no groups to compare with. Set data.group too.")
        require_known("exemplars.segments", self.segments, list(data.segments))
        names = sorted(name for name in data.prompted if name in read_by_model) or sorted(data.prompted)
        columns = data.segments | self.segments
        reading = Reading(
            segments={name: columns[name] for name in names},
            response=self.response or next(iter(data.response_columns), RESPONSE),
            id=self.id or (None if data.lines or data.id in ID_COLUMNS else data.id),
            group=self.group or data.group,
            turns=[name for name in names if name in data.turns],
            passages=[name for name in names if name in data.passages],
            graphs=[name for name in names if name in data.graphs],
            quotes=data.quotes if self.quotes is None else self.quotes,
            lists=data.lists if self.lists is None else self.lists,
        )
        file = ExampleFile.of(self.path, read(self.path), reading)
        try:
            pool_of(file)
        except UserError as error:
            raise UserError(f"exemplars: {error} {AS_THE_DATA}") from None
        return Retrieval(file=file, count=self.count, responses_only=self.responses_only)


class WrittenExemplars(Schema):
    exemplars: ExemplarsSpec | None = Field(None, exclude_if=lambda spec: spec is None)


class Exemplars(Knob):
    """It changes the input, and not the model: see `Recipe.input_for`."""

    written = WrittenExemplars
    needs_local_model = False

    exemplars: Retrieval | None = Field(None, exclude_if=lambda retrieval: retrieval is None)

    @classmethod
    def resolve(cls, system: Any, seed: int, read: Read) -> Self:
        """Off. `recipes.resolve` turns it on, since that takes [data] and the prompt."""
        return cls()

    def summary(self) -> dict[str, Any]:
        keys = super().summary()
        if self.exemplars:
            keys["exemplars"]["file"] = self.exemplars.file.name
        return keys

    def check_contexts(self, contexts: Sequence[Item]) -> None:
        if self.exemplars:
            self.exemplars.check_enough(contexts)
            self.exemplars.check_no_copies(contexts)

    def idle_in(self, contexts: Sequence[Item]) -> Iterator[Objection]:
        if not self.exemplars:
            return
        file = self.exemplars.file
        for name in pool_of(file).empty_segments:
            yield Objection(
                ("exemplars",),
                f"The column '{file.reading.segments[name]}' of {file.name} is empty, so examples are chosen and shown "
                f"without '{name}'.",
            )

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        pass
