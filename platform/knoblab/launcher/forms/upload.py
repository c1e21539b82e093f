"""Taking in files of ratings."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from knoblab.launcher.forms.files import keep
from knoblab.launcher.merging import free_name
from knoblab.launcher.models import Upload
from knoblab_analysis.ratings.outside import RUBRIC_FILE
from knoblab_core.database import writing
from knoblab_core.errors import UserError


def store(sent: Sequence[UploadedFile[bytes]], owner: User, is_pilot: bool) -> Upload:
    """A new pilot replaces the last. Files that are sent again before they are analysed stay one upload."""
    tables = [file for file in sent if file.name != RUBRIC_FILE]
    rubrics = [file for file in sent if file.name == RUBRIC_FILE]
    if not tables:
        raise UserError("Choose a file of ratings.")
    if len(rubrics) > 1:
        raise UserError(f"{len(rubrics)} of the files are called {RUBRIC_FILE}. Choose one.")
    files = _told_apart([keep(file) for file in tables])
    rubric = keep(rubrics[0])[1] if rubrics else ""
    with writing():
        User.objects.select_for_update().get(id=owner.id)  # a double click's two requests take turns
        own = Upload.objects.filter(owner=owner, is_pilot=is_pilot)
        for earlier in own.filter(rubric=rubric, computing=None):
            if earlier.files == files:
                return earlier
        if is_pilot:
            for earlier in own:
                earlier.remove()
        return Upload.objects.create(owner=owner, is_pilot=is_pilot, files=files, rubric=rubric)


def _told_apart(files: list[tuple[str, str]]) -> list[list[str]]:
    """A second r.csv becomes r (2).csv, so that a message can say which one it means."""
    digests: dict[str, str] = {}
    for name, digest in files:
        digests[free_name(name, set(digests))] = digest
    return [[name, digest] for name, digest in digests.items()]
