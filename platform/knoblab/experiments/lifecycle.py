"""Creating, extending and resuming experiments. The command line and the launcher both come here."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from django.contrib.auth.models import User

from knoblab.experiments import functions, judges, preflight, storing, tokens
from knoblab.experiments.file import ExperimentFile, Resolved
from knoblab.experiments.inputs import Inputs
from knoblab.experiments.jobs import PREPARE, PrepareJob
from knoblab.experiments.managing import cutoffs
from knoblab.experiments.managing.renaming import once_called
from knoblab.experiments.managing.states import refuse_archived
from knoblab.experiments.rereading import Rereader
from knoblab_analysis import metric_weights, scoring
from knoblab_analysis.judges import launching
from knoblab_analysis.judges.jobs import judging_jobs
from knoblab_annotation.study import amendments
from knoblab_core import changes
from knoblab_core.database import named_lock, writing
from knoblab_core.errors import UserError
from knoblab_core.jobs import queue
from knoblab_core.models import Job
from knoblab_generation.backends.checkpoint import folder_hashes, is_folder
from knoblab_generation.database.jobs import generation_jobs
from knoblab_generation.database.storage import Entry
from knoblab_generation.models import Experiment
from knoblab_generation.recipes import refuse_idle_limits
lazy from knoblab.experiments import function_calls

logger = logging.getLogger(__name__)


class Outdated(UserError):
    def __init__(self) -> None:
        super().__init__("The draft is out of date: the experiment has been changed since it began.")


def launch(
    text: str,
    source: str,
    inputs: Inputs,
    owner: User,
    new_wave: bool = False,
    extend: bool = True,
    tell: Callable[[str], None] = logger.warning,
    after: int | None = None,
    agree: Callable[[list[str]], None] | None = None,
    allow_python: bool = False,
) -> Experiment:
    """All or nothing. With `extend`, an experiment of the same name is added to, whoever owns it.

    `tell` is given what the user should know, but is no reason to refuse. `after` is the id of the launch that
    the text builds on: it is refused if there has been another since. `agree` is given what hosted models and judges
    will be asked, once the text has passed every check and before anything is written, and may raise.
    `allow_python` lets systems' functions run after that, if the inputs are in a folder: a browser's never are.
    """
    spec = ExperimentFile.from_toml(text, source)
    with changes.alone(spec.name):
        experiment = Experiment.objects.filter(name=spec.name).first()
        if experiment and not extend:
            raise UserError(f"The name '{spec.name}' is taken on this server. Choose another.")
        if after is not None and (not experiment or experiment.launches.latest("id").id != after):
            raise Outdated
        reader = Rereader(spec, inputs, experiment)
        resolved = reader.resolve(reader.contexts())
        called = functions.survey(spec, resolved.items, experiment)
        code_folder = inputs.folder if allow_python else None
        digests = _digests_to_call(called, code_folder)
        for note in functions.notes(called, inputs.folder) if inputs.folder else []:
            tell(note)
        entries = _entries(spec, resolved, inputs, reader, called)
        judged_by = judges.entries(spec, resolved, inputs)
        weights = metric_weights.present(resolved.metrics, spec.metrics.located(inputs.folders))
        version = storing.Version(text, spec, inputs, resolved, entries, judged_by, weights)
        is_current = experiment and not digests and _is_current(experiment, version)
        if not is_current:
            if experiment:
                refuse_archived(experiment)
            elif renamed := once_called(spec.name):
                tell(f"The experiment that was called '{spec.name}' is now '{renamed.name}'. This starts a new one.")
            unchecked = preflight.require(spec, resolved, inputs, _unchecked(experiment, entries))
            for note in [*unchecked, *resolved.notes, *cutoffs.forecast(resolved.items, resolved.recipes)]:
                tell(note)
            for note in launching.notes(experiment, spec.judges):
                tell(note)
            _refuse_idle_limits(experiment, resolved)
        if not is_current and (agree or digests):
            storing.check(experiment, version)
        if agree:
            imported = {entry.name: entry.responses for entry in entries}
            agree(tokens.expected(experiment, spec, resolved, imported))
        if code_folder and digests:
            version = _with_calls(version, called, digests, code_folder, tell)
        if not experiment or not is_current:
            logged = amendments.logged(experiment) if experiment else []
            experiment = storing.store(version, owner, new_wave)
            for name in digests:
                function_calls.forget(spec.name, name)
            for key in amendments.logged(experiment)[len(logged) :]:
                tell(f"{key} is corrected after rating began. The report will quote both wordings.")
        _resume(experiment, retry=False)
    return experiment


def check_change(experiment: Experiment, text: str, inputs: Inputs) -> None:
    """Refuse what launching this text would, for what the experiment has stored. Nothing is written."""
    refuse_archived(experiment)
    spec = ExperimentFile.from_toml(text, "")
    reader = Rereader(spec, inputs, experiment)
    resolved = reader.resolve(reader.contexts())
    called = functions.survey(spec, resolved.items, experiment)
    functions.refuse_lacking(called)
    entries = _entries(spec, resolved, inputs, reader, called)
    version = storing.Version(text, spec, inputs, resolved, entries, judges.entries(spec, resolved, inputs))
    storing.check(experiment, version)


def resume(experiment: Experiment, retry: bool = False) -> None:
    """Queue whatever the experiment still lacks. With `retry`, do not wait for the jobs that are under way."""
    with named_lock(experiment.name, wait=False) as taken:
        if not taken:
            raise UserError(f"'{experiment.name}' is being changed at this moment. Try again when that is done.")
        refuse_archived(experiment)
        changes.tidy(experiment.name)
        _resume(experiment, retry)


def find(name: str) -> Experiment:
    if experiment := Experiment.objects.filter(name=name).first():
        return experiment
    if renamed := once_called(name):
        raise UserError(f"There is no experiment '{name}' any more: it is now called '{renamed.name}'.")
    names = ", ".join(Experiment.objects.order_by("-id").values_list("name", flat=True)[:20]) or "none yet"
    raise UserError(f"There is no experiment '{name}'. Experiments here: {names}.")


def _unchecked(experiment: Experiment | None, entries: list[Entry]) -> set[str]:
    """The systems that no worker has yet found to be sound, as they now are."""
    stored = experiment.systems.generated() if experiment else []
    checked = {system.name: system.recipe for system in stored if system.fingerprint}
    return {entry.name for entry in entries if entry.recipe != checked.get(entry.name)}


def _refuse_idle_limits(experiment: Experiment | None, resolved: Resolved) -> None:
    stored = {system.name: system.recipe for system in experiment.systems.generated()} if experiment else {}
    for name, recipe in resolved.recipes.items():
        if name not in stored or recipe.knobs() != stored[name].knobs():
            refuse_idle_limits(name, recipe)


def _digests_to_call(systems: list[functions.FunctionSystem], folder: Path | None) -> dict[str, str]:
    """Of the code of each that lacks responses. Without a folder, no code may run."""
    if not folder:
        functions.refuse_lacking(systems)
        return {}
    return {system.name: functions.present_digest(system, folder) for system in systems if system.lacking}


def _with_calls(
    version: storing.Version,
    systems: list[functions.FunctionSystem],
    digests: dict[str, str],
    folder: Path,
    tell: Callable[[str], None],
) -> storing.Version:
    entries = {entry.name: entry for entry in version.entries}
    for system in systems:
        if digest := digests.get(system.name):
            responses = function_calls.complete(version.spec, system, digest, folder, tell)
            entries[system.name] = replace(entries[system.name], responses=responses, code=digest)
    return replace(version, entries=list(entries.values()))


def _entries(
    spec: ExperimentFile, resolved: Resolved, inputs: Inputs, reader: Rereader, called: list[functions.FunctionSystem]
) -> list[Entry]:
    imported = reader.responses(resolved.items) | {system.name: system.stored for system in called}
    critics = [recipe.best_of.model for recipe in resolved.recipes.values() if recipe.best_of]
    for name in [*spec.metrics.models.values(), *filter(None, critics)]:
        inputs.model(name)  # so that the launch records a folder, and a browser names none
    local = {name: recipe for name, recipe in resolved.recipes.items() if not recipe.model.endpoint}
    sources = {name: inputs.model(recipe.model.name) for name, recipe in local.items()}
    adapters = {name: inputs.adapter(recipe.model.adapter) for name, recipe in resolved.recipes.items()}
    locations = {*sources.values(), *adapters.values()}
    hashes = {folder: folder_hashes(folder) for folder in locations if inputs.folder and is_folder(folder)}
    entries = []
    for system, sweep in spec.expanded:
        entry = Entry(
            name=system.name,
            recipe=resolved.recipes.get(system.name),
            source=system.python or sources.get(system.name, ""),
            adapter=adapters.get(system.name, ""),
            hashes=hashes,
            sweep=sweep,
            responses=imported.get(system.name, {}),
        )
        entries.append(entry)
    return entries


def _resume(experiment: Experiment, retry: bool) -> None:
    if queue.is_pending(experiment.scope) and not retry:
        return
    if generation_jobs(experiment) or scoring.scoring_jobs(experiment) or judging_jobs(experiment):
        with writing():
            queue.drop(Job.objects.filter(scope=experiment.scope).exclude(status=Job.Status.RUNNING))
            queue.enqueue([PREPARE.job(PrepareJob(experiment=experiment.id), experiment.scope)])
    else:  # nothing is lacking, whatever became of these
        with writing():
            queue.drop(Job.objects.filter(scope=experiment.scope, status__in=[Job.Status.FAILED, Job.Status.CANCELLED]))


def _is_current(experiment: Experiment, version: storing.Version) -> bool:
    if experiment.spec != version.spec.as_written or not launching.is_current(experiment, version.judges):
        return False
    if not metric_weights.are_recorded(experiment, version.weights):
        return False
    last = experiment.launches.order_by("id").last()
    stored = {system.name: system for system in experiment.systems.all()}
    entries = version.entries
    same_models = all(entry.name in stored and not entry.changed_folder(stored[entry.name]) for entry in entries)
    return bool(last and (last.files, last.folders) == (version.inputs.digests, version.inputs.folders) and same_models)
