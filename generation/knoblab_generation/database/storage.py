"""Storing an experiment's contexts and systems. What has responses can be added to, but never changed."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol

from knoblab_core import changes
from knoblab_core.database import in_turns, writing
from knoblab_core.errors import UserError
from knoblab_core.models import Change
from knoblab_core.schema import changed_key
from knoblab_core.sql import inserting, scan
from knoblab_generation.data.contexts import Item
from knoblab_generation.models import Context, Experiment, Response, System
from knoblab_generation.spec import Recipe

ADVICE = "Stored responses depend on it. Change it back, or give the {} a new name."
IDS_AT_ONCE = 300
CHANGES_SHOWN = 10


@dataclass(frozen=True)
class Entry:
    """A system, ready to be stored: a recipe, or imported text."""

    name: str
    recipe: Recipe | None = None
    source: str = ""  # of its model, or the Python function that made its text
    code: str = ""  # that function's digest
    adapter: str = ""
    hashes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of the folders that this machine can see
    sweep: dict[str, Any] | None = None
    responses: dict[tuple[str, int], str] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        return self.recipe.model_dump(mode="json") if self.recipe else {}

    def changed_folder(self, system: System) -> tuple[str, str] | None:
        return changed_folder(self.source, self.adapter, self.hashes, system)


class Pinned(Protocol):
    @property
    def revision(self) -> str: ...

    @property
    def adapter_revision(self) -> str: ...


def changed_folder(
    source: str, adapter: str, hashes: Mapping[str, tuple[str, ...]], stored: Pinned
) -> tuple[str, str] | None:
    """The key of [model] and the folder whose files are not those that a stored model was pinned to."""
    for key, folder, revision in [("name", source, stored.revision), ("adapter", adapter, stored.adapter_revision)]:
        if revision and folder in hashes and revision not in hashes[folder]:
            return key, folder
    return None


def refuse(key: str, change: str, what: str = "experiment") -> UserError:
    return UserError(f"{key} {change}. {ADVICE.format(what)}")


@dataclass(frozen=True)
class Plan:
    """What an experiment lacks. Contexts and systems that have no responses are replaced."""

    entries: Sequence[Entry]
    kept: dict[str, System]  # by name
    items: list[Item]  # those to add
    removed: dict[int, str]  # the item ids of contexts that go while others stay, by id. None has a response.
    responses: dict[str, dict[tuple[str, int], str]]  # those to import, by system


@dataclass(frozen=True)
class Staged:
    """The experiment's contexts and systems as they will be."""

    contexts: dict[str, int]  # ids, by item_id
    systems: list[System]


def stored_items(experiment: Experiment) -> Iterator[tuple[int, Item]]:
    """Each after the id of its row."""
    rows = scan(experiment.contexts.all(), "item_id", "segments", "reference", "split", "group", "other_references")
    for context, item_id, segments, reference, split, group, others in rows:
        yield context, Item(item_id, segments, reference, split, group, tuple(others))


def answered_systems(experiment: Experiment | None) -> dict[str, System]:
    systems = experiment.systems.all() if experiment else []
    return {system.name: system for system in systems if system.is_answered}


def plan(
    experiment: Experiment | None, kept: dict[str, System], items: Sequence[Item], entries: Sequence[Entry]
) -> Plan:
    """Writes nothing, and refuses a change to what stored responses depend on. `kept` are the `answered_systems`."""
    new_items, removed = _compare_contexts(experiment, items) if experiment and kept else (list(items), {})
    names = {entry.name for entry in entries}
    for name in kept:
        if name not in names:
            raise UserError(
                f"systems: '{name}' is no longer in the file, but it has responses. Put it back under that name. "
                "To rename a system, use the experiment's Manage page or `knoblab rename --system`."
            )
    responses = {entry.name: entry.responses for entry in entries}
    refusals = []
    for entry in entries:
        if entry.name in kept:
            try:
                _check_unchanged(kept[entry.name], entry)
                responses[entry.name] = _new_responses(kept[entry.name], entry)
            except UserError as error:
                refusals.append(str(error))
    if refusals:
        raise UserError("\n".join(refusals[:CHANGES_SHOWN]))
    return Plan(entries, kept, new_items, removed, responses)


def is_overtaken(experiment: Experiment, plan: Plan) -> bool:
    """Whether a system or context that is to go has since got a response."""
    if answered_systems(experiment).keys() != plan.kept.keys():
        return True
    return any(Response.objects.filter(context__in=ids).exists() for ids in _in_parts(list(plan.removed)))


