"""A hosted system's paid candidates. Each is stored until the last of its response has come, and one is chosen."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from knoblab_generation.backends.hosted.answers import Answer, Mark
from knoblab_generation.candidates import Contest, winners
from knoblab_generation.data.contexts import Item
from knoblab_generation.database.critic import critic_of
from knoblab_generation.models import System

Place = tuple[int, int]  # a context's id, and a run


def waiting(system: System, contexts: Collection[int]) -> dict[Place, dict[int, Answer]]:
    """The stored candidates, by their draws."""
    found: dict[Place, dict[int, Answer]] = defaultdict(dict)
    for row in system.candidates.filter(context__in=contexts).order_by("draw"):
        answer = Answer(row.text, Mark(row.mark), row.cut_off, row.answered_by, row.input_tokens, row.output_tokens)
        found[row.context_id, row.run][row.draw] = answer
    return found


def chosen(system: System, items: Mapping[int, Item]) -> dict[Place, Answer]:
    """For each response that has all its candidates: the best, with the tokens of all."""
    selection = system.pinned_recipe.best_of
    whole = {
        place: list(answers.values())
        for place, answers in waiting(system, list(items)).items()
        if len(answers) == selection.count
    }
    contests = [
        Contest(selection, items[context], [answer.offered for answer in answers])
        for (context, _), answers in whole.items()
    ]
    places = winners(contests, critic_of(system.experiment))
    return {place: answers[best].among(answers) for (place, answers), best in zip(whole.items(), places, strict=True)}
