"""datasheet.md: what knoblab knows of a human evaluation, and the questions that only its author can answer."""

import pandas as pd
from django.db.models import Max, Min

from knoblab_analysis.export.datasheet.judges import model_judges
from knoblab_analysis.export.datasheet.markup import TO_ANSWER, plain, section
from knoblab_analysis.export.datasheet.wording import what_raters_read
from knoblab_analysis.report import stopping
from knoblab_analysis.report.formatting import counted, listing
from knoblab_analysis.report.measures import measures
from knoblab_analysis.report.methods import methods
from knoblab_analysis.results.analysis import Results
from knoblab_annotation.assignment import checks
from knoblab_annotation.models import Claim, Page, Rater, Study
from knoblab_annotation.study import costs
from knoblab_annotation.study.design import Design

SOURCES = {
    Rater.Source.INVITED: "by invitation",
    Rater.Source.OPEN: "through an open link",
    Rater.Source.PROLIFIC: "through Prolific",
}
SAMPLING_KEYS = ("sample", "equal_splits", "central_turns", "min_rouge")


def datasheet(study: Study, results: Results, board: pd.DataFrame, public: bool = False) -> str:
    """`board` is `quality.board`. Only its totals are given, and the raters whom `results` names as excluded."""
    workers = board[board["pages"] > 0]
    parts = [
        f"# Human evaluation datasheet: {plain(results.about.name)}",
        f"knoblab filled this in from the study's records. Lines marked {TO_ANSWER} are for the author.",
        _study(study, results),
        _material(study, results),
        _design(study),
        *_planned_looks(results),
        _raters(study.design, board, workers),
        _time_and_pay(study, workers, public),
        _checks(study.design, board, results),
        _analysis(results),
        *model_judges(results),
        what_raters_read(study.design, results.about.amendments),
    ]
    return "\n\n".join(parts) + "\n"


def _study(study: Study, results: Results) -> str:
    state = "closed"
    if results.about.interim:
        state = "still open, so this sheet is interim"
    elif results.shortfall:
        state = "closed short of its quota"
    elif results.about.stop_early:
        state = "ended by its planned looks"
    facts = {"Rating": f"{state}; {study.filled:,} of {counted(study.places, 'planned page')} rated and counted"}
    questions = [
        "Which paper is this for, and whom can readers contact?",
        "What was the study meant to find out? Was its plan registered beforehand, and where?",
        "Which ethics review did it have, or why did it need none?",
    ]
    return section("The study", facts, questions)


def _material(study: Study, results: Results) -> str:
    experiment = study.experiment
    contexts = counted(experiment.contexts.count(), "context")
    facts = {
        "Contexts": f"{contexts} in the experiment, of which {results.counts.contexts:,} have counted ratings",
        "Choice of contexts": _sampling(experiment.spec, experiment.seed),
    }
    for setup in results.setups:
        facts[f"System {plain(setup.name)}"] = plain(setup.origin if setup.imported else setup.model)
    questions = [
        "What is the systems' task, and in which language are the texts?",
        "Where do the contexts and any imported responses come from, and under what licence? Do they hold personal "
        "or offensive content?",
        "How was the size of the sample decided?",
    ]
    return section("What was rated", facts, questions)


def _sampling(file: dict[str, dict[str, object]], seed: int) -> str:
    keys = [
        f"`{table}.{key} = {str(value).lower()}`"
        for table in ("data", "rating")
        for key, value in file.get(table, {}).items()
        if key in SAMPLING_KEYS
    ]
    if not keys:
        return "all that the input files hold"
    return f"{', '.join(keys)}; samples are random, with seed {seed}"


def _design(study: Study) -> str:
    design = study.design
    raters = f"{design.raters_per_response:,}"
    if design.overlap:
        raters += f", and {design.overlap.raters:,} in up to {counted(design.overlap.contexts, 'context')}"
    facts = {
        "A page": "one context with the responses of all its systems, which are not named. Their order is shuffled "
        "for each rater and page, and a text that several systems wrote is shown once",
        "Shown of a context": listing([plain(name) for name in design.show]) if design.show else "nothing",
    }
    for wave in study.waves.order_by("number"):
        systems = listing([plain(name) for name in wave.systems])
        facts[f"Side by side in wave {wave.number}"] = f"{systems}; {counted(wave.runs, 'run')} of each"
    facts["Raters planned for each response"] = raters
    facts["Most pages for one rater"] = f"{study.share:,}"
    facts["Language of the pages"] = design.language
    for criterion in design.rubric.criteria:
        direction = ", lower is better" if criterion.lower_is_better else ""
        facts[f"Criterion {plain(criterion.name)}"] = criterion.label + direction
    questions = [
        "How is each criterion defined, and where does the definition come from?",
        "Was there a pilot, and what changed after it?",
    ]
    return section("Design", facts, questions)


def _planned_looks(results: Results) -> list[str]:
    """What is decided stays out while rating is open, since reading this sheet counts as no look."""
    plan = results.about.stop_early
    if not plan:
        return []
    facts = {
        "Plan": plain(" ".join(stopping.design(plan))),
        "Course": plain(" ".join(stopping.sentences(results, plan))),
    }
    if not results.about.interim:
        for row in results.decisions.itertuples():
            lapse = ", which no longer holds" if row.holds is False else ""
            comparison = f"{plain(row.system)} against {plain(row.baseline)} on {plain(row.criterion)}"
            facts[f"Comparison of {comparison}"] = f"{row.decision} at look {row.look}{lapse}"
    return [section("Planned looks", facts, ["Why do these criteria decide, and why do these differences matter?"])]


