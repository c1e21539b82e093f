"""Analysing ratings that were collected elsewhere, or exported. Nothing here needs a database."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from knoblab_analysis.ratings import cleaning, judge_files, planned
from knoblab_analysis.ratings.answers import BETWEEN
from knoblab_analysis.ratings.judge_files import JudgeFiles
from knoblab_analysis.ratings.judged import Judged, for_raters, score_judges
from knoblab_analysis.ratings.layouts import names
from knoblab_analysis.ratings.layouts.reading import Ratings, proposed_options, read_layouts
from knoblab_analysis.ratings.layouts.roles import Layout, resolve
from knoblab_analysis.ratings.layouts.sheet import Sheet
from knoblab_analysis.ratings.layouts.statement import state
from knoblab_analysis.ratings.metric_table import read_metrics
from knoblab_analysis.ratings.options import Options
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.ratings.scales.choosing import is_declared
from knoblab_analysis.ratings.spans.files import File, NamedFile, Parted, part
from knoblab_analysis.ratings.spans.marked import Marked
from knoblab_analysis.ratings.spans.matching import match
from knoblab_analysis.results.analysis import About, Results, analyse
from knoblab_analysis.results.correlations import Scores
from knoblab_core.errors import UserError, suggest
from knoblab_core.files.tables import Table, read_table
from knoblab_core.files.text import decode

RUBRIC_FILE = "rubric.json"
FRAME = "the data frame"
ROWS_SHOWN = 5


@dataclass(frozen=True)
class Proposal:
    """How the files would be read, for the user to correct before anything is computed."""

    columns: list[str]  # of the first file
    first_rows: list[list[str]]
    options: Options  # with the proposed roles filled in
    reading: list[str]
    criteria: list[Scale]
    refusal: str | None


def read_ratings(files: Sequence[File], options: Options, rubric: bytes | None = None) -> Ratings:
    """Those by people."""
    parted, of_judges = _part(files, (), options)
    options = of_judges.options
    ratings, _ = judge_files.apart(read_layouts(_layouts(parted.ratings, options), options, _known_scales(rubric)))
    return ratings


def analyse_files(
    files: Sequence[File],
    options: Options,
    rubric: bytes | None = None,
    metrics: File | None = None,
    beside: Sequence[NamedFile] = (),
) -> Results:
    """spans.csv, judgements.csv and responses.jsonl may be among the `files`, or lie `beside` them."""
    parted, of_judges = _part(files, beside, options)
    options = of_judges.options
    about = read_about(rubric) if rubric else About(name=", ".join(_sources(parted.ratings)))
    ratings, marked = _with_spans(read_layouts(_layouts(parted.ratings, options), options, about.criteria), parted)
    ratings, marked, judged = _with_judges(ratings, marked, of_judges)
    about, on_looks = planned.fit(ratings.answers, about, options)
    if options.baseline:
        _refuse_unknown_baseline(options.baseline, ratings, judged)
        others = [name for name in about.systems if name != options.baseline]
        about = about.model_copy(update={"systems": [options.baseline, *others]})
    scores: list[Scores] = []
    on_metrics: list[str] = []
    if metrics is not None:
        table = _table(metrics, _sources([metrics])[0], options.model_copy(update={"no_header": False}))
        scores, on_metrics = read_metrics(Sheet(table, Options()), options, ratings.answers)
    results = analyse(
        ratings.answers, about, ratings.options, scores, reading=ratings.reading, marked=marked, judged=judged
    )
    if not results.counts.ratings and not results.judges["judged"].any():
        raise UserError(" ".join(["There is no usable rating.", *results.notes]))
    results.notes[:0] = on_looks + ratings.notes + on_metrics
    return results


def propose(files: Sequence[File], options: Options, rubric: bytes | None = None) -> Proposal:
    """A reading that is refused is proposed as far as it goes."""
    layouts: list[Layout] = []
    criteria: list[Scale] = []
    notes: list[str] = []
    refusal = None
    try:
        parted, of_judges = _part(files, (), options)
        options = of_judges.options
        layouts = _layouts(parted.ratings, options)
        known = _known_scales(rubric)
        ratings = read_layouts(layouts, options, known)
        notes = ratings.notes
        ratings, marked = _with_spans(ratings, parted)
        ratings, marked, judged = _with_judges(ratings, marked, of_judges)
        criteria = cleaning.choose_scales(ratings.answers, known, for_raters(ratings.options, ratings.answers, judged))
        if judged:
            scored = list(score_judges(judged, criteria, known, ratings.options))
            criteria = criteria or list({each.scale.name: each.scale for each in scored}.values())
            notes = [ratings.reading[-1], *notes]
        usable, _ = cleaning.clean(ratings.answers, criteria, ratings.options)
        spans = match(marked, usable, criteria)
        notes = [*spans.reading, *notes, *spans.notes]
        notes += planned.fit(ratings.answers, read_about(rubric) if rubric else About(), options)[1]
        if options.baseline:
            _refuse_unknown_baseline(options.baseline, ratings, judged)
    except UserError as error:
        refusal = str(error)
    if not layouts:
        return Proposal([], [], options, [], [], refusal)
    sheet = layouts[0].sheet
    proposed = proposed_options(layouts, options, is_refused=refusal is not None)
    return Proposal(sheet.names, sheet.first_rows(ROWS_SHOWN), proposed, state(layouts) + notes, criteria, refusal)


def read_about(data: bytes) -> About:
    try:
        return About.from_dict(json.loads(decode(data, RUBRIC_FILE)), RUBRIC_FILE)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{RUBRIC_FILE}: not valid JSON ({error}).") from None


def frame_table(frame: pd.DataFrame, source: str) -> Table:
    """The named levels of its index are columns too."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    twice = frame.columns[frame.columns.duplicated()]
    if len(twice):
        raise UserError(f"{source}: two columns are called '{twice[0]}'.")
    cells = frame.astype(object).where(frame.notna(), "")
    return Table(source, {str(name): cells[name].tolist() for name in cells}, list(range(1, len(frame) + 1)))


