"""Step 1: the contexts, and which column or line-aligned file is what."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from django import forms

from knoblab.launcher import summary
from knoblab.launcher.forms.schemas import KeyPath, places_of, validated
from knoblab.launcher.forms.wizard import aligned, roles, rows
from knoblab.launcher.forms.wizard.roles import AUDIENCES, ROLES, SEGMENT_ROLES, Use
from knoblab.launcher.forms.wizard.step import Data, Files, Step
from knoblab.launcher.forms.wizard.values import Number, SeveralFiles, Table, Text, as_list, changed, one_or_list
from knoblab.launcher.models import Draft
from knoblab_annotation.portal import display
from knoblab_core.errors import UserError
from knoblab_core.files.lines import may_be_lines
from knoblab_core.files.text import storable
from knoblab_core.schema import Name, Schema
from knoblab_generation.data import subsets
from knoblab_generation.data.options import ROW, DataSpec
from knoblab_generation.data.tables import Peek
from knoblab_generation.spec import ModelSpec

PREFIX = "columns"
MAX_UNUSED_COLUMNS = 200  # that are listed
SAMPLE_CHARACTERS = 150
KEYS: dict[str, KeyPath] = {"files": ("data", "path"), "by_line": ("data", "lines"), "sample": ("data", "sample")}


class DataPart(Schema):
    """The keys of an experiment file that this step fills in."""

    name: Name
    data: DataSpec


class DataForm(forms.Form):
    name = Text("Name")
    files = SeveralFiles(  # type: ignore[assignment]
        "Contexts", "JSONL, JSON, CSV or XLSX with a row for each context, or .txt files with a line for each"
    )
    sample = Number("Sample", "how many contexts to draw", placeholder="all")
    paths = forms.MultipleChoiceField(label="Files in use", required=False, widget=forms.CheckboxSelectMultiple)
    by_line = forms.BooleanField(label="The files are line-aligned: line N of each is context N", required=False)
    plain_lists = forms.BooleanField(label='A cell such as ["a", "b"] is one text, not a list', required=False)
    quotes = forms.BooleanField(label="Quotation marks enclose cells of CSV and TSV", required=False)
    numbers_rows = forms.BooleanField(label="The ids are the rows' numbers, from 1", required=False)

    def __init__(self, data: Data | None, draft: Draft, paths: list[str]) -> None:
        spec = draft.spec
        initial = {
            "name": spec.get("name"),
            "paths": paths,
            "sample": spec["data"].get("sample"),
            "by_line": "lines" in spec["data"],
            "plain_lists": not spec["data"].get("lists", True),
            "quotes": spec["data"].get("quotes", True),
            "numbers_rows": spec["data"].get("id") == ROW,
        }
        super().__init__(data, initial=initial)
        self.fields["paths"].choices = [(path, path) for path in paths]  # type: ignore[attr-defined]
        self.fields["files"].widget.attrs["data-submit"] = True
        if self["by_line"].value():
            self.fields["files"].help_text = "more line-aligned files. Each replaces the file of its name."
        if draft.experiment:
            self.fields["files"].label = "More contexts"
            del self.fields["name"]


class ColumnForm(forms.Form):
    column = Text(widget=forms.HiddenInput)
    role = forms.ChoiceField(choices=ROLES.items(), required=False)
    audience = forms.ChoiceField(choices=AUDIENCES.items(), required=False)
    is_passages = forms.BooleanField(required=False)
    is_graph = forms.BooleanField(required=False)


ColumnForms = forms.formset_factory(ColumnForm, extra=0)


class DataStep(Step):
    name = "data"

    def __init__(self, draft: Draft, data: Data | None = None, files: Files | None = None) -> None:
        super().__init__(draft, data, files)
        self.spec = draft.spec
        self.paths = self._paths()
        self.form = DataForm(self.data, draft, self.paths)
        self.by_line = bool(self.form["by_line"].value())
        self.top: Peek | None = None  # of a table
        self.firsts: dict[str, str] = {}  # the first text of each column, or of each line-aligned file
        self.unreadable = ""
        self.uses: list[Use] = []  # as the draft has them
        if self.by_line:
            self._read_first_lines()
        elif self.paths:
            self._read_top()
        self.names = self._listed_columns()
        self.columns = self._column_forms()

    def is_valid(self) -> bool:
        if not self.form.is_valid() or not self.columns.is_valid():
            return False
        values = self.form.cleaned_data
        name = self.draft.experiment.name if self.draft.experiment else values["name"]
        try:
            summary.check_name(self.draft, name)
        except UserError as error:
            self.form.add_error("name", str(error))
        if not self.firsts:
            self.form.add_error("files", self.unreadable or "Choose a file of contexts.")
            return False
        uses = self._chosen_uses()
        if not self._are_sound(uses):
            return False

        data = changed(self._with_uses(uses), sample=values["sample"])
        for key, value in [("quotes", values["quotes"]), ("lists", not values["plain_lists"])]:
            if value != data.get(key, True):
                data[key] = value
        part = {"name": name, "data": data}
        places = places_of(self.form, (), KEYS)
        if checked := validated(self.form, DataPart, part, places):
            self._check_rows(checked.data)
        self.spec |= part
        return not self.form.errors

    def save(self) -> None:
        """Line-aligned files that have no role wait in `Draft.set_aside`, so that they can still be given one."""
        used = aligned.paths_in(self.spec["data"])
        self.draft.set_aside.pop(self.name, None)
        if self.by_line and (unused := [path for path in self.paths if path not in used]):
            self.draft.set_aside[self.name] = unused
        self.draft.write(self.spec)

    def context(self) -> dict[str, Any]:
        context: dict[str, Any] = {"form": self.form, "formset": self.columns, "by_line": self.by_line}
        context["columns"] = [
            (name, self.firsts[name][:SAMPLE_CHARACTERS], form)
            for name, form in zip(self.names, self.columns, strict=True)
        ]
        context["unlisted"] = len(self.firsts) - len(self.names)
        if self.firsts and self.data is None:
            with suppress(UserError):  # saving the step puts it at its field
                context |= self._first_context()
        return context

    def _paths(self) -> list[str]:
        if self.data is None:
            data = self.spec["data"]
            if "lines" in data:
                return list(dict.fromkeys([*aligned.paths_in(data), *self.draft.set_aside.get(self.name, [])]))
            return as_list(data.get("path", []))
        paths = self.data.getlist("paths")
        if uploaded := self._take_uploads(paths if self.data.get("by_line") else []):
            paths = self._joined(paths, uploaded)
            if not self.data.get("name"):
                self.data["name"] = PurePath(uploaded[0]).stem[:100]
        paths = list(dict.fromkeys(paths))
        self.data.setlist("paths", paths)
        return paths

    def _take_uploads(self, replaceable: list[str]) -> list[str]:
        """Their names in the draft. Of two files that come together under one name, neither replaces anything."""
        uploads = self.files.getlist("files")
        came_as = [storable(str(upload.name)) for upload in uploads]
        names = []
        for upload, name in zip(uploads, came_as, strict=True):
            meant = [path for path in replaceable if PurePath(path).name == name]
            replaces = len(meant) == 1 and came_as.count(name) == 1
            names.append(self.attach(upload, meant[0] if replaces else None))
        return [name for name in names if name]

    def _joined(self, paths: list[str], uploaded: list[str]) -> list[str]:
        """Line-aligned files join each other, and any file joins an experiment's. Else new files replace the old."""
        assert self.data is not None
        if self.draft.experiment:
            return [*paths, *uploaded]
        was_by_line = bool(self.data.get("by_line"))
        could_be_lines = all(may_be_lines(b"", name) for name in uploaded)
        by_line = could_be_lines and (was_by_line or any(map(self.draft.looks_like_lines, uploaded)))
        self.data["by_line"] = "on" if by_line else ""
        return [*paths, *uploaded] if by_line and was_by_line else uploaded

    def _read_top(self) -> None:
        try:
            named = roles.named_columns(self._table_keys)
            self.top = self.draft.top_of(self.paths[0], bool(self.form["quotes"].value()), named)
        except UserError as error:
            self.unreadable = str(error)
        else:
            self.uses = roles.uses_in(self._table_keys, self.top.table)
            self.firsts = dict(zip(self.top.names, self.top.rows[0], strict=True))

    def _read_first_lines(self) -> None:
        self.uses = aligned.uses_in(self.spec["data"])
        for path in self.paths:
            try:
                self.firsts[path] = self.draft.first_line(path)
            except UserError as error:
                self.firsts[path] = str(error)  # and it is refused if it is given a role

    @property
    def _table_keys(self) -> Table:
        return changed(self.spec["data"], lines=None)

    def _with_uses(self, uses: list[Use]) -> Table:
        if not self.top:
            return aligned.with_uses(self.spec["data"], uses)
        data = roles.with_uses(self._table_keys, uses, self.top.table, self.form.cleaned_data["numbers_rows"])
        if self.paths != as_list(data.get("path", [])):
            data["path"] = one_or_list(self.paths)
        return data

    def _listed_columns(self) -> list[str]:
        used = {use.column for use in self.uses}
        return [name for place, name in enumerate(self.firsts) if place < MAX_UNUSED_COLUMNS or name in used]

    def _column_forms(self) -> forms.BaseFormSet[ColumnForm]:
        """A row for each column of the file, which may be another file than the one that the roles were entered for."""
        listed = []
        for name in self.names:
            use = next((use for use in self.uses if use.column == name), Use(name, ""))
            ticks = {"is_passages": "on" if use.is_passages else "", "is_graph": "on" if use.is_graph else ""}
            listed.append({"column": _one_line(name), "role": use.role, "audience": use.audience} | ticks)
        if self.data is None:
            columns = ColumnForms(initial=listed, prefix=PREFIX)
        else:
            entered = {row.get("column"): row for row in rows.take_all(self.data, PREFIX)}
            for row in listed:
                rows.append(self.data, PREFIX, entered.get(row["column"], row))
            columns = ColumnForms(self.data, prefix=PREFIX)
        for name, form in zip(self.names, columns, strict=True):
            form.empty_permitted = False
            form.fields["role"].widget.attrs["aria-label"] = f"Use {name} as"
            form.fields["audience"].widget.attrs["aria-label"] = f"Who reads {name}"
            passages = "is a passage" if self.by_line else "holds one passage a line"
            form.fields["is_passages"].widget.attrs["aria-label"] = f"{name} {passages}"
            form.fields["is_graph"].widget.attrs["aria-label"] = f"{name} is a graph"
            if self.by_line:
                form.fields["role"].choices = aligned.ROLES.items()  # type: ignore[attr-defined]
        return columns

    def _chosen_uses(self) -> list[Use]:
        uses = []
        for name, form in zip(self.names, self.columns, strict=True):
            role = form.cleaned_data["role"]
            settings = {key: form.cleaned_data[key] for key in ("audience", "is_passages", "is_graph")}
            earlier = [use for use in self.uses if use.column == name]
            if earlier and earlier[0].role == role:
                uses += [replace(earlier[0], **settings), *earlier[1:]]
            elif role:
                uses.append(Use(name, role, **settings))
        return uses

    def _are_sound(self, uses: list[Use]) -> bool:
        """Whether [data] can say what the roles say."""
        form_of = dict(zip(self.names, self.columns, strict=True))
        for use, clash in roles.clashes(uses, self.by_line):
            form_of[use.column].add_error("role", clash)
        holders = {use.role: use.column for use in uses}
        if not holders.keys() & SEGMENT_ROLES:
            parts = "files" if self.by_line else "columns"
            self.form.add_error(None, f"Say which {parts} hold the conversation, the knowledge or other text.")
        if "id" in holders and self.form.cleaned_data["numbers_rows"]:
            self.form.add_error("numbers_rows", f"Untick this, or do not use '{holders['id']}' as the id.")
        return (
            not self.form.non_field_errors()
            and not self.form.has_error("numbers_rows")
            and not any(self.columns.errors)
        )

    def _check_rows(self, data: DataSpec) -> None:
        try:
            contexts = self.draft.contexts(data)
        except UserError as error:
            self.form.add_error("files", str(error))
            return
        try:
            subsets.choose(contexts, data, self.spec.get("seed", 0))
        except UserError as error:
            self.form.add_error("sample", str(error))

    def _first_context(self) -> dict[str, Any]:
        data = DataSpec.from_dict(self.spec["data"], "data")
        items = self.draft.contexts(data)
        segments = items[0].segments
        model = ModelSpec.from_dict(self.spec.get("model", {}) | {"name": "any"}, "model")
        passages = data.passages_in(segments)
        wording = model.wording(model.default_prompt(data.prompted), passages)
        return {
            "count": len(items),
            "first_id": items[0].item_id,
            "references": items[0].references,
            "panels": display.panels({}, segments, data.shown, passages, data.graphs),
            "prompt": wording.shown({name: segments[name] for name in data.prompted}),
        }


def _one_line(name: str) -> str:
    """A browser changes the line breaks in what it sends back."""
    return " ".join(name.split())
