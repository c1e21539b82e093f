"""Taking decided systems off a page, just before the first rater sees it. The study is locked.

A page that anyone has seen never changes, so open pages, drafts and corrections keep all their responses.
"""

from knoblab_annotation.models import Claim, Page, Showing, Study


def leaving(study: Study) -> list[str]:
    """Nobody leaves if the baseline would be alone, or if a question's answers depend on who else is on the page."""
    design = study.design
    if len(study.retired) >= len(design.systems) - 1 or design.rubric.compares_responses:
        return []
    return list(study.retired)


def most_texts(study: Study) -> int | None:
    """How many responses a new page has, if systems have left. A hidden check with more could be spotted."""
    gone = len(leaving(study))
    return (len(study.design.systems) - gone) * study.design.runs if gone else None


def trim(study: Study, page_id: int) -> None:
    """A wording stays if an undecided system or the baseline wrote it too, but then it counts only for those."""
    names = leaving(study)
    if not names or Claim.objects.filter(page=page_id, shown__isnull=False).exists():
        return
    showings = Showing.objects.filter(page=page_id)
    removed, _ = showings.filter(response__system__name__in=names).delete()
    if not removed:
        return
    staying = set(showings.values_list("text", flat=True))
    page = Page.objects.get(id=page_id)
    page.texts = [[text_id, wording] for text_id, wording in page.texts or [] if text_id in staying]
    page.save(update_fields=["texts"])