def _part(files: Sequence[File], beside: Sequence[NamedFile], options: Options) -> tuple[Parted, JudgeFiles]:
    """The texts serve the spans and the judges alike."""
    of_judges = judge_files.find(files, beside, options)
    more = [file for file in of_judges.texts if file not in beside]
    return part(of_judges.others, [*beside, *more]), of_judges


def _with_judges(
    ratings: Ratings, marked: Marked | None, files: JudgeFiles
) -> tuple[Ratings, Marked | None, Judged | None]:
    """A judge is checked on its penalties, and its spans are never counted with people's."""
    ratings, judged = judge_files.with_judges(ratings, files)
    if marked and judged:
        is_judges = marked.spans["rater_id"].isin(judged.answers["rater_id"].unique().tolist())
        marked = replace(marked, spans=marked.spans[~is_judges])
    return ratings, marked, judged


def _with_spans(ratings: Ratings, parted: Parted) -> tuple[Ratings, Marked | None]:
    """A criterion that has spans is their penalty, unless it is declared as something else."""
    marked = parted.read_marked(ratings.answers)
    with_spans = set(marked.spans["criterion"]) if marked else set()
    options = ratings.options
    implied = {
        name: "spans"
        for name in ratings.answers["criterion"].unique()
        if name in with_spans and not is_declared(name, ratings.known, options)
    }
    options = options.model_copy(update={"scale": options.scale | implied})
    return replace(ratings, options=options, notes=ratings.notes + parted.notes), marked


def _known_scales(rubric: bytes | None) -> list[Scale]:
    return read_about(rubric).criteria if rubric else []


def _layouts(files: Sequence[File], options: Options) -> list[Layout]:
    if not files:
        raise UserError("There is no file of ratings to read.")
    tables = (_table(file, source, options) for file, source in zip(files, _sources(files), strict=True))
    return [resolve(Sheet(table, options), options, is_alone=len(files) == 1) for table in tables]


def _sources(files: Sequence[File]) -> list[str]:
    """Files of one name are told apart by their place in the list."""
    given = [FRAME if isinstance(file, pd.DataFrame) else file[0] for file in files]
    return [name if given.count(name) == 1 else f"{place}: {name}" for place, name in enumerate(given, 1)]


def _table(file: File, source: str, options: Options) -> Table:
    if isinstance(file, pd.DataFrame):
        return frame_table(file, source)
    expected = names.expected(options)
    return read_table(file[1], source, expected, header=not options.no_header, quotes=not options.no_quotes)


def _refuse_unknown_baseline(baseline: str, ratings: Ratings, judged: Judged | None) -> None:
    answers = judged.answers if judged and ratings.answers.empty else ratings.answers
    systems = {name for pair in answers["system"].unique() for name in (pair, *pair.split(BETWEEN))}
    if baseline not in systems:
        raise UserError(f"There is no system '{baseline}' for --baseline. {suggest(baseline, sorted(systems))}")
