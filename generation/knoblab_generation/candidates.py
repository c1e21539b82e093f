"""Choosing among a response's candidates, for `best_of`. A higher layer gives the `Critic` that scores them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.base import Objection
from knoblab_generation.knobs.best_of import Selection
from knoblab_generation.spec import Recipe


class Critic(Protocol):
    """Scores texts with a metric or a model."""

    def objections(self, selection: Selection, segments: Sequence[str]) -> Iterable[Objection]:
        """Every reason why it cannot, on contexts with these segments. This imports no torch, and reads no weights.

        Raises `Unreachable` if its model cannot be looked up.
        """

    def check(self, selection: Selection) -> None:
        """Load what it needs, or raise `UserError`."""

    def revision(self, selection: Selection) -> str:
        """The present version of the model that the selection names."""

    def scores(self, selection: Selection, texts: Sequence[tuple[Item, str]]) -> list[float | None]:
        """Of each text as a response to its context. None where it has no score."""


class Contest(NamedTuple):
    """The candidates for one response, in the order of their draws."""

    selection: Selection
    context: Item
    texts: Sequence[str]  # an empty one has no score


def objections(recipe: Recipe, segments: Sequence[str], critic: Critic) -> Iterator[Objection]:
    if not recipe.best_of:
        return
    if recipe.decoding.beams > 1 or recipe.decoding.temperature == 0:
        yield Objection(
            ("best_of", "count"),
            "best_of needs sampling: with greedy decoding or beams, all candidates are equal. "
            "Set decoding.temperature above 0, and decoding.beams to 1.",
        )
    yield from critic.objections(recipe.best_of, segments)


def winners(contests: Sequence[Contest], critic: Critic) -> list[int]:
    """The place of each contest's best text. A text is scored once, so equal ones tie exactly."""
    by_measure: dict[str, list[Contest]] = defaultdict(list)
    for contest in contests:
        by_measure[contest.selection.measure].append(contest)
    scores: dict[tuple[str, str, str], float | None] = {}
    for measure, alike in by_measure.items():
        distinct = {
            (measure, contest.context.item_id, text): (contest.context, text)
            for contest in alike
            for text in contest.texts
            if text.strip()
        }
        if distinct:
            scores.update(zip(distinct, critic.scores(alike[0].selection, list(distinct.values())), strict=True))
    found = []
    for selection, context, texts in contests:
        measure = selection.measure
        found.append(selection.winner([scores.get((measure, context.item_id, text)) for text in texts]))
    return found
