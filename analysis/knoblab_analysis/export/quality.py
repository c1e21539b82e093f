"""How each rater worked: the live board, and raters.csv."""

from dataclasses import dataclass, field
from math import inf, isnan, nan

import pandas as pd

from knoblab_analysis.export import stored
from knoblab_analysis.ratings import cleaning
from knoblab_analysis.results.raters import mean_agreement, straight_liners
from knoblab_annotation.assignment.checks import HIDDEN
from knoblab_annotation.crowd import payment
from knoblab_annotation.models import Claim, Rater, Study, pseudonym
from knoblab_annotation.study import costs

SPEEDING = 1 / 3  # of the median time of all pages
ENOUGH_PAGES = 3
FAILING = 2  # checks


@dataclass(frozen=True)
class Habits:
    """What takes every rating to work out. Raters go by their numbers."""

    agreement: list[float | None] = field(default_factory=list)  # with the others
    straight_liners: list[int] = field(default_factory=list)


def board(study: Study, known: Habits) -> pd.DataFrame:
    """A row for each rater, by pseudonym."""
    found = _workloads(study)
    found["agreement"] = found["number"].map(pd.Series(known.agreement, dtype=float))
    found["straight_liner"] = found["number"].isin(known.straight_liners)
    return found


def habits(study: Study) -> Habits:
    return habits_in(study, stored.ratings(study))


def habits_in(study: Study, ratings: pd.DataFrame) -> Habits:
    """From `stored.ratings`. Agreement is that of the analysis, so only counted ratings are part of it."""
    scales = stored.scales(study)
    counted, _ = cleaning.clean(stored.answers(ratings[ratings["status"] == Claim.Status.COUNTED]), scales)
    agreement = {name: value for name, value in mean_agreement(counted, scales).items() if not isnan(value)}
    straight = set(straight_liners(ratings[ratings["status"].isin(stored.RATED)].drop_duplicates("id"), scales))
    numbers = range(max(study.raters.values_list("number", flat=True), default=0) + 1)
    return Habits(
        agreement=[agreement.get(pseudonym(number)) for number in numbers],
        straight_liners=[number for number in numbers if pseudonym(number) in straight],
    )


def _workloads(study: Study) -> pd.DataFrame:
    raters = list(study.raters.order_by("number"))
    claims = stored.claims_of(
        study, rater="rater", number="number", seconds="seconds", passed="passed", use="page__use"
    )
    claims = claims[claims["number"].notna()].astype({"seconds": float})  # those that were shown
    work = claims[claims["status"].isin(stored.RATED)]
    is_over = claims["status"].isin([Claim.Status.CHECK, Claim.Status.SKIPPED])  # a skipped check is a failed one
    checks = claims[claims["use"].isin(HIDDEN) & is_over]
    found = pd.DataFrame(index=[rater.id for rater in raters])

    def count(some: pd.DataFrame) -> pd.Series:
        return some.groupby("rater").size().reindex(found.index, fill_value=0)

    found["pages"] = count(work)
    found["counted"] = count(claims[claims["status"] == Claim.Status.COUNTED])
    found["skipped"] = count(claims[claims["status"] == Claim.Status.SKIPPED])
    found["checks"] = count(checks)
    found["checks_passed"] = count(checks[checks["passed"].astype(bool)])
    found["failed_checks"] = found["checks"] - found["checks_passed"] >= FAILING

    limit = study.design.claim_minutes * 60  # a page left open overnight is not a night's work
    found["minutes"] = claims["seconds"].clip(upper=limit).groupby(claims["rater"]).sum() / 60
    found["median_seconds"] = work.groupby("rater")["seconds"].median()
    is_fast = found["median_seconds"] < SPEEDING * work["seconds"].median()
    found["speeder"] = is_fast & (found["pages"] >= ENOUGH_PAGES)

    reward = costs.study_estimate(study).reward
    earned = [payment.earned(rater, reward) if rater.source == Rater.Source.PROLIFIC else nan for rater in raters]
    found["hourly_pay"] = (earned / found["minutes"] * 60).replace(inf, nan)

    for name in ("number", "source", "finished", "screened_out"):
        found[name] = [getattr(rater, name) for rater in raters]
    found["excluded"] = [bool(rater.excluded) for rater in raters]
    found["reason"] = [rater.excluded for rater in raters]
    return found.set_index(pd.Index([rater.pseudonym for rater in raters], name="rater_id", dtype=object))
