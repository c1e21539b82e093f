"""Storing what a rater submits. The study is locked throughout, and `move_on` ends it by saving the rater."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from knoblab_annotation.assignment import checks, claims, places, queries
from knoblab_annotation.assignment.checks import Answers
from knoblab_annotation.models import Claim, Page, Rating, Revision, Study
from knoblab_core.sql import insert

Status = Claim.Status


class Locked(Exception):
    """The page can no longer be changed, and nothing was stored."""


class AlreadyAnswered(Exception):
    """An answered page cannot be skipped, and nothing was stored."""


@dataclass(frozen=True)
class Remark:
    comment: str  # or the reason for skipping
    flagged: bool


def stored_answers(claim: Claim) -> Answers:
    return {(text, name): answer for text, name, answer in claim.ratings.values_list("text", "criterion", "answer")}


def can_change(claim: Claim) -> bool:
    """Answers can be corrected while rating is open, and for a little while after the study has filled.

    What a planned look has seen is final.
    """
    study = claim.rater.study
    if not claim.submitted or claim.status == Status.SKIPPED:
        return True
    if claim.page.use in checks.WARM_UP or study.state == Study.State.CLOSED:
        return False
    if claim.page.look and claim.page.look <= study.sealed_looks:
        return False
    is_recent = timezone.now() - claim.submitted < timedelta(minutes=study.design.claim_minutes)
    return is_recent or not study.is_closed


def awaits_second_try(claim: Claim) -> bool:
    return claim.tries > 0 and not claim.submitted and claim.page.use == Page.Use.QUALIFICATION


def submit(claim: Claim, answers: Answers, remark: Remark, is_second_try: bool) -> None:
    """Sending the same answers again changes nothing, unless they come from the page of a second try."""
    if not can_change(claim):
        if answers != stored_answers(claim) or remark != Remark(claim.comment, claim.flagged):
            raise Locked
        return
    study = claim.rater.study
    use = claim.page.use
    repeats_mistake = is_second_try and awaits_second_try(claim)
    changed = _store(claim, answers)
    if changed or repeats_mistake:
        claim.tries += 1
    if use != Page.Use.RATE:
        claim.passed = checks.all_right(study.design, claim, answers)

    may_retry = use == Page.Use.QUALIFICATION and not claim.passed and claim.tries < checks.QUALIFICATION_TRIES
    filled = 0
    if not claim.submitted and not may_retry:
        filled = _settle(claim)
    _save(claim, remark, filled)


def skip(claim: Claim, remark: Remark) -> None:
    """A skipped page adds nothing to a share, and a skipped check is a failed one."""
    if claim.submitted:
        raise AlreadyAnswered
    if claim.page.use in checks.HIDDEN and claim.status != Status.SKIPPED:
        claim.rater.checked += 1
        claim.passed = False
    filled = places.pass_on(claim.page_id) if claim.expires else 0
    claim.status = Status.SKIPPED
    claim.expires = None
    _save(claim, remark, filled)


def move_on(claim: Claim) -> Claim | None:
    """The page that follows. A practice page stays to show its solution, and a failed qualification for another try."""
    stays = claim.page.use == Page.Use.PRACTICE or awaits_second_try(claim)
    following = claim if stays else claims.next_claim(claim.rater)
    queries.SAVE_PROGRESS.run(claim.rater)
    return following


def _save(claim: Claim, remark: Remark, filled: int) -> None:
    claim.comment = remark.comment
    claim.flagged = remark.flagged
    queries.SAVE_OUTCOME.run(claim)
    places.record_change(claim.rater.study, filled, only=claim.page)


def _store(claim: Claim, answers: Answers) -> bool:
    """Returns whether any answer is new."""
    if not claim.tries:
        rows = [(claim.id, text_id, criterion, answer) for (text_id, criterion), answer in answers.items()]
        insert(Rating, ["claim", "text", "criterion", "answer"], rows)
        return True
    changed = [rating for rating in claim.ratings.all() if rating.answer != answers[rating.text_id, rating.criterion]]
    Revision.objects.bulk_create([Revision(rating=rating, answer=rating.answer) for rating in changed])
    for rating in changed:
        rating.answer = answers[rating.text_id, rating.criterion]
    Rating.objects.bulk_update(changed, ["answer"])
    return bool(changed)


def _settle(claim: Claim) -> int:
    """Give a first answer its time and status. Returns how many places that fills."""
    rater = claim.rater
    filled = 0
    claim.submitted = timezone.now()
    began = claim.shown or claim.submitted
    claim.seconds = (claim.submitted - began).total_seconds()
    if claim.page.use in checks.WARM_UP:
        claim.status = Status.PRACTICE
        rater.warmed += 1
        if claim.page.use == Page.Use.QUALIFICATION and not claim.passed:
            rater.screened_out = True
            places.give_up(rater.study, rater.claims.filter(expires__isnull=False))
    elif claim.page.use in checks.HIDDEN:
        if claim.status != Status.SKIPPED:  # skipping has counted it already
            rater.checked += 1
        claim.status = Status.CHECK
    else:
        filled = _fill_place(claim)
        rater.done += 1
    claim.expires = None
    return filled


def _fill_place(claim: Claim) -> int:
    """An answer counts if it holds its place, or can still take one. Returns how many places that fills."""
    rater = claim.rater
    holds_place = claim.expires is not None
    claim.never_counts = rater.study.state == Study.State.CLOSED or rater.at_cap
    if claim.never_counts or rater.excluded:
        claim.status = Status.LATE
        return places.pass_on(claim.page_id) if holds_place else 0
    if holds_place or places.take(claim.page_id):
        claim.status = Status.COUNTED
        return 1
    claim.status = Status.LATE
    return 0
