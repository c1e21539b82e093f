"""An experiment's contexts, imported responses and phrases, given what it has stored already.

A file that has the bytes it had at the last launch, and is read with the same keys, gives what was stored from it. So
an experiment can be run again and extended whichever release, or version of a library, first read its files.
"""

import hashlib
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

from knoblab.experiments.file import ExperimentFile, Resolved, resolve_chosen
from knoblab.experiments.inputs import Inputs
from knoblab_core.errors import UserError
from knoblab_core.files.tables import composed
from knoblab_core.sql import scan
from knoblab_generation.data import subsets
from knoblab_generation.data.contexts import Item, read_contexts
from knoblab_generation.data.imported import Responses, read_responses
from knoblab_generation.data.lists import written_list
from knoblab_generation.database.storage import stored_items
from knoblab_generation.model_spec import LOCAL_KEYS
from knoblab_generation.models import Experiment
from knoblab_generation.spec import ModelSpec, Recipe, SystemSpec

# The keys of [data] that change no context.
CHOOSING = {"sample", "equal_splits", "central_turns", "min_rouge", "hidden", "unprompted"}


class Rereader:
    def __init__(self, spec: ExperimentFile, inputs: Inputs, experiment: Experiment | None) -> None:
        self.spec = spec
        self.inputs = inputs
        self.experiment = experiment
        last = experiment.launches.order_by("id").last() if experiment else None
        self.digests: dict[str, str] = last.files if last else {}
        self.earlier = _stored_file(experiment) if experiment and last else None
        self.stored_systems = {system.name: system for system in experiment.systems.all()} if experiment else {}
        self.earlier_systems = {system.name: system for system, _ in self.earlier.expanded} if self.earlier else {}

    def contexts(self) -> list[Item]:
        """After filtering and sampling."""
        data = self.spec.data
        stored = self._stored_contexts()
        same_files = self._has_same_data_files()
        if same_files and self.earlier and (self.earlier.data, self.earlier.seed) == (data, self.spec.seed):
            return list(stored.values())
        items = self._read_contexts(stored)
        items = _without_new_splits(items, stored, data.path)
        if same_files:
            items = [stored.get(item.item_id, item) for item in items]
        return subsets.choose(items, data, self.spec.seed, stored)

    def _read_contexts(self, stored: dict[str, Item]) -> list[Item]:
        """An experiment that has stored its cells' lists as plain texts reads further contexts in the same way."""
        data = self.spec.data
        if self.earlier and self.earlier.data.lists and data.lists and _holds_written_lists(stored.values()):
            as_texts = read_contexts(data.model_copy(update={"lists": False}), self.inputs.read)
            as_texts = _as_stored(as_texts, stored)
            known = [(item, stored[item.item_id]) for item in as_texts if item.item_id in stored]
            if known and all((new.segments, new.references) == (old.segments, old.references) for new, old in known):
                return as_texts
        return _as_stored(read_contexts(data, self.inputs.read), stored)

    def responses(self, items: list[Item]) -> dict[str, Responses]:
        """Of each imported system."""
        wanted = {item.item_id for item in items}
        found = {}
        unread = []
        for system in self.spec.systems:
            if system.responses:
                found[system.name] = self._stored_responses(system, wanted)
                if any((item_id, 1) not in found[system.name] for item_id in wanted):
                    unread.append(system)
        return found | read_responses(unread, items, self.inputs.read, self.spec.data, stored=found)

    def resolve(self, items: list[Item]) -> Resolved:
        resolved = resolve_chosen(self.spec, items, self.inputs.read)
        generated = [system for system, _ in self.spec.expanded if system.uses_model]
        recipes = {system.name: self._recipe(system, resolved.recipes[system.name]) for system in generated}
        notes = [*resolved.notes, *_not_inherited(resolved.recipes, recipes), *_mixed_formats(recipes, self._answered)]
        return replace(resolved, recipes=recipes, notes=tuple(notes))

    def _recipe(self, system: SystemSpec, recipe: Recipe) -> Recipe:
        """With the model, prompt format and default prompt of stored responses, and the system's stored phrases."""
        if own := self._model_without_inheritance(system):
            default_prompt = self._answered[system.name].default_prompt
            recipe = recipe.model_copy(update={"model": own, "default_prompt": default_prompt})
        if not recipe.model.prompt and not recipe.model.chat_keys and self._used_default_prompt:
            recipe = recipe.model_copy(update={"default_prompt": self._used_default_prompt})
        recipe = recipe.model_copy(update={"prompt_format": self._prompt_format(system.name, recipe)})
        recipe = self._with_stored_examples(system.name, recipe)
        earlier = self.earlier_systems.get(system.name)
        if not (earlier and system.control and system.control.phrases and recipe.control):
            return recipe
        same_seed = self.earlier is not None and self.earlier.seed == self.spec.seed
        if not (same_seed and earlier.control == system.control and self._is_unchanged(system.control.phrases)):
            return recipe
        return recipe.model_copy(update={"control": self.stored_systems[system.name].recipe.control})

    def _with_stored_examples(self, name: str, recipe: Recipe) -> Recipe:
        """A file that was copied or saved again is no change."""
        stored = self._answered[name].exemplars if name in self._answered else None
        if not (stored and recipe.exemplars and stored.file.has_same_examples(recipe.exemplars.file)):
            return recipe
        return recipe.model_copy(update={"exemplars": recipe.exemplars.model_copy(update={"file": stored.file})})

    @cached_property
    def _answered(self) -> dict[str, Recipe]:
        """Of the generated systems that have responses."""
        generated = [system for system in self.stored_systems.values() if not system.imported]
        return {system.name: system.recipe for system in generated if system.is_answered}

    def _model_without_inheritance(self, system: SystemSpec) -> ModelSpec | None:
        """A system of prompt format 1 took nothing from [model] if it named a model. It keeps what it had."""
        stored = self._answered.get(system.name)
        if not (stored and stored.prompt_format == 1 and system.model):
            return None
        return stored.model if system.model.model_dump() == stored.model.model_dump() else None

    def _prompt_format(self, name: str, recipe: Recipe) -> int:
        """A new system that differs from a stored one in its knobs, or how its model runs, reads the same tokens."""
        if name in self._answered:
            return self._answered[name].prompt_format
        for ignored in (set(), set(LOCAL_KEYS)):  # the closest match first
            for stored in self._answered.values():
                if stored.model.model_dump(exclude=ignored) == recipe.model.model_dump(exclude=ignored):
                    return stored.prompt_format
        return recipe.prompt_format

    @cached_property
    def _used_default_prompt(self) -> str | None:
        """That of stored responses. A new system gets it too, since it is to be compared with them."""
        if self.earlier and set(self.earlier.data.prompted) != set(self.spec.data.prompted):
            return None
        for recipe in self._answered.values():
            if not recipe.model.prompt and not recipe.model.chat_keys:
                return recipe.default_prompt
        return None

    def _stored_contexts(self) -> dict[str, Item]:
        if not self.experiment:
            return {}
        return {item.item_id: item for _, item in stored_items(self.experiment)}

    def _stored_responses(self, system: SystemSpec, wanted: set[str]) -> Responses:
        earlier = self.earlier_systems.get(system.name)
        if not (self.earlier and earlier and system.file):
            return {}
        same_keys = (earlier.responses, self.earlier.data.quotes) == (system.responses, self.spec.data.quotes)
        same_rows = (earlier.columns, earlier.listed_as) == (system.columns, system.listed_as)
        if not (same_keys and same_rows and self._is_unchanged(system.file)):
            return {}
        rows = scan(self.stored_systems[system.name].responses.all(), "context__item_id", "run", "text")
        return {(item_id, run): text for _, item_id, run, text in rows if item_id in wanted}

    def _has_same_data_files(self) -> bool:
        if not self.earlier:
            return False
        same_keys = self.earlier.data.model_dump(exclude=CHOOSING) == self.spec.data.model_dump(exclude=CHOOSING)
        return same_keys and all(map(self._is_unchanged, self.spec.data.files))

    def _is_unchanged(self, path: str) -> bool:
        return self.digests.get(path) == hashlib.sha256(self.inputs.read(path)).hexdigest()


