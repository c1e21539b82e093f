"""Pages whose right answers are known: practice, qualification, gold and attention checks."""

import hashlib

from django.utils.translation import gettext

from knoblab_annotation.models import Claim, Page, Rater
from knoblab_annotation.study.design import Design
from knoblab_annotation.study.rubric import Rubric, Sample

WARM_UP = (Page.Use.PRACTICE, Page.Use.QUALIFICATION)
HIDDEN = (Page.Use.GOLD, Page.Use.ATTENTION)
QUALIFICATION_TRIES = 2

Answers = dict[tuple[int, str], str]  # by (text id, criterion)


def attention_sample(rubric: Rubric) -> Sample:
    """A response that tells the rater what to answer, in the active language."""
    answers = {}
    sentences: list[str] = []
    for criterion in rubric.criteria:
        check = criterion.attention_check()
        if not check:
            continue
        answers[criterion.name] = check.expected
        if sentences:
            sentence = gettext("Choose %(answer)s for %(criterion)s.")
        else:
            sentence = gettext("To show that you are reading, choose %(answer)s for %(criterion)s.")
        sentences.append(sentence % {"answer": check.wording, "criterion": criterion.heading})
    return Sample(text=" ".join(sentences), answers=answers)


def stored_texts(design: Design, claim: Claim) -> list[tuple[int, str]]:
    """The (id, wording) pairs on this rater's page. Where some have to go, those with right answers stay."""
    texts = [(text_id, wording) for text_id, wording in claim.page.texts or []]
    if claim.most_texts is None:
        return texts
    scored = {text_id for text_id, sample in _known(design, claim.page).items() if sample.answers}
    return sorted(texts, key=lambda text: text[0] not in scored)[: claim.most_texts]


def shown_texts(design: Design, page: Page) -> list[tuple[int, str]]:
    """The page's (id, wording) pairs. An attention check is the first, and is worded when it is shown."""
    texts = [(text_id, wording) for text_id, wording in page.texts or []]
    if page.use == Page.Use.ATTENTION and texts:
        check_id, _ = texts[0]
        texts[0] = (check_id, attention_sample(design.rubric).text)
    return texts


def samples(design: Design, page: Page) -> dict[str, Sample]:
    """The responses of a page that was made from an example, by wording."""
    if page.example is None:
        return {}
    return {sample.text: sample for sample in design.all_examples[page.example].responses}


def all_right(design: Design, claim: Claim, answers: Answers) -> bool:
    criteria = {criterion.name: criterion for criterion in design.rubric.criteria}
    shown = dict(stored_texts(design, claim))
    for text_id, sample in _known(design, claim.page).items():
        if text_id not in shown:
            continue
        for name, expected in sample.answers.items():
            answer = answers.get((text_id, name))
            if answer is None or not criteria[name].is_right(answer, expected, sample.text):
                return False
    return True


def _known(design: Design, page: Page) -> dict[int, Sample]:
    """The page's responses that have right answers, by text id."""
    texts = page.texts or []
    if page.use == Page.Use.ATTENTION:
        check_id, _ = texts[0]
        return {check_id: attention_sample(design.rubric)}
    by_wording = samples(design, page)
    return {text_id: by_wording[wording] for text_id, wording in texts if wording in by_wording}


def count(design: Design, uses: tuple[str, ...]) -> int:
    """How many pages of these uses each rater gets."""
    pages = len([example for example in design.all_examples if example.use in uses])
    if Page.Use.ATTENTION in uses:
        pages += design.attention_checks
    return pages


def due(rater: Rater, done: int) -> int:
    """How many hidden checks come before this rater's page `done + 1`: one in each stretch, at a place of their own."""
    design = rater.study.design
    checks = count(design, HIDDEN)
    if not checks:
        return 0
    longest_that_fits = max(rater.study.share // checks, 1)
    stretch = min(design.check_every, longest_that_fits)
    reached, into_stretch = divmod(done, stretch)
    digest = hashlib.sha256(f"{rater.token}{reached}".encode()).digest()
    place_of_check = int.from_bytes(digest[:4]) % stretch
    if into_stretch >= place_of_check:
        reached += 1
    return min(reached, checks)
