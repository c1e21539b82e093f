"""The fields of each knob. A new knob is a class here, and a place in `SECTIONS`."""

from collections.abc import Iterable
from typing import Any

from django import forms

from knoblab.launcher.forms.knobs.section import Choice, FileChoice, Section, SingleValue
from knoblab.launcher.forms.schemas import KeyPath
from knoblab.launcher.forms.wizard.values import Number, Table, Text, changed
from knoblab_analysis.metrics import METRICS
from knoblab_analysis.metrics.critic import why_unfit
from knoblab_generation.knobs.phrase_sets import PLAIN, SIDE_PRESETS
from knoblab_generation.spec import PRESETS


def _named(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}


class ControlFields(Section):
    key = "control"
    title = "Control code"
    if_not_on = "Choose phrases, or clear the control code's weight and tokens."

    def part_fields(self) -> dict[str, forms.Field]:
        has_ramp = "bias" not in self.parts_of(self.written) and "bias" in (self.written or {})
        return {
            "phrases": FileChoice("Phrases", _named(sorted(PRESETS)), "Or a file, one a line"),
            "bias": Number("Weight", placeholder="as written" if has_ramp else "1"),
            "steps": Number("For this many tokens", placeholder="all"),
        }

    def parts_of(self, value: Any) -> Table:
        parts = super().parts_of(value)
        return parts | {"phrases": parts["preset"]} if "preset" in parts else parts

    def value_of(self, parts: Table) -> Table:
        control: Table = super().value_of(parts)
        source = parts["phrases"]
        if source == self.parts_of(self.written).get("phrases"):
            return control
        return changed(control, preset=source, phrases=None) if source in PRESETS else changed(control, preset=None)

    def paths(self) -> dict[KeyPath, str]:
        return super().paths() | {("control", "preset"): self.key}


class SteerFields(Section):
    key = "steer"
    title = "Steering vector"
    note = "Adds the difference between two sets of phrases to a decoder layer."
    if_not_on = "Choose phrases to steer toward, or clear the steering vector's other fields."

    def part_fields(self) -> dict[str, forms.Field]:
        presets = _named(sorted(SIDE_PRESETS))
        return {
            "toward": FileChoice("Toward", presets, "Or toward a file's lines"),
            "away": FileChoice("Away from", presets, "Or away from a file's lines", unset=f"As usual: {PLAIN}"),
            "strength": Number("Strength", placeholder="1"),
            "layer": Number("Decoder layer", "counted from 0", placeholder="the middle one"),
        }


class BestOfFields(Section):
    key = "best_of"
    title = "Best of several"
    note = "Draws several responses, and keeps the best by a metric, a classifier or a masked language model."
    if_not_on = "Say how many responses to draw, or clear the fields beside this one."

    def part_fields(self) -> dict[str, forms.Field]:
        metrics = [name for name, metric in METRICS.items() if not why_unfit(metric)]
        return {
            "count": Number("Responses to draw"),
            "by": Choice("Choose by the metric", _named(metrics)),
            "classifier": Text("Or by a classifier", "a hub name"),
            "label": Text("The classifier's label"),
            "masked_lm": Text("Or by a masked language model", "a hub name"),
            "keep": Choice("Keep", {"highest": "The highest", "lowest": "The lowest"}, unset="The best"),
        }


class TemplateFields(SingleValue):
    key = "template"
    title = "Template"

    def part_fields(self) -> dict[str, forms.Field]:
        return {"value": Text("Fixed words", "The model fills each {}, as in: Did you know that {}?")}


class ExemplarFields(Section):
    key = "exemplars"
    title = "Exemplars"
    note = "The model reads the examples that are nearest to each context. The file has the data's columns."
    if_not_on = "Choose a file of examples, or clear their number."

    def part_fields(self) -> dict[str, forms.Field]:
        return {
            "path": FileChoice("Examples", {}, "Upload examples"),
            "count": Number("How many", placeholder="2"),
        }


class EntityFields(Section):
    key = "entities"
    title = "Entities"
    note = "Weights the attention to each name and number, until the response has mentioned it."
    if_not_on = "Choose a segment, or clear the entities' weights."

    def part_fields(self) -> dict[str, forms.Field]:
        return {
            "segment": Choice("Names and numbers in", _named(self.segments)),
            "bias": Number("Weight until mentioned", placeholder="5"),
            "after_mention": Number("Weight afterwards", placeholder="1"),
        }


class CopyGateFields(Section):
    key = "copy_gate"
    title = "Copy gate"
    if_not_on = "Choose a segment to copy from, or clear the gate."

    def part_fields(self) -> dict[str, forms.Field]:
        return {
            "segment": Choice("Copy from", _named(self.segments)),
            "gate": Number("Gate", "the share of each token's probability that is copied, such as 0.2"),
        }

    def parts_of(self, value: Any) -> Table:
        if not isinstance(value, dict) or not value:
            return {}
        segment, gate = next(iter(value.items()))
        return {"segment": segment, "gate": gate}

    def value_of(self, parts: Table) -> Table:
        return {parts["segment"]: parts["gate"]}

    def paths(self) -> dict[KeyPath, str]:
        return {(self.key,): self.key, (self.key, self.form[self.key].value() or ""): self.names["gate"]}


class NoiseFields(SingleValue):
    key = "noise"
    title = "Encoder noise"

    def part_fields(self) -> dict[str, forms.Field]:
        return {"value": Number("Noise", "in standard deviations of the encoder's output", placeholder="0")}


SECTIONS: list[type[Section]] = [
    ControlFields,
    SteerFields,
    BestOfFields,
    TemplateFields,
    ExemplarFields,
    EntityFields,
    CopyGateFields,
    NoiseFields,
]
