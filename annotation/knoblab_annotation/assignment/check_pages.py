"""Which practice, qualification, gold or attention page a rater gets next. The study is locked."""

from django.db.models import Exists, OuterRef, QuerySet

from knoblab_annotation.assignment import checks, retirement, totals
from knoblab_annotation.models import Claim, Page, Rater, Study

INSTRUCTION_KEY = "attention"


def next_warm_up(rater: Rater) -> Claim | None:
    unanswered = _unanswered(rater, checks.WARM_UP)
    if unanswered:
        return unanswered
    page = _unseen_examples(rater, checks.WARM_UP).first()
    return rater.claims.create(page=page) if page else None


def next_hidden(rater: Rater) -> Claim | None:
    unanswered = _unanswered(rater, checks.HIDDEN)
    if unanswered:
        return unanswered
    gold = list(_unseen_examples(rater, (Page.Use.GOLD,)))
    attention_met = rater.claims.filter(page__use=Page.Use.ATTENTION).exclude(status=Claim.Status.EXPIRED).count()
    left = len(gold) + max(rater.study.design.attention_checks - attention_met, 0)
    if not left:
        return None
    own_turn = (rater.number + rater.checked) % left  # raters meet hidden checks in different orders
    page = gold[own_turn] if own_turn < len(gold) else _attention_page(rater)
    return rater.claims.create(page=page, most_texts=retirement.most_texts(rater.study))


def _unanswered(rater: Rater, uses: tuple[str, ...]) -> Claim | None:
    return rater.claims.filter(status=Claim.Status.OPEN, page__use__in=uses).first()


def _unseen_examples(rater: Rater, uses: tuple[str, ...]) -> QuerySet[Page]:
    unseen = rater.study.pages.filter(use__in=uses).exclude(claims__rater=rater)
    return unseen.order_by("use", "id")  # "practice" sorts before "qualification"


def _attention_page(rater: Rater) -> Page:
    """In a context that this rater has not met, and will then never be given to rate."""
    study = rater.study
    met = rater.claims.filter(page__context__isnull=False).values("page__context")
    unmet = study.pages.filter(wave__isnull=False, texts__isnull=False).exclude(context__in=met)

    is_rated = Exists(Page.objects.filter(use=Page.Use.RATE, context=OuterRef("context")))
    set_aside = unmet.filter(~is_rated, use=Page.Use.ATTENTION).first()
    if set_aside:
        return set_aside

    spare = _spare_page(rater, unmet.filter(use=Page.Use.RATE))
    if not spare:  # they may have to rate every context, so the instruction stands alone
        return study.pages.create(use=Page.Use.ATTENTION, texts=[_instruction(study)])
    others = (spare.texts or [])[1:]
    return study.pages.create(use=Page.Use.ATTENTION, context=spare.context, texts=[_instruction(study), *others])


def _spare_page(rater: Rater, pages: QuerySet[Page]) -> Page | None:
    """One that neither the rater's share nor the study needs them to rate."""
    study = rater.study
    borrowed = rater.claims.filter(page__use=Page.Use.ATTENTION, page__context__isnull=False).values("page__context")
    waiting = totals.waiting_waves(study)
    barred = study.pages.filter(use=Page.Use.RATE, context__in=borrowed).exclude(wave__in=waiting).count()
    one_more = study.waves.count() - waiting.count()  # a context has a page in each wave
    if study.page_count - barred - one_more >= study.share:
        return pages.order_by("free", "id").first()
    if rater.has_share:
        return None
    return pages.filter(free=0).first()


def _instruction(study: Study) -> tuple[int, str]:
    wording = checks.attention_sample(study.design.rubric).text
    text, _ = study.texts.get_or_create(key=INSTRUCTION_KEY, defaults={"wording": wording})
    return text.id, text.wording
