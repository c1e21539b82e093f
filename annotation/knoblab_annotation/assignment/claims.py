"""Which page a rater gets next."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import Exists, Min, OuterRef
from django.utils import timezone

from knoblab_annotation.assignment import (
    check_pages,
    checks,
    early_pages,
    overflow,
    places,
    queries,
    reading_order,
    retirement,
    totals,
)
from knoblab_annotation.models import Claim, Page, Rater, Study
from knoblab_core.database import writing

Status = Claim.Status


@contextmanager
def locked(study_id: int) -> Iterator[Study]:
    with writing():
        yield Study.objects.select_for_update().get(id=study_id)


@contextmanager
def locked_claim(token: str, key: str) -> Iterator[Claim | None]:
    """`shown_claim`, with its study locked."""
    with writing():
        if connection.features.has_select_for_update:  # on SQLite, the transaction is the lock
            queries.LOCK_STUDY.run(token=token)
        yield shown_claim(token, key)


def shown_claim(token: str, key: str) -> Claim | None:
    """With its rater, study, page and context."""
    return queries.SHOWN_CLAIM.first(token=token, key=key)


def sweep(study: Study) -> None:
    """Pass on the places of idle raters, as the next rater to ask for a page would. Late answers may wait for them."""
    if study.state != Study.State.OPEN or not queries.LAPSED_CLAIMS.run(study=study.id, now=timezone.now()):
        return
    with locked(study.id) as current:
        places.give_up_lapsed(current)
    study.refresh_from_db()


def resume(rater: Rater, consenting: bool) -> Claim | None:
    """The page for a rater who opens their link."""
    with locked(rater.study_id) as study:
        rater.refresh_from_db()
        rater.study = study
        if consenting and not rater.consented and not study.is_closed:
            rater.consented = timezone.now()
        claim = next_claim(rater) if rater.consented else None
        queries.SAVE_PROGRESS.run(rater)
    return claim


def next_claim(rater: Rater) -> Claim | None:
    """The page to show now, if there is one. The study is locked, and the caller saves the rater."""
    study = rater.study
    if rater.has_share and not rater.finished and rater.done >= study.share:
        _finish(rater)
    if rater.excluded or rater.screened_out or rater.finished:
        return None
    if study.state == Study.State.CLOSED and not rater.has_share:
        return None
    is_warming_up = rater.warmed < checks.count(study.design, checks.WARM_UP)
    claim = _next_warm_up(rater) if is_warming_up else _next_work(rater)
    if claim and not claim.shown:
        retirement.trim(study, claim.page_id)
        rater.seen += 1
        claim.number = rater.seen
        claim.shown = timezone.now()
        queries.SAVE_SHOWN.run(claim)
    return claim


def hold(rater: Rater) -> list[Claim]:
    """Renew the rater's places and top them up: to the rest of their share, or else to one."""
    study = rater.study
    expires = _expiry(study)
    held = _shown_first(queries.HELD_CLAIMS.run(rater=rater.id))
    if held:
        queries.RENEW_CLAIMS.run(rater=rater.id, expires=expires)
    needed = _places_to_hold(rater)
    if len(held) >= needed:
        places.give_up(study, held[needed:])
        return held[:needed]
    if study.state != Study.State.OPEN:
        return held

    places.give_up_lapsed(study)
    wanted = needed - len(held)
    begun = _begun_claims(rater, wanted)
    for claim in begun:
        claim.status = Status.OPEN
        claim.expires = expires
        claim.save(update_fields=["status", "expires"])
    pages = _free_pages(rater, wanted - len(begun))
    new = [Claim(rater_id=rater.id, page_id=page.id, expires=expires) for page in pages]
    for claim in new:
        claim.save()
    for claim in begun + new:
        places.take(claim.page_id)
    return _shown_first(held + begun + new)


def is_generating(study: Study) -> bool:
    return totals.counted_pages(study).filter(free=0, texts__isnull=True).exists()


