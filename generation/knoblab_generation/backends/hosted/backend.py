"""A hosted model as a back end: which recipes it takes, and the question that each response is the answer to."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from knoblab_core.errors import UserError
from knoblab_generation.backends.base import Batch, Generated, ModelError, Slot, response_seed
from knoblab_generation.backends.hosted.answers import Answer, Question
from knoblab_generation.backends.hosted.endpoints import Endpoint, find_endpoint
from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.base import Objection
from knoblab_generation.prompts.messages import messages
from knoblab_generation.settings import Decoding
from knoblab_generation.spec import ModelSpec, Recipe

NAME = "hosted"
SENT_DECODING = ("temperature", "top_p", "max_new_tokens")


@dataclass(frozen=True)
class Answered(Generated):
    answer: Answer = field(kw_only=True)

    @property
    def offered(self) -> str:
        return self.answer.offered

    def among(self, candidates: Sequence[Self]) -> Self:
        return replace(self, answer=self.answer.among([candidate.answer for candidate in candidates]))


@dataclass(frozen=True)
class HostedBackend:
    """A `Checker` and a `Backend` in one, since there is nothing to load."""

    endpoint: Endpoint
    paid: dict[str, Answer] = field(default_factory=dict, repr=False)  # so that trying again asks only for the rest

    name = NAME
    vocabulary_hash = ""

    def objections(self, recipe: Recipe, segments: Sequence[str]) -> Iterator[Objection]:
        start = f"'{recipe.model.name}' is a hosted model, which takes only {', '.join(SENT_DECODING)}."
        for knob in recipe.knobs():
            if not knob.needs_local_model:
                continue
            for key in knob.model_dump(exclude_defaults=True):
                yield Objection((key,), f"{start} The knob '{key}' needs a local model.")
        for key, value in recipe.decoding.model_dump(exclude_defaults=True).items():
            if key not in SENT_DECODING:
                default = Decoding.model_fields[key].default
                yield Objection(
                    ("decoding", key),
                    f"{start} It cannot have decoding.{key} = {value}: set that to {default} for this system.",
                )

    def check(self, recipe: Recipe, segments: Sequence[str]) -> None:
        objections = list(self.objections(recipe, segments))
        if objections:
            raise UserError(" ".join(objection.message for objection in objections))

    def generate(self, batch: Batch, slots: Sequence[Slot], traced: bool = False) -> list[Generated]:
        from knoblab_generation.backends.hosted.client import ask_all  # the library takes a second to import

        keys = []
        lacking = {}
        item_ids = {}
        for slot in slots:
            item = batch.contexts[slot.context]
            question = question_for(batch.recipes[slot.system], item, batch.seed, slot.run, slot.draw)
            key = hashlib.sha256(json.dumps(asdict(question)).encode()).hexdigest()
            keys.append(key)
            item_ids[key] = item.item_id
            if key not in self.paid:
                lacking[key] = question
        rejected = ask_all(self.endpoint, lacking.items(), self.paid.__setitem__)
        if rejected:
            raise UserError(rejection({item_ids[key]: reason for key, reason in rejected.items()}))
        return [_as_generated(self.paid[key]) for key in keys]

    def surprisal(self, batch: Batch, slots: Sequence[Slot]) -> None:
        return None


def open_hosted(spec: ModelSpec) -> HostedBackend:
    """Nothing is sent."""
    assert spec.endpoint
    try:
        return HostedBackend(find_endpoint(spec.endpoint))
    except UserError as error:
        raise ModelError(str(error), "endpoint") from None


def question_for(recipe: Recipe, item: Item, seed: int, run: int, draw: int = 0) -> Question:
    return Question(
        model=recipe.model.name,
        messages=messages(recipe, recipe.input_for(item)),
        max_tokens=recipe.decoding.max_new_tokens,
        temperature=recipe.decoding.temperature,
        top_p=recipe.decoding.top_p,
        seed=response_seed(seed, item.item_id, run, draw),
    )


def rejection(reasons: Mapping[str, str]) -> str:
    """`reasons` are by the id of the context."""
    first = min(reasons)
    others = f" and {len(reasons) - 1:,} more" if len(reasons) > 1 else ""
    return f"Context '{first}'{others} got no answer. {reasons[first]}"


def _as_generated(answer: Answer) -> Answered:
    return Answered(text=answer.text, input_truncated=False, cut_off=answer.cut_off, trace=[], answer=answer)
