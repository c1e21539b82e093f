"""The whole analysis. The export, `knoblab analyze`, the upload page and the Python API all call `analyse`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from pydantic import Field

from knoblab_analysis.metrics import MetricScale
from knoblab_analysis.ratings import cleaning
from knoblab_analysis.ratings.judged import MARGIN, Judged, for_raters, score_judges
from knoblab_analysis.ratings.options import Options
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.ratings.spans.marked import Marked
from knoblab_analysis.ratings.spans.matching import match
from knoblab_analysis.results import frames
from knoblab_analysis.results.agreement import Agreement
from knoblab_analysis.results.comparisons import Compared, compare_metric, compare_ratings
from knoblab_analysis.results.correlations import Scores, correlations
from knoblab_analysis.results.distributions import distributions
from knoblab_analysis.results.judges.check import Check
from knoblab_analysis.results.raters import rater_rows
from knoblab_analysis.results.record import ChosenContext, JudgeRecord, Setup, Shortfall
from knoblab_analysis.results.rows import (
    AgreementRow,
    ComparisonRow,
    ConfusionRow,
    CorrelationRow,
    DecisionRow,
    DisputedRow,
    DistributionRow,
    JudgeFindingRow,
    JudgeOverallRow,
    JudgeRow,
    JudgeSystemRow,
    JudgeTextRow,
    LookRow,
    RaterAgreementRow,
    RaterRow,
    Row,
    RunRow,
    SpanCountRow,
    SplitComparisonRow,
    SplitSystemRow,
    StrengthGapRow,
    StrengthRow,
    SystemRow,
    to_frame,
)
from knoblab_analysis.results.runs import run_means
from knoblab_analysis.results.sequential import compare_at_looks, decision_rows, look_rows
from knoblab_analysis.results.spans import Marking, Shading
from knoblab_analysis.results.stopping import Stopping
from knoblab_analysis.results.strengths import Strengths
from knoblab_core.schema import Schema


class Amendment(Schema):
    """A correction of the rubric's wording after people had rated."""

    made: str  # in UTC, as ISO 8601 writes it
    key: str
    before: str
    after: str
    pages_rated: int  # until then


class About(Schema):
    """What the ratings alone do not say. It is written to `rubric.json`."""

    name: str = "Ratings"
    criteria: list[Scale] = []
    systems: list[str] = []  # the first is the baseline
    interim: bool = False
    looks: int = 0  # at systems' ratings while rating was open
    amendments: list[Amendment] = Field([], exclude_if=lambda amendments: not amendments)
    stop_early: Stopping | None = Field(None, exclude_if=lambda stopping: not stopping)
    chosen_by: dict[str, list[str]] = Field({}, exclude_if=lambda found: not found)  # by system: metrics of best_of


@dataclass(frozen=True)
class Counts:
    ratings: int
    raters: int
    contexts: int
    groups: int


@dataclass(kw_only=True)
class Results:
    """Each data frame is exported under its name. `rows` describes their columns."""

    about: About
    baseline: str  # of every criterion and metric, and `system_a` of all its pairs; empty without results
    counts: Counts
    metrics: list[MetricScale]
    reading: list[str]  # how the ratings were read: the columns, and each scale
    notes: list[str]

    systems: pd.DataFrame
    comparisons: pd.DataFrame
    strengths: pd.DataFrame
    strength_differences: pd.DataFrame
    agreement: pd.DataFrame
    agreement_by_rater: pd.DataFrame
    confusion: pd.DataFrame
    disputed: pd.DataFrame
    distributions: pd.DataFrame
    correlations: pd.DataFrame
    systems_by_split: pd.DataFrame
    comparisons_by_split: pd.DataFrame
    systems_with_excluded: pd.DataFrame
    comparisons_with_excluded: pd.DataFrame
    raters: pd.DataFrame
    problems: pd.DataFrame
    runs: pd.DataFrame
    span_counts: pd.DataFrame
    looks: pd.DataFrame
    decisions: pd.DataFrame
    judges: pd.DataFrame
    judges_overall: pd.DataFrame
    judge_systems: pd.DataFrame
    judge_findings: pd.DataFrame
    judge_texts: pd.DataFrame

    shadings: list[Shading] = field(default_factory=list)

    # Only an experiment's export knows these.
    provenance: list[tuple[str, str]] = field(default_factory=list)
    sweeps: dict[str, dict[str, Any]] = field(default_factory=dict)  # by system
    wordings: dict[str, str] = field(default_factory=dict)  # of disputed texts
    setups: list[Setup] = field(default_factory=list)  # in the order of the systems
    shortfall: Shortfall | None = None
    examples: list[ChosenContext] = field(default_factory=list)
    judge_records: list[JudgeRecord] = field(default_factory=list)
    check_cost: str = ""  # of the human ratings that an unchecked judge needs, in sentences

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame)}


