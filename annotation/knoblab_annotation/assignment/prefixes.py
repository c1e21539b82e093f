"""Whether the pages of a planned look are rated. A look's prefix is its own pages and those of all earlier looks.

A look waits for every place of its prefix, except on pages that raters will not or cannot answer. Those stay on offer,
and a later look sees any answer that they get.
"""

from typing import NamedTuple

from django.db.models import BooleanField, Count, ExpressionWrapper, Q, QuerySet
from django.dispatch import Signal

from knoblab_annotation.assignment import queries
from knoblab_annotation.models import Claim, Page, Study

SKIPS_TO_PASS_OVER = 3  # a page that so many raters skipped holds no look up
PAGES_PER_GAP = 20  # a look also goes without one page in so many, if it was skipped at all or has no responses

# With the `study`, which is locked, in the transaction that completes a prefix. After an exclusion it is sent again.
prefix_completed = Signal()


class Gap(NamedTuple):
    """A page with places still to fill."""

    places: int
    skips: int
    has_texts: bool

    @property
    def was_declined(self) -> bool:
        return self.skips >= self.places


def pages(study: Study, look: int) -> QuerySet[Page]:
    return Page.objects.filter(study=study, look__lte=look)


def awaited(study: Study, look: int) -> list[int]:
    """For each page that this look waits for, the places still to fill."""
    gaps = [gap for gap in _gaps(study, look) if not (gap.was_declined and gap.skips >= SKIPS_TO_PASS_OVER)]
    answerable = [gap for gap in gaps if gap.has_texts and not gap.was_declined]
    stuck = len(gaps) - len(answerable)
    if stuck and stuck <= max(pages(study, look).count() // PAGES_PER_GAP, 1):
        gaps = answerable
    return [gap.places for gap in gaps]


def take_stock(study: Study, only: Page | None = None) -> None:
    """After a change to a locked study's pages or claims. If it concerns `only` one page, that is quick."""
    plan = study.design.stop_early
    earliest_changed = only.look if only else 1
    if not plan or not earliest_changed:
        return
    before = study.complete_looks
    complete = before
    if earliest_changed <= complete:
        while complete and not _is_complete(study, complete):
            complete -= 1
    while complete < plan.looks and _is_complete(study, complete + 1):
        complete += 1
    if complete == before:
        return
    study.complete_looks = complete
    study.sealed_looks = max(study.sealed_looks, complete)
    study.save(update_fields=["complete_looks", "sealed_looks"])
    if complete > before:
        prefix_completed.send(Study, study=study)


def _is_complete(study: Study, look: int) -> bool:
    """One answerable page settles it, so the whole prefix is read only near a look's end."""
    return not queries.ANSWERABLE_PAGE.run(study=study.id, look=look) and not awaited(study, look)


def _gaps(study: Study, look: int) -> list[Gap]:
    unfilled = pages(study, look).filter(Q(free__gt=0) | Q(texts__isnull=True) | queries.IS_HELD)
    rows = unfilled.values("id").annotate(
        counted=Count("claims", filter=Q(claims__status=Claim.Status.COUNTED)),
        skips=Count("claims", filter=Q(claims__status=Claim.Status.SKIPPED, claims__rater__excluded="")),
        has_texts=ExpressionWrapper(Q(texts__isnull=False), BooleanField()),
    )
    found = rows.values_list("id", "quota", "counted", "skips", "has_texts")
    return [Gap(quota - counted, skips, has_texts) for _, quota, counted, skips, has_texts in found]
