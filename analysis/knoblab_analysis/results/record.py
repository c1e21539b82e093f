"""What an experiment knows about its results, and a table of ratings does not."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How one system's responses were made, and what became of them."""

    name: str
    model: str = ""  # empty where the responses were imported
    function: str = ""  # module:function, where they came from one
    adapter: str = ""
    endpoint: str = ""  # of a hosted model
    prompt: str = ""  # its template; empty where the model is fine-tuned on a layout of its own
    system_message: str = ""
    knobs: dict[str, Any] = field(default_factory=dict)  # those that are set, by dotted key: {"bias.knowledge": 5.0}
    decoding: dict[str, Any] = field(default_factory=dict)
    responses: int = 0
    empty: int = 0
    cut_off: int = 0  # at max_new_tokens
    truncated: int = 0  # made from an input that was shortened to fit the model

    @property
    def imported(self) -> bool:
        return not self.model

    @property
    def origin(self) -> str:
        """Of imported responses, in words."""
        return f"the Python function {self.function}" if self.function else "imported responses"


@dataclass(frozen=True)
class Shortfall:
    """A study that was closed before its quota was met. A place is one rater's answers to one page."""

    filled: int
    places: int


@dataclass(frozen=True)
class ChosenResponse:
    system: str
    run: int
    text: str


@dataclass(frozen=True)
class ChosenContext:
    """A context, with those of its responses that a researcher chose as examples."""

    item_id: str
    segments: dict[str, str | list[str]]  # in the order of the experiment file; a list holds turns
    reference: str
    responses: list[ChosenResponse]  # by system and run


@dataclass(frozen=True)
class JudgeRecord:
    """What a report says of a judge. It counts each distinct text once for each criterion."""

    name: str
    model: str
    endpoint: str  # empty for a local model
    version: str  # a local model's revision, or the versions that a hosted one's server named
    precision: str
    prompt: str  # the template
    is_default_prompt: bool
    criteria: list[str]
    judged: int  # with those that are missing
    missing: dict[str, int]  # answers that could not be read, by criterion
    input_tokens: int
    output_tokens: int
    libraries: dict[str, str]
    commonest_fault: str = ""  # among the missing answers, as a sentence
    examples: dict[str, str] = field(default_factory=dict)  # by criterion: its whole prompt for one text
