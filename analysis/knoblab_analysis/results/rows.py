"""A class for the rows of each exported table. Its fields are the table's columns, in order. NaN is undefined."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from math import nan

import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Row:
    @classmethod
    def columns(cls) -> list[str]:
        return [field.name for field in fields(cls)]


def to_frame[RowType: Row](kind: type[RowType], rows: Iterable[RowType]) -> pd.DataFrame:
    return pd.DataFrame([vars(row) for row in rows], columns=kind.columns())


@dataclass(frozen=True, kw_only=True)
class SystemRow(Row):
    """systems.csv: one system's mean on a criterion or a metric."""

    criterion: str
    system: str
    n: int  # contexts
    mean: float
    ci_low: float
    ci_high: float
    wave: str = ""
    ratings: float = nan  # a metric has none
    rank: int = 1  # the best and the worst rank that the significant differences allow
    rank_worst: int = 1
    look: float = nan  # the planned look whose ratings these are; 0 before the first
    used_to_choose: bool = False  # best_of chose the system's responses by this metric, or by its model


@dataclass(frozen=True, kw_only=True)
class ComparisonRow(Row):
    """comparisons.csv: one test of `system_a` minus `system_b`."""

    criterion: str
    system_a: str
    system_b: str
    test: str
    difference: float
    ci_low: float
    ci_high: float
    p: float
    p_adjusted: float = nan
    primary: bool = False
    wave: str = ""
    n: float = nan  # shared contexts, which Tukey's HSD and the t-test ignore
    df: float = nan
    effect_size: float = nan  # this and the rest are the primary test's only
    margin: float = nan
    p_equivalent: float = nan
    win_rate: float = nan
    verdict: str = ""  # the value of a `Verdict`
    look: float = nan  # the planned look whose ratings were tested; 0 before the first
    stopped_early: bool = False  # a decision before the last look ended its ratings
    decision: str = ""  # of a planned comparison: different, smaller or open
    used_to_choose: bool = False  # as in systems.csv, for either system


@dataclass(frozen=True, kw_only=True)
class LookRow(Row):
    """looks.csv: one planned look, and the boundaries of each planned comparison there."""

    look: int
    contexts: int  # as planned
    contexts_rated: float  # those with a rating that it saw and that still counts; undefined until it is made
    fraction: float
    made: bool
    critical_z: float
    level: float  # that a nominal p must be under
    level_smaller: float  # the same, for the test that a difference is smaller than the one that matters


@dataclass(frozen=True, kw_only=True)
class DecisionRow(Row):
    """decisions.csv: `system` minus `baseline` at its last look, on those of the look's ratings that still count."""

    criterion: str
    system: str
    baseline: str
    decision: str  # different, smaller or open, as the look found
    look: int
    n: int  # contexts
    matters: float  # the smallest difference that does
    difference: float
    ci_low: float
    ci_high: float
    p_adjusted: float
    p_nominal: float  # it allows for nothing, and is what looks.csv's level is for
    difference_when_decided: float
    holds: bool | None  # whether these ratings give the same decision


@dataclass(frozen=True, kw_only=True)
class StrengthRow(Row):
    """strengths.csv: one system's Bradley-Terry score, from A/B choices among three systems or more."""

    criterion: str
    system: str
    strength: float  # log-odds of being the better one, against a system of average strength in its `part`
    ci_low: float
    ci_high: float
    choices: int  # that it took part in
    part: int  # from 1; only the scores of one part can be compared
    note: str  # in plain words, why it has no score or cannot be compared with every system
    wave: str


@dataclass(frozen=True, kw_only=True)
class StrengthGapRow(Row):
    """strength_differences.csv: the Bradley-Terry score of `system_a` minus that of `system_b`, met or not."""

    criterion: str
    system_a: str
    system_b: str
    difference: float
    ci_low: float
    ci_high: float
    share_better: float  # how often the model expects `system_a` to be the better one
    choices: int  # between the two; 0 if they never met
    wave: str


@dataclass(frozen=True, kw_only=True)
class SplitRow(Row):
    split: str


@dataclass(frozen=True, kw_only=True)
class SplitSystemRow(SystemRow, SplitRow):
    """systems_by_split.csv: the split, then the columns of systems.csv."""


@dataclass(frozen=True, kw_only=True)
class SplitComparisonRow(ComparisonRow, SplitRow):
    """comparisons_by_split.csv: the split, then the columns of comparisons.csv."""


@dataclass(frozen=True, kw_only=True)
class RunRow(Row):
    """runs.csv: a metric's value over one run of one system."""

    criterion: str
    split: str  # empty for all contexts together
    system: str
    run: str
    n: int  # responses
    mean: float


@dataclass(frozen=True, kw_only=True)
class AgreementRow(Row):
    """agreement.csv: alpha at one level of measurement."""

    criterion: str
    scale: str  # raw, binned, or words: whether a span touches each word
    level: str
    alpha: float
    ci_low: float
    ci_high: float
    units: int  # texts, or words, with two ratings or more
    ratings: int  # of those
    primary: bool
    wave: str
    percent_agreement: float  # this and the rest are the nominal level's only
    fleiss_kappa: float
    gwet_ac1: float


@dataclass(frozen=True, kw_only=True)
class RaterAgreementRow(Row):
    """agreement_by_rater.csv: one rater on one criterion."""

    criterion: str
    rater_id: str
    ratings: int
    agreement: float  # with the others
    alpha_without: float
    wave: str


@dataclass(frozen=True, kw_only=True)
class ConfusionRow(Row):
    """confusion.csv: how often one rater's answer met another's."""

    criterion: str
    rater_a: str
    rater_b: str
    score_a: str | float
    score_b: str | float
    count: int
    wave: str


