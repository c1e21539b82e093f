"""Contexts x systems x runs -> responses, with no database.

Workers, the playground, `knoblab tune` and the Python API all generate through `Pipeline`.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from knoblab_core.errors import UserError
from knoblab_core.schema import plain, refuse_repeats
from knoblab_generation.backends.base import Backend, Batch, Generated, Slot, Surprisal, Unreachable
from knoblab_generation.batching import batches
from knoblab_generation.candidates import Contest, Critic, objections, winners
from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.base import Objection
from knoblab_generation.recipes import check_segments
from knoblab_generation.spec import Recipe, SystemSpec

MAX_SYSTEMS = 100
MAX_PER_CONTEXT = 2_000  # systems x runs


class ResponseKey(NamedTuple):
    item_id: str
    system: str
    run: int


def expand(systems: Sequence[SystemSpec], runs: int) -> list[tuple[SystemSpec, dict[str, Any] | None]]:
    """Each system, or each point of its sweep with its place on the curve. Raises `ValueError`, as validators do."""
    points = [point for system in systems for point in system.expand()]
    refuse_repeats((plain(system.name) for system, _ in points), "system")
    if len(points) > MAX_SYSTEMS or len(points) * runs > MAX_PER_CONTEXT:
        raise ValueError(f"the limits are {MAX_SYSTEMS} systems, and {MAX_PER_CONTEXT:,} systems x runs")
    draws = sum(system.best_of.count if system.best_of else 1 for system, _ in points) * runs
    if draws > MAX_PER_CONTEXT:
        raise ValueError(f"with best_of, a context gets {draws:,} samples, and the limit is {MAX_PER_CONTEXT:,}")
    return points


def families(systems: Mapping[str, Recipe]) -> list[list[str]]:
    """The names of systems that can share one reading of a context and one decoding loop."""
    groups = defaultdict(list)
    for name, recipe in systems.items():
        shared = recipe.model_dump_json(
            include={"model", "default_prompt", "prompt_format", "passages", "exemplars", "decoding"}
        )
        groups[shared].append(name)
    return list(groups.values())


@dataclass(frozen=True)
class Pipeline:
    """Systems that run on one loaded model."""

    backend: Backend
    systems: Mapping[str, Recipe]
    seed: int
    critic: Critic | None = None  # systems with `best_of` need one

    def check(self, segments: Sequence[str]) -> None:
        """Refuse a system that cannot answer contexts with these segments."""
        for name, recipe in self.systems.items():
            check_segments(name, recipe, list(segments))
            try:
                self.backend.check(recipe, segments)
                if recipe.best_of:
                    self._check_selection(recipe, segments)
            except UserError as error:
                raise UserError(f"System '{name}': {error}") from None

    def generate(
        self,
        contexts: Sequence[Item],
        runs: int,
        done: Container[ResponseKey] = (),
        batch_size: int | None = None,
        traced: bool = False,
    ) -> dict[ResponseKey, Generated]:
        """Every response that is not `done`, in the order of contexts, systems and runs."""
        drawn: dict[ResponseKey, list[Generated]] = defaultdict(list)
        for names in families(self.systems):
            draws = [self.systems[name].draws for name in names]
            for some in batches(list(contexts), sum(draws) * runs, most=batch_size):
                slots = [
                    (key, slot._replace(draw=draw))
                    for key, slot in _slots(some, names, runs).items()
                    if key not in done
                    for draw in range(draws[slot.system])
                ]
                if slots:
                    made = self.backend.generate(self._batch(some, names), [slot for _, slot in slots], traced)
                    for (key, _), candidate in zip(slots, made, strict=True):
                        drawn[key].append(candidate)
        generated = self._chosen(contexts, drawn)
        in_order = _slots(contexts, list(self.systems), runs)
        return {key: generated[key] for key in in_order if key in generated}

    def surprisal(self, contexts: Sequence[Item], wanted: Collection[ResponseKey]) -> dict[ResponseKey, Surprisal]:
        """Of the human responses under each system's knobs. It does not depend on the run, so ask for run 1."""
        answered = [context for context in contexts if context.reference]
        found: dict[ResponseKey, Surprisal] = {}
        scorable = {name: recipe for name, recipe in self.systems.items() if not recipe.why_no_perplexity()}
        for names in families(scorable):
            slots = {key: slot for key, slot in _slots(answered, names, runs=1).items() if key in wanted}
            if slots and (losses := self.backend.surprisal(self._batch(answered, names), list(slots.values()))):
                found.update(zip(slots, losses, strict=True))
        return found

    def _check_selection(self, recipe: Recipe, segments: Sequence[str]) -> None:
        assert self.critic, "best_of needs a critic"
        found: list[Objection] = []
        with suppress(Unreachable):  # loading it has the last word
            found.extend(objections(recipe, segments, self.critic))
        if found:
            raise UserError(" ".join(objection.message for objection in found))
        self.critic.check(recipe.best_of)

    def _chosen(
        self, contexts: Sequence[Item], drawn: Mapping[ResponseKey, Sequence[Generated]]
    ) -> dict[ResponseKey, Generated]:
        chosen = {key: candidates[0] for key, candidates in drawn.items()}
        items = {context.item_id: context for context in contexts}
        contests = {
            key: Contest(selection, items[key.item_id], [candidate.offered for candidate in candidates])
            for key, candidates in drawn.items()
            if (selection := self.systems[key.system].best_of)
        }
        if contests:
            assert self.critic, "best_of needs a critic"
            for key, best in zip(contests, winners(list(contests.values()), self.critic), strict=True):
                chosen[key] = drawn[key][best].among(drawn[key])
        return chosen

    def _batch(self, contexts: Sequence[Item], names: Sequence[str]) -> Batch:
        return Batch(contexts, [self.systems[name] for name in names], self.seed)


def _slots(contexts: Sequence[Item], names: Sequence[str], runs: int) -> dict[ResponseKey, Slot]:
    return {
        ResponseKey(contexts[context].item_id, names[system], run): Slot(context, system, run)
        for context, system, run in product(range(len(contexts)), range(len(names)), range(1, runs + 1))
    }
