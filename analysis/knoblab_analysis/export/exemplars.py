"""Which examples each context got."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knoblab_core.files.exports import write_csv
from knoblab_generation.database.storage import stored_items
from knoblab_generation.knobs.exemplars import Retrieval
from knoblab_generation.models import Experiment

FILE = "exemplars.csv"
COLUMNS = ["item_id", "system", "rank", "file", "example_id", "similarity", "example_response"]


def write(folder: Path, experiment: Experiment) -> None:
    """They are retrieved again from the stored file, once for all systems that retrieve alike."""
    systems: dict[Retrieval, list[str]] = {}
    for system in experiment.systems.generated():
        if retrieval := system.recipe.exemplars:
            systems.setdefault(retrieval, []).append(system.name)
    if systems:
        write_csv(folder / FILE, COLUMNS, _rows(experiment, systems))


def _rows(experiment: Experiment, systems: dict[Retrieval, list[str]]) -> Iterator[tuple[Any, ...]]:
    for retrieval, names in systems.items():
        for _, item in stored_items(experiment):
            matches = retrieval.matches(item)
            for name in names:
                for rank, (example, similarity) in enumerate(matches, 1):
                    yield item.item_id, name, rank, retrieval.file.name, example.item_id, similarity, example.reference
