"""An experiment's export: its data, and the analysis of it."""

import hashlib
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

import pandas as pd
from django.db.models import Count, Max

from knoblab_analysis import outside_scoring, scoring
from knoblab_analysis.export import (
    anonymity,
    data_files,
    exemplars,
    hosted,
    judges,
    provenance,
    quality,
    record,
    rerun,
    selections,
    spans,
    stopping,
    stored,
)
from knoblab_analysis.export.datasheet.sheet import datasheet
from knoblab_analysis.judges import storage
from knoblab_analysis.models import Look
from knoblab_analysis.ratings.judged import Judged
from knoblab_analysis.ratings.spans.marked import Marked
from knoblab_analysis.report.files import PAGE_PARTS, write_results, write_table
from knoblab_analysis.results.analysis import About, Results, analyse
from knoblab_analysis.results.correlations import Scores
from knoblab_analysis.results.rows import StudyRaterRow
from knoblab_analysis.results.stopping import Stopping
from knoblab_analysis.scoring import options_of
from knoblab_annotation.assignment import claims
from knoblab_annotation.models import Claim, Study
from knoblab_core.database import writing
from knoblab_core.files.manifest import Owner, exporting
from knoblab_core.models import Job
from knoblab_generation.models import Experiment

DETAILS = ["group", "split", "input_truncated", "cut_off"]
FORMAT = 7  # raise it when an export's files change, and results pages write theirs anew


@dataclass(frozen=True)
class Work:
    """What a study's raters did."""

    study: Study
    ratings: pd.DataFrame  # as they are exported
    board: pd.DataFrame  # all that is known of each rater, for the datasheet's totals
    listed: pd.DataFrame  # the board, as raters.csv has it
    stopping: Stopping | None


def study_of(experiment: Experiment) -> Study | None:
    return Study.objects.filter(experiment=experiment).first()


def note_look(study: Study | None) -> None:
    if study and _would_be_look(study):
        with writing():
            Look.objects.bulk_create([Look(study=study, filled=study.filled)], ignore_conflicts=True)


def _would_be_look(study: Study) -> bool:
    return study.filled > 0 and not study.is_closed


def _looks(study: Study) -> int:
    """With the one that reading this export is, since a results page is written before anyone asks to see it."""
    if _would_be_look(study):
        return study.looks.exclude(filled=study.filled).count() + 1
    return study.looks.count()


def stamp(experiment: Experiment) -> str:
    """It changes whenever an export would."""
    jobs = Job.objects.filter(scope=experiment.scope, status=Job.Status.DONE).aggregate(Count("id"), Max("id"))
    study = study_of(experiment)
    ratings = (study.id, study.changes) if study else None
    answers = [system.responses.count() for system in experiment.systems.hosted()]  # stored before their jobs end
    answers += [system.candidates.count() for system in experiment.systems.hosted()]
    answers += [judging.answers.count() for judging in experiment.judgings.all()]
    examples = list(record.chosen(experiment).values_list("id", flat=True))
    return str([FORMAT, jobs["id__count"], jobs["id__max"], experiment.launches.count(), ratings, answers, examples])


def export(experiment: Experiment, folder: Path, for_page: bool = False, public: bool = False) -> Results:
    """A `public` export holds nothing that points to a rater."""
    study = study_of(experiment)
    responses = stored.responses(experiment)
    metrics = stored.scores(experiment, responses)
    work = _work(study, public) if study else None
    ratings = work.ratings if work else pd.DataFrame(columns=[*stored.RATINGS, "status", "id"])
    with_spans = spans.ratings_of_spans(study, ratings) if study else None
    marked = None if with_spans is None else spans.marked(with_spans)
    outcomes = storage.outcomes(experiment)
    if study and public:  # whose rubric.json has no such question
        outcomes = anonymity.without_free_text(study, outcomes)

    results = _analyse(_about(experiment, work), ratings, metrics, marked, judges.judged(outcomes))
    _add_experiment(results, experiment, responses)
    results.judge_records = judges.records(experiment)
    results.notes += judges.notes(outcomes)
    if work:
        _add_study(results, work, public)

    unwanted = [*anonymity.PRIVATE_FILES, rerun.AS_LAUNCHED] if public else []
    with exporting(folder, _owner(experiment), unwanted, unlisted=PAGE_PARTS.values()) as scratch:
        details = DETAILS + hosted.COLUMNS if experiment.systems.hosted() else DETAILS
        data_files.write_contexts(scratch, experiment)
        exemplars.write(scratch, experiment)
        data_files.write_responses(scratch, responses, metrics, details)
        data_files.write_ratings(scratch, ratings, results.about.criteria)
        if work:
            _write_study(scratch, work, results, public)
        if with_spans is not None:
            spans.write(scratch, with_spans)
        if results.judge_records:
            judges.write(scratch, outcomes, results.about.criteria)
        rerun.write(scratch, experiment, public)
        write_results(results, scratch, for_page)
    return results


