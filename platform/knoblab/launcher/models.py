import secrets
import shutil
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import tomli_w
from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.datastructures import MultiValueDict

from knoblab.experiments.inputs import Inputs
from knoblab.launcher.merging import Contents, free_name, merge
from knoblab_core.database import writing
from knoblab_core.errors import UserError
from knoblab_core.files.lines import may_be_lines, read_lines
from knoblab_core.files.text import storable
from knoblab_core.models import FilePart, Job, StoredFile
from knoblab_generation.data.contexts import Item, read_contexts
from knoblab_generation.data.tables import Peek, peek
from knoblab_generation.models import Experiment, Launch
from knoblab_generation.spec import REFERENCE, DataSpec

LARGE_BYTES = 500_000  # compressed: about 2,000 contexts
BLANK: dict[str, Any] = {
    "name": "",
    "data": {},
    "model": {"name": "google/flan-t5-base"},
    "systems": [{"name": "base"}, {"name": "knowledge", "bias": {"knowledge": 5}}],
    "rating": {"rubric": "grounded-dialogue", "raters_per_response": 3},
}


class OpenDrafts(models.Manager["Draft"]):
    def get_queryset(self) -> models.QuerySet[Draft]:
        """A draft that was copied a colleague's experiment is out of sight while that is not shared."""
        shares = Experiment.shared_with.through.objects.filter(experiment=OuterRef("origin"), user=OuterRef("owner"))
        return super().get_queryset().filter(Q(origin=None) | Q(Exists(shares)), is_closed=False)


class Draft(models.Model):
    """An experiment file that is being filled in."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    experiment = models.ForeignKey(Experiment, models.CASCADE, null=True, related_name="+")  # the one that it extends
    text = models.TextField()
    files = models.JSONField(default=dict)  # name -> digest
    folders = models.JSONField(default=dict)  # copied from a launch, never from a form
    changed = models.DateTimeField(auto_now=True)
    origin = models.ForeignKey(Experiment, models.CASCADE, null=True, related_name="+")  # a colleague's, that it copied
    based_on = models.BigIntegerField(null=True)  # the id of the launch that it copied
    set_aside = models.JSONField(default=dict)  # parts that are switched off, and come back when switched on
    entered = models.JSONField(default=dict)  # step -> its form's values, while they hold a mistake
    refusal = models.JSONField(default=dict)  # of its last launch, until it is changed
    last_click = models.JSONField(default=dict)  # what was sent last, and where that led
    is_closed = models.BooleanField(default=False)  # discarded, or launched as `experiment`

    objects = OpenDrafts()
    with_closed: ClassVar[models.Manager[Draft]] = models.Manager()

    @classmethod
    def blank(cls, owner: User) -> Draft:
        return cls(owner=owner, text=tomli_w.dumps(BLANK))

    @classmethod
    def of(cls, experiment: Experiment, owner: User) -> Draft:
        last = experiment.launches.latest("id")
        return cls(
            owner=owner,
            experiment=experiment,
            origin=None if experiment.owner_id == owner.id else experiment,
            based_on=last.id,
            text=last.text,
            files=last.files,
            folders=last.folders,
        )

    @property
    def spec(self) -> dict[str, Any]:
        return tomllib.loads(self.text)

    @spec.setter
    def spec(self, spec: dict[str, Any]) -> None:
        if spec != self.spec:  # else the text keeps its comments
            self.text = tomli_w.dumps(spec, multiline_strings=True)

    def write(self, spec: dict[str, Any]) -> None:
        self.spec = spec
        self.save()

    def save_once(self) -> Draft:
        """This new draft, or the same one that an earlier click made."""
        contents = ("based_on", "text", "files", "folders", "set_aside", "entered")
        with writing():
            User.objects.select_for_update().get(id=self.owner_id)  # a double click's two requests take turns
            for earlier in Draft.objects.filter(owner=self.owner, experiment=self.experiment, origin=self.origin):
                if all(getattr(earlier, name) == getattr(self, name) for name in contents):
                    return earlier
            self.save()
        return self

    def keep_entered(self, step: str, data: MultiValueDict[str, str]) -> None:
        self.entered[step] = {
            storable(field): [storable(value) for value in values]
            for field, values in data.lists()
            if field != "csrfmiddlewaretoken"
        }

    def entered_in(self, step: str) -> MultiValueDict[str, str] | None:
        return MultiValueDict(self.entered[step]) if step in self.entered else None

    def close(self, launched: int | None) -> None:
        """An empty row stays, which tells a second click what the first one did."""
        emptied = {"text": "", "files": {}, "folders": {}, "set_aside": {}, "entered": {}, "refusal": {}}
        with writing():
            Draft.with_closed.filter(id=self.id).update(is_closed=True, experiment=launched, **emptied)
        self.refresh_from_db()

    def inputs(self) -> Inputs:
        return Inputs(uploads=self.files, folders=dict(self.folders))

    def attach(self, name: str, digest: str) -> str:
        """The file's name in the draft. A second outputs.csv with other contents becomes outputs (2).csv."""
        others = {other for other, contents in self.files.items() if contents != digest}
        name = free_name(name, others | {REFERENCE})  # which a system would take for no file
        self.files = self.files | {name: digest}
        return name

    def top_of(self, path: str, quotes: bool, expected: Sequence[str] = ()) -> Peek:
        return _top(self.inputs().digest(path), path, quotes, tuple(expected))

    def looks_like_lines(self, path: str) -> bool:
        """For what a form shows at first. A spreadsheet program saves tables as .txt too, with tabs."""
        try:
            return may_be_lines(b"", path) and "\t" not in self.first_line(path)
        except UserError:
            return False

    def first_line(self, path: str) -> str:
        return _first_line(self.inputs().digest(path), path)

    def contexts(self, data: DataSpec) -> list[Item]:
        return _contexts(data.model_dump_json(exclude_unset=True), tuple(self.files.items()))

    @property
    def is_large(self) -> bool:
        """Whether reading all its files would keep a page waiting."""
        if FilePart.objects.filter(digest__in=self.files.values()).exists():
            return True
        files = StoredFile.objects.filter(digest__in=self.files.values())
        return sum(files.values_list(Length("packed"), flat=True)) > LARGE_BYTES

    @property
    def is_outdated(self) -> bool:
        """Whether the experiment that it adds to has been changed since it began, in a way that it lacks."""
        later = self._later_launch()
        if not later:
            return False
        merged, left_out = self._merged_with(later)
        return bool(left_out) or merged != _contents(self)

    def catch_up(self) -> None:
        """Take in the experiment's changes. Those of its own that collide with them are listed in `set_aside`."""
        later = self._later_launch()
        if not later:
            return
        merged, left_out = self._merged_with(later)
        self.spec = merged.spec
        self.files = merged.files
        self.folders = merged.folders
        self.based_on = later.id
        self.set_aside["left_out"] = [*self.set_aside.get("left_out", []), *left_out]
        self.save()

    def _later_launch(self) -> Launch | None:
        if not self.experiment or self.based_on is None:
            return None
        return self.experiment.launches.filter(id__gt=self.based_on).order_by("id").last()

    def _merged_with(self, later: Launch) -> tuple[Contents, list[str]]:
        base = Launch.objects.get(id=self.based_on or 0)
        return merge(_contents(base), _contents(self), _contents(later))

    @property
    def scope(self) -> str:
        return f"draft:{self.id}"


