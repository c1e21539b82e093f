"""Fine-tuning as users ask for it, from the command line or as a job."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from knoblab_core.errors import UserError
from knoblab_core.schema import Name, Schema
from knoblab_generation.backends.checkpoint import TrainingRecord, pin
from knoblab_generation.data.contexts import Item, Read, read_contexts
from knoblab_generation.data.subsets import shuffled
from knoblab_generation.settings import MAX_RESPONSE_TOKENS, Segments, Training
from knoblab_generation.spec import DataSpec, FileName

Example = tuple[Segments, str]  # a context and its human response

HELD_OUT = 20  # without a validation file, one context in this many is held out


class TrainingColumns(Schema):
    """Of the training file, and of the validation file."""

    id: Name | None = None
    history: Name = "history"
    knowledge: Name = "knowledge"
    response: Name = "response"


class Finetuning(Schema):
    model: FileName = "facebook/bart-base"
    train: FileName
    valid: FileName | None = None
    columns: TrainingColumns = TrainingColumns()
    quotes: bool = True  # as in an experiment's [data]
    max_examples: int | None = Field(None, ge=1)
    max_valid: int = Field(1000, ge=1)
    training: Training = Training()


def examples(plan: Finetuning, read: Read) -> tuple[list[Example], list[Example]]:
    """Those to train on, and those to validate on."""
    train = _read_examples(plan.train, plan, read)
    if plan.valid:
        valid = _read_examples(plan.valid, plan, read)[: plan.max_valid]
    else:
        held_out = min(max(len(train) // HELD_OUT, 1), plan.max_valid)
        valid = train[:held_out]
        train = train[held_out:]
    return train[: plan.max_examples], valid


def notes(plan: Finetuning, read: Read, record: TrainingRecord) -> list[str]:
    """On what the perplexity rests on, and what the training left out."""
    found = [f"Examples that it was validated on: {record.results['validated']:,.0f}."]
    for path in dict.fromkeys(filter(None, [plan.train, plan.valid])):
        if skipped := sum(not item.reference for item in _read_contexts(path, plan, read)):
            found.append(f"Contexts in {path} that were skipped, having no human response: {skipped:,}.")
    if cut := record.results["cut"]:
        found.append(f"Responses that were cut at {MAX_RESPONSE_TOKENS} tokens: {cut:,.0f}.")
    return found


def _read_contexts(path: str, plan: Finetuning, read: Read) -> list[Item]:
    columns = plan.columns
    segments = {"history": columns.history, "knowledge": columns.knowledge}
    data = DataSpec(path=[path], id=columns.id, segments=segments, response=columns.response, quotes=plan.quotes)
    return read_contexts(data, read)


def _read_examples(path: str, plan: Finetuning, read: Read) -> list[Example]:
    """The contexts that have a human response, shuffled."""
    items = _read_contexts(path, plan, read)
    answered = {item.item_id: (item.segments, item.reference) for item in items if item.reference}
    if len(answered) < 2:
        raise UserError(
            f"{path}: fine-tuning needs at least two contexts with a human response in '{plan.columns.response}'."
        )
    return [answered[item_id] for item_id in shuffled(answered, plan.training.seed, "training")]


def run(plan: Finetuning, read: Read, out: Path, device: str, progress: Callable[[int, int], None]) -> TrainingRecord:
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} already holds files. Choose another folder, or remove it.")
    train, valid = examples(plan, read)
    base = pin(plan.model)
    # Checkpoints are resumed only by a run with the same model, data and settings. The time cap is per run.
    identity = json.dumps([base.revision, train, valid, plan.training.model_dump(exclude={"max_minutes"})])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    work = out.with_name(f"{out.name}.training-{digest}")

    from knoblab_generation.backends.hardware import best_device
    from knoblab_generation.training.trainer import finetune

    return finetune(base, train, valid, plan.training, work, out, best_device(device), progress)
