"""Which page a rater gets next."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils import timezone

from knoblab_annotation import checks, places
from knoblab_annotation.models import Claim, Page, Rater, Study
from knoblab_core.database import writing

Status = Claim.Status


@contextmanager
def locked(study: int) -> Iterator[Study]:
    with writing():
        yield Study.objects.select_for_update().get(id=study)


def has_share(rater: Rater) -> bool:
    """Whether all of this rater's work is set aside at once."""
    return rater.source != Rater.Source.INVITED and bool(rater.study.design.contexts_per_rater)


def next_claim(rater: Rater) -> Claim | None:
    """The page to show now, if there is one. The study is locked, and the caller saves the rater."""
    study, now = rater.study, timezone.now()
    if rater.excluded or rater.screened_out or rater.finished or study.state == Study.State.CLOSED:
        return None
    if rater.warmed < checks.count(study.design, checks.WARM_UP):
        claim = None if study.is_closed or (has_share(rater) and not hold(rater)) else _known(rater, checks.WARM_UP)
    elif not (held := hold(rater)):
        rater.finished = has_share(rater) and rater.done > 0 and (study.state == Study.State.OPEN or at_cap(rater))
        claim = None
    else:
        is_due = not held[0].shown and rater.checked < checks.due(rater, rater.done)
        claim = (_known(rater, checks.HIDDEN) if is_due else None) or held[0]
    if claim and not claim.shown:
        rater.seen += 1
        claim.number, claim.shown = rater.seen, now
        Claim.objects.filter(id=claim.id).update(number=claim.number, shown=now)
    return claim


def hold(rater: Rater) -> list[Claim]:
    """Renew the rater's places and top them up: to a whole share, or else to one."""
    study, now = rater.study, timezone.now()
    design = study.design
    expires = now + timedelta(minutes=design.claim_minutes)
    held = list(Claim.objects.filter(rater=rater, status=Status.OPEN, expires__isnull=False).order_by("id"))
    if held:
        Claim.objects.filter(id__in=[claim.id for claim in held]).update(expires=expires)
    left = (design.contexts_per_rater or rater.done + 1) - rater.done
    wanted = (left if has_share(rater) else min(left, 1)) - len(held)
    if wanted <= 0 or study.state != Study.State.OPEN:
        return held

    places.give_up(study, Claim.objects.filter(expires__lt=now, rater__study=study))
    # Work that this rater began comes first. Under a cap, pages with most free places come next, so that the last
    # raters still find whole shares. Without one, pages nearest to their quota do, so that agreement shows early.
    begun = Claim.objects.filter(rater=rater, status=Status.EXPIRED, page__free__gt=0)[:wanted]
    again = list(begun) if rater.seen > rater.done + rater.checked + rater.warmed else []
    order = ("-free", "-id") if design.contexts_per_rater else ("free", "id")
    pages = list(_unseen(rater).filter(free__gt=0).order_by(*order).values_list("id", flat=True)[: wanted - len(again)])
    if len(pages) < wanted and has_share(rater) and not rater.seen and not held and is_generating(study):
        return []  # a short share would be paid as a whole one
    for claim in again:
        claim.status, claim.expires = Status.OPEN, expires
        claim.save(update_fields=["status", "expires"])
    new = Claim.objects.bulk_create([Claim(rater=rater, page_id=page, expires=expires) for page in pages])
    places.take(*(claim.page_id for claim in again + new))
    return sorted(held + again + new, key=lambda claim: not claim.shown)


def is_generating(study: Study) -> bool:
    return study.pages.filter(use=Page.Use.RATE, free=0, texts__isnull=True).exists()


def frees_at(rater: Rater) -> datetime | None:
    """When the first claim of someone else runs out, on a page that this rater could take."""
    answered = rater.claims.filter(page=OuterRef("page")).exclude(status=Status.EXPIRED)
    claims = Claim.objects.filter(~Exists(answered), expires__isnull=False, rater__study=rater.study)
    first: datetime | None = claims.aggregate(first=Min("expires"))["first"]
    return first


def progress(rater: Rater) -> tuple[int, int]:
    """Pages done and pages in all, as the rater is told. Hidden checks count like any other page."""
    study = rater.study
    total = rater.done + max(min(study.page_count - rater.done, study.places - study.filled), 0)
    total = min(total, study.design.contexts_per_rater or total)
    return rater.done + rater.checked, total + max(checks.due(rater, total - 1) if total else 0, rater.checked)


def at_cap(rater: Rater) -> bool:
    return rater.done >= (rater.study.design.contexts_per_rater or rater.done + 1)


def _unseen(rater: Rater) -> QuerySet[Page]:
    return Page.objects.filter(~Exists(Claim.objects.filter(rater=rater, page=OuterRef("id"))), study=rater.study)


def _known(rater: Rater, uses: tuple[str, ...]) -> Claim | None:
    """The rater's unanswered page of these uses, or the next one. Practice comes before qualification."""
    if claim := rater.claims.filter(status=Status.OPEN, page__use__in=uses).first():
        return claim
    pages = list(_unseen(rater).filter(use__in=uses, texts__isnull=False).order_by("use", "id"))
    if not pages:
        return None
    return rater.claims.create(page=pages[0 if uses == checks.WARM_UP else (rater.number + rater.checked) % len(pages)])
