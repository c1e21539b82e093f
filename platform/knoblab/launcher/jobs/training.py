"""The job that fine-tunes a model."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from knoblab.launcher.models import Training
from knoblab_core.database import writing
from knoblab_core.errors import UserError
from knoblab_core.jobs import queue
from knoblab_core.jobs.kinds import JobContext, Kind, Lane, Output, Payload
from knoblab_core.models import Job, StoredFile
from knoblab_generation.backends.checkpoint import FOLDER_NAME
from knoblab_generation.backends.resolver import locate, models_folder
from knoblab_generation.training import finetuning
lazy from knoblab_generation.backends import resident


class FinetuneJob(Payload, frozen=True):
    name: str
    plan: finetuning.Finetuning
    files: dict[str, str]  # name -> digest

    def read(self, name: str) -> bytes:
        return StoredFile.read(self.files[name])


def check_name(name: str) -> None:
    """All researchers' models share one folder."""
    if not FOLDER_NAME.fullmatch(name):
        raise UserError("A model's name has only Latin letters, digits, dots and dashes, and 96 of them at most.")
    taken = Training.objects.filter(name=name, job__status__in=[*Job.PENDING, Job.Status.DONE])
    if taken.exists() or (models_folder() / name).exists():
        raise UserError(f"There is already a model called '{name}'.")


def request_training(payload: FinetuneJob, owner: User) -> None:
    """A double click starts one."""
    with writing():
        _take_turns()
        if _is_under_way(payload, owner):
            return
        check_name(payload.name)
        _jobs_of(owner, payload.name).delete()  # a failed or cancelled one
        job = FINETUNE.job(payload)
        queue.enqueue([job])
        Training.objects.create(job=job, owner=owner, name=payload.name)


def resume(training: Training) -> None:
    """One that failed or was cancelled. Its name was free for others meanwhile."""
    with writing():
        _take_turns()
        stopped = Job.objects.filter(id=training.job_id, status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
        if stopped.exists():
            check_name(training.name)
            queue.retry(stopped)


def _take_turns() -> None:
    """Names are shared by all accounts, so requests for them queue at one row until their transactions end."""
    User.objects.select_for_update().earliest("id")


def _is_under_way(payload: FinetuneJob, owner: User) -> bool:
    pending = _jobs_of(owner, payload.name).filter(status__in=Job.PENDING)
    return any(FINETUNE.payload_of(job) == payload for job in pending)


def _jobs_of(owner: User, name: str) -> QuerySet[Job]:
    return Job.objects.filter(id__in=Training.objects.filter(owner=owner, name=name).values("job"))


def finetune(job: FinetuneJob, context: JobContext) -> Output:
    plan = job.plan.model_copy(update={"model": locate(job.plan.model)})
    resident.unload()
    record = finetuning.run(plan, job.read, models_folder() / job.name, str(resident.device()), context.report)
    return Output(result={**record.results, "notes": finetuning.notes(plan, job.read, record)})


FINETUNE = Kind("finetune", FinetuneJob, finetune, Lane.MODELS, "Training")
