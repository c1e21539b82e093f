"""What an experiment has and lacks of the systems that are Python functions. None of their code is run here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from knoblab.experiments.file import ExperimentFile
from knoblab_core.errors import UserError
from knoblab_core.sql import scan
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.imported import Responses
from knoblab_generation.database.storage import answered_systems, refuse
from knoblab_generation.functions.code import code_digest
from knoblab_generation.models import Experiment
from knoblab_generation.spec import DataSpec


@dataclass(frozen=True)
class FunctionSystem:
    name: str
    function: str  # module:function
    digest: str  # of the code that made the stored responses; empty if there are none
    stored: Responses
    lacking: list[tuple[Item, int]]  # contexts and runs


def survey(spec: ExperimentFile, items: Sequence[Item], experiment: Experiment | None) -> list[FunctionSystem]:
    """Refuses a change to what stored responses depend on."""
    functions = {system.name: system.python for system in spec.systems if system.python}
    answered = answered_systems(experiment) if functions else {}
    wanted = [(item, run) for item in items for run in range(1, spec.decoding.runs + 1)] if functions else []
    found = []
    for name, function in functions.items():
        stored: Responses = {}
        if earlier := answered.get(name):
            if earlier.function != function:
                raise refuse(f"System '{name}': python", "has changed", "system")
            if set(DataSpec.model_validate(earlier.experiment.spec["data"]).prompted) != set(spec.data.prompted):
                raise refuse(f"System '{name}': data.segments or data.unprompted", "has changed")
            rows = scan(earlier.responses.all(), "context__item_id", "run", "text")
            stored = {(item_id, run): text for _, item_id, run, text in rows}
        lacking = [(item, run) for item, run in wanted if (item.item_id, run) not in stored]
        found.append(FunctionSystem(name, function, earlier.revision if earlier else "", stored, lacking))
    return found


def refuse_lacking(systems: Sequence[FunctionSystem]) -> None:
    """Wherever code may not run."""
    for system in systems:
        if system.lacking:
            raise UserError(
                f"System '{system.name}' needs {len(system.lacking):,} more responses from the Python function "
                f"{system.function}. Such code runs only from the command line, and only if you trust it: "
                "knoblab run FILE.toml --allow-python"
            )


def present_digest(system: FunctionSystem, folder: Path) -> str:
    """Of the code that is about to be called. Stored responses are never joined by those of other code."""
    try:
        digest = code_digest(system.function, folder)
    except UserError as error:
        raise UserError(f"System '{system.name}': {error}") from None
    if system.digest and digest != system.digest:
        raise refuse(f"System '{system.name}': the code of {system.function}", "has changed")
    return digest


def notes(systems: Sequence[FunctionSystem], folder: Path) -> list[str]:
    """On systems that lack nothing, and whose code is no longer what made their responses."""
    return [
        f"System '{system.name}' keeps its stored responses, but the code of {system.function} has changed since. "
        "To run the new code, add a system with another name."
        for system in systems
        if not system.lacking and _has_changed(system, folder)
    ]


def _has_changed(system: FunctionSystem, folder: Path) -> bool:
    try:
        return code_digest(system.function, folder) != system.digest
    except UserError:  # it is not on this machine, and is not needed
        return False
