"""Renaming an experiment or one of its systems or judges, everywhere that the name is stored.

The experiment's file gets a new version, with its comments and layout. Responses, ratings and links do not change.
"""

import json
from collections.abc import Callable, Mapping, MutableMapping
from functools import partial
from typing import Any

from django.db.models import F
from django.dispatch import Signal
lazy import tomlkit

from knoblab.experiments.inputs import Inputs
from knoblab.experiments.managing.locking import alone
from knoblab_analysis.judges.spec import refuse_pseudonym
from knoblab_annotation.models import Study
from knoblab_annotation.study import studies
from knoblab_core import changes
from knoblab_core.database import writing
from knoblab_core.errors import UserError, suggest
from knoblab_core.schema import Name, Schema, plain
from knoblab_generation.data.imported import lists_several_systems
from knoblab_generation.models import Experiment, Launch, System
lazy from knoblab.experiments.file import ExperimentFile

Document = MutableMapping[str, Any]  # an experiment file's tables
Edit = Callable[[Document], None]

renamed = Signal()  # with `experiment` and the `edit` of its file, inside the transaction that renames


class NewName(Schema):
    name: Name


def rename_experiment(experiment: Experiment, name: str) -> str:
    """Returns what to tell the user."""
    old = experiment.name
    name = NewName.from_dict({"name": name}, "").name
    with alone(experiment, name):
        if name == old:
            return f"'{old}' has that name already."
        if Experiment.objects.filter(name=name).exists():
            raise UserError(f"The name '{name}' is taken on this server. Choose another.")
        edit = partial(_rename_in_file, old, name)
        with writing():
            experiment.former_names = [*experiment.former_names, old]
            experiment.name = name
            experiment.save(update_fields=["name", "former_names"])
            _revise_file(experiment, edit)
    return (
        f"'{old}' is now called '{name}'. Raters keep their links. If you run it from a file of your own, "
        "change the name there too: under the old one, the file starts a new experiment."
    )


def rename_system(experiment: Experiment, old: str, new: str) -> str:
    """`old` is the name in the file, so a sweep is renamed with all of its points. Returns what to tell the user."""
    new = NewName.from_dict({"name": new}, "").name
    with alone(experiment):
        systems = _systems_called(experiment, old)
        if new == old:
            return f"'{old}' has that name already."
        names = {system.name: new + system.name.removeprefix(old) for system in systems}
        _refuse_taken(experiment, names, new)
        is_found_by_name = _is_found_by_name(experiment, old)
        edit = partial(_rename_system_in_file, old, new, names, is_found_by_name)
        ExperimentFile.from_toml(edited(experiment.launches.latest("id").text, edit), "")  # it has to stay valid
        # Jobs that are under way know systems by name, so they are taken back, and begin again afterwards.
        with changes.changing(experiment.name, experiment.scope), writing():
            study = studies.lock(experiment)
            _rename_rows(systems, new, names)
            if study:
                _rename_in_study(study, names)
            _revise_file(experiment, edit)
    told = f"The system '{old}' is now called '{new}'. If you run the experiment from a file of your own, "
    if is_found_by_name:
        return f"{told}change the name there too, and add listed_as = {tomlkit.string(old).as_string()} below it."
    return f"{told}change the name there too."


def rename_judge(experiment: Experiment, old: str, new: str) -> str:
    """It keeps its judgements. Returns what to tell the user."""
    new = NewName.from_dict({"name": new}, "").name
    refuse_pseudonym(new)
    with alone(experiment):
        names = list(experiment.judgings.values_list("name", flat=True))
        if old not in names:
            raise UserError(f"'{experiment.name}' has no judge '{old}'. {suggest(old, names)}")
        if new == old:
            return f"'{old}' has that name already."
        for name in names:
            if name != old and plain(name) == plain(new):
                raise UserError(f"There is already a judge called '{name}'. Choose another name.")
        with changes.changing(experiment.name, experiment.scope), writing():
            judging = experiment.judgings.get(name=old)
            judging.former_names = [*judging.former_names, old]
            judging.name = new
            judging.save(update_fields=["name", "former_names"])
            _revise_file(experiment, partial(_rename_judge_in_file, old, new))
    return (
        f"The judge '{old}' is now called '{new}'. If you run the experiment from a file of your own, "
        "change the name there too."
    )


