"""The experiment file's [decoding] and [[systems]]. Each knob brings its own keys."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, create_model, field_serializer, field_validator, model_validator

from knoblab_core.faults import faults_of
from knoblab_core.schema import Name, Schema, dotted
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.options import DataSpec, ResponseColumns
from knoblab_generation.knobs import KNOBS
from knoblab_generation.knobs.base import Knob
from knoblab_generation.knobs.phrase_sets import PRESETS
from knoblab_generation.model_spec import ModelSpec, SystemModel
from knoblab_generation.prompts.slots import Slots
from knoblab_generation.prompts.wording import DEFAULT_TEMPLATE, Wording
from knoblab_generation.settings import EXEMPLARS, Decoding, FileName, Segments

__all__ = ["PRESETS", "DataSpec", "DecodingSpec", "FileName", "ModelSpec", "Recipe", "SystemSpec"]

REFERENCE = "reference"  # in place of a file of responses: each context's human response


class DecodingSpec(Decoding):
    runs: int = Field(1, ge=1, le=1000)
    batch_size: int | None = Field(None, ge=1, le=10_000)  # contexts in a job


def _keys_of(name: str, schemas: Iterable[type[Schema]]) -> Any:
    """One schema with the fields of all these, and none of their methods."""
    fields: dict[str, Any] = {}
    for schema in schemas:
        for key, field in schema.model_fields.items():
            fields[key] = (field.annotation, field)
    return create_model(name, __base__=Schema, **fields)


# The keys of a knob that reads files have two forms. Those of the others are the same in a file and in a recipe.
PlainKeys = _keys_of("PlainKeys", [knob for knob in KNOBS if not knob.written])
WrittenKeys = _keys_of("WrittenKeys", [knob.written for knob in KNOBS if knob.written])
ResolvedKeys = _keys_of("ResolvedKeys", [knob for knob in KNOBS if knob.written])


class _SystemKeys(Schema):
    name: Name
    model: SystemModel | None = None
    decoding: Decoding | None = None

    @field_serializer("decoding", when_used="unless-none")
    def own_decoding(self, decoding: Decoding) -> dict[str, Any]:
        """Every key that is written. One at its default counts too, since it overrides the experiment's."""
        return {key: value for key, value in decoding if key in decoding.model_fields_set}


