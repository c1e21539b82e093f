"""Step 2: the model, and the systems."""

from contextlib import suppress
from functools import cached_property
from pathlib import PurePath
from typing import Any

from django import forms

from knoblab.experiments import functions
from knoblab.experiments.file import ExperimentFile, Resolved, resolve_chosen
from knoblab.experiments.managing.renaming import rename_in_rating
from knoblab.launcher import summary
from knoblab.launcher.curves import curves
from knoblab.launcher.forms import passages
from knoblab.launcher.forms.knobs.section import UPLOAD, as_file
from knoblab.launcher.forms.schemas import KeyPath, Places, add_fault, places_of, validated
from knoblab.launcher.forms.wizard import roles, rows
from knoblab.launcher.forms.wizard.metrics import MetricsForm
from knoblab.launcher.forms.wizard.model_fields import DECODING_KEYS, MODEL_KEYS, any_set, decoding_fields, model_fields
from knoblab.launcher.forms.wizard.step import Data, Files, Step
from knoblab.launcher.forms.wizard.system import SystemForm
from knoblab.launcher.forms.wizard.values import Number, SeveralFiles, Table, changed
from knoblab.launcher.merging import free_name, texts_in
from knoblab.launcher.models import Draft
from knoblab_analysis.metrics.choosing import MetricsSpec
from knoblab_core.errors import UserError
from knoblab_core.files.text import storable
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.imported import read_responses
from knoblab_generation.knobs.base import require_known
from knoblab_generation.model_spec import ModelKeys
from knoblab_generation.pipeline import MAX_SYSTEMS
from knoblab_generation.settings import EXEMPLARS
from knoblab_generation.spec import REFERENCE, DataSpec, SystemSpec

PREFIX = "systems"
STARTERS: dict[str, Table] = {
    "base": {},
    "knowledge": {"bias": {"knowledge": 5}},
    "dialog": {"bias": {"history": 5}},
    "gradual": {"bias": {"knowledge": {"start": 0, "slope": 0.5, "max": 5}}},
    "questions": {"steer": {"toward": "questions"}},
    "imported": {"responses": ""},
    "human": {"responses": REFERENCE},
}
FIRST_DECODING = ["runs", "top_p", "temperature", "max_new_tokens"]
MODEL_FIELDS = {key: key for key in MODEL_KEYS} | {"name": "model"}  # by key
KEYS: dict[str, KeyPath] = {
    **{field: ("model", key) for key, field in MODEL_FIELDS.items()},
    **{key: ("decoding", key) for key in ["runs", *DECODING_KEYS]},
}
SystemForms = forms.formset_factory(SystemForm, extra=0, max_num=MAX_SYSTEMS, validate_max=True)


def _new_names(old: str, system: SystemSpec) -> dict[str, str]:
    """By the old name of the system, or of each point of its sweep."""
    return {old + point.name.removeprefix(system.name): point.name for point, _ in system.expand()}


class SharedForm(forms.Form):
    """What holds for every system."""

    runs = Number("Runs", placeholder="1")
    outputs = SeveralFiles(
        "Or add one for each file", "tables of responses, or .txt files with a line for each context"
    )

    def __init__(self, data: Data | None, spec: Table, segments: list[str]) -> None:
        model = spec.get("model", {})
        initial = {field: model.get(key) for key, field in MODEL_FIELDS.items()} | spec.get("decoding", {})
        super().__init__(data, initial=initial)
        for key, field in model_fields(model, segments, inherits=False).items():
            self.fields[MODEL_FIELDS[key]] = field
        self.fields.update(decoding_fields(inherits=False))
        self.fields["outputs"].widget.attrs["data-submit"] = True

    def applied_to(self, spec: Table) -> Table:
        values = self.cleaned_data
        model = changed(spec.get("model", {}), **{key: values[field] for key, field in MODEL_FIELDS.items()})
        decoding = changed(spec.get("decoding", {}), **{key: values[key] for key in ["runs", *DECODING_KEYS]})
        return changed(spec, model=model, decoding=decoding)

    @property
    def first_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("model", *FIRST_DECODING)]

    @property
    def prompt_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("prompt", "system_message", "turns")]

    @property
    def shows_prompt(self) -> bool:
        return any_set(self.prompt_fields)

    @property
    def further_fields(self) -> list[forms.BoundField]:
        further_decoding = [key for key in DECODING_KEYS if key not in FIRST_DECODING]
        return [self[name] for name in ("endpoint", "adapter", "backend", *further_decoding)]

    @property
    def shows_further(self) -> bool:
        return any_set(self.further_fields)


