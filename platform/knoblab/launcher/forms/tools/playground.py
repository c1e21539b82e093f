"""The playground's form: a context and some knobs, resolved and checked as a system of the experiment would be."""

from dataclasses import replace

from django import forms

from knoblab.experiments import preflight
from knoblab.experiments.file import ExperimentFile
from knoblab.experiments.rereading import Rereader
from knoblab.launcher.forms import passages
from knoblab.launcher.forms.knobs.section import field_at_fault
from knoblab.launcher.forms.knobs.sections import (
    BestOfFields,
    EntityFields,
    ExemplarFields,
    SteerFields,
    TemplateFields,
)
from knoblab.launcher.forms.schemas import KeyPath, Places, validated
from knoblab.launcher.forms.tools.baseline import keys_for
from knoblab.launcher.forms.tools.uploads import Uploads
from knoblab.launcher.forms.wizard.values import Table
from knoblab_analysis.metrics.base import Options
from knoblab_core.errors import UserError
from knoblab_core.files.text import storable
from knoblab_core.schema import plain
from knoblab_generation.data.contexts import MAX_TEXT, Item
from knoblab_generation.data.graphs.reading import read_graph
from knoblab_generation.database.storage import stored_items
from knoblab_generation.prompts.passages import passage_label
from knoblab_generation.settings import EXEMPLARS
from knoblab_generation.spec import PRESETS, DataSpec, Recipe

SAMPLE = Item(
    "1",
    {
        "history": ["Do you have any pets?", "A cat. She sleeps all day."],
        "knowledge": "Cats sleep up to sixteen hours a day.",
    },
)
SAMPLE_MODEL = "google/flan-t5-small"
CONTROL_STEPS = 6
SECTIONS = [SteerFields, BestOfFields, TemplateFields, ExemplarFields, EntityFields]  # other knobs have sliders
PLAYED: KeyPath = ("systems", 1)  # the baseline comes first


class Slider(forms.NumberInput):
    input_type = "range"


class BoundSlider(forms.BoundField):
    def value(self) -> object:
        """A browser puts a slider with no value at its middle. One that the last page lacked was sent with none."""
        value = super().value()
        return self.field.initial if value in self.field.empty_values else value


class SliderField(forms.FloatField):
    bound_field_class = BoundSlider


def slider(label: str, initial: float, most: float, step: float) -> forms.FloatField:
    widget = Slider({"min": 0, "max": most, "step": step})
    return SliderField(label=label, initial=initial, required=False, widget=widget)