class SystemSpec(WrittenKeys, _SystemKeys, PlainKeys):  # type: ignore[misc, valid-type]
    """One of the file's [[systems]]."""

    responses: FileName | None = None
    python: str | None = Field(None, max_length=300)  # module:function, whose results are stored as imported text
    columns: ResponseColumns = ResponseColumns()
    listed_as: Name | None = None  # in a file of several systems' responses; by default, its name
    sweep: dict[str, Annotated[list[int | float], Field(min_length=1, max_length=50)]] = Field({}, max_length=1)

    @model_validator(mode="before")
    @classmethod
    def _shorthands(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("python") and (others := data.keys() - {"name", "python"}):
            raise ValueError(f"a Python function makes its responses by itself, so it cannot have '{min(others)}'")
        if isinstance(data, dict) and isinstance(data.get("model"), str):
            data = data | {"model": {"name": data["model"]}}
        if isinstance(data, dict) and "prompt" in data:
            data = _with_prompt_in_model(data)
        if isinstance(data, dict) and isinstance(data.get("sweep"), dict):
            data = data | {"sweep": dotted(data["sweep"])}  # TOML nests an unquoted bias.knowledge
        return data

    @field_validator("python")
    @classmethod
    def _names_a_function(cls, function: str | None) -> str | None:
        if function is None:
            return None
        module, _, name = function.partition(":")
        if module.endswith(".py") or not all(part.isidentifier() for part in f"{module}.{name}".split(".")):
            raise ValueError('write "module:function", such as "my_model:respond" for the file my_model.py')
        return function

    @model_validator(mode="after")
    def _imported_text_has_no_knobs(self) -> Self:
        other_keys = self.model_fields_set - {"name", "responses", "columns", "listed_as"}
        if self.listed_as and not self.file:
            raise ValueError("listed_as picks imported responses, so give their file in 'responses'")
        if "columns" in self.model_fields_set and not self.file:
            raise ValueError("columns are those of imported responses, so give their file in 'responses'")
        if self.responses and other_keys:
            raise ValueError(f"imported responses cannot have '{min(other_keys)}'")
        return self

    @property
    def uses_model(self) -> bool:
        """Else its responses are imported, or come from a Python function."""
        return not self.responses and not self.python

    @property
    def file(self) -> str | None:
        """That of its imported responses. The human response as a system has none."""
        return None if self.responses == REFERENCE else self.responses

    def expand(self) -> list[tuple["SystemSpec", dict[str, Any] | None]]:
        """This system, or one for each value of its sweep, with its place on the curve."""
        if not self.sweep:
            return [(self, None)]
        [(key, values)] = self.sweep.items()
        return [(self._at(key, value), {"name": self.name, "key": key, "value": value}) for value in values]

    def _at(self, key: str, value: float) -> "SystemSpec":
        """The point of the sweep at which the dotted `key` has this value."""
        data = self.model_dump(exclude_unset=True, exclude={"sweep"})
        *path, last = re.split(r"\.(?!\d)", key)  # the number of a passage is part of its name
        table = data
        for name in path:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise ValueError(f"cannot sweep '{key}': '{name}' is not a table")
        table[last] = value
        try:
            return SystemSpec.model_validate(data | {"name": f"{self.name}-{value:g}"})
        except ValidationError as error:
            fault = faults_of(error)[0]
            where = f"{fault.key}: " if fault.key else ""
            raise ValueError(f"the sweep of '{self.name}' at {value:g}: {where}{fault.message}") from None


class _RecipeKeys(Schema):
    model: ModelSpec
    decoding: Decoding
    default_prompt: str = DEFAULT_TEMPLATE  # for a model that has neither a prompt nor a layout of its own
    # How the prompt becomes tokens. Settings that were stored without this key have 1, and go on generating as they
    # did: the chat frame is tokenised apart, the prompt's special tokens are plain text, and Llama reads 4,096 tokens.
    prompt_format: Literal[1, 2] = 1
    # The segments that are lists of passages. With none, it is left out of the stored settings and the fingerprint.
    passages: list[str] = Field([], exclude_if=lambda names: not names)


class Recipe(ResolvedKeys, _RecipeKeys, PlainKeys):  # type: ignore[misc, valid-type]
    """All that decides a system's responses to given contexts, but for the seed. Nothing in it points to a file."""

    @property
    def wording(self) -> Wording:
        wording = self.model.wording(self.default_prompt, self.passages)
        return wording.with_exemplars(self.exemplars.count) if self.exemplars else wording

    def slots(self, trained: Slots) -> Slots:
        """Its layout on a model that was fine-tuned on this one."""
        return trained.with_exemplars() if self.exemplars else trained

    def segments_given(self, of_data: Iterable[str]) -> list[str]:
        """The names of those that `input_for` gives."""
        return [*of_data, EXEMPLARS] if self.exemplars else list(of_data)

    def passage_count(self, context: Item, segment: str) -> int:
        if self.exemplars and segment == EXEMPLARS:
            return int(self.exemplars.count)
        return len(context.segments.get(segment, ()))

    def input_for(self, context: Item, has_slots: bool = False) -> Segments:
        """The context's segments, and the examples that only this system's model gets."""
        if not self.exemplars:
            return context.segments
        return context.segments | {EXEMPLARS: self.exemplars.texts(context, has_slots)}

    @property
    def draws(self) -> int:
        """The candidates for each response."""
        return self.best_of.count if self.best_of else 1

    def knobs(self) -> list[Knob]:
        return [knob.pick(self) for knob in KNOBS]

    def why_no_perplexity(self) -> str | None:
        """Why the human response has no probability under this system, if it has none."""
        if self.model.endpoint:
            return "a hosted model gives no probabilities"
        return next(filter(None, (knob.why_no_perplexity() for knob in self.knobs())), None)


def _with_prompt_in_model(system: dict[str, Any]) -> dict[str, Any]:
    model = system.get("model") or {}
    if "responses" in system:
        raise ValueError("imported responses cannot have 'prompt'")
    if not isinstance(model, dict):
        raise ValueError("model must be a name or a table")
    if "prompt" in model:
        raise ValueError("give either prompt or model.prompt")
    others = {key: value for key, value in system.items() if key != "prompt"}
    return others | {"model": model | {"prompt": system["prompt"]}}
