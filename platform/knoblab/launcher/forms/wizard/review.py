"""Step 4: the experiment file itself, the files that it names, and what it comes to."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.datastructures import MultiValueDict

from knoblab.experiments.file import ExperimentFile
from knoblab.launcher import summary
from knoblab.launcher.forms.wizard.step import Data, Files, Step
from knoblab.launcher.forms.wizard.values import SeveralFiles, Text
from knoblab.launcher.jobs import launch
from knoblab.launcher.models import Draft
from knoblab_annotation.study.rubric import BUILT_IN
from knoblab_core.errors import UserError
from knoblab_core.files.text import check_size, decode, storable

SYSTEMS_KEY = re.compile(r"^(\[\[systems\]\]|systems *=)", re.MULTILINE)


class ReviewForm(forms.Form):
    text = Text(
        "The experiment file",
        "Settings that the other steps lack, such as sweeps and gold items, can be written here.",
        strip=False,
        widget=forms.Textarea({"class": "toml", "rows": 20, "spellcheck": "false"}),
    )
    files = SeveralFiles("More files", "Each replaces the file of its name.")  # type: ignore[assignment]

    def __init__(self, data: Data | None, draft: Draft) -> None:
        super().__init__(data, initial={"text": draft.text})
        self.fields["text"].widget.attrs["dir"] = "ltr"
        self.paths = named_files(draft.text)
        for path in self.paths:
            state = "uploaded" if draft.inputs().upload_for(path) else "not uploaded yet"
            self.fields[f"file:{path}"] = forms.FileField(label=path, required=False, help_text=state)

    @property
    def file_fields(self) -> list[forms.BoundField]:
        return [*(self[f"file:{path}"] for path in self.paths), self["files"]]


class ReviewStep(Step):
    name = "launch"

    def __init__(self, draft: Draft, data: Data | None = None, files: Files | None = None) -> None:
        super().__init__(draft, data, files)
        self.form = ReviewForm(self.data, draft)

    def is_valid(self) -> bool:
        """Whether the text fits the schema. What else stands in the way of a launch is for the summary to say."""
        self.form.is_valid()
        self._take_uploads(named_files(self.text) or self.form.paths)
        if not self.form.errors and not self._is_unchanged:
            try:
                ExperimentFile.from_toml(self.text, "")
            except UserError as error:
                self.form.add_error("text", str(error).removeprefix(": "))
        return not self.form.errors

    def save(self) -> None:
        if not self._is_unchanged:
            self.draft.text = self.text
        self.draft.save()

    def context(self) -> dict[str, Any]:
        context: dict[str, Any] = {"form": self.form}
        context["other_files"] = [name for name in self.draft.files if name not in self.form.paths]
        if self.data is None:
            context["refusal"] = launch.refusal(self.draft)
            try:
                context["summary"] = summary.of_launch(self.draft)
            except UserError as error:
                context["fault"] = str(error)
        return context

    @property
    def text(self) -> str:
        return str(self.form.cleaned_data.get("text", ""))

    @property
    def _is_unchanged(self) -> bool:
        return self.text == self.draft.text.replace("\r\n", "\n")

    def _take_uploads(self, paths: list[str]) -> None:
        """A browser sends no folders, so a file is taken only where its name says which one it is."""
        loose = self.files.getlist("files")
        times = Counter(upload.name for upload in loose)
        for upload in loose:
            meant = [path for path in paths if PurePath(path).name == upload.name]
            if times[upload.name] > 1 or len(meant) > 1:
                self.refused_files.append(
                    f"Several files are called {upload.name}, so none of them was taken. Upload each at its own field."
                )
            else:
                self.attach(upload, meant[0] if meant else storable(str(upload.name)))
        for path in self.form.paths:
            if chosen := self.files.get(f"file:{path}"):
                self.attach(chosen, path)


def of_uploads(draft: Draft, uploads: list[UploadedFile[bytes]]) -> ReviewStep:
    """The step as if the experiment file among them had been typed in, and the others uploaded beside it."""
    texts = {upload: _text(upload) for upload in uploads if str(upload.name).lower().endswith(".toml")}
    if len(texts) > 1:  # rubrics and translations are TOML too
        texts = {upload: text for upload, text in texts.items() if SYSTEMS_KEY.search(text)}
    if len(texts) != 1:
        raise UserError("Choose one experiment file (.toml, with [[systems]]), and the files that it names.")
    others = [upload for upload in uploads if upload not in texts]
    return ReviewStep(draft, MultiValueDict({"text": list(texts.values())}), MultiValueDict({"files": others}))


def _text(upload: UploadedFile[bytes]) -> str:
    name = str(upload.name)
    check_size(upload.size or 0, name)
    text = storable(decode(upload.read(), name))
    upload.seek(0)
    return text


def named_files(text: str) -> list[str]:
    """Every input that an experiment file names, if it can be read."""
    paths = []
    with suppress(UserError):
        spec = ExperimentFile.from_toml(text, "")
        paths += spec.data.files
        for system in spec.systems:
            paths.append(system.file or "")
            if system.control:
                paths.append(system.control.phrases or "")
            if system.steer:
                paths += system.steer.files
            if system.exemplars:
                paths.append(system.exemplars.path)
        paths += spec.metrics.files
        if spec.rating and isinstance(spec.rating.rubric, str) and spec.rating.rubric not in BUILT_IN:
            paths.append(spec.rating.rubric)
    return [path for path in dict.fromkeys(paths) if path]
