"""From a system as the file writes it to one that depends on no file."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from knoblab_core.errors import UserError
from knoblab_generation.data.contexts import Item, Read
from knoblab_generation.knobs import KNOBS
from knoblab_generation.knobs.base import Objection, require_known
from knoblab_generation.model_spec import ModelSpec, SystemModel
from knoblab_generation.prompts.passages import passage_number, segment_of
from knoblab_generation.prompts.wording import HISTORY
from knoblab_generation.settings import PROMPT, Decoding
from knoblab_generation.spec import DataSpec, Recipe, SystemSpec

USUAL_DATA = DataSpec(path=["-"])  # a history and knowledge


def resolve(
    system: SystemSpec,
    model: ModelSpec | None,
    decoding: Decoding,
    seed: int,
    read: Read,
    data: DataSpec = USUAL_DATA,
    passages: Collection[str] = (),
) -> Recipe:
    """`model` and `decoding` are the experiment's, which a system's own override.

    `data` says which segments the model reads, and how a file of examples is read. `passages` are the segments that
    are lists of passages.
    """
    model = _model_of(system, model)
    decoding_keys = decoding.model_dump(include=set(Decoding.model_fields))
    if system.decoding:
        decoding_keys |= system.own_decoding(system.decoding)

    settings: dict[str, Any] = {"model": model, "decoding": decoding_keys, "prompt_format": 2}
    settings["passages"] = sorted(set(passages) & set(data.prompted))
    if not model.prompt:
        settings["default_prompt"] = model.default_prompt(data.prompted)
    for knob in KNOBS:
        settings |= knob.resolve(system, seed, read).model_dump()
    recipe = Recipe.model_validate(settings)
    if not system.exemplars:
        return recipe
    try:
        retrieval = system.exemplars.resolve(data, recipe.wording.segments, read)
    except UserError as error:
        raise UserError(f"System '{system.name}', {error}") from None
    return recipe.model_copy(update={"exemplars": retrieval})


def _model_of(system: SystemSpec, shared: ModelSpec | None) -> ModelSpec:
    keys = (system.model or SystemModel()).over(shared)
    if not keys.get("name"):
        raise UserError(f"The system '{system.name}' needs a model: add [model] with its name.")
    return ModelSpec.from_dict(keys, f"System '{system.name}', model")


def check_unprompted(name: str, recipe: Recipe, unprompted: Collection[str]) -> None:
    """Refuse a prompt that holds a segment which the model is not to read."""
    for key, segments in recipe.model.segments_by_key.items():
        for segment in segments:
            if segment in unprompted:
                raise UserError(
                    f"System '{name}', model.{key}: holds '{segment}', which data.unprompted keeps from it."
                )


def check_layout(recipe: Recipe, read_by_model: Collection[str]) -> None:
    """Refuse a fine-tuned model whose own layout holds other segments than the default prompt would."""
    if recipe.model.prompt:
        return
    meant = recipe.wording.segments
    for segment in meant:
        if segment not in read_by_model:
            raise UserError(
                f"The fine-tuned model has no place for the segment '{segment}'. Add it to data.unprompted, or set "
                "model.prompt."
            )
    for segment in read_by_model:
        if segment not in (*meant, PROMPT):
            raise UserError(f"The fine-tuned model always reads '{segment}', so data.unprompted cannot name it.")


def check_segments(name: str, recipe: Recipe, segments: list[str]) -> None:
    """Refuse a system that names a segment which the data lacks."""
    segments = recipe.segments_given(segments)
    try:
        for knob in recipe.knobs():
            knob.check_segments(segments)
        for key, named in recipe.model.segments_by_key.items():
            require_known(f"model.{key}", named, segments)
    except UserError as error:
        raise UserError(f"System '{name}', {error}") from None


def check_contexts(name: str, recipe: Recipe, contexts: Sequence[Item]) -> None:
    """Refuse a knob that can act on none of them."""
    _check_passages(name, recipe, contexts)
    try:
        for knob in recipe.knobs():
            knob.check_contexts(contexts)
    except UserError as error:
        raise UserError(f"System '{name}', {error}") from None


def _check_passages(name: str, recipe: Recipe, contexts: Sequence[Item]) -> None:
    """Refuse a bias on a passage that no context has."""
    if recipe.model.turns and HISTORY in recipe.passages:
        raise UserError(f"System '{name}', model.turns: '{HISTORY}' holds passages. Add it to data.turns.")
    for label in recipe.bias:
        segment, number = segment_of(label), passage_number(label)
        if number is None:
            continue
        if segment not in recipe.wording.passages:
            raise UserError(
                f"System '{name}', bias.{label}: the model reads no passages in '{segment}'. Bias the segment whole, "
                "or name it in data.passages."
            )
        most = max(recipe.passage_count(context, segment) for context in contexts)
        if number > most:
            raise UserError(f"System '{name}', bias.{label}: no context has more than {most} in '{segment}'.")


def idle_knobs(recipe: Recipe, contexts: Sequence[Item]) -> Iterator[Objection]:
    """What to tell the user. It is no refusal, since a sweep may pass through such a setting."""
    for knob in recipe.knobs():
        yield from knob.idle_in(contexts)
    if recipe.layers or recipe.heads:
        return
    acting = [("copy_gate", segment) for segment, gate in recipe.copy_gate.items() if gate]
    if recipe.entities:
        acting.append(("entities", recipe.entities.segment))
    for key, segment in acting:
        if recipe.bias.get(segment) == 0:
            yield Objection((key,), f"bias.{segment} is 0, which hides that segment, so '{key}' does nothing.")


def refuse_idle_limits(name: str, recipe: Recipe) -> None:
    """For a new or changed system. A stored one may have such keys, and has to run again."""
    for key in ("layers", "heads"):
        if getattr(recipe, key) and not (recipe.bias or recipe.control or recipe.entities):
            raise UserError(
                f"System '{name}': '{key}' only limits where bias, control or entities acts, and it has none. "
                f"Add one, or remove '{key}'."
            )
