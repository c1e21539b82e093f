"""A rubric's criteria, each with its levels."""

import re
from typing import Any

from django import forms

from knoblab.launcher.forms.rating.tables import (
    Lines,
    Number,
    Pick,
    Table,
    TableForm,
    Text,
    Tick,
    number,
    put_unless_empty,
    rows_of,
)
from knoblab.launcher.forms.schemas import KeyPath, Places
from knoblab.launcher.forms.wizard.step import Data
from knoblab_annotation.questions import TYPES

USUAL_LEVELS = 5
SPARE_LEVELS = 2  # blank rows


class Bins(Text):
    def show(self, value: Any) -> str:
        return " | ".join(" ".join(str(score) for score in group) for group in value)

    def read(self, text: str) -> Any:
        return [[number(word) for word in re.findall(r"[^\s,]+", group)] for group in text.split("|")]


class Severities(Lines):
    def show(self, value: Any) -> str:
        if not isinstance(value, dict):
            return super().show(value)
        return super().show([f"{name} = {str(weight).removesuffix('.0')}" for name, weight in value.items()])

    def read(self, text: str) -> Any:
        """Lines that make no table stay a list, for the schema to refuse."""
        lines = super().read(text)
        pairs = [line.rpartition("=") for line in lines]
        weights = {name.strip(): number(weight.strip()) for name, _, weight in pairs}
        return weights if len(weights) == len(lines) and "" not in weights else lines


class LevelForm(TableForm):
    label = Text("Label")
    description = Text("Description")


class CriterionForm(TableForm):
    """Its table also holds its margin and its difference, and any levels that were set aside with an earlier type."""

    # It ties examples' answers to the criterion, whatever its name.
    identity = forms.CharField(widget=forms.HiddenInput, required=False)
    name = Text("Name", help_text="in exports")
    title = Text("Title", "the name", "for raters")
    type = Pick("Type", {name: kind.label for name, kind in TYPES.items()})
    question = Text("Question")
    help = Text("Help", help_text="shown in the instructions", rows=1)
    lower_is_better = Tick("Lower is better")
    margin = Number("Margin", "5% of the scale", "a smaller difference counts as none")
    difference = Number("Difference that matters", "does not decide", "to stop early on this question")
    start = Number("Score of the first level", 1)
    bins = Bins("Bins", "none", "scores that count as agreeing, such as 1 2 | 3 | 4 5")
    categories = Lines("Categories", "none", "one a line", rows=3)
    severities = Severities("Severities", "each mark counts 1", "one a line, such as major = 5", rows=3)

    def __init__(self, data: Data | None = None, prefix: str | None = None, **arguments: Any) -> None:
        super().__init__(data, prefix, **arguments)
        self.initial["identity"] = prefix
        levels = self.filled_from.get("levels", [])
        blanks: list[Table] = [{}] * max(USUAL_LEVELS - len(levels), SPARE_LEVELS)
        self.levels = rows_of(LevelForm, data, f"{prefix}-levels", levels + blanks)

    @property
    def first_name(self) -> str:
        """Before it was edited."""
        return str(self.filled_from.get("name", ""))

    @property
    def answer_field(self) -> str:
        return f"answer-{self.entered('identity')}"

    @property
    def used_keys(self) -> set[str]:
        """Of those that only some types read."""
        kind = TYPES.get(self.entered("type"))
        keys = set()
        if not kind or kind.has_levels:
            keys.add("levels")
        if not kind or kind.numbers_levels:
            keys |= {"start", "bins"}
        if not kind or kind.marks_words:
            keys |= {"categories", "severities"}
        return keys

    def table(self) -> Table:
        table = super().table()
        put_unless_empty(table, "levels", [level.table() for level in self._filled_levels()])
        return table

    def places(self, path: KeyPath) -> Places:
        places = super().places(path)
        for place, level in enumerate(self._filled_levels()):
            places |= level.places((*path, "levels", place))
        return places

    def _filled_levels(self) -> list[LevelForm]:
        return [level for level in self.levels if level.table()]