def stage(change: Change, experiment: Experiment, aside: Experiment, plan: Plan) -> Staged:
    """Write the new rows hidden. New systems belong to the hidden experiment `aside` meanwhile."""
    with writing():
        systems = [_system(aside, plan.kept.get(entry.name), entry, place) for place, entry in enumerate(plan.entries)]
        changes.hide_new(change, Context, experiment.id)
        for system in systems:
            if system.imported:
                changes.hide_new(change, Response, system.id)
    contexts = _add_contexts(experiment, plan)
    for system in systems:
        responses = plan.responses[system.name]
        rows = ((contexts[item_id], system.id, run, text) for (item_id, run), text in responses.items())
        in_turns(inserting(Response, ["context", "system", "run", "text"], rows))
    return Staged(contexts, systems)


def publish(change: Change, experiment: Experiment, plan: Plan, staged: Staged) -> None:
    if not plan.kept:
        changes.discard(change, Context, experiment.id)
    for ids in _in_parts(list(plan.removed)):
        Context.objects.filter(id__in=ids).delete()
    experiment.systems.exclude(name__in=plan.kept).delete()
    for system in staged.systems:
        system.experiment = experiment
        system.save(update_fields=["experiment", "position", "sweep", "source", "adapter"])


def _in_parts(ids: list[int]) -> list[list[int]]:
    return [ids[start : start + IDS_AT_ONCE] for start in range(0, len(ids), IDS_AT_ONCE)]


def _compare_contexts(experiment: Experiment, items: Sequence[Item]) -> tuple[list[Item], dict[int, str]]:
    """The items to add, and the contexts to remove."""
    new = {item.item_id: item for item in items}
    removed = {}
    for context, stored in stored_items(experiment):
        item = new.pop(stored.item_id, None)
        if item == stored:
            continue
        is_answered = Response.objects.filter(context=context).exists()
        if item:
            key = f"data: '{changed_key(asdict(stored), asdict(item))}' of the context '{item.item_id}'"
            if is_answered:
                raise refuse(key, "has changed")
            raise UserError(f"{key} has changed. It has no response yet, so remove it and add it under a new id.")
        if is_answered:
            raise refuse("data", f"no longer gives the context '{stored.item_id}'")
        removed[context] = stored.item_id
    return list(new.values()), removed


def _add_contexts(experiment: Experiment, plan: Plan) -> dict[str, int]:
    """Returns the ids of these and of the contexts that stay."""
    edition = experiment.contexts.values_list("edition", flat=True).first() or 0
    if not plan.kept:
        edition += 1
    rows = (
        (
            experiment.id,
            edition,
            item.item_id,
            json.dumps(item.segments),
            item.reference,
            item.split,
            item.group,
            json.dumps(item.other_references),
        )
        for item in plan.items
    )
    fields = ["experiment", "edition", "item_id", "segments", "reference", "split", "group", "other_references"]
    in_turns(inserting(Context, fields, rows))
    stored = scan(Context._base_manager.filter(experiment=experiment), "item_id", "edition")
    return {item_id: context for context, item_id, its_edition in stored if its_edition == edition}


def _system(aside: Experiment, kept: System | None, entry: Entry, position: int) -> System:
    """A new system is saved. A kept one is changed in memory alone."""
    if not kept:
        return aside.systems.create(
            name=entry.name,
            settings=entry.settings,
            position=position,
            sweep=entry.sweep,
            source=entry.source,
            revision=entry.code,
            adapter=entry.adapter,
        )
    kept.position = position
    kept.sweep = entry.sweep
    if Path(entry.source).is_absolute() or not kept.source:  # a folder may have moved
        kept.source = entry.source
    if Path(entry.adapter).is_absolute():
        kept.adapter = entry.adapter
    return kept


def _check_unchanged(system: System, entry: Entry) -> None:
    # Through the schema, so that a setting added by a later release has its default on both sides.
    old = {} if system.imported else system.recipe.model_dump(mode="json")
    was_imported, is_imported = not old, not entry.settings
    key = "responses" if was_imported != is_imported else changed_key(old, entry.settings)
    if was_imported and is_imported and system.function != entry.source:
        key = "python"
    if key in ("exemplars.file.name", "exemplars.file.digest"):
        raise UserError(
            f"System '{system.name}': exemplars.path has other examples than {old['exemplars']['file']['name']} had. "
            "Stored responses depend on all of them, so added rows count too. Point exemplars.path at a copy of the "
            "file as it was, or give the experiment a new name."
        )
    if key:
        raise refuse(f"System '{system.name}': {key}", "has changed", "system")
    if changed := entry.changed_folder(system):
        key, folder = changed
        raise refuse(f"System '{system.name}': model.{key}", f"points to {folder}, whose files have changed", "system")


def _new_responses(system: System, entry: Entry) -> dict[tuple[str, int], str]:
    new = dict(entry.responses)
    if not system.imported:
        return new
    for _, item_id, run, text in scan(system.responses.all(), "context__item_id", "run", "text"):
        if new.pop((item_id, run), None) != text:
            raise refuse(f"System '{system.name}': responses", f"has another text for '{item_id}'", "system")
    return new