class KnobsForm(forms.Form):
    """What generating and adding a system have in common. A valid one has `spec`, `inputs` and `recipes`."""

    model = forms.CharField(label="Model", help_text="on the hub, or fine-tuned here")
    preset = forms.ChoiceField(
        label="Control code",
        choices=[("", "None"), *((name, name) for name in sorted(PRESETS))],
        required=False,
        help_text=f"for the first {CONTROL_STEPS} tokens",
    )
    run = forms.IntegerField(label="Run", min_value=1, max_value=1000, initial=1, required=False)
    name = forms.CharField(label="System's name", required=False, widget=forms.TextInput({"placeholder": "played"}))
    uploads = forms.CharField(required=False, widget=forms.HiddenInput)  # their receipt

    def __init__(self, item: Item, sent: Uploads, is_bound: bool = True) -> None:
        """`item` is the context that the page shows. An unbound form takes only its knobs from what was sent."""
        if is_bound:
            super().__init__(sent.values)
        else:
            super().__init__(initial={name: value for name, value in sent.values.items() if _is_knob(name)})
        self.sent = sent
        self.experiment = experiment = sent.draft.experiment
        self.item = item
        self.tables: Table = experiment.spec if experiment else {"name": "playground", "data": {"path": "-"}}
        self.data_spec = DataSpec.model_validate(self.tables["data"])
        self.inputs = sent.draft.inputs()
        self.recipes: list[Recipe] = []  # the baseline's, and that of the knobs
        self.warnings: list[str] = []

        local = experiment.systems.local() if experiment else []
        self.start = local[0] if local else None  # the system whose model and decoding the knobs are tried on
        if self.start or "model" in self.tables:
            del self.fields["model"]
        else:
            self.fields["model"].initial = SAMPLE_MODEL
        segments = self.data_spec.prompted
        self.copied = "knowledge" if "knowledge" in segments else segments[-1]
        self.sections = [section(self, {}, segments) for section in SECTIONS]
        self.weighted = [*segments, *passages.offered(self.data_spec, [item])]
        if self[ExemplarFields.key].value() and EXEMPLARS not in self.weighted:
            self.weighted.append(EXEMPLARS)
        for segment in segments:
            for label, text in self._texts_of(segment).items():
                self.fields[f"text_{label}"] = self._text_field(label, text)
        for label in self.weighted:
            self.fields[f"weight_{label}"] = slider(f"{_label(label)} weight", 1, most=20, step=0.5)
        self.fields["copy_gate"] = slider(f"Copy gate on {_label(self.copied).lower()}", 0, most=0.9, step=0.05)
        self.fields["noise"] = slider("Encoder noise", 0, most=2, step=0.1)
        self.fields["control_bias"] = slider("Control weight", 5, most=20, step=0.5)

    def texts(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("text_")]

    def sliders(self) -> list[forms.BoundField]:
        return [field for field in self if isinstance(field.field.widget, Slider)]

    def sent_knobs(self) -> dict[str, str]:
        """The values that stay when the context changes."""
        return {name: self.sent.values[name] for name in self.fields if _is_knob(name) and self.sent.values.get(name)}

    def clean(self) -> None:
        for field, reason in self.sent.refusals.items():
            self.add_error(field if field in self.fields else None, reason)
        for section in self.sections:
            section.clean()
        if not self.errors:
            self._resolve()

    def _knobs(self) -> Table:
        """Those that are on, as keys of [[systems]]."""
        values = self.cleaned_data
        system: Table = {}
        weights = {label: values[f"weight_{label}"] for label in self.weighted}
        bias = {label: weight for label, weight in weights.items() if weight not in (None, 1)}
        if bias:
            system["bias"] = bias
        if values["copy_gate"]:
            system["copy_gate"] = {self.copied: values["copy_gate"]}
        if values["noise"]:
            system["noise"] = values["noise"]
        if values["preset"]:
            system["control"] = {"preset": values["preset"], "steps": CONTROL_STEPS}
            if values["control_bias"] is not None:
                system["control"]["bias"] = values["control_bias"]
        for section in self.sections:
            system = section.applied_to(system)
        return system

    def _contexts(self) -> list[Item]:
        """Those that the knobs are checked against."""
        return [self.item]

    def _starting_keys(self) -> Table:
        return keys_for(self.start.recipe, self.tables) if self.start else {}

    def _free_name(self, name: str) -> str:
        """One that no stored system has, since that one's prompt format would go with it."""
        while self.experiment and self.experiment.systems.filter(name=name).exists():
            name += "-new"
        return name

    def _resolve(self) -> None:
        """As an experiment file that has these two systems alone."""
        baseline = self._starting_keys() | {"name": self._free_name("baseline")}
        played = baseline | {"name": self._free_name("played")} | self._knobs()
        systems = [baseline, played]
        options = {key: value for key, value in self.tables.get("metrics", {}).items() if key in Options.model_fields}
        metrics: Table = options | {"names": []}  # best_of may read the options
        tables: Table = self.tables | {"systems": systems, "metrics": metrics, "rating": None, "judges": []}
        if "model" in self.fields:
            tables["model"] = {"name": self.cleaned_data["model"]}
        places = self._places()
        spec = validated(self, ExperimentFile, tables, places)
        if spec is None:
            return
        if not self.start and spec.model and spec.model.endpoint:
            self.add_error(None, f"'{spec.model.name}' is a hosted model, and the playground's knobs need a local one.")
            return
        try:
            resolved = Rereader(spec, self.inputs, self.experiment).resolve(self._contexts())
        except UserError as error:
            self.add_error(field_at_fault(self.sections, str(error)), _unnamed(str(error), played["name"]))
            return
        for fault in preflight.faults(spec, resolved, self.inputs, only=[played["name"]]):
            message = _unnamed(fault.message, played["name"])
            if fault.blocks:
                _, field = places.get(fault.path, (self, None))
                self.add_error(field, message)
            else:
                self.warnings.append(message)
        self.spec = spec
        self.recipes = list(resolved.recipes.values())

    def _places(self) -> Places:
        fields: dict[KeyPath, str] = {
            ("copy_gate", self.copied): "copy_gate",
            ("copy_gate",): "copy_gate",
            ("noise",): "noise",
            ("control",): "preset",
            ("control", "bias"): "control_bias",
        }
        for label in self.weighted:
            fields["bias", label] = f"weight_{label}"
        for section in self.sections:
            fields |= section.paths()
        places: Places = {(*PLAYED, *key): (self, name) for key, name in fields.items()}
        if "model" in self.fields:
            places["model", "name"] = (self, "model")
        return places

    def _texts_of(self, segment: str) -> dict[str, str]:
        """By label. Each passage has a field of its own, since it may have several lines."""
        stored = self.item.segments[segment]
        if segment in self.data_spec.passages_in(self.item.segments):
            return {passage_label(segment, number): text for number, text in enumerate(stored or [""], 1)}
        return {segment: "\n".join(stored) if isinstance(stored, list) else stored}

    def _text_field(self, label: str, text: str) -> forms.CharField:
        return forms.CharField(
            label=_label(label),
            initial=text,
            required=False,
            help_text="one turn a line" if label in self.data_spec.turns else "",
            widget=forms.Textarea({"rows": 4, "dir": "auto"}),
        )


