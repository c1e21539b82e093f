"""With planned looks, the next look's pages go first, even where someone else holds them. The study is locked."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from knoblab_annotation.assignment import places, queries
from knoblab_annotation.models import Claim, Page, Rater, Study

PATIENCE = 1 / 6  # of claim_minutes. Whoever is idle for longer loses a page that a look waits for
LOOKS_IN_REACH = 2  # the next and the one after it, so that raters go on while the last answers come in


def last_in_reach(study: Study) -> int:
    """The last look whose pages go to raters without a share, who could otherwise rate all before the first look."""
    return study.complete_looks + LOOKS_IN_REACH


def is_ahead(rater: Rater) -> bool:
    """Whether there will be pages for this rater, once others have completed the next look."""
    return _unseen(rater.study, rater.id).filter(look__gt=last_in_reach(rater.study), free__gt=0).exists()


def earliest(rater: Rater, held: list[Claim], expires: datetime) -> Claim | None:
    """The claim to show next: one of `held`, of which none is shown yet, or an earlier one in exchange."""
    looks = {claim.id: claim.page.look or 0 for claim in queries.HELD_LOOKS.run(rater=rater.id)}
    held = sorted(held, key=lambda claim: looks[claim.id])
    own = held[0] if held else None
    if rater.study.state != Study.State.OPEN or rater.at_cap:
        return own

    last = looks[own.id] - 1 if own else last_in_reach(rater.study)
    page = _first_free(rater, last)
    if page and page.look:
        last = page.look - 1
    other = _yielding(rater, last, expires, in_exchange=bool(held))
    if other:
        page = other.page
        places.give_up(rater.study, [other])
    if not page:
        return own
    if not places.take(page.id):  # it went to a late answer
        return earliest(rater, held, expires)
    if held:
        _part_with(rater.study, held[-1], other)
    return rater.claims.create(page_id=page.id, expires=expires)


def _unseen(study: Study, rater_id: int) -> QuerySet[Page]:
    return queries.unseen_pages(study.id, rater_id, has_checks=bool(study.design.attention_checks))


def _first_free(rater: Rater, last: int) -> Page | None:
    statement = queries.earliest_pages(1, emptiest_first=False, has_checks=bool(rater.study.design.attention_checks))
    return statement.first(study=rater.study_id, rater=rater.id, last=last)


def _yielding(rater: Rater, last: int, expires: datetime, in_exchange: bool) -> Claim | None:
    """Another's claim, up to the look `last`: that of an idle rater, and in exchange also one that is not reached yet.

    Exchanges would tear documents apart. `expires` is that of a claim which is renewed now.
    """
    design = rater.study.design
    statement = queries.yielding_claim(in_exchange and not design.documents, bool(design.attention_checks))
    idle = expires - timedelta(minutes=design.claim_minutes * PATIENCE)
    return statement.first(study=rater.study_id, rater=rater.id, last=last, idle=idle)


def _part_with(study: Study, claim: Claim, other: Claim | None) -> None:
    """It makes up for the `other` claim, if that was not reached and its rater can have this page."""
    if other and not other.shown and _unseen(study, other.rater_id).filter(id=claim.page_id).exists():
        Claim.objects.filter(id=claim.id).update(rater=other.rater_id, expires=other.expires)
    else:
        places.give_up(study, [claim])
