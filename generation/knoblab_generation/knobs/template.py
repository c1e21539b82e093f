"""A template for the response, after neural templates (Wiseman, Shieber and Rush, 2018)."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from knoblab_generation.knobs.base import Knob, ModelFacts, Objection
from knoblab_generation.knobs.effects import Effects, LocalModel

BRACES = re.compile(r"(\{\{|\}\}|\{\}|[{}])")


def fixed_texts(template: str) -> list[str]:
    """The text before each gap, and that after the last."""
    texts = [""]
    for part in BRACES.split(template):
        if part in ("{", "}"):
            raise ValueError("write a gap as {} with nothing inside, and a brace of the text as {{ or }}")
        if part == "{}":
            texts.append("")
        elif part in ("{{", "}}"):
            texts[-1] += part[0]
        else:
            texts[-1] += part
    return texts


def _check(template: str) -> str:
    texts = fixed_texts(template)
    if template != " ".join(template.split()):
        raise ValueError("a template is one line, with single spaces between its words and none at its ends")
    if len(texts) == 1:
        raise ValueError("a template needs a gap for the model to fill, as in 'Did you know that {}?'")
    if not all(text.strip() for text in texts[1:-1]):
        raise ValueError("two gaps need a word or a punctuation mark between them")
    return template


TemplateText = Annotated[str, StringConstraints(max_length=1000), AfterValidator(_check)]


class ResponseTemplate(Knob):
    template: TemplateText | None = Field(None, exclude_if=lambda template: template is None)

    def objections(self, model: ModelFacts) -> Iterator[Objection]:
        if self.template:
            yield Objection(("template",), "Templates cannot be filled yet.")

    def why_no_perplexity(self) -> str | None:
        return "its template rules out the human response" if self.template else None

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        pass
