"""Words of the response, marked as errors. The rating is the sum of their severities, or their number."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from django.utils.translation import gettext
from pydantic import Field

from knoblab_annotation.language.wording import worded
from knoblab_annotation.questions import known_marks, marks
from knoblab_annotation.questions.base import (
    AnswerScale,
    AttentionCheck,
    Criterion,
    Expected,
    InvalidAnswer,
    KeyFault,
    as_texts,
)
from knoblab_annotation.questions.marks import Mark
from knoblab_core.schema import Name, plain

MAX_MARKS = 200  # in one answer
Weight = Annotated[float, Field(ge=0, le=1000)]


class Spans(Criterion):
    label = "Error spans"
    answer_hint = "words | category | severity"
    widget = "portal/widgets/spans.html"
    assets = "portal/widgets/spans_assets.html"
    seconds = 25
    marks_words = True

    categories: list[Name] = Field([], max_length=20)
    severities: dict[Name, Weight] = Field({}, max_length=9)

    def check_keys(self) -> None:
        if self.levels:
            raise KeyFault("a spans question has categories and severities, and no levels", "levels")
        for key, labels in [("categories", self.categories), ("severities", list(self.severities))]:
            folded = [plain(label) for label in labels]
            for label, same in zip(labels, folded, strict=True):
                if folded.count(same) > 1:
                    raise KeyFault(f"'{label}' appears {folded.count(same)} times", key)

    @property
    def severity_names(self) -> list[str]:
        """From the lightest. A stored table may not keep the order of its keys."""
        return sorted(self.severities, key=lambda name: (self.severities[name], name))

    @property
    def mark_labels(self) -> list[str]:
        return [*self.categories, *self.severity_names]

    def penalty(self, given: Iterable[Mark]) -> float:
        return float(sum(self.severities[mark.severity] if self.severities else 1 for mark in given))

    def widget_context(self, compared: Sequence[str]) -> dict[str, Any]:
        """The text goes as JSON, which no parser of HTML can alter, so the offsets are those of the stored text."""
        (wording,) = compared
        parts = {"category": self.categories, "severity": self.severity_names}
        choices = {part: [[tag, worded(tag)] for tag in tags] for part, tags in parts.items()}
        return {"text": _as_json(wording), "choices": _as_json(choices)}

    def read(self, value: str, wordings: list[str]) -> list[str]:
        if not value:
            raise InvalidAnswer(gettext("Please mark the errors, or choose “No errors”."))
        (text,) = wordings
        unreadable = InvalidAnswer(gettext("These marks could not be read. Please remove them and mark again."))
        try:
            given = marks.parse(value)
        except ValueError:
            raise unreadable from None
        if len(given) > MAX_MARKS:
            raise InvalidAnswer(gettext("Please make at most %(limit)s marks.") % {"limit": MAX_MARKS})
        if not all(self._fits(mark, text) for mark in given):
            raise unreadable
        if self.categories and not all(mark.category for mark in given):
            raise InvalidAnswer(gettext("Please choose a category for each mark."))
        if self.severities and not all(mark.severity for mark in given):
            raise InvalidAnswer(gettext("Please choose a severity for each mark."))
        on_words = [mark for mark in given if not mark.is_omission]
        if len(set(on_words)) < len(on_words):
            raise InvalidAnswer(gettext("Two marks are the same. Please remove one."))
        return [marks.write(given)]

    def check_expected(self, expected: Expected, text: str) -> None:
        self._known(expected, text)

    def is_right(self, answer: str, expected: Expected, text: str) -> bool:
        return known_marks.agree(marks.parse(answer), self._known(expected, text), text)

    def describe(self, expected: Expected) -> str:
        described = []
        for written in as_texts(expected):
            words, *tags = known_marks.parts(written, self.categories, self.severities)
            words = _missing() if words == known_marks.MISSING else _quoted(words)
            named = ", ".join(worded(tag) for tag in tags if tag)
            described.append(f"{words} ({named})" if named else words)
        return "; ".join(described) or gettext("No errors")

    def attention_check(self) -> AttentionCheck:
        """Not "No errors", which is the answer of someone who does not read."""
        return AttentionCheck(known_marks.MISSING, _quoted(_missing()))

    def scale(self) -> AnswerScale:
        return AnswerScale("spans", lower_is_better=self.lower_is_better is not False)

    def _fits(self, mark: Mark, text: str) -> bool:
        is_placed = 0 <= mark.start < mark.end <= len(text) or mark.start == mark.end == len(text)
        return is_placed and mark.category in ("", *self.categories) and mark.severity in ("", *self.severities)

    def _known(self, expected: Expected, text: str) -> list[Mark]:
        return [known_marks.locate(written, text, self.categories, self.severities) for written in as_texts(expected)]


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _missing() -> str:
    return gettext("Something is missing")


def _quoted(words: str) -> str:
    return gettext("“%(answer)s”") % {"answer": words}
