"""Taking and freeing places on pages. Everything here runs while the study's row is locked."""

from collections.abc import Iterable

from django.utils import timezone

from knoblab_annotation.assignment import prefixes, queries
from knoblab_annotation.models import Claim, Page, Study

Status = Claim.Status


def take(page_id: int) -> bool:
    """Take a place, if one is free."""
    return queries.TAKE_PLACE.run(page=page_id) == 1


def release(page_id: int) -> None:
    queries.RELEASE_PLACE.run(page=page_id)


def pass_on(page_id: int) -> int:
    """Give a place to the oldest late answer, or else release it. Returns how many places that fills."""
    waiting = Claim.objects.filter(page=page_id, status=Status.LATE, never_counts=False, rater__excluded="")
    late = waiting.order_by("submitted").first()
    if not late:
        release(page_id)
        return 0
    late.status = Status.COUNTED
    late.save(update_fields=["status"])
    return 1


def give_up(study: Study, claims: Iterable[Claim]) -> None:
    """Free the places of unanswered claims. One that was shown stays on record, since its answer may still come."""
    filled = 0
    for claim in claims:
        if claim.shown:
            Claim.objects.filter(id=claim.id).update(status=Status.EXPIRED, expires=None)
        else:
            claim.delete()
        filled += pass_on(claim.page_id)
    if filled:
        record_change(study, filled)


def give_up_lapsed(study: Study) -> None:
    give_up(study, queries.LAPSED_CLAIMS.run(study=study.id, now=timezone.now()))


def record_change(study: Study, filled: int = 0, only: Page | None = None) -> None:
    """Note a change to the study's ratings, perhaps `only` on one page, which filled this many more places."""
    study.filled += filled
    study.changes += 1
    queries.SAVE_COUNTS.run(study)
    prefixes.take_stock(study, only)
