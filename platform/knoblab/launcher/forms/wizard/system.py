"""One system of a draft, as a form that is put together from parts: knobs and a model, or a file of responses."""

from collections.abc import Sequence
from typing import Any, Protocol

from django import forms

from knoblab.launcher.forms.knobs.section import Section, field_at_fault
from knoblab.launcher.forms.knobs.sections import SECTIONS, ExemplarFields
from knoblab.launcher.forms.knobs.weights import Weights
from knoblab.launcher.forms.schemas import KeyPath, Places
from knoblab.launcher.forms.wizard.imported import Imported
from knoblab.launcher.forms.wizard.own_model import OwnModel
from knoblab.launcher.forms.wizard.values import Table, Text
from knoblab.launcher.models import Draft
from knoblab_generation.settings import EXEMPLARS
from knoblab_generation.spec import REFERENCE

KEYS_WITH_FIELDS = {"name", "responses", "columns", "python", "bias", "model", "prompt", "decoding"}
KEYS_WITH_FIELDS |= {section.key for section in SECTIONS}


class Part(Protocol):
    """Some of the form's fields, and the keys of the system that they stand for."""

    def paths(self) -> dict[KeyPath, str]:
        """The field for each key."""

    def other_keys(self) -> list[str]:
        """Those within its tables that are written, and have no field."""

    def applied_to(self, system: Table) -> Table: ...

    def clean(self) -> None: ...


class SystemForm(forms.Form):
    """Unbound, it is filled from `initial["written"]`."""

    # The form carries the keys that it has no field for, so that they stay with their system however rows move.
    written = forms.JSONField(required=False, widget=forms.HiddenInput)
    name = Text("Name")

    def __init__(self, draft: Draft, segments: Sequence[str], passages: Sequence[str], **options: Any) -> None:
        super().__init__(**options)
        self.empty_permitted = False
        self.as_written = system = self._as_written()
        self.fields["name"].initial = system.get("name")
        self.is_reference = system.get("responses") == REFERENCE
        self.function = system.get("python")  # it has no field: the browser neither adds nor changes code
        self.imported: Imported | None = None
        self.weights: Weights | None = None
        self.sections: list[Section] = []
        self.parts: list[Part] = []
        if self.is_reference or self.function:
            return
        if "responses" in system:
            self.imported = Imported(self, system, draft)
            self.parts = [self.imported]
        else:
            self.sections = [section(self, system, segments) for section in SECTIONS]
            retrieved = [EXEMPLARS] if self[ExemplarFields.key].value() else []
            self.weights = Weights(self, system, [*segments, *retrieved], passages)
            self.own_model = OwnModel(self, system, segments)
            self.parts = [self.weights, *self.sections, self.own_model]

    def table(self) -> Table:
        """One of the file's [[systems]]."""
        system = self.as_written | {"name": self.cleaned_data["name"]}
        for part in self.parts:
            system = part.applied_to(system)
        return system

    def places(self, path: KeyPath) -> Places:
        places: Places = {path: (self, None), (*path, "name"): (self, "name")}
        for part in self.parts:
            places |= {(*path, *key): (self, name) for key, name in part.paths().items()}
        if self.weights:
            places[*path, "bias"] = (self, None)
        return places

    def clean(self) -> None:
        for part in self.parts:
            part.clean()

    def refuse(self, message: str) -> None:
        """For a fault that its files or the data bring out."""
        self.add_error("file" if self.imported else field_at_fault(self.sections, message), message)

    @property
    def shows_more_knobs(self) -> bool:
        return any(section.is_unfolded for section in self.sections)

    @property
    def other_keys(self) -> list[str]:
        """Those that have no field."""
        keys = [key for key in self.as_written if key not in KEYS_WITH_FIELDS]
        return keys + [key for part in self.parts for key in part.other_keys()]

    def _as_written(self) -> Table:
        if not self.is_bound:
            return dict(self.initial["written"])
        try:
            system = self.fields["written"].to_python(self["written"].data)
        except forms.ValidationError:
            return {}  # the field reports it
        tables = ("bias", "control", "decoding", "columns")
        if isinstance(system, dict) and all(isinstance(system.get(key, {}), dict) for key in tables):
            return system
        return {}
