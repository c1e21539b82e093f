"""One knob's fields, as a part of any form that makes a system."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from django import forms

from knoblab.launcher.forms.schemas import KeyPath
from knoblab.launcher.forms.wizard.model_fields import any_set
from knoblab.launcher.forms.wizard.values import Table, Text, changed

UPLOAD = "_file"  # ends the name of the field that brings a file for a `FileChoice`


class Choice(Text):
    def __init__(self, label: str, choices: Mapping[str, str], unset: str = "None", help_text: str = "") -> None:
        super().__init__(label, help_text, strip=False, widget=forms.Select(choices=[("", unset), *choices.items()]))

    def keep(self, chosen: Any) -> None:
        """A value that is not on offer stays chosen, for the checks to take or refuse."""
        if chosen and str(chosen) not in dict(self.widget.choices):
            self.widget.choices = [*self.widget.choices, (str(chosen), str(chosen))]


class FileChoice(Choice):
    """One of its choices, or the name of an upload. A field for sending one stands beside it."""

    def __init__(self, label: str, choices: Mapping[str, str], upload_label: str, **options: str) -> None:
        super().__init__(label, choices, **options)
        self.upload_label = upload_label


def as_file(name: str) -> str:
    """How a knob writes an upload's name, so that it is never taken for a preset's."""
    return name if "." in name else f"./{name}"


class Section:
    """A subclass has a field for each part of its knob's value. A part is a key of the knob's table, by default.

    The first part switches the knob on, and its field has the knob's name.
    """

    key: ClassVar[str]  # of [[systems]]
    title: ClassVar[str]
    note: ClassVar[str] = ""
    if_not_on: ClassVar[str] = ""  # for the first field, when only others are filled in

    def __init__(self, form: forms.BaseForm, system: Table, segments: Sequence[str]) -> None:
        """Adds its fields to the form. `system` is as it was written before the form was filled in."""
        self.form = form
        self.written = system.get(self.key)
        self.segments = segments
        own = self.part_fields()
        self.names = {part: f"{self.key}_{part}" if place else self.key for place, part in enumerate(own)}
        self.file_choices = [self.names[part] for part, field in own.items() if isinstance(field, FileChoice)]
        self.fields: list[forms.BoundField] = []
        for part, field in own.items():
            field.initial = self.parts_of(self.written).get(part)
            self._add(self.names[part], field)

    def part_fields(self) -> dict[str, forms.Field]:
        raise NotImplementedError

    def parts_of(self, value: Any) -> Table:
        """What the fields hold for this value of the knob."""
        table = value if isinstance(value, dict) else {}
        return {part: each for part, each in table.items() if not isinstance(each, dict)}

    def value_of(self, parts: Table) -> Any:
        """The knob's value when it is on. Keys without a field are kept."""
        table = self.written if isinstance(self.written, dict) else {}
        shown = self.parts_of(table)
        return changed(table, **{part: each for part, each in parts.items() if each != shown.get(part, "")})

    def paths(self) -> dict[KeyPath, str]:
        """The field for each key, within the system."""
        return {(self.key,): self.key} | {(self.key, part): name for part, name in self.names.items()}

    def other_keys(self) -> list[str]:
        """Those that are written, and that no field shows."""
        table = self.written if isinstance(self.written, dict) else {}
        paths = self.paths()
        return [
            f"{self.key}.{key}" for key, each in table.items() if (self.key, key) not in paths or isinstance(each, dict)
        ]

    def applied_to(self, system: Table) -> Table:
        """Of a valid form. A knob whose fields are as they were shown stays as it is written."""
        parts = {part: self.form.cleaned_data[name] for part, name in self.names.items()}
        shown = self.parts_of(self.written)
        if all(each == shown.get(part, "") for part, each in parts.items()):
            return system
        is_on = self.form.cleaned_data[self.key] != ""
        return changed(system, **{self.key: self.value_of(parts) if is_on else None})

    def clean(self) -> None:
        filled = [name for name in self.names.values() if self.form.cleaned_data.get(name, "") != ""]
        if filled and self.key not in filled:
            self.form.add_error(self.key, self.if_not_on)

    @property
    def is_unfolded(self) -> bool:
        return any_set(self.fields)

    def _add(self, name: str, field: forms.Field) -> None:
        self.form.fields[name] = field
        self.fields.append(self.form[name])
        if isinstance(field, Choice):
            field.keep(self.form[name].value())
        if isinstance(field, FileChoice):
            upload = forms.FileField(label=field.upload_label, required=False)
            upload.widget.attrs["data-submit"] = True
            self._add(name + UPLOAD, upload)


class SingleValue(Section):
    """For a knob that is a number or a text. Its one part is called `value`."""

    def parts_of(self, value: Any) -> Table:
        return {} if value is None else {"value": value}

    def value_of(self, parts: Table) -> Any:
        return parts["value"]


def field_at_fault(sections: Sequence[Section], message: str) -> str | None:
    """A fault that is found while a system is resolved has no path. It names a knob's key, its file, or the knob."""
    words = [word.removesuffix(":") for word in message.split() if word.endswith(":") or "." in word]
    by_key = {".".join(map(str, path)): name for section in sections for path, name in section.paths().items()}
    keys = [word for word in words if word in by_key]
    if keys and "." in keys[0]:
        return by_key[keys[0]]
    for section in sections:
        for name in section.file_choices:
            chosen = section.form.cleaned_data.get(name, "")
            if "." in chosen and chosen in message:
                return name
    return by_key[keys[0]] if keys else None