class PlayForm(KnobsForm):
    """For generating. A valid one has `typed` too."""

    def clean(self) -> None:
        segments = self.item.segments | {segment: self._typed(segment) for segment in self.data_spec.prompted}
        if not self.errors and not any(map(any, segments.values())):
            self.add_error(self.texts()[0].name, "Type a context first.")
        self.typed = replace(self.item, segments=segments)
        super().clean()

    def _contexts(self) -> list[Item]:
        return [self.typed]

    def _typed(self, segment: str) -> str | list[str]:
        """A text that was left alone stays as it is stored, where a turn may have several lines."""
        shown = self._texts_of(segment)
        texts = [self._entered(label) for label in shown]
        if [text.splitlines() for text in texts] == [text.splitlines() for text in shown.values()]:
            return self.item.segments[segment]
        if segment in self.data_spec.graphs:
            return self._linearised(segment, texts[0])
        if segment in self.data_spec.turns:
            return [line.strip() for line in texts[0].splitlines() if line.strip()]
        return texts if segment in self.data_spec.passages_in(self.item.segments) else texts[0]

    def _linearised(self, segment: str, text: str) -> str:
        try:
            return read_graph(text).text
        except ValueError as error:
            self.add_error(f"text_{segment}", f"This cannot be read as a graph: {error}.")
            return text

    def _entered(self, label: str) -> str:
        text = storable(self.cleaned_data.get(f"text_{label}", "").replace("\r\n", "\n"))
        if len(text) > MAX_TEXT:
            self.add_error(f"text_{label}", f"This is longer than the limit of {MAX_TEXT:,} characters.")
        return text


class AddForm(KnobsForm):
    """For adding the knobs to the experiment as a system."""

    def clean_name(self) -> str:
        assert self.experiment
        name: str = self.cleaned_data["name"] or "played"
        if plain(name) in [plain(system.name) for system in self.experiment.systems.all()]:
            raise forms.ValidationError(f"The experiment already has a system called '{name}'. Choose another name.")
        return name

    def clean(self) -> None:
        assert self.experiment
        super().clean()
        if self.errors:
            return
        for system in self.experiment.systems.generated():
            if system.recipe == self.recipes[-1]:
                self.add_error(None, f"The system '{system.name}' already has these settings. Move a knob first.")
                return
        systems = [*self.tables["systems"], self.named_system()]
        places: Places = {("systems", len(systems) - 1, "name"): (self, "name")}
        validated(self, ExperimentFile, self.tables | {"systems": systems}, places)

    def _contexts(self) -> list[Item]:
        assert self.experiment
        return [item for _, item in stored_items(self.experiment)]

    def named_system(self) -> Table:
        system = {"name": self.cleaned_data["name"]}
        if "model" in self.fields:
            system["model"] = self.cleaned_data["model"]
        return system | self._starting_keys() | self._knobs()


def _unnamed(message: str, system: str) -> str:
    """Without the name that the knobs were checked under, which the user never gave."""
    return message.removeprefix(f"System '{system}', ").removeprefix(f"System '{system}': ")


def _is_knob(field: str) -> bool:
    return not field.startswith("text_")


def _label(segment: str) -> str:
    return segment.replace("_", " ").replace(".", " ").capitalize()
