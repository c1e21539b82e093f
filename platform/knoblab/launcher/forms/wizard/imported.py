"""The fields of a system whose responses come from a file."""

from django import forms

from knoblab.launcher.forms.knobs.section import Choice
from knoblab.launcher.forms.schemas import KeyPath
from knoblab.launcher.forms.wizard.values import Table, Text, changed
from knoblab.launcher.models import Draft
from knoblab_core.errors import UserError
from knoblab_generation.data.options import ROW

COLUMNS = {
    "id": "Column of ids",
    "response": "Column of responses",
    "run": "Column of runs",
    "system": "Column of systems",
}
UNCHOSEN = {"id": "item_id or id", "response": "response", "run": "run, if any", "system": "system, if any"}


class Imported:
    def __init__(self, form: forms.BaseForm, system: Table, draft: Draft) -> None:
        """Adds its fields to the form."""
        self.form = form
        form.fields["path"] = Text(widget=forms.HiddenInput, initial=system["responses"])  # among the draft's files
        path = str(form["path"].value() or "")
        form.fields["file"] = forms.FileField(
            label="Responses",
            help_text=path or "a table with a row for each context, or a .txt with a line",
            required=False,
            widget=forms.FileInput({"data-submit": True}),
        )
        try:
            names = draft.top_of(path, draft.spec["data"].get("quotes", True)).names
        except UserError:
            names = []  # the step's check reports it
        for key, label in COLUMNS.items():
            choices = {column: column for column in names}
            if key == "id":
                choices[ROW] = "None: the rows are in the contexts' order"
            field = Choice(label, choices, unset=f"As usual: {UNCHOSEN[key]}")
            field.initial = system.get("columns", {}).get(key)
            form.fields[f"column_{key}"] = field
            field.keep(form[f"column_{key}"].value())
        is_set = any(field.value() for field in self.column_fields)
        self.has_columns = bool(path) and (is_set or not draft.looks_like_lines(path))

    def paths(self) -> dict[KeyPath, str]:
        paths: dict[KeyPath, str] = {("columns", key): f"column_{key}" for key in COLUMNS}
        return paths | {("responses",): "file"}

    def other_keys(self) -> list[str]:
        return []

    def applied_to(self, system: Table) -> Table:
        values = self.form.cleaned_data
        columns = changed({}, **{key: values[f"column_{key}"] for key in COLUMNS})
        return changed(system, responses=values["path"], columns=columns)

    def clean(self) -> None:
        if not self.form.cleaned_data.get("path"):
            self.form.add_error("file", "Choose a file of responses.")

    @property
    def column_fields(self) -> list[forms.BoundField]:
        return [self.form[f"column_{key}"] for key in COLUMNS]