def _raters(design: Design, board: pd.DataFrame, workers: pd.DataFrame) -> str:
    sources = [f"{count:,} {SOURCES[source]}" for source, count in sorted(workers["source"].value_counts().items())]
    facts = {"Raters who rated a page": f"{len(workers):,}"}
    if len(workers):
        pages = workers["pages"]
        facts["Recruited"] = listing(sources)
        facts["Pages for each"] = f"median {pages.median():g}, from {pages.min():,} to {pages.max():,}"
    facts["Training"] = listing(
        [
            "the instructions below",
            counted(checks.count(design, ("worked",)), "worked example"),
            counted(checks.count(design, (Page.Use.PRACTICE,)), "practice page"),
        ]
    )
    qualification = checks.count(design, (Page.Use.QUALIFICATION,))
    facts["Qualification"] = "none in knoblab"
    if qualification:
        tries = f"{counted(qualification, 'page')}, with {checks.QUALIFICATION_TRIES} tries at each"
        facts["Qualification"] = f"{tries}; {counted(int(board['screened_out'].sum()), 'rater')} screened out"
    questions = [
        "Who were the raters: their expertise, languages and countries? Which filters did recruiting use?",
        "Were any of them authors, or known to the authors? What else were they told, and could they ask questions?",
    ]
    return section("Raters", facts, questions)


def _time_and_pay(study: Study, workers: pd.DataFrame, public: bool) -> str:
    design = study.design
    facts = {}
    answered = Claim.objects.filter(rater__study=study).aggregate(first=Min("submitted"), last=Max("submitted"))
    if answered["first"]:
        form = "%Y-%m" if public else "%Y-%m-%d"
        facts["First and last rating"] = f"{answered['first']:{form}} and {answered['last']:{form}} (UTC)"
    if workers["median_seconds"].notna().any():
        facts["Time for a page"] = f"{workers['median_seconds'].median():.0f} s, the median of the raters' medians"
        facts["Time for a rater"] = f"median {workers['minutes'].median():.1f} minutes on pages"
    facts["A page is held for its rater"] = f"{design.claim_minutes:g} minutes"

    questions = []
    is_from_prolific = workers["source"] == Rater.Source.PROLIFIC
    if design.prolific or is_from_prolific.any():
        reward = f"{costs.study_estimate(study).reward:.2f} {design.currency}"
        facts["Reward on Prolific"] = f"{reward} for {counted(study.share, 'page')}, and its proportion for fewer"
        questions.append("Is that the reward that Prolific paid? Were there other bonuses, or rejections?")
    if workers["hourly_pay"].notna().any():
        hourly = f"{workers['hourly_pay'].median():.2f} {design.currency}"
        facts["Pay by the hour"] = f"median {hourly}, over the time on pages, which leaves out reading the instructions"
    if not design.prolific or not is_from_prolific.all():
        questions.append("What were raters paid who did not come through Prolific? knoblab has no record of it.")
    return section("Time and pay", facts, questions)


def _checks(design: Design, board: pd.DataFrame, results: Results) -> str:
    gold = counted(checks.count(design, (Page.Use.GOLD,)), "gold page")
    facts = {"Hidden checks for each rater": f"{counted(design.attention_checks, 'attention check')} and {gold}"}
    if board["checks"].sum():
        facts["Checks passed"] = f"{board['checks_passed'].sum():,} of {board['checks'].sum():,}"
    facts["Raters flagged, which excludes nobody"] = (
        f"{board['speeder'].sum():,} for speed, {board['failed_checks'].sum():,} for failed checks, "
        f"{board['straight_liner'].sum():,} for giving one answer throughout"
    )
    excluded = results.raters[results.raters["excluded"].astype(bool)]
    reasons = [f"{row.rater_id} ({plain(row.reason)})" for row in excluded.itertuples()]
    facts["Raters excluded"] = f"{len(reasons):,}: {listing(reasons)}" if reasons else "none"
    facts["Pages skipped"] = f"{board['skipped'].sum():,}"
    facts["Pages rated but not counted"] = f"{(board['pages'] - board['counted']).sum():,}, late or excluded"
    facts["Looks at systems' ratings while rating was open"] = f"{results.about.looks:,}"
    facts["Corrections of the wording after rating began"] = f"{len(results.about.amendments):,}"
    questions = ["What was the rule for excluding a rater, and was it fixed before the ratings were seen?"]
    return section("Checks and exclusions", facts, questions)


def _analysis(results: Results) -> str:
    facts = {}
    rated = [measure for measure in measures(results) if not measure.automatic]
    if rated:
        facts["Methods"] = plain(methods(results, rated))
    for row in results.agreement.query("primary").dropna(subset="alpha").itertuples():
        name = f"{row.criterion}, wave {row.wave}" if row.wave else row.criterion
        facts[f"Agreement on {plain(name)}"] = f"Krippendorff's alpha {row.alpha:.2f} ({row.level})"
    for row in results.agreement.query("scale == 'words'").dropna(subset="alpha").itertuples():
        name = f"{row.criterion}, wave {row.wave}" if row.wave else row.criterion
        facts[f"Agreement on the words marked for {plain(name)}"] = f"Krippendorff's alpha {row.alpha:.2f} (nominal)"
    questions = ["Which comparisons were planned, and which were made after seeing the results?"]
    return section("Analysis", facts, questions)
