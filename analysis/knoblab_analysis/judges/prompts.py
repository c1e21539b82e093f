"""A judge's prompt: the instructions, worked examples, context and question, in the words that raters read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase as LETTERS

from knoblab_analysis.judges import templates
from knoblab_analysis.judges.base import Case
from knoblab_analysis.judges.quoting import quoted
from knoblab_annotation.language.wording import activated, worded
from knoblab_annotation.questions import Criterion
from knoblab_annotation.questions.base import Option, readable
from knoblab_annotation.study.design import Design
from knoblab_annotation.study.rubric import Example, Sample
from knoblab_generation.prompts.wording import Piece, joined
from knoblab_generation.settings import PROMPT, Segments


@dataclass(frozen=True)
class Prompt:
    pieces: tuple[Piece, ...]  # each labelled with its field, or with `PROMPT` for the template's own words

    @property
    def text(self) -> str:
        return joined(self.pieces)


@dataclass(frozen=True)
class Prompter:
    """Fills one judge's template from a study's design."""

    design: Design
    template: str = templates.DEFAULT_TEMPLATE
    names: Sequence[str] | None = None  # of the criteria to judge. By default, all that are not free text

    @property
    def criteria(self) -> list[Criterion]:
        criteria = self.design.rubric.criteria
        if self.names is None:
            return [criterion for criterion in criteria if not criterion.is_free_text]
        return [criterion for criterion in criteria if criterion.name in self.names]

    def prompt(self, case: Case, criterion: Criterion, texts: Sequence[str], how: str = "") -> Prompt:
        """`texts` are one of a task's orders. `how` ends the question, and says in what form to answer."""
        with activated(lambda: self.design.wording):
            values = {
                "instructions": worded(self.design.rubric.instructions),
                "examples": self._examples,
                "context": self._context(case),
                "response": _responses(texts, lettered=criterion.compares_responses),
                "question": _lines(_question(criterion), how),
            }
        pieces = []
        follows_empty_field = False
        for words, field in templates.parts(self.template):
            is_gap = follows_empty_field and not words.strip()
            if not is_gap:
                pieces.append(Piece(PROMPT, words))
            if field:
                pieces.append(Piece(field, values[field]))
            follows_empty_field = field is not None and not values[field]
        return Prompt(tuple(piece for piece in pieces if piece.text))

    @cached_property
    def _examples(self) -> str:
        """The other uses hold answers that raters are tested on."""
        return "\n\n".join(self._example(example) for example in self.design.all_examples if example.use == "worked")

    def _example(self, example: Example) -> str:
        segments: Segments = {
            name: [worded(turn) for turn in segment] if isinstance(segment, list) else worded(segment)
            for name, segment in example.segments.items()
        }
        panels = [self._panel(name, segment) for name, segment in segments.items()]
        solutions = [self._solution(sample) for sample in example.responses]
        return _lines("A worked example:", *panels, *solutions, "End of the example.")

    def _solution(self, sample: Sample) -> str:
        answers = [
            f"{criterion.heading}: {criterion.describe(sample.answers[criterion.name])}"
            for criterion in self.design.rubric.criteria
            if criterion.name in sample.answers
        ]
        return _lines(
            f"Example response: {quoted(worded(sample.text))}", "; ".join(answers), worded(sample.explanation)
        )

    def _context(self, case: Case) -> str:
        panels = [self._panel(name, case.segments[name]) for name in self.design.show]
        if case.before:
            panels.insert(0, _lines("Earlier in the document:", *map(quoted, case.before)))
        if case.after:
            panels.append(_lines("Later in the document:", *map(quoted, case.after)))
        return _lines(*panels)

    def _panel(self, name: str, segment: str | list[str]) -> str:
        heading = worded(self.design.rubric.headings.get(name, readable(name)))
        if isinstance(segment, str):
            return f"{heading}: {quoted(segment)}"
        if name in self.design.passages:
            rows = [f"[{number}] {quoted(passage)}" for number, passage in enumerate(segment, 1)]
        else:  # the last turn is A's, and a response is B's
            rows = [f"{'BA'[(len(segment) - place) % 2]}: {quoted(turn)}" for place, turn in enumerate(segment)]
        return _lines(f"{heading}:", *rows)


def _responses(texts: Sequence[str], lettered: bool) -> str:
    if not lettered:
        (text,) = texts
        return f"Response: {quoted(text)}"
    return _lines(*(f"Response {LETTERS[place]}: {quoted(text)}" for place, text in enumerate(texts)))


def _question(criterion: Criterion) -> str:
    asked = f"{criterion.heading}: {worded(criterion.question)}"
    return _lines(asked, worded(criterion.help), *map(_level, criterion.options))


def _level(option: Option) -> str:
    name = f"{option.value} = {option.label}" if option.is_score else f"- {option.label}"
    return f"{name}: {option.description}" if option.description else name


def _lines(*lines: str) -> str:
    return "\n".join(line for line in lines if line)
