"""What a chat-completions server is asked, and how its answer is read."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator


class Mark(enum.StrEnum):
    NONE = ""
    REFUSED = "refused"  # the server said so. A model that declines in an ordinary answer is not marked.
    EMPTY = "empty"


@dataclass(frozen=True)
class Question:
    model: str
    messages: Sequence[Mapping[str, str]]  # each has a role and a content
    max_tokens: int
    temperature: float = 0
    top_p: float = 1
    seed: int | None = None
    response_format: Mapping[str, Any] | None = None  # for a structured answer


@dataclass(frozen=True)
class Answer:
    text: str
    mark: Mark = Mark.NONE
    cut_off: bool = False  # at max_tokens
    model: str = ""  # as the server names the one that answered
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def record(self) -> dict[str, str | int | None]:
        """The columns that are kept beside its text."""
        return {
            "answered_by": self.model,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "mark": self.mark.value,
        }

    @property
    def offered(self) -> str:
        """Its text as a candidate. A refusal is none."""
        return "" if self.mark else self.text

    def among(self, candidates: Sequence[Self]) -> Self:
        """As the one that was chosen from these, with the tokens that they all used."""
        input_tokens = total([candidate.input_tokens for candidate in candidates])
        output_tokens = total([candidate.output_tokens for candidate in candidates])
        return replace(self, input_tokens=input_tokens, output_tokens=output_tokens)


def total(counts: Sequence[int | None]) -> int | None:
    """Unknown, if the server gave no count for one of them."""
    known = [count for count in counts if count is not None]
    return sum(known) if len(known) == len(counts) else None


def _or_none(value: object, validate: ValidatorFunctionWrapHandler) -> Any:
    """An answer that was paid for is not thrown away for a fault in what comes with it."""
    try:
        return validate(value)
    except ValidationError:
        return None


Count = Annotated[Annotated[int, Field(ge=0, lt=2**31)] | None, WrapValidator(_or_none)]


class _Usage(BaseModel):
    prompt_tokens: Count = None
    completion_tokens: Count = None


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: Annotated[str | None, WrapValidator(_or_none)] = None
    usage: Annotated[_Usage | None, WrapValidator(_or_none)] = None


def read_answer(body: object) -> Answer:
    """Raises `ValueError` for a body that is no finished chat completion."""
    completion = _Completion.model_validate(body)
    choice = completion.choices[0]
    if choice.finish_reason in ("error", "abort"):
        raise ValueError("the server broke off")
    text = choice.message.text.strip()
    mark = Mark.NONE
    if choice.message.refusal or choice.finish_reason in ("content_filter", "refusal"):
        mark = Mark.REFUSED
        text = text or (choice.message.refusal or "").strip()
    elif not text:
        mark = Mark.EMPTY
    usage = completion.usage or _Usage()
    return Answer(
        text=text,
        mark=mark,
        cut_off=choice.finish_reason == "length",
        model=completion.model or "",
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
    )