@dataclass
class Rows:
    """The rows of the tables, as they are found."""

    order: list[str]  # of the systems, in every table; those that it lacks join it as they are met
    stopping: Stopping | None
    judgements: int = 0  # a text that several systems wrote counts once
    systems: list[SystemRow] = field(default_factory=list)
    comparisons: list[ComparisonRow] = field(default_factory=list)
    strengths: list[StrengthRow] = field(default_factory=list)
    strength_differences: list[StrengthGapRow] = field(default_factory=list)
    agreement: list[AgreementRow] = field(default_factory=list)
    agreement_by_rater: list[RaterAgreementRow] = field(default_factory=list)
    confusion: list[ConfusionRow] = field(default_factory=list)
    disputed: list[DisputedRow] = field(default_factory=list)
    distributions: list[DistributionRow] = field(default_factory=list)
    correlations: list[CorrelationRow] = field(default_factory=list)
    systems_by_split: list[SplitSystemRow] = field(default_factory=list)
    comparisons_by_split: list[SplitComparisonRow] = field(default_factory=list)
    systems_with_excluded: list[SystemRow] = field(default_factory=list)
    comparisons_with_excluded: list[ComparisonRow] = field(default_factory=list)
    span_counts: list[SpanCountRow] = field(default_factory=list)
    shadings: list[Shading] = field(default_factory=list)

    def add_criterion(
        self, frame: pd.DataFrame, scale: Scale, wave: str, metrics: list[Scores], marked: Marked | None
    ) -> None:
        agreement = Agreement(frame, scale, wave)
        self.judgements += len(agreement.frame)
        self.agreement += agreement.coefficients()
        self.agreement_by_rater += agreement.by_rater()
        self.confusion += agreement.confusion()
        self.disputed += agreement.disputed()
        for measure, scored in frames.measures(frame, scale):
            self._add(self._compare(scored, measure, wave))
            if scale.type == "pair":
                self._add_strengths(Strengths(frame, scale, self.order, wave))
            for split, part in frames.splits(scored):
                self._add_split(split, self._compare(part, measure, wave, is_whole=False))
        self.distributions += distributions(frame, scale, wave)
        self.correlations += correlations(frame, scale, wave, metrics)
        if marked:
            marking = Marking(frame, scale, wave, marked)
            self.span_counts += marking.counts(self.order)
            if marked.texts is not None:
                self.agreement += agreement.on_words(marking.words())
                self.shadings.append(marking.shading())

    def add_with_excluded(self, frame: pd.DataFrame, scale: Scale, wave: str) -> None:
        for measure, scored in frames.measures(frame, scale):
            compared = self._compare(scored, measure, wave)
            self.systems_with_excluded += compared.systems
            self.comparisons_with_excluded += compared.comparisons

    def add_metric(self, metric: Scores, chosen: set[str]) -> None:
        """`chosen` are the systems whose responses it was used to choose."""
        self._add(_flagged(compare_metric(metric.frame, metric.scale, self.order), chosen))
        for split, part in frames.splits(metric.frame):
            self._add_split(split, _flagged(compare_metric(part, metric.scale, self.order), chosen))

    @property
    def baseline(self) -> str:
        measured = {row.system for row in self.systems}
        return next((system for system in self.order if system in measured), "")

    def _compare(self, frame: pd.DataFrame, scale: Scale, wave: str, is_whole: bool = True) -> Compared:
        if self.stopping and wave == self.stopping.wave:
            return compare_at_looks(frame, scale, self.order, wave, self.stopping, is_whole)
        return compare_ratings(frame, scale, self.order, wave)

    def _add(self, compared: Compared) -> None:
        self.order += [row.system for row in compared.systems if row.system not in self.order]
        self.systems += compared.systems
        self.comparisons += compared.comparisons

    def _add_strengths(self, strengths: Strengths) -> None:
        self.strengths += strengths.systems
        self.strength_differences += strengths.gaps

    def _add_split(self, split: str, compared: Compared) -> None:
        self.systems_by_split += [SplitSystemRow(split=split, **vars(row)) for row in compared.systems]
        self.comparisons_by_split += [SplitComparisonRow(split=split, **vars(row)) for row in compared.comparisons]


