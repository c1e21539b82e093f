"""The check before launch: whether each system's or judge's model exists, and can do what is asked of it.

It imports no torch and reads no weights. The back ends and the knobs make the objections; this puts them at their keys.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from knoblab.experiments.file import ExperimentFile, Resolved
from knoblab.experiments.inputs import Inputs
from knoblab_analysis.judges import kinds, launching
from knoblab_analysis.metrics import METRICS
from knoblab_analysis.metrics.base import Model, Need
from knoblab_analysis.metrics.critic import CandidateScorer
from knoblab_analysis.metrics.perplexity import PERPLEXITY, unscored
from knoblab_core.errors import UserError
from knoblab_generation import candidates
from knoblab_generation.backends import inspect_model
from knoblab_generation.backends.base import Checker, ModelError, Unreachable
from knoblab_generation.backends.hosted.backend import open_hosted
from knoblab_generation.backends.lookup import check_adapter
from knoblab_generation.backends.resolver import follow_move, locate
from knoblab_generation.knobs.base import Objection
from knoblab_generation.models import Experiment
from knoblab_generation.prompts.passages import passage_number, segment_of
from knoblab_generation.recipes import idle_knobs
from knoblab_generation.spec import REFERENCE, ModelSpec, Recipe, SystemSpec

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Fault:
    path: KeyPath  # of the key in the experiment file, as in ("systems", 1, "bias") or ("model", "name")
    message: str  # a sentence to show at that key's field
    system: str = ""  # empty for a fault that is no one system's
    blocks: bool = True  # False where something could not be checked here: say so, and let the launch go on
    judge: str = ""  # the one that it concerns, if any

    def __str__(self) -> str:
        if self.judge:
            return f"Judge '{self.judge}': {self.message}"
        return f"System '{self.system}': {self.message}" if self.system else self.message


def faults(spec: ExperimentFile, resolved: Resolved, inputs: Inputs, only: Container[str] | None = None) -> list[Fault]:
    """Of all generated systems, or `only` of those with these names (a sweep's points each have their own).

    Judges are always checked, but for the model of one that has judged already.
    """
    models: dict[ModelSpec, Checker | UserError] = {}  # each is looked up once
    found = []
    for index, system, name in _points(spec):
        recipe = resolved.recipes.get(name)
        if recipe is None or (only is not None and name not in only):
            continue
        try:
            for objection in _of_selection(recipe, list(spec.data.segments), inputs):
                found.append(_place(objection, index, system))
        except Unreachable as error:
            found.append(_place(Objection(("best_of",), str(error)), index, system, blocks=False))
        if recipe.model not in models:
            models[recipe.model] = _inspect(recipe.model, inputs)
        model = models[recipe.model]
        if isinstance(model, UserError):
            key = model.key if isinstance(model, ModelError) else "name"
            objection = Objection(("model", key), str(model))
            found.append(_place(objection, index, system, blocks=not isinstance(model, Unreachable)))
        else:
            for objection in model.objections(recipe, list(spec.data.segments)):
                found.append(_place(objection, index, system))
    notes = [
        *_unmeasured(resolved),
        *_self_scored(spec, resolved),
        *_unbiased(spec, resolved),
        *_idle(spec, resolved),
    ]
    return list(dict.fromkeys([*found, *_of_judges(spec, resolved, inputs), *notes]))


def require(spec: ExperimentFile, resolved: Resolved, inputs: Inputs, only: Container[str] | None = None) -> list[str]:
    """Raise `UserError` with every fault that blocks a launch. Return the others, which the user is to be told."""
    found = faults(spec, resolved, inputs, only)
    blocking = [str(fault) for fault in found if fault.blocks]
    if blocking:
        raise UserError("\n".join(blocking))
    return [str(fault) for fault in found]


def _of_selection(recipe: Recipe, segments: list[str], inputs: Inputs) -> Iterator[Objection]:
    if recipe.best_of and recipe.best_of.model:
        try:
            inputs.model(recipe.best_of.model)
        except UserError as error:
            yield Objection(("best_of", recipe.best_of.model_key), str(error))
            return
    yield from candidates.objections(recipe, segments, CandidateScorer(inputs.folders))


def _of_judges(spec: ExperimentFile, resolved: Resolved, inputs: Inputs) -> Iterator[Fault]:
    if not spec.judges or not resolved.design:
        return
    answered = launching.answered(Experiment.objects.filter(name=spec.name).first())
    for index, judge in enumerate(spec.judges):
        earlier = answered.get(judge.name)
        if earlier and judge.model.endpoint and earlier.spec.model == judge.model:
            continue  # its endpoint may be gone, and is not needed until there is more to judge
        model = None if earlier else _inspect(judge.model, inputs)
        if isinstance(model, UserError):
            key = model.key if isinstance(model, ModelError) else "name"
            blocks = not isinstance(model, Unreachable)
            yield Fault(("judges", index, "model", key), str(model), blocks=blocks, judge=judge.name)
            if blocks:
                continue
        for objection in kinds.unloaded(judge, launching.prompter_for(judge, resolved.design, earlier)).objections():
            yield Fault(("judges", index, "criteria"), objection, judge=judge.name)


def _unmeasured(resolved: Resolved) -> Iterator[Fault]:
    """Perplexity, for systems that can have none."""
    if PERPLEXITY.name in resolved.metrics:
        for clause in unscored(resolved.recipes):
            yield Fault(("metrics", "names"), f"There will be {clause}.", blocks=False)


def _self_scored(spec: ExperimentFile, resolved: Resolved) -> Iterator[Fault]:
    metrics = [METRICS[name] for name in resolved.metrics if name in METRICS]
    names = [metric.name for metric in metrics if metric.needs is Need.REFERENCE and metric.model is not Model.OWN]
    for index, system in enumerate(spec.systems):
        if names and system.responses == REFERENCE:
            message = f"It is one of the references, so it will have no {', '.join(names)}."
            yield Fault(("systems", index, "responses"), message, system.name, blocks=False)


def _unbiased(spec: ExperimentFile, resolved: Resolved) -> Iterator[Fault]:
    """A bias on a passage that only some contexts have."""
    for index, system, name in _points(spec):
        for label in resolved.recipes[name].bias if name in resolved.recipes else ():
            number = passage_number(label)
            if number is None:
                continue
            lacking = sum(
                resolved.recipes[name].passage_count(item, segment_of(label)) < number for item in resolved.items
            )
            if lacking:
                message = f"{lacking:,} of {len(resolved.items):,} contexts have no {label}, and go without that bias."
                yield Fault(("systems", index, "bias", label), message, system.name, blocks=False)


def _idle(spec: ExperimentFile, resolved: Resolved) -> Iterator[Fault]:
    """A knob that can act on only some contexts, or not as it was meant to."""
    for index, system, name in _points(spec):
        if name in resolved.recipes:
            for note in idle_knobs(resolved.recipes[name], resolved.items):
                yield Fault(("systems", index, *note.key), note.message, system.name, blocks=False)


def _points(spec: ExperimentFile) -> Iterator[tuple[int, SystemSpec, str]]:
    """Each entry of [[systems]] with its index, once for the name of each system that it makes."""
    for index, system in enumerate(spec.systems):
        for point, _ in system.expand():
            yield index, system, point.name


def _inspect(model: ModelSpec, inputs: Inputs) -> Checker | UserError:
    try:
        if model.endpoint:
            return open_hosted(model)
        if model.adapter:
            check_adapter(follow_move(locate(inputs.adapter(model.adapter))), model.adapter)
        return inspect_model(follow_move(locate(inputs.model(model.name))), model)
    except UserError as error:
        return error


def _place(objection: Objection, index: int, system: SystemSpec, blocks: bool = True) -> Fault:
    """At the key that the user wrote: the experiment's, the system's own, or the sweep that sets it."""
    if _is_inherited(objection.key, system):
        return Fault(objection.key, objection.message, blocks=blocks)
    path: KeyPath = ("systems", index, *objection.key)
    for swept in system.sweep:
        if tuple(swept.split("."))[: len(objection.key)] == objection.key:
            path = ("systems", index, "sweep")
    return Fault(path, objection.message, system.name, blocks)


def _is_inherited(key: tuple[str, ...], system: SystemSpec) -> bool:
    if ".".join(key) in system.sweep:
        return False
    if key[0] == "model":
        return system.model is None or key[1] not in system.model.model_fields_set
    if key[0] == "decoding":
        return system.decoding is None or key[1] not in system.decoding.model_fields_set
    return False
