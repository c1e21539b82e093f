"""The responses that were chosen as examples, and their table in CSV and LaTeX."""

from collections.abc import Iterable
from math import nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from knoblab_analysis.explore import details
from knoblab_analysis.explore.measures import Measure
from knoblab_analysis.explore.search import passages
from knoblab_analysis.export.data_files import segment_column
from knoblab_analysis.export.record import examples, groups, segment_names
from knoblab_analysis.models import Example
from knoblab_analysis.report.latex.documents import examples_document
from knoblab_core.database import writing
from knoblab_core.files.exports import write_csv
from knoblab_generation.models import Experiment, Response


def choose(response: Response) -> None:
    with writing():
        Example.objects.bulk_create([Example(response=response)], ignore_conflicts=True)


def drop(response: Response) -> None:
    with writing():
        Example.objects.filter(response=response).delete()


def csv(experiment: Experiment, measures: Iterable[Measure]) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, "examples.csv")
        write_csv(path, *table(experiment, measures))
        return path.read_bytes()


def table(experiment: Experiment, measures: Iterable[Measure]) -> tuple[list[str], list[list[Any]]]:
    """A header, and a row for each example."""
    wanted = list(measures)
    segments = segment_names(experiment)
    responses = [response for group in groups(experiment) for response in group.responses]
    scores = details.scores([response.id for response in responses], wanted)
    header = ["item_id", "system", "run", "response", *map(segment_column, segments), "reference"]
    header += [measure.key for measure in wanted]
    rows = []
    for response in responses:
        context = response.context
        texts = passages(context.segments)
        row = [context.item_id, response.system.name, response.run, response.text]
        row += [texts[name] for name in segments]
        row.append(context.reference)
        row += [scores[response.id].get(measure.key, nan) for measure in wanted]
        rows.append(row)
    return header, rows


def latex(experiment: Experiment) -> str:
    return examples_document(experiment.name, examples(experiment))
