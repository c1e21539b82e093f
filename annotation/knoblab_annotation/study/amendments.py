"""What may change in a rubric once people have rated: small corrections of its wording, each of which is logged.

No program can tell whether a sentence still means the same. So the size of a correction is limited, and the report
quotes each one for its readers to judge.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rapidfuzz.distance import OSA

from knoblab_annotation.models import Amendment, Study
from knoblab_annotation.questions import Criterion
from knoblab_annotation.questions.base import readable
from knoblab_annotation.study.design import Design
from knoblab_annotation.study.rubric import Example
from knoblab_core.errors import UserError
from knoblab_core.schema import changed_key, plain
from knoblab_generation.models import Experiment

CHARACTERS_PER_EDIT = 4
MAX_EDITS = 50  # in one text
MAX_QUOTED = 80  # characters
WAY_OUT = "Change it back, or give the experiment a new name."

Path = tuple[str | int, ...]  # within [rating], with places counted from 0


class Refused(UserError):
    """A change that would make earlier and later ratings answer different questions."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(message)
        self.path = path


@dataclass(frozen=True)
class Correction:
    path: Path
    before: str  # as raters read it, in their language
    after: str

    @property
    def key(self) -> str:
        return _dotted(self.path)


def compare(old: Design, new: Design) -> list[Correction]:
    """The texts that raters would read differently. Raises Refused if anything but wording has changed."""
    _refuse_other_meaning(old, new)
    before = _as_read(old)
    after = _as_read(new)
    return [Correction(path, text, after[path]) for path, text in before.items() if text != after[path]]


def check(study: Study, new: Design) -> list[Correction]:
    """For a study that people have rated. Raises Refused unless each change is a small correction."""
    corrections = compare(study.design, new)
    first_wordings = dict(study.amendments.order_by("-id").values_list("key", "before"))
    for correction in corrections:
        first = first_wordings.get(correction.key, correction.before)  # so that small steps do not add up
        if not _is_small(first, correction.after):
            raise Refused(correction.path, _too_large(study.design, new, correction, first))
    return corrections


def record(study: Study, old: Design) -> None:
    """The study is locked, and has its new design."""
    for correction in compare(old, study.design):
        study.amendments.create(
            key=correction.key, before=correction.before, after=correction.after, pages_rated=study.filled
        )


def logged(experiment: Experiment) -> list[str]:
    """The key of each correction so far, oldest first."""
    return list(Amendment.objects.filter(study__experiment=experiment).order_by("id").values_list("key", flat=True))


def _is_small(before: str, after: str) -> bool:
    """An edit adds, removes or replaces a character, or swaps two neighbours."""
    before = plain(before)
    after = plain(after)
    allowed = max(len(before), len(after)) // CHARACTERS_PER_EDIT
    allowed = min(max(allowed, 1), MAX_EDITS)
    return OSA.distance(before, after, score_cutoff=allowed) <= allowed


def _too_large(old: Design, new: Design, correction: Correction, first: str) -> str:
    quoted = repr(first if len(first) <= MAX_QUOTED else f"{first[:MAX_QUOTED]}…")
    if dict(_texts(old))[correction.path] == dict(_texts(new))[correction.path]:
        change = f"rating.language or rating.strings would reword the rubric's {quoted}"
    else:
        change = f"{correction.key} has changed from {quoted}"
    return (
        f"{change}, but people have rated under it. Only a slip can be corrected now: "
        f"one character in {CHARACTERS_PER_EDIT}, and {MAX_EDITS} at most. {WAY_OUT}"
    )


def _refuse_other_meaning(old: Design, new: Design) -> None:
    key = changed_key(_meaning(old), _meaning(new))
    if key:
        path = tuple(int(part) - 1 if part.isdecimal() else part for part in key.split("."))
        raise Refused(path, f"rating.{key} has changed, but people have rated under the old one. {_advice(path)}")
    for place, (before, after) in enumerate(zip(old.rubric.criteria, new.rubric.criteria, strict=True)):
        if _has_moved_label(before.level_labels, after.level_labels):
            path = ("rubric", "criteria", place, "levels")
            raise Refused(path, f"{_dotted(path)} are in another order, but people have rated in the old. {WAY_OUT}")