def _holds_written_lists(items: Iterable[Item]) -> bool:
    texts = (text for item in items for text in [item.reference, *item.segments.values()] if isinstance(text, str))
    return any(written_list(text) is not None for text in texts)


def _not_inherited(as_new: dict[str, Recipe], as_stored: dict[str, Recipe]) -> Iterator[str]:
    for name, recipe in as_stored.items():
        keys = [f"model.{key}" for key, value in as_new[name].model if value != getattr(recipe.model, key)]
        if keys:
            yield (
                f"System '{name}' made its responses without the experiment's {' and '.join(keys)}, and goes on so. "
                "A new system inherits every key of [model] that it does not set."
            )


def _mixed_formats(recipes: dict[str, Recipe], answered: Container[str]) -> Iterator[str]:
    first_format: dict[str, str] = {}  # the first stored system that has it, by its model's name
    for name, recipe in recipes.items():
        if recipe.prompt_format == 1 and name in answered:
            first_format.setdefault(recipe.model.name, name)
    for name, recipe in recipes.items():
        if recipe.prompt_format == 2 and recipe.model.name in first_format:
            yield (
                f"System '{first_format[recipe.model.name]}' keeps prompt format 1, and '{name}' has format 2. "
                "They can differ in the tokens of a chat frame, in a prompt's special tokens, and past 4,096 tokens. "
                "To have one format, give the experiment a new name."
            )


def _stored_file(experiment: Experiment) -> ExperimentFile | None:
    """None if today's checks refuse it, which must not stand in the way of the corrected file."""
    try:
        return ExperimentFile.from_dict(experiment.spec, experiment.name)
    except UserError:
        return None


def _without_new_splits(items: list[Item], stored: dict[str, Item], paths: list[str]) -> list[Item]:
    """Several files name their contexts' splits. One that was alone gave its contexts none, and still gives none."""
    file_names = {composed(PurePath(path).stem) for path in paths}
    had_none = {item.split for item in items if item.item_id in stored and not stored[item.item_id].split}
    unnamed = file_names & had_none
    return [replace(item, split="") if item.split in unnamed else item for item in items]


def _as_stored(items: list[Item], stored: dict[str, Item]) -> list[Item]:
    """Ids, groups and splits that are stored in another Unicode form keep that form."""
    if not stored:
        return items
    ids = {composed(item_id): item_id for item_id in stored}
    groups = {composed(item.group): item.group for item in stored.values()}
    splits = {composed(item.split): item.split for item in stored.values()}
    return [
        replace(
            item,
            item_id=ids.get(item.item_id, item.item_id),
            group=groups.get(item.group, item.group),
            split=splits.get(item.split, item.split),
        )
        for item in items
    ]
