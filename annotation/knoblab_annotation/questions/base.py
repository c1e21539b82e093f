"""What every question type has, and what each has to provide."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import pydantic
from django.utils.translation import gettext
from pydantic import Field, StringConstraints, model_validator

from knoblab_annotation.language.wording import worded
from knoblab_core.schema import Name, Schema

Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000, pattern=r"^[^\x00]*$")]
Expected = int | str | list[int | str]  # one right answer or several; on a slider, the ends of a range


class InvalidAnswer(Exception):
    """Its message is shown to the rater, at the question."""


class KeyFault(ValueError):
    """Found by a check of a whole table, but to be mended at one of its keys. A form shows it at that field."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


class Level(Schema):
    label: Name
    description: Prose = ""


@dataclass(frozen=True)
class Option:
    """An answer that can be picked."""

    value: str  # what the form sends
    key: str  # on the keyboard
    label: str
    description: str = ""
    is_score: bool = False  # raters see the value too


@dataclass(frozen=True)
class AttentionCheck:
    expected: Expected
    wording: str  # completes "choose ... for fluency"


@pydantic.dataclasses.dataclass(frozen=True)
class AnswerScale:
    """What the analysis needs to know of a criterion. Its type is one of the scales that the analysis has."""

    type: Literal["yes_no", "likert", "slider", "choice", "best", "text", "spans"]
    low: int = 0
    high: int = 1
    choices: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    bins: list[list[int]] = field(default_factory=list)
    lower_is_better: bool | None = None


class Criterion(Schema):
    """One question of a rubric. A subclass declares any further rubric keys as fields."""

    label: ClassVar[str]  # in the launcher
    answer_hint: ClassVar[str] = ""  # in the launcher: how an example's right answer is written
    widget: ClassVar[str]  # a template
    assets: ClassVar[str] = ""  # a template for the head of a page that has the widget
    seconds: ClassVar[float]  # to answer it for one response, in the cost estimate
    has_levels: ClassVar[bool] = False  # whether it reads the key `levels`
    numbers_levels: ClassVar[bool] = False  # whether it reads the keys `start` and `bins`
    stores_labels: ClassVar[bool] = False  # whether an answer is stored as the label of its level
    marks_words: ClassVar[bool] = False  # whether its widget shows the response, with `categories` and `severities`
    is_free_text: ClassVar[bool] = False
    compares_responses: ClassVar[bool] = False  # asked once for a page, and not under each response

    name: Name
    title: Name | None = Field(None, exclude_if=lambda title: title is None)
    question: Annotated[Prose, StringConstraints(min_length=1)]
    type: str
    help: Prose = ""
    lower_is_better: bool | None = Field(None, exclude_if=lambda given: given is None)
    # Stored designs hold these three keys for a criterion of any type.
    levels: list[Level] = Field([], max_length=20)  # a Likert scale's from low to high; choices; a slider's anchors
    start: int = Field(1, ge=-10, le=10)  # the score of a Likert scale's first level
    bins: list[list[int]] = []

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        self.check_keys()
        scale = self.scale()  # a type whose answers cannot be analysed fails now, and not after people have rated
        if self.lower_is_better and not scale.lower_is_better:
            raise KeyFault(
                f"lower_is_better needs scores, which a {self.type} question does not have", "lower_is_better"
            )
        binned = [score for group in self.bins for score in group]
        if self.bins and (binned != self.scores or [] in self.bins):
            raise KeyFault(f"bins must hold each score of a Likert scale once, in order: {self.scores}", "bins")
        return self

    @cached_property
    def as_json(self) -> str:
        """A key for caches."""
        return self.model_dump_json()

    def check_keys(self) -> None:
        """Raise ValueError if the rubric's keys do not fit this type."""

    @property
    def heading(self) -> str:
        """What raters know it by."""
        return worded(self.title or readable(self.name))

    @property
    def scores(self) -> list[int]:
        """The scores that `bins` may group."""
        return []

    @property
    def options(self) -> list[Option]:
        """The answers that the instructions can explain."""
        return []

    @property
    def has_descriptions(self) -> bool:
        return any(option.description for option in self.options)

    @property
    def level_labels(self) -> list[str]:
        return [level.label for level in self.levels]

    @property
    def mark_labels(self) -> list[str]:
        """The categories and severities of marks. Answers are stored as these."""
        return []

    def widget_context(self, compared: Sequence[str]) -> dict[str, Any]:
        """What the widget needs besides `criterion`, `name` and `value`, given the wordings that it quotes."""
        return {}

    @abstractmethod
    def read(self, value: str, wordings: list[str]) -> list[str]:
        """From a form's value, the answer to store for each wording that was asked about. Raises InvalidAnswer."""

    def refill(self, answers: list[str]) -> str:
        """The reverse of `read`."""
        return answers[0]

    def accepted(self, expected: Expected) -> list[str]:
        """The stored answers that count as right. Raises ValueError if an example expects the impossible."""
        return self._listed(expected, possible=[option.value for option in self.options])

    def check_expected(self, expected: Expected, text: str) -> None:
        """Raise ValueError if an example with this text expects the impossible."""
        self.accepted(expected)

    def is_right(self, answer: str, expected: Expected, text: str) -> bool:
        return answer in self.accepted(expected)

    def describe(self, expected: Expected) -> str:
        """The right answers, as raters are told them."""
        return either(self.accepted(expected))

    def attention_check(self) -> AttentionCheck | None:
        """An answer that neither end of the scale, pressed throughout, would give."""
        return None

    @abstractmethod
    def scale(self) -> AnswerScale: ...

    def _listed(self, expected: Expected, possible: list[str]) -> list[str]:
        answers = as_texts(expected)
        if not answers or not set(answers) <= set(possible):
            raise ValueError(f"{expected!r} is no answer to '{self.name}'")
        return answers


def as_texts(expected: Expected) -> list[str]:
    given = expected if isinstance(expected, list) else [expected]
    return [str(answer) for answer in given]


def require(value: str) -> None:
    if not value:
        raise InvalidAnswer(gettext("Please answer this question."))


def either(answers: list[str]) -> str:
    joined, *others = answers
    for other in others:
        joined = gettext("%(one)s or %(other)s") % {"one": joined, "other": other}
    return joined


def readable(name: str) -> str:
    """`error_type` as "Error type"."""
    words = name.replace("_", " ").strip() or name
    return words[0].upper() + words[1:]
