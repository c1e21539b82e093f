"""Scores that were computed elsewhere, read from the tables that `metrics.files` names."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from knoblab_analysis.metrics import METRICS, MetricScale
from knoblab_analysis.metrics.choosing import MetricsSpec
from knoblab_core.errors import UserError, suggest
from knoblab_core.files.tables import Table, composed, key
from knoblab_generation.data.contexts import Read, identifiers
from knoblab_generation.data.pairing import match_contexts, plain_number
from knoblab_generation.data.tables import read_input
from knoblab_generation.pipeline import ResponseKey
lazy from knoblab_analysis.ratings.metric_table import NOT_METRICS
lazy from knoblab_analysis.ratings.scales import is_missing, number

IDS = ("item_id", "id", "line")
VALUES = ("score", "value")
OTHER_COLUMNS = (*IDS, "system", "run", "metric", "group", "split", "source", "reference")
NUMBERING = re.compile(r".*_(id|idx|index)|(doc|document|seg|segment)(_?id)?|idx|index|row")
MAX_NAME = 40

Cell = tuple[str, str, int, str]  # a metric, a system, and the row and column of its score


@dataclass(frozen=True)
class Roster:
    """The responses that an experiment has, or will have."""

    item_ids: Sequence[str]
    systems: Sequence[str]
    runs: int
    # Before any filter or sample, to check a file's ids against. None where a launch has checked them.
    all_ids: Callable[[], Collection[str]] | None = None


@dataclass
class OutsideMetric:
    name: str
    file: str
    scores: dict[ResponseKey, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # on what the file holds and the experiment does not use


def outside_scale(name: str, options: MetricsSpec) -> MetricScale:
    better = options.better.get(name)
    return MetricScale(name, title=name, low=-math.inf, has_direction=bool(better), lower_is_better=better == "lower")


def read_outside(options: MetricsSpec, roster: Roster, read: Read, quotes: bool) -> list[OutsideMetric]:
    found: dict[str, OutsideMetric] = {}
    for path in options.files:
        table = read_input(read(path), path, [*IDS, "system"], quotes)
        for metric in _ScoreFile(table, roster).metrics():
            _check_name(metric, found)
            found[key(metric.name)] = metric
    names = [metric.name for metric in found.values()]
    for name in options.better:
        if name not in names:
            raise UserError(f"metrics.better: metrics.files has no metric '{name}'. {suggest(name, names)}")
    return list(found.values())


def _check_name(metric: OutsideMetric, earlier: dict[str, OutsideMetric]) -> None:
    name = metric.name
    if key(name) in earlier:
        raise UserError(
            f"{metric.file}: the metric '{name}' is in {earlier[key(name)].file} already. Keep a metric in one file."
        )
    if key(name) in map(key, [*METRICS, *OTHER_COLUMNS, *NOT_METRICS]):
        raise UserError(f"{metric.file}: '{name}' is one of knoblab's own names. Rename that metric, or remove it.")
    if not name.isprintable() or not 0 < len(name) <= MAX_NAME:
        raise UserError(f"{metric.file}: a metric needs a name of 1 to {MAX_NAME} characters, not {name[:100]!r}.")


class _ScoreFile:
    """A row for each score, or for each response with a column for each metric, or for each context."""

    def __init__(self, table: Table, roster: Roster) -> None:
        self.table = table
        self.roster = roster
        self.ids = identifiers(table, table.require(*IDS))
        self._check_lines()
        self.systems = {composed(system): system for system in roster.systems}
        self.remarks: list[str] = []

    def metrics(self) -> list[OutsideMetric]:
        contexts = self._contexts()
        runs = self._runs()
        found: dict[str, OutsideMetric] = {}
        rows: dict[tuple[str, ResponseKey], int] = {}
        strangers = set()
        for name, system, row, column in self._cells():
            if system not in self.systems:
                strangers.add(system)
            elif self.ids[row] in contexts:
                response = ResponseKey(contexts[self.ids[row]], self.systems[system], runs[row])
                if rows.setdefault((name, response), row) != row:
                    raise self.table.fault(
                        row,
                        f"a second {name} score for '{response.item_id}' of '{system}', after row "
                        f"{self.table.numbers[rows[name, response]]}. Remove one, or number them in a column 'run'.",
                    )
                if name not in found:
                    found[name] = OutsideMetric(name, self.table.source, remarks=self.remarks)
                if (score := self._score(row, column)) is not None:
                    found[name].scores[response] = score
        self._account_for(strangers, scored={response.system for _, response in rows})
        if not any(metric.scores for metric in found.values()):
            raise UserError(f"{self.table.source}: no score for any response of this experiment.")
        return list(found.values())

    def _check_lines(self) -> None:
        """A line's number is a context's id only where the contexts are numbered in order."""
        column = self.table.require(*IDS)
        if key(column) != "line" or not self.roster.all_ids:
            return
        for line, item_id in enumerate(self.roster.all_ids(), 1):
            if plain_number(item_id) != str(line):
                raise UserError(
                    f"{self.table.source}: '{column}' counts lines, but context {line:,} of the data has the id "
                    f"'{item_id}'. Give the contexts' ids, in a column 'item_id'."
                )

    def _cells(self) -> Iterator[Cell]:
        table = self.table
        rows = range(len(table.numbers))
        names = identifiers(table, "metric") if table.find("metric") else None
        stem = composed(PurePath(table.source).stem)
        if not table.find("system"):
            for column in self._columns_of_systems():
                yield from ((names[row] if names else stem, composed(column), row, column) for row in rows)
            return
        systems = identifiers(table, "system")
        if names:
            self._refuse_several([column for column in table.names if key(column) in VALUES], "the score")
            column = table.require(*VALUES)
            yield from ((names[row], systems[row], row, column) for row in rows)
            return
        by_name = defaultdict(list)
        for column in self._columns_of_numbers():
            by_name[stem if key(column) in VALUES else composed(column)].append(column)
        for name, columns in by_name.items():
            self._refuse_several(columns, f"the metric '{name}'")
            yield from ((name, systems[row], row, columns[0]) for row in rows)

    def _refuse_several(self, columns: list[str], role: str) -> None:
        if len(columns) > 1:
            raise UserError(
                f"{self.table.source}: the columns '{columns[0]}' and '{columns[1]}' would both be {role}. "
                "Rename one, or remove it."
            )

    def _columns_of_systems(self) -> list[str]:
        own = [self.table.require(name) for name in self.table.names if composed(name) in self.systems]
        if not own:
            raise UserError(
                f"{self.table.source}: no column 'system', and no column that is named after a system. "
                f"The systems are: {', '.join(self.systems)}."
            )
        return own + self._columns_of_numbers(besides=own)

    def _columns_of_numbers(self, besides: Collection[str] = ()) -> list[str]:
        """One with a stray word among its numbers is still one, and is refused at that row."""
        taken = {key(name) for name in (*OTHER_COLUMNS, *NOT_METRICS, *besides)}
        found = []
        for name in self.table.names:
            if key(name) in METRICS:
                self.remarks.append(f"the column '{name}' has the name of one of knoblab's metrics, and is left out")
            elif key(name) not in taken and NUMBERING.fullmatch(key(name)):
                self.remarks.append(f"the column '{name}' has the name of an id, and is left out")
            elif key(name) not in taken:
                cells = [cell for cell in self.table.texts(name) if not is_missing(cell)]
                if 2 * sum(number(cell) is not None for cell in cells) >= max(len(cells), 1):
                    found.append(name)
                else:
                    self.remarks.append(f"the column '{name}' is not one of numbers, and is left out")
        return found

    def _score(self, row: int, column: str) -> float | None:
        cell = self.table.as_text(row, self.table.columns[column][row], column)
        if is_missing(cell):
            return None
        score = number(cell)
        if score is None or not math.isfinite(score):
            raise self.table.fault(row, f"'{column}' holds {cell[:50]!r}. Write a number, or leave the cell empty.")
        return score

    def _contexts(self) -> dict[str, str]:
        """The context for each of the file's ids. One that the data lacks may mean that all are shifted."""
        contexts = match_contexts(set(self.ids), self.roster.item_ids)
        others = set(self.ids) - contexts.keys()
        if others and self.roster.all_ids:
            known = match_contexts(set(self.ids), self.roster.all_ids())
            for row, item_id in enumerate(self.ids):
                if item_id not in known:
                    raise self.table.fault(
                        row,
                        f"the data has no context '{item_id}'. Use the ids of an export's responses.csv. "
                        "Lines and rows are counted from 1.",
                    )
        if others:
            self.remarks.append(f"{len(others):,} of its contexts are outside the sample or filter, and are left out")
        return contexts

    def _runs(self) -> list[int]:
        if not self.table.find("run"):
            return [1] * len(self.ids)
        runs = [plain_number(cell) for cell in identifiers(self.table, "run")]
        allowed = {str(run) for run in range(1, self.roster.runs + 1)}
        for row, run in enumerate(runs):
            if run not in allowed:
                raise self.table.fault(row, f"the run '{run}' must be from 1 to decoding.runs ({self.roster.runs}).")
        return [int(run) for run in runs]

    def _account_for(self, strangers: set[str], scored: set[str]) -> None:
        """A file may hold other systems too. While one of ours has no row, such a name may be a slip for it."""
        unscored = [system for system in self.roster.systems if system not in scored]
        if strangers and unscored:
            raise UserError(
                f"{self.table.source}: has scores for '{min(strangers)}', which is no system here, and none for "
                f"'{unscored[0]}'. Name the systems as the experiment does, or remove the scores of others."
            )
        if strangers:
            self.remarks.append(f"the scores of other systems are left out: {', '.join(sorted(strangers))}")


def launch_notes(metrics: Sequence[OutsideMetric], options: MetricsSpec, roster: Roster) -> Iterator[str]:
    """Whatever does not join one to one."""
    yield from dict.fromkeys(f"{metric.file}: {remark}." for metric in metrics for remark in metric.remarks)
    for metric in metrics:
        runs = max((response.run for response in metric.scores), default=1)
        lacking = dict.fromkeys(roster.systems, len(roster.item_ids) * runs)
        for response in metric.scores:
            lacking[response.system] -= 1
        if any(lacking.values()):
            yield gaps_note(metric.name, metric.file, lacking)
        if runs < roster.runs:
            yield f"{metric.file} has no {metric.name} score after run {runs}."
        if metric.name not in options.better:
            yield direction_note(metric.name)


def direction_note(name: str) -> str:
    return (
        f"Which end of {name} is good is not stated, so the report calls no system better by it. "
        'Set it to "higher" or "lower" in metrics.better.'
    )


def gaps_note(name: str, file: str, lacking: dict[str, int]) -> str:
    """`lacking` counts responses, by system."""
    counts = ", ".join(f"{count:,} of {system}" for system, count in lacking.items() if count)
    return f"{file} has no {name} score for some responses, which its figures leave out: {counts}."
