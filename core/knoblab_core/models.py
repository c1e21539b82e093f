import hashlib
import zlib

from django.db import models
from django.db.models import Exists, OuterRef, Q

from knoblab_core.database import writing

PART_BYTES = 8_000_000  # of a file, in one row and one transaction


class Job(models.Model):
    """A piece of work in the queue. `payload["items"]`, where there is one, can be split between jobs."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    PENDING = (Status.QUEUED, Status.RUNNING)

    kind = models.CharField(max_length=20)
    scope = models.CharField(max_length=150)  # names jobs that are counted and staged together: "experiment:7"
    stage = models.SmallIntegerField(default=0)  # a job waits for its scope's earlier stages
    rank = models.IntegerField(default=0)  # its place among its scope's jobs; the lowest goes first
    payload = models.JSONField(default=dict)
    size = models.IntegerField(default=1)  # in the units that progress is counted in
    progress = models.IntegerField(default=0)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    held = models.BooleanField(db_default=False)  # nobody claims it while its scope is being changed
    attempts = models.SmallIntegerField(default=0)
    token = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)
    result = models.JSONField(null=True)
    error = models.TextField(default="")

    class Meta:
        indexes = [
            models.Index(fields=["status", "rank", "id"], name="job_order"),
            models.Index(fields=["scope", "status", "stage"], name="job_scope"),
        ]
        constraints = [
            models.CheckConstraint(
                name="job_token_while_running",
                condition=Q(status="running", token__isnull=False) | (~Q(status="running") & Q(token__isnull=True)),
            )
        ]


class Worker(models.Model):
    """A worker's heartbeat."""

    name = models.CharField(max_length=300, unique=True)
    device = models.CharField(max_length=100, default="")
    model = models.TextField(default="")
    rate = models.FloatField(null=True)  # responses a second, in its last batch
    busy = models.BooleanField(default=False)
    seen = models.DateTimeField()


class Change(models.Model):
    """A large change that is under way, or was left unfinished. See `changes`."""

    name = models.CharField(max_length=100, unique=True)
    scope = models.CharField(max_length=150)  # of the jobs that it holds
    follow_up = models.JSONField(default=dict)  # what remains to do once it is published


class Hidden(models.Model):
    """A range of one parent's rows that are not yet, or no longer, part of anything."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="hidden")
    model = models.CharField(max_length=100)
    parent = models.BigIntegerField()
    first = models.BigIntegerField()
    last = models.BigIntegerField(default=2**63 - 1)
    until_published = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["model", "parent"], name="hidden_parent")]


class Visible[M: models.Model](models.Manager[M]):
    """Leaves out what is `Hidden`. The model's `hidden_by` names the column that holds its parent."""

    def get_queryset(self) -> models.QuerySet[M]:
        parent = OuterRef(self.model.hidden_by)  # type: ignore[attr-defined]
        ranges = Hidden.objects.filter(model=self.model._meta.label, parent=parent)
        return (
            super().get_queryset().filter(~Exists(ranges.filter(first__lte=OuterRef("pk"), last__gte=OuterRef("pk"))))
        )


class StoredFile(models.Model):
    """An input file, kept so that any host can read it and any experiment can be repeated."""

    digest = models.CharField(max_length=64, primary_key=True)
    packed = models.BinaryField()  # all of it, or what comes before its `FilePart`s

    @classmethod
    def keep(cls, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if cls.objects.filter(digest=digest).exists():
            return digest
        for start in range(PART_BYTES, len(data), PART_BYTES):
            _add(FilePart(digest=digest, start=start, packed=zlib.compress(data[start : start + PART_BYTES], 1)))
        _add(cls(digest=digest, packed=zlib.compress(data[:PART_BYTES], 1)))  # last, so that it is whole once it exists
        return digest

    @classmethod
    def read(cls, digest: str) -> bytes:
        pieces = [zlib.decompress(cls.objects.get(digest=digest).packed)]
        parts = FilePart.objects.filter(digest=digest)
        for start in sorted(parts.values_list("start", flat=True)):
            pieces.append(zlib.decompress(parts.get(start=start).packed))
        return b"".join(pieces)


class FilePart(models.Model):
    digest = models.CharField(max_length=64)
    start = models.BigIntegerField()
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "start"], name="file_part_once")]


def _add(row: models.Model) -> None:
    with writing():
        type(row)._base_manager.bulk_create([row], ignore_conflicts=True)
