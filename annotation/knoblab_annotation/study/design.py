"""The experiment file's [rating], and the design that it resolves to."""

import operator
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, StringConstraints, Tag, model_validator

from knoblab_annotation.language import codes, overrides, rubrics, wording
from knoblab_annotation.questions.base import KeyFault, Prose, readable
from knoblab_annotation.study.rubric import BUILT_IN, Example, Rubric
from knoblab_annotation.study.stop_early import StopEarly
from knoblab_core.errors import UserError, suggest
from knoblab_core.files.text import decode
from knoblab_core.schema import Name, Schema
from knoblab_generation.data.contexts import Read
from knoblab_generation.spec import FileName

Code = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9_-]{1,40}$")]
LanguageCode = Annotated[str, AfterValidator(lambda code: codes.parse(code).code)]
Override = Annotated[
    Annotated[Prose, Tag("<text>")] | Annotated[dict[str, Prose], Tag("<plural>")],
    Discriminator(lambda value: "<plural>" if isinstance(value, dict) else "<text>"),
]
MAX_ON_PAGE = 26
DEFAULT_RUBRIC = "grounded-dialogue"

CONSENT = (
    "You will read short texts, most of them written by computer programs, and answer questions about them. "
    "Such texts can be wrong or offensive. Your answers, and how long they took, are stored under a pseudonym and "
    "may be published for research. You can stop at any time, and you can ask the researcher to erase your "
    "personal data."
)


class Overlap(Schema):
    """Contexts that get more raters than the others, to measure agreement."""

    contexts: int = Field(50, ge=1)
    raters: int = Field(3, ge=2, le=1000)


class Prolific(Schema):
    completion_code: Code
    screen_out_code: Code | None = None
    signed: bool = False  # whether Prolific's "secure external URL" is on


class Terms(Schema):
    raters_per_response: int = Field(3, ge=1, le=1000)
    overlap: Overlap | None = None
    sample: int | None = Field(None, ge=1)
    equal_splits: bool = False  # of the sample
    min_rouge: float | None = Field(None, ge=0, le=1)  # between the knowledge and the human response
    runs: int = Field(1, ge=1)
    contexts_per_rater: int | None = Field(None, ge=1, le=10_000)
    claim_minutes: float = Field(30, gt=0, le=100_000)
    attention_checks: int = Field(0, ge=0, le=50)
    check_every: int = Field(10, ge=1)  # pages, for each gold item or attention check
    examples: list[Example] = Field([], max_length=100)
    margins: dict[str, Annotated[float, Field(gt=0)]] = {}  # by criterion, for the equivalence test
    stop_early: StopEarly | None = Field(None, exclude_if=operator.not_)
    consent: Prose = CONSENT
    language: LanguageCode = "en"
    strings: dict[str, Override] = {}  # by their English text
    open_link: bool = False
    prolific: Prolific | None = None
    hourly_pay: float = Field(9, ge=0, le=10_000)
    reward: float | None = Field(None, ge=0, le=10_000)  # for one share; by default, the estimated time at that pay
    currency: Literal["GBP", "USD", "EUR"] = "GBP"

    @model_validator(mode="after")
    def _is_workable(self) -> Self:
        if self.prolific and not self.contexts_per_rater:
            raise KeyFault(
                "Prolific needs contexts_per_rater: the share that each participant is paid for", "contexts_per_rater"
            )
        if self.overlap and self.overlap.raters <= self.raters_per_response:
            raise KeyFault("overlap.raters must be more than raters_per_response", "overlap", "raters")
        return self