class SystemsStep(Step):
    name = "systems"

    def __init__(self, draft: Draft, data: Data | None = None, files: Files | None = None) -> None:
        super().__init__(draft, data, files)
        self.spec = draft.spec
        self.segments = roles.segment_names(self.spec["data"])
        self.uploaded: dict[str, str] = {}  # a new file's name in the draft -> the name that it came with
        self._take_uploads()
        self._make_forms()

    def add_system(self, starter: str) -> None:
        self._append(starter, STARTERS[starter])
        self._make_forms()

    def remove_system(self, row: int) -> None:
        assert self.data is not None
        rows.remove(self.data, PREFIX, row)
        self._make_forms()

    def is_valid(self) -> bool:
        if self._has_errors():
            return False
        self.spec = self.form.applied_to(self.spec) | {"systems": [form.table() for form in self.systems]}
        self.spec = changed(self.spec, metrics=self.metrics.table())
        places = places_of(self.form, (), KEYS) | self.metrics.places()
        for row, form in enumerate(self.systems):
            places |= form.places(("systems", row))
        if spec := validated(self.form, ExperimentFile, summary.without_rating(self.spec), places):
            try:
                self._check(spec, places)
            except UserError as error:
                self.form.add_error(None, str(error))
        return not self._has_errors()

    def save(self) -> None:
        names: dict[str, str] = {}
        for form, table in zip(self.systems, self.spec["systems"], strict=True):
            if "name" in form.as_written:
                names |= _new_names(form.as_written["name"].strip(), SystemSpec.model_validate(table))
        rename_in_rating(self.spec.get("rating", {}), names)
        self._reuse_file_names()
        self.draft.write(self.spec)

    def context(self) -> dict[str, Any]:
        context: dict[str, Any] = {"form": self.form, "metrics": self.metrics, "formset": self.systems}
        context["systems"] = [(form, self._curves(form)) for form in self.systems]
        context["starters"] = [name for name, keys in STARTERS.items() if self._suits(keys)]
        if self.data is None:
            with suppress(UserError):  # saving the step puts it at its field
                context["summary"] = summary.of_generation(self.draft)
        return context

    def _append(self, name: str, keys: Table) -> None:
        """A row for a system, whose name is numbered if it is taken."""
        assert self.data is not None
        table = {"name": rows.free_name(self.data, PREFIX, name)} | keys
        form = SystemForm(self.draft, self.segments, passages=[], initial={"written": table})
        rows.append(self.data, PREFIX, {field.name: str(field.value()) for field in form if field.value() is not None})

    def _suits(self, starter: Table) -> bool:
        if starter.get("responses") == REFERENCE:
            return any(item.reference for item in self._contexts)
        return {*starter.get("bias", {})} <= {*self.segments}

    @cached_property
    def _contexts(self) -> list[Item]:
        """There are none while the data has a fault, which saving the step reports."""
        try:
            return self.draft.contexts(DataSpec.from_dict(self.spec["data"], "data"))
        except UserError:
            return []

    @cached_property
    def _passages(self) -> list[str]:
        if not self._contexts:
            return []
        return passages.offered(DataSpec.from_dict(self.spec["data"], "data"), self._contexts)

    def _take_uploads(self) -> None:
        if self.data is None:
            return
        for field, uploads in self.files.lists():
            if field.startswith(f"{PREFIX}-") and (name := self.attach(uploads[-1])):
                self.uploaded[name] = storable(str(uploads[-1].name))
                if field.endswith(UPLOAD):
                    self.data[field.removesuffix(UPLOAD)] = as_file(name)
                else:
                    self.data[field.removesuffix("file") + "path"] = name
        for upload in self.files.getlist("outputs"):
            if name := self.attach(upload):
                self._append(PurePath(name).stem, {"responses": name})
        names = [self.attach(upload) for upload in self.files.getlist("score_files")]
        paths = [*self.data.getlist("score_paths"), *filter(None, names)]
        self.data.setlist("score_paths", list(dict.fromkeys(paths)))

    def _reuse_file_names(self) -> None:
        """A corrected file takes the name of the one that it replaces, once nothing else reads that."""
        for name, came_as in self.uploaded.items():
            readers = [table for table in self.spec["systems"] if table.get("responses") == name]
            taken = {PurePath(text).name for text in texts_in(self.spec) - {name}}
            plainer = free_name(came_as, taken | {REFERENCE})
            if readers and plainer != name and plainer in self.draft.files:
                self.draft.files[plainer] = self.draft.files.pop(name)
                for table in readers:
                    table["responses"] = plainer

    def _make_forms(self) -> None:
        self.form = SharedForm(self.data, self.spec, self.segments)
        self.metrics = MetricsForm(self.data, self.spec.get("metrics", {}), self.segments)
        self.systems = SystemForms(
            self.data,
            initial=[{"written": table} for table in self.spec["systems"]] if self.data is None else None,
            prefix=PREFIX,
            form_kwargs={"draft": self.draft, "segments": self.segments, "passages": self._passages},
        )

    def _has_errors(self) -> bool:
        if self.systems.non_form_errors():
            return True
        return any(form.errors for form in [self.form, self.metrics, *self.systems])

    def _check(self, spec: ExperimentFile, places: Places) -> None:
        """Against the files and the model: each part by itself first, so that a fault stands at that part."""
        items = summary.chosen_contexts(self.draft, spec)
        self._check_wording(spec.model, ("model",), places)
        for row, written in enumerate(spec.systems):
            self._check_wording(written.model, ("systems", row, "model"), places)
        if self._has_errors():
            return
        for row in range(len(spec.systems)):
            self._check_system(spec, row, items)
        if self._has_errors():
            return
        resolved = self._with_checked_metrics(spec, items)
        if resolved is None:
            return
        for fault in summary.model_faults(self.draft, spec, resolved):
            if fault.blocks:
                add_fault(self.form, places, fault.path, fault.message)

    def _with_checked_metrics(self, spec: ExperimentFile, items: list[Item]) -> Resolved | None:
        """[metrics] is taken in a part at a time, so that a fault stands at the part that brought it."""
        read = self.draft.inputs().read
        resolved = resolve_chosen(spec.model_copy(update={"metrics": MetricsSpec(names=[])}), items, read)
        for key, model in spec.metrics.models.items():
            try:
                self.draft.inputs().model(model)
            except UserError as error:
                self.metrics.add_error(key, str(error))
        for field, part in self.metrics.growing_parts():
            try:
                resolved = resolve_chosen(spec.model_copy(update={"metrics": MetricsSpec(**part)}), items, read)
            except UserError as error:
                self.metrics.add_error(field, str(error))
                return None
        return resolved

    def _check_wording(self, model: ModelKeys | None, path: KeyPath, places: Places) -> None:
        if model is None:
            return
        for key, named in model.segments_by_key.items():
            try:
                require_known(key, named, [*self.segments, EXEMPLARS])  # a system without them is refused later
            except UserError as error:
                form, field = places[*path, key]
                form.add_error(field, str(error))

    def _check_system(self, spec: ExperimentFile, row: int, items: list[Item]) -> None:
        read = self.draft.inputs().read
        alone = spec.model_copy(update={"systems": [spec.systems[row]], "metrics": MetricsSpec(names=[])})
        form = self.systems[row]
        try:
            resolve_chosen(alone, items, read)
            functions.refuse_lacking(functions.survey(alone, items, self.draft.experiment))
            if not self.draft.is_large:  # else the launch finds their faults
                read_responses(alone.systems, items, read, spec.data)
        except UserError as error:
            form.refuse(str(error))

    def _curves(self, form: SystemForm) -> dict[str, Any] | None:
        if not form.weights or form.errors:
            return None
        table = form.table() if form.is_bound else form.as_written
        return curves(table, [*form.weights.segments, *form.weights.weighted_passages])