def system_names(experiment: Experiment) -> list[str]:
    """As the file has them: one for a whole sweep."""
    return list(dict.fromkeys(system.name_in_file for system in experiment.systems.all()))


def once_called(name: str) -> Experiment | None:
    """The last experiment to be made of those that had this name."""
    experiments = Experiment.objects.exclude(former_names=[]).order_by("-id").only("name", "former_names", "owner")
    return next((each for each in experiments if name in each.former_names), None)


def edited(text: str, edit: Edit) -> str:
    document = tomlkit.parse(text)
    edit(document)
    return tomlkit.dumps(document)


def rename_in_rating(rating: Document, names: Mapping[str, str]) -> None:
    """Wherever [rating], or a stored design, names a system. `names` gives the new name for an old one."""
    rated = rating.get("systems") or []
    for place, name in enumerate(list(rated)):
        if name.strip() in names:
            rated[place] = names[name.strip()]
    plan = rating.get("stop_early") or {}
    baseline = (plan.get("baseline") or "").strip()
    if baseline in names:
        plan["baseline"] = names[baseline]


def _systems_called(experiment: Experiment, name: str) -> list[System]:
    systems = list(experiment.systems.all())
    found = [system for system in systems if system.name_in_file == name]
    if found:
        return found
    for system in systems:
        if system.name == name:
            raise UserError(f"'{name}' is one point of a sweep. Rename the whole sweep, '{system.name_in_file}'.")
    raise UserError(f"'{experiment.name}' has no system '{name}'. {suggest(name, system_names(experiment))}")


def _refuse_taken(experiment: Experiment, names: dict[str, str], new: str) -> None:
    """Names that differ only in letter case or the like count as one, as they do in the file."""
    wanted = {plain(name) for name in [new, *names.values()]}
    for other in experiment.systems.exclude(name__in=names):
        for name in (other.name, other.name_in_file):
            if plain(name) in wanted:
                raise UserError(f"There is already a system called '{name}'. Choose another name.")


def _is_found_by_name(experiment: Experiment, name: str) -> bool:
    """Whether the system's responses are picked by its name from a file that holds several systems'."""
    spec = ExperimentFile.from_dict(experiment.spec, experiment.name)
    [system] = [system for system in spec.systems if system.name == name]
    inputs = Inputs(uploads=experiment.launches.latest("id").files)
    return not system.listed_as and lists_several_systems(system, inputs.read, spec.data)


def _revise_file(experiment: Experiment, edit: Edit) -> None:
    last = experiment.launches.latest("id")
    text = edited(last.text, edit)
    Launch.objects.create(
        experiment=experiment, text=text, files=last.files, folders=last.folders, versions=last.versions
    )
    edit(experiment.spec)
    experiment.save(update_fields=["spec"])
    renamed.send(Experiment, experiment=experiment, edit=edit)


def _rename_in_file(old: str, new: str, document: Document) -> None:
    if _is_called(document, old):
        document["name"] = new


def _rename_system_in_file(old: str, new: str, names: dict[str, str], is_found_by_name: bool, file: Document) -> None:
    """`names` has the new name of the system, or of each point of its sweep."""
    for table in file.get("systems", []):
        if _is_called(table, old):
            table["name"] = new
            if is_found_by_name:
                table["listed_as"] = old
    rename_in_rating(file.get("rating", {}), names)


def _rename_judge_in_file(old: str, new: str, file: Document) -> None:
    for table in file.get("judges", []):
        _rename_in_file(old, new, table)


def _is_called(table: Document, name: str) -> bool:
    return str(table.get("name", "")).strip() == name


def _rename_rows(systems: list[System], new: str, names: dict[str, str]) -> None:
    for system in systems:
        system.name = names[system.name]
        if system.sweep:
            system.sweep["name"] = new
        system.save(update_fields=["name", "sweep"])


def _rename_in_study(study: Study, names: dict[str, str]) -> None:
    design = json.loads(study.design_json)
    rename_in_rating(design, names)
    retired = [names.get(name, name) for name in study.retired]
    Study.objects.filter(id=study.id).update(design_json=json.dumps(design), retired=retired, changes=F("changes") + 1)
    for wave in study.waves.all():
        wave.systems = [names.get(name, name) for name in wave.systems]
        wave.save(update_fields=["systems"])