def _contents(source: Draft | Launch) -> Contents:
    return Contents(tomllib.loads(source.text), source.files, source.folders)


@lru_cache(maxsize=2)  # every step of the form needs them
def _contexts(data: str, files: tuple[tuple[str, str], ...]) -> list[Item]:
    return read_contexts(DataSpec.model_validate_json(data), Inputs(uploads=dict(files)).read)


@lru_cache(maxsize=32)
def _top(digest: str, name: str, quotes: bool, expected: tuple[str, ...]) -> Peek:
    return peek(StoredFile.read(digest), name, quotes, expected)


@lru_cache(maxsize=32)
def _first_line(digest: str, name: str) -> str:
    return next(iter(read_lines(StoredFile.read(digest), name)), "")


def new_folder_name() -> str:
    return secrets.token_hex(8)


class Upload(models.Model):
    """One researcher's files of ratings and how to read them: for an analysis, or as the pilot of their plans."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    is_pilot = models.BooleanField(default=False)
    files = models.JSONField()  # pairs of a name and a digest
    rubric = models.CharField(max_length=64, default="")  # a digest
    options = models.JSONField(default=dict)
    criterion = models.TextField(default="")  # the one that a pilot's variances are taken from
    proposing = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    computing = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")  # the last that was asked for
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner"], condition=Q(is_pilot=True), name="one_pilot_each")]

    @property
    def name(self) -> str:
        return ", ".join(name for name, _ in self.files)

    @property
    def report(self) -> Report | None:
        """The last one that was finished."""
        return self.reports.filter(job__status=Job.Status.DONE).order_by("pk").last()

    def lock(self) -> None:
        """Until the transaction ends, so that a second click sees what the first one did."""
        self.refresh_from_db(from_queryset=Upload.objects.select_for_update())

    def remove(self) -> None:
        """With its jobs and its reports."""
        for report in self.reports.select_related("job"):
            report.remove()
        jobs = [number for number in (self.proposing_id, self.computing_id) if number]
        with writing():
            Job.objects.filter(id__in=jobs).delete()
            self.delete()


class Report(models.Model):
    """A folder of results that a job writes: an experiment's export, or the analysis of an upload."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="+")
    experiment = models.ForeignKey(Experiment, models.CASCADE, null=True, related_name="reports")
    upload = models.ForeignKey(Upload, models.CASCADE, null=True, related_name="reports")
    folder_name = models.CharField(max_length=32)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="report_of_experiment_or_upload",
                condition=Q(experiment__isnull=False, upload__isnull=True)
                | Q(experiment__isnull=True, upload__isnull=False),
            )
        ]

    @staticmethod
    def path(folder_name: str) -> Path:
        return Path(settings.HOME, "reports", folder_name)

    @property
    def folder(self) -> Path:
        return self.path(self.folder_name)

    def remove(self) -> None:
        """With its job and its files."""
        with writing():
            self.job.delete()
        shutil.rmtree(self.folder, ignore_errors=True)


class Training(models.Model):
    """A model that a researcher fine-tunes in the browser."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="+")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=100)  # of its folder in KNOBLAB_HOME/models

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="training_once")]
