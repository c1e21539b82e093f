"""The fields for `bias`: a row for each segment or passage, whose weight may move with each token."""

from collections.abc import Sequence
from typing import Any

from django import forms
from pydantic import ValidationError

from knoblab.launcher.forms.schemas import KeyPath
from knoblab.launcher.forms.wizard.model_fields import any_set
from knoblab.launcher.forms.wizard.values import Number, Table, changed
from knoblab_generation.knobs.bias import Bias
from knoblab_generation.prompts.passages import segment_of
from knoblab_generation.settings import EXEMPLARS, PROMPT

RAMP_PARTS = {"max": "weight", "start": "rising from", "slope": "change with each token"}
Row = tuple[str, list[forms.BoundField]]


class Weights:
    def __init__(self, form: forms.BaseForm, system: Table, segments: Sequence[str], passages: Sequence[str]) -> None:
        """Adds its fields to the form."""
        self.form = form
        self.segments = segments
        self.written = _by_label(system.get("bias", {}))
        self.labels = list(dict.fromkeys([*segments, *passages, *self.written, *self._entered_labels()]))
        for label in self.labels:
            weight = self.written.get(label)
            ramp = weight if isinstance(weight, dict) else {"max": weight}
            for part, words in RAMP_PARTS.items():
                field = Number(placeholder="1" if part == "max" else "", initial=ramp.get(part))
                field.widget.attrs["aria-label"] = f"{label} {words}"
                form.fields[f"{part}_{label}"] = field

    def paths(self) -> dict[KeyPath, str]:
        paths: dict[KeyPath, str] = {}
        for label in self.labels:
            paths["bias", label] = f"max_{label}"
            paths |= {("bias", label, part): f"{part}_{label}" for part in RAMP_PARTS}
        return paths

    def other_keys(self) -> list[str]:
        return [f"bias.{label}.min" for label, each in self.written.items() if isinstance(each, dict) and "min" in each]

    def applied_to(self, system: Table) -> Table:
        weights = {label: self._weight(label) for label in self.labels}
        bias = {label: weight for label, weight in weights.items() if weight != ""}
        return system if bias == self.written else changed(system, bias=bias)

    def clean(self) -> None:
        for label in self.labels:
            is_set = any(self.form.cleaned_data.get(f"{part}_{label}", "") != "" for part in RAMP_PARTS)
            segment = segment_of(label)
            if not is_set or segment in (*self.segments, PROMPT):
                continue
            if segment == EXEMPLARS:
                fault = "This system has no exemplars. Choose a file of them under “More knobs”"
            else:
                fault = f"The data has no '{segment}'. Give a column that role in step 1"
            self.form.add_error(f"max_{label}", f"{fault}, clear this row, or remove the system.")

    @property
    def segment_rows(self) -> list[Row]:
        return [self._row(label) for label in self.labels if label == segment_of(label)]

    @property
    def passage_rows(self) -> list[Row]:
        return [self._row(label) for label in self.labels if label != segment_of(label)]

    @property
    def weighted_passages(self) -> list[str]:
        return [label for label, fields in self.passage_rows if any_set(fields)]

    def _row(self, label: str) -> Row:
        return label, [self.form[f"{part}_{label}"] for part in RAMP_PARTS]

    def _entered_labels(self) -> list[str]:
        """Those with a weight, which the data may have lost since it was entered."""
        starts = tuple(self.form.add_prefix(f"{part}_") for part in RAMP_PARTS)
        names = [name for name in self.form.data if name.startswith(starts) and self.form.data[name]]
        return [name.partition("_")[2] for name in names]

    def _weight(self, label: str) -> Any:
        parts = {part: self.form.cleaned_data[f"{part}_{label}"] for part in RAMP_PARTS}
        if parts["start"] == "" and parts["slope"] == "":
            return parts["max"]
        earlier = self.written.get(label)
        return changed(earlier if isinstance(earlier, dict) else {}, **parts)


def _by_label(bias: Table) -> Table:
    """As written. TOML nests an unquoted `sources.2`."""
    try:
        labels = Bias.model_validate({"bias": bias}).bias
    except ValidationError:
        return bias
    return {
        label: bias[label] if label in bias else bias[segment_of(label)][label.partition(".")[2]] for label in labels
    }
