"""The job that generates responses, and turning what an experiment lacks into such jobs."""

import time
from collections import Counter
from collections.abc import Iterable

from knoblab_core.files.text import storable
from knoblab_core.jobs.kinds import JobContext, Kind, Lane, Output, Payload
from knoblab_core.jobs.status import status
from knoblab_core.models import Job
from knoblab_core.sql import insert, scan
from knoblab_generation.batching import batches
from knoblab_generation.database.hosted import asking_jobs
from knoblab_generation.database.signals import responses_stored
from knoblab_generation.models import Context, Experiment, Response, System
from knoblab_generation.pipeline import ResponseKey


class GenerateJob(Payload, frozen=True):
    systems: list[int]  # of one family
    items: list[int]  # contexts


def responses_by_context(systems: Iterable[System]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for system in systems:
        counts.update(context for _, context in scan(system.responses.all(), "context"))
    return counts


def generation_jobs(experiment: Experiment) -> list[Job]:
    contexts = [context for (context,) in scan(experiment.contexts.all())]
    batch_size = experiment.spec.get("decoding", {}).get("batch_size")
    jobs = []
    for family in experiment.systems.families():
        wanted = len(family) * experiment.runs
        have = responses_by_context(family)
        lacking = [context for context in contexts if have[context] < wanted]
        samples = sum(system.recipe.draws for system in family) * experiment.runs
        for items in batches(lacking, samples, most=batch_size):
            payload = GenerateJob(systems=[system.id for system in family], items=items)
            jobs.append(GENERATE.job(payload, size=sum(wanted - have[item] for item in items)))
    return jobs + asking_jobs(experiment)


def generate(job: GenerateJob, job_context: JobContext) -> Output:
    from knoblab_generation.database.systems import pipeline_for  # imports torch

    systems = list(System.objects.filter(id__in=job.systems).select_related("experiment"))
    contexts = list(Context.objects.filter(id__in=job.items).order_by("id"))
    experiment = systems[0].experiment
    stored = Response.objects.filter(context__in=contexts, system__in=systems)
    done = {ResponseKey(*row) for row in stored.values_list("context__item_id", "system__name", "run")}
    pipeline = pipeline_for(systems)
    began = time.perf_counter()
    try:
        generated = pipeline.generate([context.item for context in contexts], experiment.runs, done, len(contexts))
    except Exception as error:
        error.add_note(f"Context '{contexts[0].item_id}':")  # the job is split until it has only the bad one
        raise
    status["rate"] = len(generated) / (time.perf_counter() - began)
    context_ids = {context.item_id: context.id for context in contexts}
    system_ids = {system.name: system.id for system in systems}
    rows = [
        (context_ids[item_id], system_ids[name], run, storable(made.text), made.input_truncated, made.cut_off)
        for (item_id, name, run), made in generated.items()
    ]

    def store() -> None:
        insert(Response, ["context", "system", "run", "text", "input_truncated", "cut_off"], rows)
        responses_stored.send(Response, experiment=experiment, contexts=job.items)

    return Output(store)


GENERATE = Kind("generate", GenerateJob, generate, Lane.MODELS, "Generating", "responses")