@dataclass(frozen=True, kw_only=True)
class DisputedRow(Row):
    """disputed.csv: a text that raters disagree on, or a page where they choose the best text."""

    criterion: str
    item_id: str
    system: str | None  # a page has neither a system nor a text
    text_id: str | None
    scores: str
    disagreement: float  # 1 is that of chance
    wave: str


@dataclass(frozen=True, kw_only=True)
class DistributionRow(Row):
    """distributions.csv: how often a system got a score."""

    criterion: str
    system: str
    score: float
    count: int
    wave: str


@dataclass(frozen=True, kw_only=True)
class SpanCountRow(Row):
    """span_counts.csv: how many spans of one kind a system's responses got."""

    criterion: str
    by: str  # all, category, severity, or missing: the spans that say that something is
    label: str  # the category or the severity
    system: str
    spans: int
    mean: float  # by one rater in one response
    ci_low: float
    ci_high: float
    wave: str


@dataclass(frozen=True, kw_only=True)
class CorrelationRow(Row):
    """correlations.csv: a metric against each response's mean rating."""

    criterion: str
    metric: str
    method: str
    r: float
    ci_low: float
    ci_high: float
    responses: int
    wave: str


@dataclass(frozen=True, kw_only=True)
class RaterRow(Row):
    """raters.csv, as far as the ratings alone tell."""

    rater_id: str
    contexts: int
    ratings: int
    agreement: float  # with the others, averaged over criteria and waves


@dataclass(frozen=True, kw_only=True)
class StudyRaterRow(Row):
    """raters.csv in an experiment's export, where the portal saw how each rater worked."""

    rater_id: str
    ratings: int
    pages: int
    counted: int
    skipped: int
    checks: int
    checks_passed: int
    median_seconds: float
    minutes: float
    hourly_pay: float
    speeder: bool
    failed_checks: bool
    source: str
    finished: bool
    screened_out: bool
    excluded: bool
    reason: str
    agreement: float
    straight_liner: bool


@dataclass(frozen=True, kw_only=True)
class JudgeRow(Row):
    """judges.csv: one judge against the raters, on one criterion."""

    judge: str
    criterion: str
    bias: float = nan  # the judge's score minus the raters' mean, averaged over texts
    spearman: float = nan  # with the raters' mean, over texts
    kendall_systems: float = nan  # tau-b, of the systems' means
    findings: int = 0  # the judge's own significant differences between systems
    reversed: float = nan  # those in which the raters' difference has the other sign
    advantage: float = nan  # this and the next are the alternative annotator test
    winning_rate: float = nan
    verdict: str = ""  # the value of a `Trust`
    reason: str = ""  # for the verdict, in whole sentences
    wave: str = ""
    judged: int = 0  # texts with a usable answer
    missing: int = 0  # texts without one
    compared: int = 0  # judged texts that people rated too
    bias_low: float = nan
    bias_high: float = nan
    spearman_low: float = nan
    spearman_high: float = nan
    raters_spearman: float = nan  # of one rater's score with the mean of the others
    spearman_as_rater: float = nan  # of the judge's score with those same means
    matches: float = nan  # for categories: the share of ratings that equal the judge's answer
    raters_matches: float = nan  # and that equal another rater's
    contradicted: float = nan  # reversed findings in which the raters' difference is significant too
    margin: float = nan
    raters_tested: int = 0
    texts_needed: int = 0  # doubly rated ones that the test still lacks
    length_judge: float = nan  # Spearman of a text's length with how good the judge finds it
    length_raters: float = nan
    length_excess: float = nan  # and with how much better the judge finds it than the raters do
    length_excess_low: float = nan
    length_excess_high: float = nan
    favours_long: bool | None = None  # None where that is unknown


@dataclass(frozen=True, kw_only=True)
class JudgeOverallRow(Row):
    """judges_overall.csv: the alternative annotator test with all criteria pooled, as its authors report it."""

    judge: str
    criteria: int
    advantage: float
    winning_rate: float
    margin: float
    raters_tested: int
    wave: str


@dataclass(frozen=True, kw_only=True)
class JudgeSystemRow(Row):
    """judge_systems.csv: a system's model-labelled mean, beside its mean in systems.csv."""

    judge: str
    criterion: str  # as in systems.csv, so `name=choice` for the share of a choice
    system: str
    n: int  # contexts that the judge saw
    judge_mean: float
    ci_low: float
    ci_high: float
    raters_mean: float
    judge_rank: float  # by the mean alone, from the best; ties share the better rank
    raters_rank: float
    wave: str


@dataclass(frozen=True, kw_only=True)
class JudgeFindingRow(Row):
    """judge_findings.csv: a significant difference in a judge's scores, `system_a` minus `system_b`."""

    judge: str
    criterion: str  # as in comparisons.csv
    system_a: str  # the one that the judge finds better, or higher where there is no good end
    system_b: str
    judge_difference: float
    judge_p_adjusted: float
    raters_difference: float
    raters_p_adjusted: float
    reversed: bool
    contradicted: bool  # reversed, and significantly so
    wave: str


@dataclass(frozen=True, kw_only=True)
class JudgeTextRow(Row):
    """judge_texts.csv: a text that a judge and people rated. For a judge and criterion, the furthest off is first."""

    judge: str
    criterion: str
    item_id: str
    system: str  # the first that wrote it
    run: str
    text_id: str
    judge_score: float | str  # a choice is given by name
    raters_score: float | str  # their mean, or their commonest choice
    ratings: int
    distance: float  # from the raters' mean; for a choice, the share of raters who chose otherwise
    text: str  # of the ten furthest off, where texts are known
    wave: str
