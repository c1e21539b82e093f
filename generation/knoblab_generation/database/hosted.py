"""The job that asks a hosted model. Each answer costs money, so it is stored as it arrives, whoever holds the job."""

import hashlib
import json
import math
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from knoblab_core.database import writing
from knoblab_core.errors import UserError
from knoblab_core.jobs import queue
from knoblab_core.jobs.kinds import JobContext, Kind, Lane, Output, Payload
from knoblab_core.jobs.status import status
from knoblab_core.models import Job
from knoblab_core.sql import insert, scan
from knoblab_core.versions import versions
from knoblab_generation.backends.hosted.answers import Answer
from knoblab_generation.backends.hosted.backend import NAME, open_hosted, question_for, rejection
from knoblab_generation.data.contexts import Item
from knoblab_generation.database.candidates import Place, chosen, waiting
from knoblab_generation.database.critic import critic_of, pin_critic
from knoblab_generation.database.paid import BLOCK, alone, through_outages
from knoblab_generation.database.signals import responses_stored
from knoblab_generation.models import Candidate, Context, Experiment, Response, System
from knoblab_generation.pipeline import Pipeline

Draw = tuple[Place, int]  # a response, and which of its candidates


class AskJob(Payload, frozen=True):
    system: int
    items: list[int]  # contexts, of one block


def settle_hosted(experiment: Experiment) -> list[System]:
    """Check that each new hosted system can be carried out. Not yet saved."""
    new = [system for system in experiment.systems.hosted() if not system.fingerprint]
    for system in new:
        segments = list(experiment.contexts.values_list("segments", flat=True)[0])
        of_critic = pin_critic(system)
        recipes = {system.name: system.pinned_recipe}
        Pipeline(open_hosted(system.recipe.model), recipes, experiment.seed, critic_of(experiment)).check(segments)
        system.backend = NAME
        system.versions = versions(("knoblab", "django", "openai"))
        parts = [system.settings, sorted(experiment.launches.latest("id").files.values()), experiment.seed, *of_critic]
        system.fingerprint = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
    return new


def asking_jobs(experiment: Experiment) -> list[Job]:
    jobs = []
    for system in experiment.systems.hosted():
        have = Counter(context for _, context in scan(system.responses.all(), "context"))
        blocks = defaultdict(list)
        for (context,) in scan(experiment.contexts.all()):
            if have[context] < experiment.runs:
                blocks[context // BLOCK].append(context)
        for items in blocks.values():
            size = sum(experiment.runs - have[item] for item in items)
            jobs.append(ASK.job(AskJob(system=system.id, items=items), size=size))
    return jobs


def announce_answers(experiment: Experiment) -> None:
    """A launch cannot hold back answers that are under way, and the rows that it was writing did not hear of them."""
    if not any(system.responses.exists() for system in experiment.systems.hosted()):
        return
    contexts = [context for (context,) in scan(experiment.contexts.all())]
    for start in range(0, len(contexts), BLOCK):
        with writing():
            responses_stored.send(Response, experiment=experiment, contexts=contexts[start : start + BLOCK])


def ask(job: AskJob, job_context: JobContext) -> Output:
    """Its failures are `UserError`s, so it is never split."""
    from knoblab_generation.backends.hosted.client import Unavailable, ask_all  # the library takes a second to import

    system = System.objects.select_related("experiment").get(id=job.system)
    experiment = system.experiment
    endpoint = open_hosted(system.recipe.model).endpoint
    items = {context.id: context.item for context in Context.objects.filter(id__in=job.items).order_by("id")}
    paid = system.candidates if system.recipe.best_of else system.responses
    answers = paid.filter(context__in=job.items)
    with alone(str(system.id), job.items[0] // BLOCK, answers, job_context, patience=endpoint.timeout):
        lacking = _lacking(system, list(items))
        keeper = Keeper(system, job_context, len(lacking), began=time.perf_counter())
        questions = (
            (((context, run), draw), question_for(system.recipe, items[context], experiment.seed, run, draw))
            for (context, run), draw in lacking
        )
        try:
            rejected = ask_all(endpoint, questions, keeper.keep, stop=job_context.withdrawn)
        except Unavailable as error:
            keeper.choose(items)
            message = f"System '{system.name}': {error}"
            if not keeper.kept and not job_context.withdrawn.is_set():  # its other jobs would wait as long, in vain
                queue.give_up(Job.objects.filter(kind=ASK.name, payload__system=system.id), message)
            raise UserError(message) from None
        keeper.choose(items)
    job_context.report(*job_context.progress)
    if rejected:
        reasons = {items[context].item_id: reason for ((context, _), _), reason in rejected.items()}
        raise UserError(f"System '{system.name}': {rejection(reasons)}")
    return Output()


@dataclass
class Keeper:
    """Stores one job's answers, and counts them."""

    system: System
    job_context: JobContext
    wanted: int  # answers, of which a response takes `draws`
    began: float
    kept: int = 0

    def keep(self, draw: Draw, answer: Answer) -> None:
        place, number = draw
        through_outages(partial(self._store, place, answer, number if self.system.recipe.best_of else None))
        self.kept += 1
        draws = self.system.recipe.draws
        _, size = self.job_context.progress
        self.job_context.progress = (max(size - math.ceil((self.wanted - self.kept) / draws), 0), size)
        status["model"] = self.system.recipe.model.name
        status["rate"] = self.kept / draws / (time.perf_counter() - self.began)

    def choose(self, items: Mapping[int, Item]) -> None:
        """Store each response whose candidates have all come."""
        if self.system.recipe.best_of and not self.job_context.withdrawn.is_set():
            for place, answer in chosen(self.system, items).items():
                through_outages(partial(self._store, place, answer))

    def _store(self, place: Place, answer: Answer, draw: int | None = None) -> None:
        """With a `draw`, as a candidate."""
        context, run = place
        row = {
            "context": context,
            "system": self.system.id,
            "run": run,
            "text": answer.text,
            "cut_off": answer.cut_off,
            **answer.record,
        }
        with writing():
            if not Experiment.objects.filter(systems=self.system.id).exists():  # replaced or deleted meanwhile
                self.job_context.withdrawn.set()
                return
            if not Context.objects.filter(id=context).exists():  # removed meanwhile
                return
            if draw is None:
                insert(Response, list(row), [list(row.values())])
                self.system.candidates.filter(context=context, run=run).delete()
                responses_stored.send(Response, experiment=self.system.experiment, contexts=[context])
            elif not self.system.responses.filter(context=context, run=run).exists():
                insert(Candidate, [*row, "draw"], [[*row.values(), draw]])


def _lacking(system: System, contexts: Sequence[int]) -> list[Draw]:
    candidates = waiting(system, contexts)  # first, since another worker may be turning them into responses
    stored = set(system.responses.filter(context__in=contexts).values_list("context", "run"))
    runs = range(1, system.experiment.runs + 1)
    places = [place for place in product(contexts, runs) if place not in stored]
    draws = range(system.recipe.draws)
    return [(place, draw) for place in places for draw in draws if draw not in candidates.get(place, ())]


ASK = Kind("ask", AskJob, ask, Lane.MODELS, "Asking hosted models", "responses")
