"""A study's planned looks, read from the database for `rubric.json` and the column `look`."""

import pandas as pd

from knoblab_analysis.export import stored
from knoblab_analysis.looks.making import catch_up
from knoblab_analysis.looks.record import MadeLook, looks_by_claim, made_looks
from knoblab_analysis.models import Decision
from knoblab_analysis.ratings import look_column
from knoblab_analysis.ratings.answers import LOOK
from knoblab_analysis.results.stopping import Decided, Savings, Stopping
from knoblab_annotation.models import Claim, Study
from knoblab_annotation.study import costs
from knoblab_annotation.study.stopping import look_sizes


def ratings(study: Study) -> tuple[pd.DataFrame, list[MadeLook]]:
    """`stored.ratings`, with the column `look` if there is a plan, and the looks that it tells of."""
    if not study.design.stop_early:
        return stored.ratings(study), []
    catch_up(study)  # a look may be due, with no worker running
    made = made_looks(study)  # first, so that every rating that they saw is read
    rated = stored.ratings(study)
    excluded = set(rated.loc[rated["status"] == Claim.Status.EXCLUDED, "claim"])
    labels = {  # the results with the excluded raters have them in every later look too
        claim: str(looks[0]) if claim in excluded else look_column.label(looks, len(made))
        for claim, looks in looks_by_claim(study, len(made)).items()
    }
    looks = pd.Series([labels.get(claim, "") for claim in rated["claim"]], index=rated.index, dtype=object)
    return rated.assign(**{LOOK: looks}), made


def described(study: Study, rated: pd.DataFrame, made: list[MadeLook]) -> Stopping | None:
    """`rated` is as it is exported."""
    design = study.design
    sizes = look_sizes(study)
    if not design.stop_early or not sizes:
        return None
    counted = rated.loc[rated["status"] == Claim.Status.COUNTED, LOOK]
    stopping = Stopping(
        baseline=design.baseline,
        systems=[system for system in design.systems if system != design.baseline],
        differences=design.stop_early.differences,
        wave=str(study.pages.filter(look=1).values_list("wave__number", flat=True)[0]),
        contexts=sizes,
        rows=look_column.rows_by_look(counted, len(made)),
        decisions=[
            _decided(decision, look)
            for look in made
            for decision in look.decisions
            if decision.verdict != Decision.Verdict.OPEN
        ],
    )
    if stopping.has_ended:
        return stopping.model_copy(update={"savings": _savings(study, rated)})
    return stopping


def _decided(decision: Decision, look: MadeLook) -> Decided:
    """What is stored is the baseline minus the system."""
    about = {"criterion": decision.criterion, "system": decision.system.name, "look": look.number}
    return Decided.model_validate(about | {"outcome": decision.verdict, "difference": 0 - (decision.estimate or 0)})


def _savings(study: Study, rated: pd.DataFrame) -> Savings:
    """Pay goes by the page, also where a system has left it. So the money saved is that of the unrated pages."""
    design = study.design
    scored = [criterion.name for criterion in design.rubric.criteria if not criterion.is_free_text]
    given = rated[rated["status"].isin(stored.RATED) & rated["criterion"].isin(scored)]
    planned_cost = costs.study_estimate(study).total
    return Savings(
        planned_ratings=study.places * design.on_page * len(scored),
        ratings=len(given),
        planned_cost=round(planned_cost, 2),
        cost=round(planned_cost * given["claim"].nunique() / study.places, 2),
        currency=design.currency,
    )
