"""The playground's job: one response from each recipe, with the attention that chose each token."""

import time
from dataclasses import replace
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User

from knoblab_analysis.metrics.critic import CandidateScorer
from knoblab_core.database import writing
from knoblab_core.files.text import storable
from knoblab_core.jobs import queue
from knoblab_core.jobs.kinds import JobContext, Kind, Lane, Output, Payload
from knoblab_core.models import Job
from knoblab_generation.backends import backend_for
from knoblab_generation.backends.base import Generated
from knoblab_generation.backends.resolver import PinnedModel, locate, pin_model
from knoblab_generation.data.contexts import Item
from knoblab_generation.database.pins import pinned_among
from knoblab_generation.models import Experiment
from knoblab_generation.pipeline import Pipeline, ResponseKey
from knoblab_generation.settings import Segments
from knoblab_generation.spec import ModelSpec, Recipe
lazy from knoblab_generation.backends import resident

PATIENCE = 3  # seconds that a request waits, after which the page asks again


class PlayJob(Payload, frozen=True):
    source: str
    segments: Segments
    recipes: list[Recipe]  # the baseline's, and that of the knobs
    draw: str  # the context's id. With the seed and the run, it decides the random numbers.
    group: str = ""  # the context's, which no exemplar may come from
    adapter: str = ""  # where it is, like `source`
    folders: dict[str, str] = {}  # as in `Launch`, for the models that best_of needs
    seed: int = 0
    run: int = 1
    pinned: PinnedModel | None = None  # the version that the experiment uses


def pinned_by(experiment: Experiment, recipe: Recipe) -> PinnedModel | None:
    """The version, precision and back end that a new system with this recipe would get, if a worker has fixed them."""
    return pinned_among([system for system in experiment.systems.local() if system.fingerprint], recipe)


def ask(payload: PlayJob, owner: User) -> Job:
    """A researcher has one job at a time, since only the newest setting matters."""
    scope = f"playground:{owner.id}"
    own = Job.objects.filter(scope=scope)
    with writing():
        job = own.filter(status__in=[*Job.PENDING, Job.Status.DONE]).first()
        if not job or PLAY.payload_of(job) != payload:
            own.delete()
            job = PLAY.job(payload, scope, queue.URGENT)
            queue.enqueue([job])
    return job


def wait(job: Job) -> Job | None:
    """The job as it stands when it has ended or our patience has. Nothing, if a newer one replaced it."""
    deadline = time.monotonic() + PATIENCE
    while True:
        found = Job.objects.filter(id=job.id).first()
        if not found or found.status not in Job.PENDING or time.monotonic() > deadline:
            return found
        time.sleep(0.03)


def play(job: PlayJob, context: JobContext) -> Output:
    baseline, steered = job.recipes
    model = job.pinned or _recent_pin(locate(job.source), job.adapter, baseline.model, period=time.time() // 600)
    if steered.decoding.beams > 1:
        model = replace(model, backend=backend_for(steered))
    backend = resident.load(model)
    critic = CandidateScorer(job.folders)
    Pipeline(backend, {"playground": steered}, job.seed, critic).check(list(job.segments))
    systems = {"baseline": baseline, "playground": steered}
    earlier_runs = {ResponseKey(job.draw, name, run) for name in systems for run in range(1, job.run)}
    pipeline = Pipeline(backend, systems, job.seed, critic)
    item = Item(job.draw, job.segments, group=job.group)
    generated = pipeline.generate([item], job.run, done=earlier_runs, traced=True)
    return Output(result=[_as_json(made) for made in generated.values()])


def _as_json(made: Generated) -> dict[str, Any]:
    return {
        "text": storable(made.text),
        "trace": [(storable(token), shares) for token, shares in made.trace],
        "input_truncated": made.input_truncated,
        "cut_off": made.cut_off,
    }


@lru_cache(maxsize=8)
def _recent_pin(location: str, adapter: str, spec: ModelSpec, period: float) -> PinnedModel:
    """Asking the hub, or hashing a folder, would take longer than the answer."""
    return pin_model(location, spec, resident.device(), adapter)


PLAY = Kind("play", PlayJob, play, Lane.MODELS, "Generating")