def _advice(path: Path) -> str:
    if path[:2] == ("rubric", "criteria") and path[-1] == "name":
        return (
            "Ratings are stored under it, so change it back. To correct what raters read, give the criterion a title."
        )
    if path[:2] == ("rubric", "criteria") and path[-1] == "label":
        return (
            "Answers are stored as it, so change it back. To correct what raters read, reword it in [rating.strings]."
        )
    return WAY_OUT


def _has_moved_label(before: list[str], after: list[str]) -> bool:
    return any(new != old and new in before for old, new in zip(before, after, strict=True))


def _meaning(design: Design) -> dict[str, Any]:
    """The keys that stored ratings depend on. Any key that is not known to be mere wording is among them."""
    return {
        "rubric": {
            "criteria": [_criterion_meaning(criterion) for criterion in design.rubric.criteria],
            "examples": [_example_meaning(example) for example in design.rubric.examples],
        },
        "examples": [_example_meaning(example) for example in design.examples],
        "show": design.show,
        "documents": design.documents,
        "attention_checks": design.attention_checks,
        "min_rouge": design.min_rouge or None,
        "equal_splits": design.equal_splits,
    }


def _criterion_meaning(criterion: Criterion) -> dict[str, Any]:
    """Raters do not see `lower_is_better`: it matters to the analysis alone."""
    keys = criterion.model_dump(exclude={"title", "question", "help", "levels", "lower_is_better"})
    levels = [{"label": level.label if criterion.stores_labels else None} for level in criterion.levels]
    return keys | {"levels": levels}


def _example_meaning(example: Example) -> dict[str, Any]:
    turns = {name: len(text) if isinstance(text, list) else "passage" for name, text in example.segments.items()}
    fixed = {"answers"} if example.use == "worked" else {"answers", "text"}  # ratings are stored with their text
    responses = [sample.model_dump(include=fixed) for sample in example.responses]
    return {"use": example.use, "segments": turns, "responses": responses}


def _as_read(design: Design) -> dict[Path, str]:
    return {path: design.wording.study_text(text) for path, text in _texts(design)}


def _texts(design: Design) -> Iterator[tuple[Path, str]]:
    """Two designs of the same meaning have the same paths."""
    rubric = design.rubric
    yield ("rubric", "title"), rubric.title
    yield ("rubric", "instructions"), rubric.instructions
    in_examples = [name for example in design.all_examples for name in example.segments]
    for name in [*design.show, *in_examples]:
        yield ("rubric", "labels", name), rubric.headings.get(name, readable(name))
    for place, criterion in enumerate(rubric.criteria):
        yield from _criterion_texts(("rubric", "criteria", place), criterion)
    for place, example in enumerate(rubric.examples):
        yield from _example_texts(("rubric", "examples", place), example)
    for place, example in enumerate(design.examples):
        yield from _example_texts(("examples", place), example)


def _criterion_texts(path: Path, criterion: Criterion) -> Iterator[tuple[Path, str]]:
    yield (*path, "title"), criterion.title or readable(criterion.name)
    yield (*path, "question"), criterion.question
    yield (*path, "help"), criterion.help
    for place, level in enumerate(criterion.levels):
        yield (*path, "levels", place, "label"), level.label
        yield (*path, "levels", place, "description"), level.description
    for label in criterion.mark_labels:  # answers are stored as these, so only [rating.strings] can reword them
        yield ("strings", label), label


def _example_texts(path: Path, example: Example) -> Iterator[tuple[Path, str]]:
    yield (*path, "credit"), example.credit
    for name, segment in example.segments.items():
        if isinstance(segment, list):
            for place, turn in enumerate(segment):
                yield (*path, "segments", name, place), turn
        else:
            yield (*path, "segments", name), segment
    for place, sample in enumerate(example.responses):
        yield (*path, "responses", place, "text"), sample.text
        yield (*path, "responses", place, "explanation"), sample.explanation


def _dotted(path: Path) -> str:
    parts = [str(part + 1) if isinstance(part, int) else part for part in path]
    return ".".join(["rating", *parts])