def frees_at(rater: Rater) -> datetime | None:
    """When the first claim of someone else runs out, on a page that this rater could take."""
    answered = rater.claims.filter(page=OuterRef("page")).exclude(status=Status.EXPIRED)
    claims = Claim.objects.filter(~Exists(answered), expires__isnull=False, rater__study=rater.study)
    first: datetime | None = claims.aggregate(first=Min("expires"))["first"]
    return first


def progress(rater: Rater) -> tuple[int, int]:
    """Pages done and pages in all, as the rater is told. Hidden checks count like any other page."""
    study = rater.study
    if rater.has_share:
        to_rate = rater.done if rater.finished else max(study.share, rater.done)
    else:
        left = min(study.page_count - rater.done, study.places - study.filled)
        to_rate = study.design.capped(rater.done + max(left, 0))
    to_check = checks.due(rater, to_rate - 1) if to_rate else 0
    return rater.done + rater.checked, to_rate + max(to_check, rater.checked)


def _finish(rater: Rater) -> None:
    rater.finished = True
    places.give_up(rater.study, queries.HELD_CLAIMS.run(rater=rater.id))


def _next_warm_up(rater: Rater) -> Claim | None:
    if rater.has_share and not hold(rater) and not _needs_no_place(rater):
        return None
    if not rater.has_share and rater.study.is_closed:
        return None
    return check_pages.next_warm_up(rater)


def _next_work(rater: Rater) -> Claim | None:
    held = hold(rater)
    if held and held[0].shown:
        return held[0]
    first = held[0] if held else None
    if rater.study.design.stop_early:
        first = early_pages.earliest(rater, held, _expiry(rater.study))
    if not first and not _needs_no_place(rater):
        return None
    if rater.checked < checks.due(rater, rater.done):
        check = check_pages.next_hidden(rater)
        if check:
            return check
    if first:
        return first

    claim = overflow.next_claim(rater, _expiry(rater.study))
    if not claim and not overflow.skipped(rater).exists() and not is_generating(rater.study):
        _finish(rater)  # the share has grown since, and the only pages left are those of their attention checks
    return claim


def _needs_no_place(rater: Rater) -> bool:
    """Only a pause keeps someone from going on with their share."""
    return rater.has_share and rater.study.state != Study.State.PAUSED


def _places_to_hold(rater: Rater) -> int:
    if rater.has_share:
        return max(rater.study.share - rater.done, 0)
    return 0 if rater.at_cap else 1


def _expiry(study: Study) -> datetime:
    return timezone.now() + timedelta(minutes=study.design.claim_minutes)


def _shown_first(claims: list[Claim]) -> list[Claim]:
    return sorted(claims, key=lambda claim: not claim.shown)


def _begun_claims(rater: Rater, count: int) -> list[Claim]:
    """Pages that the rater saw and let run out, and that still have a free place. They come before new ones."""
    answered = rater.done + rater.checked + rater.warmed
    if rater.seen <= answered:
        return []
    return list(rater.claims.filter(status=Status.EXPIRED, page__free__gt=0)[:count])


def _free_pages(rater: Rater, count: int) -> list[Page]:
    """Under a cap, pages with most free places come first, so that the last raters still find whole shares.

    Without one, pages nearest to their quota do, so that agreement shows early.
    """
    if not count:
        return []
    design = rater.study.design
    if design.documents:
        return reading_order.free_pages(rater, count)
    is_capped = design.contexts_per_rater is not None
    has_checks = bool(design.attention_checks)
    if design.stop_early:
        last = design.stop_early.looks if rater.has_share else early_pages.last_in_reach(rater.study)
        statement = queries.earliest_pages(count, emptiest_first=is_capped, has_checks=has_checks)
        return statement.run(study=rater.study_id, rater=rater.id, last=last)
    statement = queries.free_pages(count, emptiest_first=is_capped, has_checks=has_checks)
    return statement.run(study=rater.study_id, rater=rater.id)
