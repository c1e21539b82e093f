"""The statements that run for every rating page, compiled once. benchmarks/portal.py measures what they cost."""

from functools import lru_cache

from django.db.models import DateTimeField, Exists, F, OuterRef, Q, QuerySet, Subquery

from knoblab_annotation.models import Claim, Page, Rater, Study
from knoblab_core.sql import Parameter, PreparedSave, PreparedSelect, PreparedUpdate

LOCK_STUDY = PreparedSelect(Study.objects.filter(raters__token=Parameter("token")).select_for_update(of=["self"]))

_shown = Claim.objects.filter(key=Parameter("key"), rater__token=Parameter("token"), shown__isnull=False)
SHOWN_CLAIM = PreparedSelect(_shown.select_related("rater__study", "page__context"))

_held = Claim.objects.filter(rater=Parameter("rater"), status=Claim.Status.OPEN, expires__isnull=False)
HELD_CLAIMS = PreparedSelect(_held.order_by("id"))
HELD_LOOKS = PreparedSelect(_held.select_related("page").only("page__look"))
RENEW_CLAIMS = PreparedUpdate(_held, expires=Parameter("expires", DateTimeField()))

# With a join for this subquery, the database may walk all the study's claims, and not the few that have run out.
_study_of_claim = Subquery(Rater.objects.filter(id=OuterRef("rater")).values("study"))
_lapsed = Claim.objects.filter(expires__lt=Parameter("now", DateTimeField()))
LAPSED_CLAIMS = PreparedSelect(_lapsed.alias(study=_study_of_claim).filter(study=Parameter("study")))

_page = Page.objects.filter(id=Parameter("page"))
TAKE_PLACE = PreparedUpdate(_page.filter(free__gt=0), free=F("free") - 1)
RELEASE_PLACE = PreparedUpdate(_page, free=F("free") + 1)

# A page of a planned look with a place to fill, which nobody skipped. The look's last pages are the likeliest.
IS_HELD = Exists(Claim.objects.filter(page=OuterRef("id"), expires__isnull=False))
_was_skipped = Exists(Claim.objects.filter(page=OuterRef("id"), status=Claim.Status.SKIPPED))
_of_look = Page.objects.filter(study=Parameter("study"), look=Parameter("look")).only("id").order_by("-id")
ANSWERABLE_PAGE = PreparedSelect(_of_look.filter(Q(free__gt=0) | IS_HELD, ~_was_skipped)[:1])

SAVE_SHOWN = PreparedSave(Claim, ["number", "shown"])
SAVE_OUTCOME = PreparedSave(
    Claim, ["status", "expires", "submitted", "seconds", "tries", "passed", "never_counts", "flagged", "comment"]
)
SAVE_PROGRESS = PreparedSave(Rater, ["consented", "seen", "warmed", "checked", "done", "finished", "screened_out"])
SAVE_COUNTS = PreparedSave(Study, ["filled", "changes"])


def unseen_pages(study: int | Parameter, rater: int | Parameter, has_checks: bool) -> QuerySet[Page]:
    """Pages that the rater has never claimed, and whose context they have not met in an attention check."""
    claimed = Claim.objects.filter(rater=rater, page=OuterRef("id"))
    pages = Page.objects.filter(~Exists(claimed), study=study)
    if has_checks:
        checks = Page.objects.filter(use=Page.Use.ATTENTION, context=OuterRef("context"), claims__rater=rater)
        pages = pages.filter(~Exists(checks))
    return pages


@lru_cache(maxsize=64)
def free_pages(count: int, emptiest_first: bool, has_checks: bool) -> PreparedSelect[Page]:
    """The `unseen_pages` of `study` and `rater` that have a free place."""
    pages = unseen_pages(Parameter("study"), Parameter("rater"), has_checks).filter(free__gt=0).only("id")
    order = ["-free", "-id"] if emptiest_first else ["free", "id"]
    return PreparedSelect(pages.order_by(*order)[:count])


@lru_cache(maxsize=64)
def earliest_pages(count: int, emptiest_first: bool, has_checks: bool) -> PreparedSelect[Page]:
    """`free_pages` in the order of the planned looks, up to the look `last`."""
    pages = unseen_pages(Parameter("study"), Parameter("rater"), has_checks)
    pages = pages.filter(free__gt=0, look__lte=Parameter("last")).only("look")
    order = ["look", "-free", "id"] if emptiest_first else ["look", "id"]
    return PreparedSelect(pages.order_by(*order)[:count])


@lru_cache(maxsize=4)
def yielding_claim(unreached_too: bool, has_checks: bool) -> PreparedSelect[Claim]:
    """The earliest hold on one of the `unseen_pages` up to the look `last`, among those that run out before `idle`."""
    pages = unseen_pages(Parameter("study"), Parameter("rater"), has_checks).filter(look__lte=Parameter("last"))
    yields = Q(expires__lt=Parameter("idle", DateTimeField()))
    if unreached_too:
        yields |= Q(shown__isnull=True)
    held = Claim.objects.filter(yields, Exists(pages.filter(id=OuterRef("page"))), expires__isnull=False)
    return PreparedSelect(held.select_related("page").order_by("page__look", "expires", "id")[:1])
