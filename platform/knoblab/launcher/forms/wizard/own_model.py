"""The fields with which a system departs from the experiment's model, prompt and decoding."""

from collections.abc import Sequence

from django import forms

from knoblab.launcher.forms.schemas import KeyPath
from knoblab.launcher.forms.wizard.model_fields import (
    DECODING_KEYS,
    LONG_KEYS,
    MODEL_KEYS,
    any_set,
    decoding_fields,
    model_fields,
)
from knoblab.launcher.forms.wizard.values import Table, changed

# A system takes each of these back from the experiment with an empty text.
DROPPABLE = {"endpoint": "endpoint", "adapter": "adapter", "prompt": "prompt", "system_message": "system message"}


class OwnModel:
    def __init__(self, form: forms.BaseForm, system: Table, segments: Sequence[str]) -> None:
        """Adds its fields to the form."""
        self.form = form
        self.written = _model_table(system)
        for key, field in model_fields(self.written, list(segments), inherits=True).items():
            field.initial = self.written.get(key)
            form.fields[f"model_{key}"] = field
        form.fields["dropped"] = forms.MultipleChoiceField(
            label="Do without the experiment's",
            choices=list(DROPPABLE.items()),
            initial=[key for key in DROPPABLE if self.written.get(key) == ""] or None,
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
        for key, field in decoding_fields(inherits=True).items():
            field.initial = system.get("decoding", {}).get(key)
            form.fields[f"decoding_{key}"] = field

    def paths(self) -> dict[KeyPath, str]:
        paths: dict[KeyPath, str] = {("model", key): f"model_{key}" for key in MODEL_KEYS}
        return paths | {("decoding", key): f"decoding_{key}" for key in DECODING_KEYS}

    def other_keys(self) -> list[str]:
        return [f"model.{key}" for key in self.written if key not in MODEL_KEYS]

    def applied_to(self, system: Table) -> Table:
        values = self.form.cleaned_data
        decoding = changed(system.get("decoding", {}), **{key: values[f"decoding_{key}"] for key in DECODING_KEYS})
        system = changed(system, decoding=decoding)
        model = changed(self.written, **{key: values[f"model_{key}"] for key in MODEL_KEYS})
        model |= dict.fromkeys(values["dropped"], "")
        return system if model == self.written else changed(system, model=model, prompt=None)

    def clean(self) -> None:
        values = self.form.cleaned_data
        for key in values.get("dropped", []):
            if values.get(f"model_{key}"):
                self.form.add_error(f"model_{key}", f"Clear this, or untick “{DROPPABLE[key]}” below.")

    @property
    def short_fields(self) -> list[forms.BoundField]:
        return [self.form[f"model_{key}"] for key in MODEL_KEYS if key not in LONG_KEYS]

    @property
    def long_fields(self) -> list[forms.BoundField]:
        return [*(self.form[f"model_{key}"] for key in LONG_KEYS), self.form["dropped"]]

    @property
    def shows_model(self) -> bool:
        return any_set(self.short_fields + self.long_fields)

    @property
    def decoding_fields(self) -> list[forms.BoundField]:
        return [self.form[f"decoding_{key}"] for key in DECODING_KEYS]

    @property
    def shows_decoding(self) -> bool:
        return any_set(self.decoding_fields)


def _model_table(system: Table) -> Table:
    """Its `model`, without the file's shorthands."""
    model = system.get("model", {})
    table = dict(model) if isinstance(model, dict) else {"name": model}
    if "prompt" in system:
        table["prompt"] = system["prompt"]
    return table
