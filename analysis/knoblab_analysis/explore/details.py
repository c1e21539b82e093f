"""What is known of a few responses: their scores and, once revealed, what raters answered and wrote."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.db.models import F, Q

from knoblab_analysis.explore.blinding import Revealed
from knoblab_analysis.explore.measures import Measure
from knoblab_analysis.export import stored
from knoblab_analysis.results.shading import Shaded, shade
from knoblab_annotation.models import Claim, pseudonym
from knoblab_annotation.questions import marks
from knoblab_annotation.questions.marks import Mark
from knoblab_generation.models import Response

MEASURES_AT_ONCE = 20  # a metric is a join, and SQLite allows a query 64


@dataclass
class RaterAnswers:
    """One rater's, for one response on one page."""

    rater: str
    wave: int
    answers: dict[str, str] = field(default_factory=dict)  # by criterion
    marks: dict[str, list[Mark]] = field(default_factory=dict)  # by criterion, of those that ask for spans

    def in_words(self, criterion: str, text: str) -> str:
        """`text` is the response's."""
        if criterion not in self.marks:
            return self.answers.get(criterion, "")
        return marks_in_words(self.marks[criterion], text)


@dataclass(frozen=True)
class Comment:
    """A rater's, on a whole page."""

    rater: str
    text: str
    flagged: bool
    status: str  # empty if the page's ratings count


def scores(responses: Collection[int], measures: Iterable[Measure]) -> dict[int, dict[str, float]]:
    """By response and key. A measure that a response lacks is left out."""
    found: dict[int, dict[str, float]] = {response: {} for response in responses}
    wanted = list(measures)
    for start in range(0, len(wanted), MEASURES_AT_ONCE):
        some = {f"measure{number}": each for number, each in enumerate(wanted[start : start + MEASURES_AT_ONCE])}
        rows = Response.objects.filter(id__in=responses)
        for name, measure in some.items():
            rows = measure.attach(rows, name)
        for response, *values in rows.values_list("id", *map(F, some)):
            for measure, value in zip(some.values(), values, strict=True):
                if value is not None:
                    found[response][measure.key] = value
    return found


def answers(responses: Collection[int], revealed: Revealed) -> dict[int, list[RaterAnswers]]:
    """The counted ones, by response."""
    types = {scale.name: scale.type for scale in stored.scales(revealed.study)}
    ratings = revealed.ratings(Q(claim__page__showings__response__in=responses, claim__page__showings__text=F("text")))
    rows = ratings.order_by("claim__rater__number", "claim").values_list(
        "claim__page__showings__response",
        "claim",
        "claim__rater__number",
        "claim__page__wave__number",
        "criterion",
        "answer",
    )
    by_claim: dict[int, dict[int, RaterAnswers]] = defaultdict(dict)
    for response, claim, rater, wave, criterion, answer in rows:
        given = by_claim[response].setdefault(claim, RaterAnswers(pseudonym(rater), wave))
        if types[criterion] == "spans":
            given.marks[criterion] = marks.parse(answer)
        else:
            given.answers[criterion] = _in_words(answer, types[criterion])
    return {response: list(given.values()) for response, given in by_claim.items()}


def shadings(text: str, raters: list[RaterAnswers]) -> dict[str, Shaded]:
    """A response's text for each criterion on which someone marked it."""
    by_criterion = defaultdict(list)
    for given in raters:
        for criterion, own in given.marks.items():
            by_criterion[criterion].append([(mark.start, mark.end) for mark in own])
    return {criterion: shade(text, by_rater) for criterion, by_rater in by_criterion.items() if any(by_rater)}


def comments(contexts: Collection[int], revealed: Revealed) -> dict[int, list[Comment]]:
    """By context."""
    claims = revealed.claims().filter(page__context__in=contexts, page__study=revealed.study)
    rows = claims.exclude(comment="", flagged=False).order_by("rater__number", "id")
    found = defaultdict(list)
    for claim, context, rater, text, flagged, status in rows.values_list(
        "id", "page__context", "rater__number", "comment", "flagged", "status"
    ):
        counts = status == Claim.Status.COUNTED or claim in revealed.restored
        found[context].append(Comment(pseudonym(rater), text, flagged, "" if counts else status))
    return dict(found)


def marks_in_words(given: list[Mark], text: str) -> str:
    return "\n".join(_mark_in_words(mark, text) for mark in given) or "no errors"


def _mark_in_words(mark: Mark, text: str) -> str:
    words = "something is missing" if mark.is_omission else f"“{text[mark.start : mark.end]}”"
    labels = ", ".join(label for label in (mark.category, mark.severity) if label)
    return f"{words} ({labels})" if labels else words


def _in_words(answer: str, scale_type: str) -> str:
    if scale_type == "yes_no":
        return {"1": "yes", "0": "no"}[answer]
    if scale_type == "best":
        return {"1": "best", "0": "not best"}.get(answer, "tie")
    return answer
