"""The Rating step: whether people rate, on which terms, with which rubric, and beside which judges."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

from django import forms
from pydantic import ValidationError

from knoblab.experiments import pricing
from knoblab.experiments.file import ExperimentFile, Resolved, resolve
from knoblab.launcher import judges, summary
from knoblab.launcher.forms.rating import sources
from knoblab.launcher.forms.rating.editor import Editor, Parts
from knoblab.launcher.forms.rating.judges import Judges
from knoblab.launcher.forms.rating.material import Material
from knoblab.launcher.forms.rating.tables import Table, as_entered, put_unless_empty
from knoblab.launcher.forms.schemas import KeyPath, Places, add_fault
from knoblab.launcher.forms.wizard.step import VERSION, Data, Files, Step
from knoblab.launcher.models import Draft
from knoblab_analysis.judges.spec import JudgeSpec
from knoblab_annotation.models import Study
from knoblab_annotation.questions import TYPES
from knoblab_annotation.questions.base import KeyFault
from knoblab_annotation.study import amendments, studies
from knoblab_annotation.study.design import Design, RatingSpec
from knoblab_core.errors import UserError
from knoblab_core.faults import faults_of
from knoblab_core.schema import Schema, plain

NAMED_KEY = re.compile(r"rating\.(?P<key>\w+)")  # at the start of a message
NOTHING_DECIDES = (
    "To stop early, give a difference that matters at a question below. Or else clear the looks and the baseline."
)
JUDGES_NEED_IT = "The judges answer this rubric, so tick this again or remove them. Nobody has to be invited to rate."


class SwitchForm(forms.Form):
    rated = forms.BooleanField(label="Have people rate the responses", required=False)
    material = forms.CharField(widget=forms.HiddenInput, required=False)
    start_from = forms.CharField(label="Start from another rubric", required=False)


class RatingStep(Step):
    """While rating is switched off, all that was entered for it waits in `Draft.set_aside`, valid or not."""

    name = "rating"

    def __init__(self, draft: Draft, data: Data | None = None, files: Files | None = None) -> None:
        super().__init__(draft, data, files)
        self.unread_rubric = ""
        self.material = self._material() if self.data is None else Material.from_json(self.data.get("material") or "")
        initial = {"rated": "rating" in draft.spec, "material": self.material.model_dump_json()}
        self.switch = SwitchForm(self.data, initial=initial)
        self.switch.fields["start_from"].widget = forms.Select(choices=[("", "None"), *sources.offered(draft).items()])
        self.editor = Editor(self._stored(), self.material, self.data)
        self.judges = self._judges()

    def is_valid(self) -> bool:
        if not self.switch.is_valid() or not self.editor.criteria.management_form.is_valid():
            return False
        if not self.switch["rated"].value():
            if self.rated_study:
                self.switch.add_error("rated", "People have rated, so this stays on. Close the study to end rating.")
            elif self.judges.tables():
                self.switch.add_error("rated", JUDGES_NEED_IT)
            return not self.switch.errors
        if self.switch["start_from"].value():
            self.switch.add_error("start_from", "Press “Use this rubric” to change to it, or choose none.")
        if not self._has_faults():
            self._check(self.editor.parts())
        if not self._has_faults():
            self._check_judges()
        return not self._has_faults()

    def save(self) -> None:
        parts = self.editor.parts()
        spec = self.draft.spec
        if self.switch["rated"].value():
            spec["rating"] = sources.written(self.draft, parts)
            self.draft.set_aside.pop("rating", None)
            self.draft.set_aside["scales"] = parts.scales
        else:
            spec.pop("rating", None)
            self.draft.set_aside["rating"] = asdict(parts)
        put_unless_empty(spec, "judges", self.judges.tables())
        self.draft.spec = spec

    def context(self) -> dict[str, Any]:
        parts = self.editor.parts()
        context: dict[str, Any] = {
            "switch": self.switch,
            "editor": self.editor,
            "terms": self.editor.terms,
            "judges": self.judges,
            "unread_rubric": self.unread_rubric,
            "strings": len(parts.terms.get("strings", {})),
            "outdated_example": sources.with_outdated_example(parts.rubric),
            "has_begun": bool(self.rated_study),
            "levelled_types": " ".join(name for name, kind in TYPES.items() if kind.has_levels),
            "numbered_types": " ".join(name for name, kind in TYPES.items() if kind.numbers_levels),
            "scoring_types": " ".join(name for name, kind in TYPES.items() if not kind.marks_words),
            "marking_types": " ".join(name for name, kind in TYPES.items() if kind.marks_words),
        }
        if self.data is None:
            context |= self._consequences()
            context |= self._judges_outlook()
        prompts = context["outlook"].prompts if context.get("outlook") else {}
        context["judge_rows"] = [(form, prompts.get(form.entered("name"))) for form in self.judges.rows]
        return context

    def with_chosen_rubric(self) -> RatingStep:
        """This bound step, with the rubric of its `start_from`."""
        choice = self.switch["start_from"].value()
        if choice not in sources.offered(self.draft):
            return self
        parts = sources.replaced(self.draft, self.editor.parts(), choice)
        data = as_entered(Editor(parts, self.material).forms())
        data.update({"rated": "on", "material": self.material.model_dump_json()})
        for name, values in self.data.lists() if self.data else []:
            if name == VERSION or name.startswith("judges-"):
                data.setlist(name, values)
        return RatingStep(self.draft, data)

    @cached_property
    def rated_study(self) -> Study | None:
        """The study that the draft adds to, if people have rated in it."""
        experiment = self.draft.experiment
        return Study.objects.get(experiment=experiment) if studies.has_begun(experiment) else None

    @cached_property
    def earlier_steps(self) -> tuple[ExperimentFile, Resolved] | None:
        """What the draft comes to without rating, unless it has a fault there."""
        try:
            return self.resolved(None)
        except UserError:
            return None

    def resolved(self, rating: Table | None, judges: Sequence[Table] = ()) -> tuple[ExperimentFile, Resolved]:
        """The draft with this [rating] and these judges."""
        spec = ExperimentFile.from_dict(self.draft.spec | {"rating": rating, "judges": list(judges)}, "")
        return spec, resolve(spec, self.draft.contexts(spec.data), self.draft.inputs().read)

    def _judges(self) -> Judges:
        """Input from a page that had no place for judges leaves the draft's as they are."""
        criteria = list(self.editor.criteria)
        saved = Judges(self.draft.spec.get("judges", []), criteria)
        if self.data is None:
            return saved
        if "judges-TOTAL_FORMS" not in self.data:
            for name, values in as_entered(saved.forms()).lists():
                self.data.setlist(name, values)
        return Judges([], criteria, self.data)

    def _material(self) -> Material:
        if not self.earlier_steps:
            return Material()
        spec, resolved = self.earlier_steps
        first = resolved.items[0].segments
        return Material(
            systems=[system.name for system, _ in spec.expanded],
            segments=spec.data.shown,
            conversations=[name for name, segment in first.items() if isinstance(segment, list)],
        )

    def _stored(self) -> Parts:
        try:
            return sources.stored(self.draft)
        except UserError as error:
            self.unread_rubric = str(error)
            return sources.opened(self.draft, self.draft.spec.get("rating", {}) | {"rubric": {}})

    def _consequences(self) -> dict[str, Any]:
        """Of what is saved."""
        if "rating" not in self.draft.spec or self.unread_rubric:
            return {}
        if not self.earlier_steps:
            return {"waits_for_earlier_steps": True}
        try:
            spec, resolved = self.resolved(self.draft.spec["rating"])
            corrections = self._corrections(resolved.design)
            summary.check_change(self.draft)
            imported = summary.imported_responses(self.draft, spec, resolved)
            return {"corrections": corrections, "price": pricing.price(self.draft.experiment, spec, resolved, imported)}
        except UserError as error:
            return {"fault": error}

    def _judges_outlook(self) -> dict[str, Any]:
        """Of what is saved."""
        saved = self.draft.spec
        if not saved.get("judges") or not self.earlier_steps:
            return {}
        try:
            return {"outlook": judges.outlook(self.draft, *self.resolved(saved.get("rating"), saved["judges"]))}
        except UserError as error:
            return {"judges_fault": error}

    def _corrections(self, design: Design | None) -> list[amendments.Correction]:
        return amendments.check(self.rated_study, design) if self.rated_study and design else []

    def _has_faults(self) -> bool:
        return any(form.errors for form in [self.switch, *self.editor.forms(), *self.judges.forms()])

    def _check(self, parts: Parts) -> None:
        if "stop_early" in parts.terms and not parts.terms["stop_early"].get("differences"):
            self.editor.terms.add_error("looks", NOTHING_DECIDES)
            return
        places = self.editor.places()
        terms = self._validated(RatingSpec, parts.terms | {"rubric": parts.rubric}, places)
        if not terms or not self.earlier_steps:
            return
        material = self._material()
        try:
            keys = terms.design_keys(material.systems, material.segments, self.draft.inputs().read)
            if self._validated(Design, keys, places):
                _, resolved = self.resolved(sources.written(self.draft, parts))
                self._corrections(resolved.design)
        except amendments.Refused as error:
            self._add_message(error.path, str(error))
        except UserError as error:
            named = NAMED_KEY.match(str(error))
            self._add_message((named["key"],) if named else (), str(error))

    def _check_judges(self) -> None:
        """Each by itself, and then against the rubric, its model and what it has judged already."""
        names = set()
        for form in self.judges.rows:
            judge = self._validated(JudgeSpec, form.table(), form.places(()))
            if judge and plain(judge.name) in names:
                form.add_error("name", "Another judge has this name.")
            elif judge:
                names.add(plain(judge.name))
        if not names or self._has_faults() or not self.earlier_steps:
            return
        places = self.judges.places()
        try:
            spec, resolved = self.resolved(sources.written(self.draft, self.editor.parts()), self.judges.tables())
            for fault in judges.faults(self.draft, spec, resolved):
                add_fault(self.switch, places, fault.path, fault.message)
        except UserError as error:
            add_fault(self.switch, places, ("judges",), str(error))

    def _validated[S: Schema](self, schema: type[S], values: Table, places: Places) -> S | None:
        try:
            return schema.model_validate(values)
        except ValidationError as error:
            causes = [details.get("ctx", {}).get("error") for details in error.errors()]
            inner_paths = {str(cause): cause.path for cause in causes if isinstance(cause, KeyFault)}
            for fault in faults_of(error):
                add_fault(self.editor.terms, places, fault.path + inner_paths.get(fault.message, ()), fault.message)
            return None

    def _add_message(self, path: KeyPath, message: str) -> None:
        """One that names its key itself, at the field nearest to that."""
        places = self.editor.places()
        while path not in places:
            path = path[:-1]
        form, field = places[path]
        form.add_error(field, message)
