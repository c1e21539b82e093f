"""The job queue. Rows are the truth: a claim is a lease with a token, and only the token's holder may finish."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet, Sum
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now
from django.dispatch import Signal
from django.utils import timezone

from knoblab_core.database import writing
from knoblab_core.files.text import storable
from knoblab_core.jobs.kinds import Output
from knoblab_core.models import Job
from knoblab_core.sql import insert

Status = Job.Status

MAX_ATTEMPTS = 5
URGENT = -1  # the rank of a job that someone is waiting for in a browser
jobs_added = Signal()


def enqueue(jobs: Sequence[Job]) -> None:
    Job.objects.bulk_create(jobs, batch_size=200)
    _announce()


def enqueue_many(jobs: Sequence[Job]) -> None:
    """Ten times as fast as `enqueue`, but the jobs do not learn their ids."""
    fields = ["kind", "scope", "stage", "rank", "size", "progress", "status", "attempts", "error"]
    rows = ([json.dumps(job.payload), *(getattr(job, name) for name in fields)] for job in jobs)
    insert(Job, ["payload", *fields], rows)
    _announce()


def drop(jobs: QuerySet[Job]) -> None:
    """Delete jobs that no other row refers to, without loading them."""
    jobs._raw_delete(jobs.db)


def hold(scope: str) -> None:
    """Take the scope's jobs back from their workers, and give them to nobody until `let_go`."""
    pending = Job.objects.filter(scope=scope, status__in=Job.PENDING)
    pending.update(held=True)
    pending.filter(status=Status.RUNNING).update(status=Status.QUEUED, token=None, attempts=F("attempts") - 1)


def let_go(scope: str) -> None:
    if Job.objects.filter(scope=scope, held=True).update(held=False):
        _announce()


def _announce() -> None:
    transaction.on_commit(lambda: jobs_added.send(Job), robust=True)


def claimable(which: Q) -> QuerySet[Job]:
    earlier = Job.objects.filter(scope=OuterRef("scope"), status__in=Job.PENDING, stage__lt=OuterRef("stage"))
    return Job.objects.filter(which, ~Exists(earlier), status=Status.QUEUED, held=False).order_by("rank", "id")


def claim(which: Q) -> Job | None:
    with writing():
        job = claimable(which).select_for_update(skip_locked=True).first()
        if job:
            job.token = uuid.uuid4()
            job.attempts += 1
            Job.objects.filter(id=job.id).update(
                status=Status.RUNNING, token=job.token, attempts=job.attempts, lease_until=_lease(), started=Now()
            )
    return job


def renew(job: Job, done: int, total: int) -> bool:
    """Whether the job is still this worker's."""
    with writing():
        return bool(_still_claimed(job).update(lease_until=_lease(), progress=done, size=total))


def finish(job: Job, output: Output) -> bool:
    """Store the job's output, unless it has been given to another worker or cancelled."""
    with writing():
        is_ours = _still_claimed(job).update(status=Status.DONE, token=None, finished=Now(), result=output.result)
        if is_ours and output.store:
            output.store()
    return bool(is_ours)


def release(job: Job) -> None:
    """Hand a job back untried."""
    with writing():
        _still_claimed(job).update(status=Status.QUEUED, token=None, attempts=F("attempts") - 1)


def fail(job: Job, error: str, split: bool) -> None:
    """With `split`, a job of several items is tried again in halves, so that a bad item ends up failing alone."""
    items = job.payload.get("items", [])
    with writing():
        if not split or len(items) < 2:
            _still_claimed(job).update(status=Status.FAILED, token=None, finished=Now(), error=storable(error))
            return
        deleted, _ = _still_claimed(job).delete()
        if deleted:
            middle = len(items) // 2
            first_size = job.size * middle // len(items)
            enqueue([_part(job, items[:middle], first_size), _part(job, items[middle:], job.size - first_size)])


def give_up(jobs: QuerySet[Job], error: str) -> None:
    """Fail those that are still queued, for a reason that another job has found."""
    with writing():
        jobs.filter(status=Status.QUEUED).update(status=Status.FAILED, finished=Now(), error=storable(error))


def _part(job: Job, items: list[int], size: int) -> Job:
    payload = job.payload | {"items": items}
    return Job(kind=job.kind, scope=job.scope, stage=job.stage, rank=job.rank, payload=payload, size=size)


def sweep() -> None:
    """Take back the jobs of workers that have stopped renewing their leases."""
    for job in Job.objects.filter(status=Status.RUNNING, lease_until__lt=Now()):
        if job.attempts >= MAX_ATTEMPTS:
            fail(job, f"Its worker died or froze {job.attempts} times. It may be short of memory.", split=True)
        else:
            with writing():
                _still_claimed(job).filter(lease_until__lt=Now()).update(status=Status.QUEUED, token=None)


def cancel(jobs: QuerySet[Job]) -> None:
    with writing():
        jobs.filter(status__in=Job.PENDING).update(status=Status.CANCELLED, token=None)


def retry(jobs: QuerySet[Job]) -> None:
    with writing():
        jobs.filter(status__in=[Status.FAILED, Status.CANCELLED]).update(status=Status.QUEUED, attempts=0, error="")
        _announce()


@dataclass(frozen=True)
class Progress:
    """Of one kind of job in one scope."""

    kind: str
    total: int
    done: int
    pending: int
    seconds_left: float | None


def progress(scope: str) -> list[Progress]:
    kinds = (
        Job.objects.filter(scope=scope)
        .values("kind")
        .annotate(
            total=Sum("size"),
            done=Sum("size", filter=Q(status=Status.DONE), default=0),
            partly=Sum("progress", filter=Q(status=Status.RUNNING), default=0),
            pending=Sum("size", filter=Q(status__in=Job.PENDING), default=0),
            began=Min("started"),
            order=Min("stage"),
        )
        .order_by("order")
    )
    found = []
    for row in kinds:
        done = row["done"] + row["partly"]
        left = row["pending"] - row["partly"]
        seconds_left = None
        if done and left:
            seconds_left = (timezone.now() - row["began"]).total_seconds() * left / done
        found.append(Progress(row["kind"], row["total"], done, row["pending"], seconds_left))
    return found


def is_pending(scope: str) -> bool:
    return Job.objects.filter(scope=scope, status__in=Job.PENDING).exists()


def failures(scope: str) -> list[str]:
    failed = Job.objects.filter(scope=scope, status=Status.FAILED)
    return list(failed.order_by("error").values_list("error", flat=True).distinct()[:20])


def _still_claimed(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(id=job.id, token=job.token)


def _lease() -> CombinedExpression:
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)  # by the database's clock: workers' clocks differ