def analyse(
    answers: pd.DataFrame,
    about: About,
    options: Options = cleaning.STORED,
    metrics: list[Scores] | None = None,
    with_excluded: pd.DataFrame | None = None,
    reading: Sequence[str] = (),
    marked: Marked | None = None,
    judged: Judged | None = None,
) -> Results:
    """`answers` is a long table, and `with_excluded` the same with excluded raters' ratings added.

    `reading` says how the table was read from its files. The results add a line for each scale.
    What is `judged` enters only the judges' own tables.
    """
    metrics = metrics or []
    raters_options = for_raters(options, answers, judged)
    scales = cleaning.choose_scales(answers, about.criteria, raters_options)
    ratings, problems = cleaning.clean(answers, scales, options)
    spans = match(marked, ratings, scales)

    stopping = about.stop_early
    rows = Rows(list(about.systems), stopping)
    for scale, wave, frame in frames.criteria(ratings, scales):
        rows.add_criterion(frame, scale, wave, metrics, spans.marked.get(scale.name))
    if with_excluded is not None:
        all_scales = cleaning.choose_scales(with_excluded, about.criteria, options)
        all_ratings, _ = cleaning.clean(with_excluded, all_scales, options)
        for scale, wave, frame in frames.criteria(all_ratings, all_scales):
            rows.add_with_excluded(frame, scale, wave)
    margin = MARGIN if options.judge_margin is None else options.judge_margin
    check = Check(ratings, Compared(rows.systems, rows.comparisons), rows.order, margin)
    criteria = {scale.name: scale for scale in scales or about.criteria}
    for each in score_judges(judged, scales, about.criteria, options) if judged else []:
        check.add(each)
        criteria.setdefault(each.scale.name, each.scale)
        problems = pd.concat([problems, each.problems]) if len(each.problems) else problems
    for metric in metrics:
        chosen = {system for system, names in about.chosen_by.items() if metric.scale.name in names}
        rows.add_metric(metric, chosen)

    def table[RowType: Row](kind: type[RowType], found: list[RowType]) -> pd.DataFrame:
        """With a last column that says whether a row may still change, as a metric's never does."""
        frame = to_frame(kind, found)
        is_rated = ~frame["criterion"].isin([metric.scale.name for metric in metrics])
        return frame.assign(interim=is_rated & about.interim)

    return Results(
        about=about.model_copy(update={"criteria": list(criteria.values())}),
        baseline=rows.baseline,
        counts=_counts(ratings, rows.judgements),
        metrics=[metric.scale for metric in metrics],
        reading=[*reading, *cleaning.state(scales, about.criteria, options), *spans.reading],
        notes=[
            *cleaning.describe(problems, options),
            *cleaning.doubts(ratings, scales),
            *frames.unnamed_choices(ratings, scales),
            *spans.notes,
            *frames.unreported_splits([ratings, *(metric.frame for metric in metrics)]),
        ],
        systems=table(SystemRow, rows.systems),
        comparisons=table(ComparisonRow, rows.comparisons),
        strengths=table(StrengthRow, rows.strengths),
        strength_differences=table(StrengthGapRow, rows.strength_differences),
        agreement=table(AgreementRow, rows.agreement),
        agreement_by_rater=table(RaterAgreementRow, rows.agreement_by_rater),
        confusion=table(ConfusionRow, rows.confusion),
        disputed=table(DisputedRow, rows.disputed),
        distributions=table(DistributionRow, rows.distributions),
        correlations=table(CorrelationRow, rows.correlations),
        systems_by_split=table(SplitSystemRow, rows.systems_by_split),
        comparisons_by_split=table(SplitComparisonRow, rows.comparisons_by_split),
        systems_with_excluded=table(SystemRow, rows.systems_with_excluded),
        comparisons_with_excluded=table(ComparisonRow, rows.comparisons_with_excluded),
        raters=to_frame(RaterRow, rater_rows(ratings, rows.agreement_by_rater)),
        problems=problems,
        runs=to_frame(RunRow, [row for metric in metrics for row in run_means(metric)]),
        span_counts=table(SpanCountRow, rows.span_counts),
        looks=to_frame(LookRow, look_rows(ratings, stopping) if stopping else []),
        decisions=table(DecisionRow, list(decision_rows(ratings, scales, stopping)) if stopping else []),
        judges=table(JudgeRow, check.judges),
        judges_overall=to_frame(JudgeOverallRow, check.overall()),
        judge_systems=table(JudgeSystemRow, check.systems),
        judge_findings=table(JudgeFindingRow, check.findings),
        judge_texts=table(JudgeTextRow, check.texts),
        shadings=rows.shadings,
    )


def _flagged(compared: Compared, chosen: set[str]) -> Compared:
    systems = [replace(row, used_to_choose=row.system in chosen) for row in compared.systems]
    comparisons = [
        replace(row, used_to_choose=row.system_a in chosen or row.system_b in chosen) for row in compared.comparisons
    ]
    return Compared(systems, comparisons)


def _counts(ratings: pd.DataFrame, judgements: int) -> Counts:
    return Counts(
        ratings=judgements,
        raters=frames.rater_count(ratings),
        contexts=ratings["item_id"].nunique(),
        groups=ratings.loc[ratings["group"] != "", "group"].nunique(),
    )