class Design(Terms):
    """A study's terms, with nothing left that points to a file."""

    rubric: Rubric
    systems: list[str]
    show: list[str]
    # Left out where unused, so that other designs are stored as they always were.
    passages: list[str] = Field([], exclude_if=operator.not_)  # those of `show` that are lists of passages
    graphs: list[str] = Field([], exclude_if=operator.not_)  # and those that are graphs
    documents: bool = Field(False, exclude_if=operator.not_)  # whether contexts are rated within their documents

    @model_validator(mode="after")
    def _examples_fit(self) -> Self:
        names = [criterion.name for criterion in self.rubric.criteria]
        for name in self.margins:
            if name not in names:
                raise ValueError(f"margins: no criterion '{name}'. {suggest(name, names)}")
        if self.stop_early:
            self.stop_early.check(self.rubric.criteria, self.systems)
        for place, example in enumerate(self.rubric.examples):
            self._check_page(example, "rubric", "examples", place)
        for place, example in enumerate(self.examples):
            example.check(self.rubric.criteria, "examples", place)
            self._check_page(example, "examples", place)
        if self.on_page > MAX_ON_PAGE:
            message = f"a page would show {self.on_page} responses, and the limit is {MAX_ON_PAGE}. Choose systems"
            raise KeyFault(message, "systems")
        if self.attention_checks and all(criterion.is_free_text for criterion in self.rubric.criteria):
            raise KeyFault("attention checks need a question that is not free text", "attention_checks")
        return self

    def _check_page(self, example: Example, *path: str | int) -> None:
        if example.use != "worked" and set(example.segments) != set(self.show):
            raise KeyFault(f"a {example.use} example needs the segments that raters see: {', '.join(self.show)}", *path)
        if example.use == "gold" and len(example.responses) < self.on_page:
            message = f"a gold example needs {self.on_page} responses like other pages, or raters can spot it"
            raise KeyFault(message, *path)

    @property
    def all_examples(self) -> list[Example]:
        return self.rubric.examples + self.examples

    @property
    def baseline(self) -> str:
        """The system that the others are compared with."""
        if self.stop_early and self.stop_early.baseline:
            return self.stop_early.baseline
        return self.systems[0]

    @property
    def has_shares(self) -> bool:
        """Whether people can come for a fixed amount of work."""
        return bool(self.contexts_per_rater and (self.prolific or self.open_link))

    @property
    def on_page(self) -> int:
        return len(self.systems) * self.runs

    @cached_property
    def wording(self) -> wording.Wording:
        return wording.shared(self.language, self.strings)

    def rubric_texts(self) -> list[str]:
        """With the headings that come from the names of segments."""
        unlabelled = [name for name in self.show if name not in self.rubric.labels]
        headings = [self.rubric.headings.get(name, readable(name)) for name in unlabelled]
        return rubrics.texts(self.rubric) + headings

    def notes_on_wording(self) -> list[str]:
        """Texts are translated by their wording, so that an edited copy of a built-in rubric stays translated."""
        if self.rubric.name in BUILT_IN:
            return []
        own = [text for text in rubrics.texts(self.rubric) if text not in self.strings]
        translated = [repr(text) for text in own if self.wording.study_text(text) != text]
        if not translated:
            return []
        return [
            f"Raters will read these texts of your rubric in '{self.language}', since a built-in rubric has them too: "
            f"{', '.join(translated)}. To keep one as it is, map it to itself in [rating.strings]."
        ]

    def capped(self, pages: int) -> int:
        """How many of these pages one rater may do."""
        return min(pages, self.contexts_per_rater or pages)

    def quotas(self, contexts: int) -> list[int]:
        """The raters of each context, in the order in which contexts are sampled."""
        count = min(contexts, self.sample or contexts)
        quotas = []
        if self.overlap:
            quotas = [self.overlap.raters] * min(self.overlap.contexts, count)
        return quotas + [self.raters_per_response] * (count - len(quotas))


class RatingSpec(Terms):
    rubric: Annotated[
        Annotated[FileName, Tag("<name>")] | Annotated[Rubric, Tag("<table>")],
        Discriminator(lambda value: "<name>" if isinstance(value, str) else "<table>"),
    ] = DEFAULT_RUBRIC
    systems: list[Name] | None = Field(None, min_length=1)
    show: list[str] | None = None
    documents: bool | None = None  # by default it depends on the data

    def design_keys(self, systems: list[str], segments: list[str], read: Read) -> dict[str, Any]:
        """Of its design, unchecked."""
        for key, chosen, known in [("systems", self.systems, systems), ("show", self.show, segments)]:
            for name in chosen or []:
                if name not in known:
                    raise UserError(f"rating.{key}: there is no '{name}'. {suggest(name, known)}")
        resolved = {
            "rubric": load_rubric(self.rubric, read),
            "systems": [name for name in systems if name in (self.systems or systems)],
            "show": segments if self.show is None else self.show,
            "documents": bool(self.documents),
        }
        return dict(self) | resolved

    def resolve(self, systems: list[str], segments: list[str], read: Read) -> Design:
        design = Design.from_dict(self.design_keys(systems, segments, read), "rating")
        # Not a validator of Design: a stored one has to open after knoblab's own strings have changed.
        texts = [design.consent, *design.rubric_texts()]
        overrides.check(design.strings, codes.parse(design.language), texts, design.rubric.marks_words)
        return design


def load_rubric(rubric: str | Rubric, read: Read) -> Rubric:
    if isinstance(rubric, Rubric):
        return rubric
    if rubric not in BUILT_IN and not rubric.lower().endswith(".toml"):
        raise UserError(f"rating.rubric: '{rubric}' is neither built in nor a .toml file. {suggest(rubric, BUILT_IN)}")
    content = BUILT_IN[rubric].read_bytes() if rubric in BUILT_IN else read(rubric)
    return Rubric.from_toml(decode(content, rubric), rubric)
