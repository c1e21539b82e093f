"""The next pages in a study of documents, whose segments a rater gets in order. The study is locked.

A document's contexts are stored one after another, so it is a range of their ids.
"""

from collections import Counter
from functools import cache

from django.db.models import QuerySet

from knoblab_annotation.assignment import early_pages, queries
from knoblab_annotation.models import Claim, Page, Rater
from knoblab_core.sql import Parameter, PreparedSelect
from knoblab_generation.models import Context

_rated = Claim.objects.filter(rater=Parameter("rater"), page__wave__isnull=False, page__use=Page.Use.RATE)
LATEST = PreparedSelect(_rated.filter(number__isnull=False).select_related("page__context").order_by("-number")[:1])


def free_pages(rater: Rater, count: int) -> list[Page]:
    """Under a cap, only pages with most free places are taken, so that the last raters still find whole shares."""
    if rater.has_share:
        share = _unseen(rater, 1).order_by("look", "-free", "wave", "context").only("wave", "context")[:count]
        return sorted(share, key=lambda page: (page.wave_id, page.context_id))

    free = 1
    if rater.study.design.contexts_per_rater:
        free = _unseen(rater, 1).order_by("-free").values_list("free", flat=True).first() or 1
    page = _next_in_document(rater, free) or _start_of_another(rater, free)
    return [page] if page else []


def _unseen(rater: Rater, free: int) -> QuerySet[Page]:
    """With at least this many free places."""
    has_checks = bool(rater.study.design.attention_checks)
    pages = queries.unseen_pages(rater.study_id, rater.id, has_checks)
    if rater.study.design.stop_early and not rater.has_share:
        in_reach = pages.filter(free__gt=0, look__lte=early_pages.last_in_reach(rater.study))
        pages = pages.filter(look=in_reach.order_by("look").values("look")[:1])
    return pages.filter(free__gte=free)


def _next_in_document(rater: Rater, free: int) -> Page | None:
    latest = LATEST.first(rater=rater.id)
    if not latest:
        return None
    before = latest.page
    page = _first_after(rater, before.wave_id, before.context_id, free)
    if not page or not page.context or not before.context or not before.context.group:
        return None
    return page if (page.context.split, page.context.group) == (before.context.split, before.context.group) else None


def _start_of_another(rater: Rater, free: int) -> Page | None:
    """If there is a choice, not a document in which the rater would have to take turns with others."""
    pages = _unseen(rater, free).select_related("context").order_by("free", "id")
    page = pages.exclude(context__group__in=_crowded(rater)).first() or pages.first()
    if not page or not page.context or not page.context.group:
        return page
    context = page.context
    earlier = Context.objects.filter(experiment=context.experiment_id, id__lt=context.id)
    outside = earlier.exclude(group=context.group, split=context.split).order_by("id").values_list("id", flat=True)
    return _first_after(rater, page.wave_id, outside.last(), free)


def _crowded(rater: Rater) -> list[str]:
    design = rater.study.design
    room = 1 if design.contexts_per_rater else design.raters_per_response
    held = Claim.objects.filter(expires__isnull=False, rater__study=rater.study_id)
    readers = Counter(group for group, _ in held.values_list("page__context__group", "rater").distinct())
    return [group for group, count in readers.items() if group and count >= room]


def _first_after(rater: Rater, wave: int | None, context: int | None, free: int) -> Page | None:
    statement = _following(bool(rater.study.design.attention_checks))
    return statement.first(study=rater.study_id, rater=rater.id, wave=wave, context=context or 0, free=free)


@cache
def _following(has_checks: bool) -> PreparedSelect[Page]:
    pages = queries.unseen_pages(Parameter("study"), Parameter("rater"), has_checks)
    pages = pages.filter(wave=Parameter("wave"), context__gt=Parameter("context"), free__gte=Parameter("free"))
    return PreparedSelect(pages.select_related("context").order_by("context")[:1])
