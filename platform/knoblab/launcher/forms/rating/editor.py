"""All the forms for [rating], and the way from its table to them and back."""

import copy
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django import forms

from knoblab.launcher.forms.rating.criteria import CriterionForm
from knoblab.launcher.forms.rating.examples import IN_RUBRIC, ExampleForm
from knoblab.launcher.forms.rating.material import Material
from knoblab.launcher.forms.rating.tables import Table, TableForm, Text, drop, get, put, put_unless_empty, rows_of
from knoblab.launcher.forms.rating.terms import TermsForm
from knoblab.launcher.forms.schemas import KeyPath, Places
from knoblab.launcher.forms.wizard.step import Data
from knoblab_annotation.questions.base import readable
from knoblab_annotation.study.rubric import USUAL_HEADINGS, Rubric

SCALE_KEYS = {"levels", "start", "bins", "categories", "severities"}
# The fields of a criterion's form whose values stand in [rating], in a table by criterion.
BY_CRITERION: dict[str, KeyPath] = {"margin": ("margins",), "difference": ("stop_early", "differences")}
SET_ASIDE = "<set aside>"  # in a criterion's table: those of its keys that are not in the file
# Examples beyond these get no fields, since the server limits a request's fields, and takes 2.5 MB of them.
MAX_EXAMPLE_FIELDS = 2_500
MAX_EXAMPLE_CHARACTERS = 150_000
FIELDS_OF_A_ROW = 8  # besides its answers and segments


@dataclass
class Parts:
    """[rating], with its rubric as a table."""

    terms: Table
    rubric: Table
    source: str = ""  # the built-in rubric or file that the table was read from
    scales: dict[str, Table] = field(default_factory=dict)  # by criterion: the keys that its type has no use for


class RubricForm(TableForm):
    DEFAULTS: ClassVar[Table] = {"title": Rubric.model_fields["title"].default}

    source = forms.CharField(widget=forms.HiddenInput, required=False)
    known = forms.JSONField(widget=forms.HiddenInput, required=False)  # the criteria's names before any was removed
    title = Text("Title")
    instructions = Text("Instructions", help_text="Markdown", rows=5)

    def __init__(self, data: Data | None, material: Material, **arguments: Any) -> None:
        super().__init__(data, prefix="rubric", **arguments)
        self.headings = []
        for place, name in enumerate(material.segments):
            heading = Text(f"Heading over “{name}”", USUAL_HEADINGS.get(name, readable(name)))
            self.hold(f"heading{place}", heading, ("labels", name))
            self.headings.append(self[f"heading{place}"])


class Editor:
    """Filled from `parts`, or bound to `data`."""

    def __init__(self, parts: Parts, material: Material, data: Data | None = None) -> None:
        terms = copy.deepcopy(parts.terms)
        rubric = dict(parts.rubric)
        criteria = []
        for criterion in rubric.pop("criteria", []):
            criteria.append(_with_extras(criterion, parts.scales, terms))

        examples = [example | {IN_RUBRIC: True} for example in rubric.get("examples", [])] + terms.get("examples", [])
        self.example_count = len(examples)
        self.shows_examples = _fit(examples, len(criteria)) if data is None else "examples-TOTAL_FORMS" in data
        rubric.pop("examples", None)
        terms.pop("examples", None)
        self._parts = parts

        self.terms = TermsForm(data, material, initial={"table": terms})
        self.rubric = RubricForm(data, material, initial={"table": rubric})
        self.rubric.initial.update(source=parts.source, known=[each.get("name") for each in criteria])
        self.criteria = rows_of(CriterionForm, data, "criteria", criteria)
        self.examples = rows_of(
            ExampleForm,
            data if self.shows_examples else None,
            "examples",
            examples if self.shows_examples else [],
            material=material,
            criteria=list(self.criteria),
            known=set(self.rubric.entered("known") or []),
        )

    def forms(self) -> Iterator[forms.BaseForm]:
        yield self.terms
        yield self.rubric
        yield self.criteria.management_form
        for criterion in self.criteria:
            yield criterion
            yield criterion.levels.management_form
            yield from criterion.levels
        if self.shows_examples:
            yield self.examples.management_form
        for example in self.examples:
            yield example
            yield example.samples.management_form
            yield from example.samples

    def parts(self) -> Parts:
        """As entered, whether valid or not."""
        parts = Parts(self.terms.table(), self.rubric.table(), self.rubric.entered("source"))
        parts.rubric["criteria"] = [_without_extras(form, parts) for form in self.criteria]
        of_rubric = [form.table() for form in self.examples if form.in_rubric]
        of_terms = [form.table() for form in self.examples if not form.in_rubric]
        if not self.shows_examples:
            of_rubric = copy.deepcopy(self._parts.rubric.get("examples", []))
            of_terms = copy.deepcopy(self._parts.terms.get("examples", []))
        put_unless_empty(parts.rubric, "examples", of_rubric)
        put_unless_empty(parts.terms, "examples", of_terms)
        return parts

    def places(self) -> Places:
        """By their keys within [rating]."""
        places = self.terms.places(()) | self.rubric.places(("rubric",))
        places[("stop_early",)] = (self.terms, "looks")
        for place, criterion in enumerate(self.criteria):
            places |= criterion.places(("rubric", "criteria", place))
            for name, key in BY_CRITERION.items():
                places[*key, criterion.entered("name")] = (criterion, name)
        for place, example in enumerate(form for form in self.examples if form.in_rubric):
            places |= example.places(("rubric", "examples", place))
        for place, example in enumerate(form for form in self.examples if not form.in_rubric):
            places |= example.places(("examples", place))
        return places


def _with_extras(criterion: Table, scales: dict[str, Table], terms: Table) -> Table:
    """It takes the criterion's margin and difference out of `terms`."""
    name = criterion.get("name", "")
    aside = {key: value for key, value in scales.get(name, {}).items() if key not in criterion}
    table = criterion | aside | {SET_ASIDE: list(aside)}
    for extra, key in BY_CRITERION.items():
        value = get(terms, (*key, name))
        if value is not None:
            table[extra] = value
            drop(terms, (*key, name))
    return table


def _without_extras(form: CriterionForm, parts: Parts) -> Table:
    """It puts them into `parts`. A key that the file itself gave to this type stays, used or not."""
    table = form.table()
    name = table.get("name", "")
    for extra, path in BY_CRITERION.items():
        if extra in table:
            put(parts.terms, (*path, name), table.pop(extra))
    was_aside = table.pop(SET_ASIDE, [])
    has_same_type = table.get("type") == form.filled_from.get("type")
    for key in sorted(SCALE_KEYS - form.used_keys):
        was_in_file = has_same_type and key in form.filled_from and key not in was_aside
        if key in table and not was_in_file:
            parts.scales.setdefault(name, {})[key] = table.pop(key)
    return table


def _fit(examples: list[Table], criteria: int) -> bool:
    rows = sum(1 + len(example.get("responses", [])) for example in examples)
    fields = rows * (FIELDS_OF_A_ROW + criteria)
    return fields <= MAX_EXAMPLE_FIELDS and len(json.dumps(examples)) <= MAX_EXAMPLE_CHARACTERS
