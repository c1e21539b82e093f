"""The files that the playground's knobs read."""

from typing import Any

from django.contrib.auth.models import User
from django.core import signing

from knoblab.launcher.forms.files import keep
from knoblab.launcher.forms.knobs.section import UPLOAD, as_file
from knoblab.launcher.forms.wizard.step import Files
from knoblab.launcher.models import Draft
from knoblab_core.errors import UserError
from knoblab_generation.models import Experiment

RECEIPT = "uploads"  # the field that carries it


class Uploads:
    """A browser cannot fill in a file again, so each is stored at once, and the page carries a signed receipt.

    They are named as in a draft of the experiment, so that none takes the place of one of the experiment's files.
    """

    def __init__(self, experiment: Experiment | None, owner: User, values: dict[str, Any], files: Files) -> None:
        self.draft = Draft.of(experiment, owner) if experiment else Draft(owner=owner)  # saved only to add a system
        self.values = dict(values)  # the form's, with each upload's name in the field that chooses it
        self.refusals: dict[str, str] = {}  # by field
        self.signer = signing.Signer(salt=f"playground:{owner.id}")

        receipt = {}
        for field, (name, digest) in (self._still_chosen() | self._store(files)).items():
            attached = self.draft.attach(name, digest)
            self.values[field] = as_file(attached)
            receipt[field] = (attached, digest)
        self.values[RECEIPT] = self.signer.sign_object(receipt) if receipt else ""

    def _still_chosen(self) -> dict[str, tuple[str, str]]:
        """The name and digest of each earlier upload, by the field that chooses it."""
        try:
            earlier = self.signer.unsign_object(self.values.get(RECEIPT, ""))
        except signing.BadSignature:
            return {}  # a field that still names such a file is refused
        return {
            field: (name, digest)
            for field, (name, digest) in earlier.items()
            if self.values.get(field) == as_file(name)
        }

    def _store(self, files: Files) -> dict[str, tuple[str, str]]:
        stored = {}
        for field, uploads in files.lists():
            try:
                stored[field.removesuffix(UPLOAD)] = keep(uploads[-1])
            except UserError as error:
                self.refusals[field] = str(error)
        return stored
