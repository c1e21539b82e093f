"""What a draft comes to, and what stands in the way of its launch. Nothing is written."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from knoblab.experiments import functions, lifecycle, preflight, pricing, tokens
from knoblab.experiments.file import ExperimentFile, Resolved
from knoblab.experiments.managing import cutoffs
from knoblab.experiments.rereading import Rereader
from knoblab.launcher.models import Draft
from knoblab_analysis.judges import launching
from knoblab_annotation.study.prices import Price
from knoblab_core.errors import UserError
from knoblab_generation.backends.checkpoint import training_record
from knoblab_generation.backends.resolver import locate
from knoblab_generation.data import subsets
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.imported import Responses, holds_lines, read_responses
from knoblab_generation.data.pairing import Pairing
from knoblab_generation.data.tables import ID_COLUMNS
from knoblab_generation.models import Experiment
from knoblab_generation.prompts.messages import shown_prompt
from knoblab_generation.spec import Recipe


@dataclass(frozen=True)
class Summary:
    contexts: int
    generated: int  # responses
    imported: int  # systems
    first_id: str
    prompts: dict[str, list[str]]  # for the first context, each with the systems that read it
    notes: list[str]  # on what does not stop a launch, but may not be meant
    tokens: list[str]  # what each hosted system will use
    price: Price | None = None


def without_rating(spec: dict[str, Any]) -> dict[str, Any]:
    """And so without judges, who answer its rubric."""
    return {key: value for key, value in spec.items() if key not in ("rating", "judges")}


def of_generation(draft: Draft) -> Summary:
    """Leaves the rating out, and does not look at the models or the imported responses."""
    spec = ExperimentFile.from_dict(without_rating(draft.spec), "")
    return _summary(draft, spec, _resolved(draft, spec))


def of_launch(draft: Draft) -> Summary:
    spec = ExperimentFile.from_toml(draft.text, "")
    check_name(draft, spec.name)
    resolved = _resolved(draft, spec)
    imported = imported_responses(draft, spec, resolved)
    if not draft.is_large:  # else the launch finds their faults
        functions.refuse_lacking(functions.survey(spec, resolved.items, draft.experiment))
    check_change(draft)
    unchecked = preflight.require(spec, resolved, draft.inputs(), _new_systems(draft, resolved))
    summary = _summary(draft, spec, resolved)
    notes = [*unchecked, *summary.notes, *_matched_by_order(draft, spec, resolved)]
    notes += launching.notes(draft.experiment, spec.judges)
    return replace(summary, notes=notes, price=pricing.price(draft.experiment, spec, resolved, imported))


def imported_responses(draft: Draft, spec: ExperimentFile, resolved: Resolved) -> dict[str, Responses]:
    """Only the launch reads those of a large draft."""
    return {} if draft.is_large else read_responses(spec.systems, resolved.items, draft.inputs().read, spec.data)


def check_change(draft: Draft) -> None:
    """So that no price is quoted for what the launch would refuse. A large draft leaves this to its launch."""
    if draft.is_outdated:
        raise UserError("There is no estimate until the draft is brought up to date.")
    if draft.experiment and not draft.is_large:
        lifecycle.check_change(draft.experiment, draft.text, draft.inputs())


def check_name(draft: Draft, name: str) -> None:
    if draft.experiment and name != draft.experiment.name:
        raise UserError(f"This draft adds to '{draft.experiment.name}', so it must have that name. Clone makes a copy.")
    if not draft.experiment and Experiment.objects.filter(name=name).exists():
        raise UserError(f"The name '{name}' is taken on this server. Choose another.")


def chosen_contexts(draft: Draft, spec: ExperimentFile) -> list[Item]:
    return subsets.choose(draft.contexts(spec.data), spec.data, spec.seed)


def model_faults(draft: Draft, spec: ExperimentFile, resolved: Resolved) -> list[preflight.Fault]:
    return preflight.faults(spec, resolved, draft.inputs(), _new_systems(draft, resolved))


def _resolved(draft: Draft, spec: ExperimentFile) -> Resolved:
    return Rereader(spec, draft.inputs(), draft.experiment).resolve(chosen_contexts(draft, spec))


def _new_systems(draft: Draft, resolved: Resolved) -> set[str]:
    """Or changed ones. The others have generated already, or are doing so."""
    systems = draft.experiment.systems.all() if draft.experiment else []
    stored = {system.name: system.recipe for system in systems if system.settings}
    return {name for name, recipe in resolved.recipes.items() if stored.get(name) != recipe}


def _summary(draft: Draft, spec: ExperimentFile, resolved: Resolved) -> Summary:
    first = resolved.items[0]
    prompts = defaultdict(list)
    for name, recipe in resolved.recipes.items():
        prompts[_prompt(draft, recipe, first)].append(name)
    imported = Rereader(spec, draft.inputs(), draft.experiment).responses(resolved.items) if spec.judges else {}
    return Summary(
        contexts=len(resolved.items),
        generated=len(resolved.items) * len(resolved.recipes) * spec.decoding.runs,
        imported=len(spec.expanded) - len(resolved.recipes),
        first_id=first.item_id,
        prompts=dict(prompts),
        notes=[*resolved.notes, *_twins(draft, spec, resolved), *cutoffs.forecast(resolved.items, resolved.recipes)],
        tokens=tokens.expected(draft.experiment, spec, resolved, imported),
    )


def _prompt(draft: Draft, recipe: Recipe, item: Item) -> str:
    """A fine-tuned model that is given no prompt has a layout of its own."""
    if recipe.model.endpoint:
        return shown_prompt(recipe, recipe.input_for(item))
    record = None if recipe.model.prompt else training_record(locate(draft.inputs().model(recipe.model.name)))
    if record and not {"history", "knowledge"} <= item.segments.keys():
        raise UserError(f"'{recipe.model.name}' was fine-tuned on a conversation and knowledge, which the data lacks.")
    return shown_prompt(recipe, recipe.input_for(item, has_slots=bool(record)), record.layout if record else None)


def _twins(draft: Draft, spec: ExperimentFile, resolved: Resolved) -> list[str]:
    """Systems that will have the same responses."""
    notes = []
    first_with: dict[str, str] = {}
    for name, recipe in resolved.recipes.items():
        twin = first_with.setdefault(recipe.model_dump_json(), name)
        if twin != name:
            notes.append(f"'{name}' has the same settings as '{twin}', and will give the same responses.")
    pairing = Pairing(resolved.items, spec.data, draft.inputs().read)
    for system in spec.systems:
        if not system.file:
            continue
        by_line = holds_lines(system, pairing.read, pairing)
        if by_line or "system" not in _columns(draft, system.file, spec.data.quotes):
            twin = first_with.setdefault(f"{draft.inputs().digest(system.file)} {system.columns}", system.name)
            if twin != system.name and not system.columns.system:
                notes.append(f"'{system.name}' reads the same file and columns as '{twin}'.")
    return notes


def _matched_by_order(draft: Draft, spec: ExperimentFile, resolved: Resolved) -> list[str]:
    """Where the contexts are line-aligned too, that goes without saying."""
    pairing = Pairing(resolved.items, spec.data, draft.inputs().read)
    notes = []
    for system in spec.systems:
        if not system.file:
            continue
        if holds_lines(system, pairing.read, pairing):
            needs_note = not spec.data.lines
        else:
            named = [name for _, name in system.columns if name]
            top = draft.top_of(system.file, spec.data.quotes, [*ID_COLUMNS, "response", *named])
            needs_note = not pairing.id_column(top.table, system.columns.id)
        if needs_note:
            notes.append(
                f"The responses of '{system.name}' are matched to the contexts by order, not by id. "
                f"Check that {system.file} has them in the contexts' order."
            )
    return notes


def _columns(draft: Draft, path: str, quotes: bool) -> list[str]:
    return [name.casefold() for name in draft.top_of(path, quotes).names]
