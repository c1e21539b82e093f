"""The experiment file's schema, which the launcher's form fills in too, and what a file resolves to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Any, Self

from pydantic import Field, model_validator

from knoblab_analysis.judges.spec import MAX_JUDGES, JudgeSpec
from knoblab_analysis.metrics.bertscore import BERTSCORE, why_not_rescaled
from knoblab_analysis.metrics.choosing import MetricsSpec, check_contexts, left_out
from knoblab_analysis.metrics.choosing import choose as choose_metrics
from knoblab_analysis.metrics.critic import completed
from knoblab_analysis.metrics.outside import OutsideMetric, Roster, launch_notes, read_outside
from knoblab_annotation.study import documents, sampling
from knoblab_annotation.study.design import Design, RatingSpec
from knoblab_core.errors import UserError
from knoblab_core.schema import Name, Schema, plain, refuse_repeats
from knoblab_generation import recipes
from knoblab_generation.data import subsets
from knoblab_generation.data.contexts import Item, Read, read_contexts
from knoblab_generation.data.graphs.reading import undeclared_graphs
from knoblab_generation.data.options import RESPONSE
from knoblab_generation.pipeline import MAX_SYSTEMS, expand
from knoblab_generation.spec import DataSpec, DecodingSpec, ModelSpec, Recipe, SystemSpec

MAX_RESPONSES = 5_000_000


class ExperimentFile(Schema):
    name: Name
    seed: int = Field(0, ge=0, lt=2**63)
    data: DataSpec
    model: ModelSpec | None = None
    decoding: DecodingSpec = DecodingSpec()
    systems: list[SystemSpec] = Field(min_length=1, max_length=MAX_SYSTEMS)
    metrics: MetricsSpec = MetricsSpec()
    rating: RatingSpec | None = None
    judges: list[JudgeSpec] = Field([], max_length=MAX_JUDGES)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        expand(self.systems, self.decoding.runs)
        if self.rating and self.rating.runs > self.decoding.runs:
            raise ValueError("rating.runs is more than decoding.runs")
        return self

    @model_validator(mode="after")
    def _judges_have_a_rubric(self) -> Self:
        refuse_repeats((plain(judge.name) for judge in self.judges), "judge")
        if self.judges and not self.rating:
            raise ValueError("judges answer the rubric of [rating]. Add that table: nobody has to be invited to rate")
        return self

    @model_validator(mode="after")
    def _hidden_stays_hidden(self) -> Self:
        if self.rating:
            for name in self.rating.show or []:
                if name in self.data.hidden:
                    raise ValueError(f"rating.show has '{name}', which data.hidden keeps from raters")
        return self

    @model_validator(mode="after")
    def _no_reference_is_scored(self) -> Self:
        references = {PurePath(path) for path in (self.data.lines or {}).get(RESPONSE, [])}
        for system in self.systems:
            if system.file and PurePath(system.file) in references:
                raise ValueError(
                    f"the system '{system.name}' would be scored against itself, since {system.file} is a reference. "
                    'Take it out of data.lines.response, or write responses = "reference" for the first reference'
                )
        return self

    @property
    def as_written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    @property
    def expanded(self) -> list[tuple[SystemSpec, dict[str, Any] | None]]:
        systems = [self._with_quoting(system) for system in self.systems]
        return expand(systems, self.decoding.runs)

    def _with_quoting(self, system: SystemSpec) -> SystemSpec:
        """Phrases are read as [data] says, unless they say otherwise."""
        if self.data.quotes:
            return system
        unquoted = {
            key: table.model_copy(update={"quotes": False})
            for key, table in [("control", system.control), ("steer", system.steer)]
            if table and "quotes" not in table.model_fields_set
        }
        return system.model_copy(update=unquoted)


@dataclass(frozen=True)
class Resolved:
    """An experiment file with its inputs read and checked, all but imported responses."""

    items: list[Item]
    recipes: dict[str, Recipe]
    metrics: list[str]
    design: Design | None
    rateable: list[Item]  # those of the items that pass the filter of [rating]
    notes: tuple[str, ...] = ()  # on what does not stop a launch, but may not be meant
    outside: Sequence[OutsideMetric] = ()


def resolve(spec: ExperimentFile, contexts: list[Item], read: Read) -> Resolved:
    """`contexts` are all in its data files."""
    return resolve_chosen(spec, subsets.choose(contexts, spec.data, spec.seed), read)


def resolve_chosen(spec: ExperimentFile, items: list[Item], read: Read) -> Resolved:
    """`items` are the contexts that are left after filtering and sampling."""
    systems = [system for system, _ in spec.expanded]
    segments = list(spec.data.segments)
    total = len(items) * len(systems) * spec.decoding.runs
    if total > MAX_RESPONSES:
        raise UserError(f"{total:,} responses are more than the limit of {MAX_RESPONSES:,}. Set data.sample.")
    passages = spec.data.passages_in(items[0].segments)
    generated = {}
    for system in systems:
        if system.uses_model:
            recipe = recipes.resolve(system, spec.model, spec.decoding, spec.seed, read, spec.data, passages)
            recipes.check_segments(system.name, recipe, segments)
            recipes.check_unprompted(system.name, recipe, spec.data.unprompted)
            recipes.check_contexts(system.name, recipe, items)
            generated[system.name] = completed(recipe, spec.metrics, spec.data.turns)
    has_local = any(not recipe.model.endpoint for recipe in generated.values())
    references = [text for item in items for text in item.references]
    metrics = choose_metrics(spec.metrics, segments, references, has_local)
    check_contexts(metrics, items)
    design = spec.rating.resolve([system.name for system in systems], spec.data.shown, read) if spec.rating else None
    roster = Roster(
        item_ids=[item.item_id for item in items],
        systems=[system.name for system in systems],
        runs=spec.decoding.runs,
        all_ids=cache(lambda: [item.item_id for item in read_contexts(spec.data, read)]),
    )
    outside = read_outside(spec.metrics, roster, read, spec.data.quotes)
    measured = {*metrics, *(metric.name for metric in outside)}
    if design and (both := {criterion.name for criterion in design.rubric.criteria} & measured):
        raise UserError(f"'{min(both)}' is both a criterion and a metric. Rename the criterion.")
    if design:
        for judge in spec.judges:
            judge.check_criteria(design.rubric)
    notes: list[str] = []
    if design and spec.rating:
        design = design.model_copy(update={"passages": [name for name in design.show if name in passages]})
        design = design.model_copy(update={"graphs": [name for name in design.show if name in spec.data.graphs]})
        in_documents, notes = documents.are_shown(spec.rating, design, spec.data, items)
        design = design.model_copy(update={"documents": in_documents})
        notes += design.notes_on_wording()
    if design and design.stop_early and design.rubric.compares_responses and len(design.systems) > 2:
        notes.append(
            "Decided systems will stay on the pages, since a 'best' question needs the same rivals throughout."
        )
    rateable = sampling.rateable(design, items) if design else []
    notes += undeclared_graphs((item.segments for item in items), spec.data)
    notes += left_out(spec.metrics, segments, references)
    notes += launch_notes(outside, spec.metrics, roster)
    if BERTSCORE.name in metrics and (reason := why_not_rescaled(spec.metrics)):
        notes.append(f"{BERTSCORE.name} is not rescaled: {reason}.")
    return Resolved(items, generated, metrics, design, rateable, tuple(notes), outside)
