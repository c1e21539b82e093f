import tomllib
from typing import Any

import tomli_w
from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from knoblab.inputs import Inputs
from knoblab_generation.models import Experiment


class Draft(models.Model):
    """An experiment file that is being filled in."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    experiment = models.ForeignKey(Experiment, models.CASCADE, null=True, related_name="+")  # the one that it extends
    text = models.TextField()
    files = models.JSONField(default=dict)  # name -> digest
    folders = models.JSONField(default=dict)  # copied from a launch, never from a form
    changed = models.DateTimeField(auto_now=True)

    @classmethod
    def of(cls, experiment: Experiment, owner: User) -> "Draft":
        last = experiment.launches.latest("id")
        return cls(owner=owner, experiment=experiment, text=last.text, files=last.files, folders=last.folders)

    @property
    def spec(self) -> dict[str, Any]:
        return tomllib.loads(self.text)

    def write(self, spec: dict[str, Any]) -> None:
        self.text = tomli_w.dumps(spec, multiline_strings=True)
        self.save()

    def inputs(self) -> Inputs:
        return Inputs(uploads=self.files, folders=dict(self.folders))