def _owner(experiment: Experiment) -> Owner:
    """Known by its time of creation, which renaming and restoring keep. Ids and names recur in other homes."""
    created = experiment.created.astimezone(UTC).isoformat()
    return Owner("export", hashlib.sha256(created.encode()).hexdigest())


def _work(study: Study, public: bool) -> Work:
    claims.sweep(study)
    ratings, looks = stopping.ratings(study)
    board = quality.board(study, quality.habits_in(study, ratings))
    listed = board
    if public:
        names = anonymity.new_names(study)  # last, so that it has whoever joined meanwhile
        ratings, listed = anonymity.ratings(study, ratings, names), anonymity.board(board, names)
    return Work(study, ratings, board, listed, stopping.described(study, ratings, looks))


def _add_experiment(results: Results, experiment: Experiment, responses: pd.DataFrame) -> None:
    results.provenance = [*provenance.facts(experiment), *hosted.facts(experiment, responses)]
    results.notes += provenance.notes(experiment, responses)
    results.notes += hosted.notes(experiment, responses)
    results.notes += scoring.notes(experiment)
    results.notes += outside_scoring.notes(experiment, options_of(experiment))
    results.sweeps = {system.name: system.sweep for system in experiment.systems.all() if system.sweep}
    results.setups = record.setups(experiment, responses)
    results.examples = record.examples(experiment)


def _add_study(results: Results, work: Work, public: bool) -> None:
    if not (work.stopping and work.stopping.has_ended):
        results.shortfall = record.shortfall(work.study)
    results.check_cost = judges.check_cost(work.study)
    results.raters = _raters(work.listed, results.raters)
    disputed = set(results.disputed["text_id"].dropna())
    results.wordings = dict(work.study.texts.filter(key__in=disputed).values_list("key", "wording"))
    if public:
        results.notes.append(anonymity.NOTE)


def _write_study(folder: Path, work: Work, results: Results, public: bool) -> None:
    (folder / "datasheet.md").write_text(datasheet(work.study, results, work.board, public), encoding="utf-8")
    if not public:
        write_table(folder / "revisions.csv", stored.revisions(work.study, work.ratings))
        write_table(folder / "comments.csv", stored.comments(work.study))


def _about(experiment: Experiment, work: Work | None) -> About:
    systems = [system.name for system in experiment.systems.all()]
    chosen_by = selections.chosen_by(experiment)
    if not work:
        return About(name=experiment.name, systems=systems, chosen_by=chosen_by)
    study, plan = work.study, work.stopping
    if plan:
        systems.sort(key=lambda name: name != plan.baseline)
    return About(
        name=experiment.name,
        criteria=stored.scales(study),
        systems=systems,
        interim=not study.is_closed and not (plan and plan.has_ended),
        looks=_looks(study),
        amendments=stored.amendments(study),
        stop_early=plan,
        chosen_by=chosen_by,
    )


def _analyse(
    about: About, ratings: pd.DataFrame, metrics: list[Scores], marked: Marked | None, judged: Judged | None
) -> Results:
    is_counted = ratings["status"] == Claim.Status.COUNTED
    is_excluded = ratings["status"] == Claim.Status.EXCLUDED
    return analyse(
        stored.answers(ratings[is_counted]),
        about,
        metrics=[metric for metric in metrics if len(metric.frame)],
        with_excluded=stored.answers(ratings[is_counted | is_excluded]) if is_excluded.any() else None,
        marked=marked,
        judged=judged,
    )


def _raters(board: pd.DataFrame, analysed: pd.DataFrame) -> pd.DataFrame:
    """The board, and how many of each rater's ratings the analysis used."""
    used = analysed.set_index("rater_id")["ratings"].reindex(board.index, fill_value=0)
    return board.assign(ratings=used).reset_index()[StudyRaterRow.columns()]
