"""Fine-tuning on the paper's layout, with transformers' Trainer."""

import math
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate.state import AcceleratorState, PartialState
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import (
    DataCollatorForSeq2Seq,
    EarlyStoppingCallback,
    EvalPrediction,
    GenerationConfig,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    set_seed,
)

from knoblab_core.errors import UserError
from knoblab_generation.backends.checkpoint import RECORD_FILE, Source, TrainingRecord
from knoblab_generation.backends.hardware import has_fast_bf16, is_out_of_memory, keep_freed_memory, release_memory
from knoblab_generation.backends.pretrained import load_config, load_pretrained
from knoblab_generation.prompts.slots import Slots
from knoblab_generation.prompts.tokens import tokenize
from knoblab_generation.settings import MAX_RESPONSE_TOKENS, Segments, Training
from knoblab_generation.training.families import refuse_untrainable

Example = tuple[Segments, str]  # a context and its human response
Progress = Callable[[int, int], None]  # (steps done, steps planned)

CHECKPOINT_SECONDS = 300
IGNORED = -100  # transformers' label for padding


def finetune(
    base: Source,
    train: Sequence[Example],
    valid: Sequence[Example],
    settings: Training,
    work: Path,
    out: Path,
    device: torch.device,
    progress: Progress,
) -> TrainingRecord:
    """Train, or resume from the checkpoints in `work`. `out` appears only once the model is whole."""
    refuse_untrainable(load_config(base).model_type, base.name)
    keep_freed_memory()
    try:
        with torch.accelerator.device_index(device.index):  # accelerate puts batches on the current card
            return _train(base, train, valid, settings, work, out, device, progress)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
    finally:
        release_memory()
    raise UserError(
        f"Training '{base.name}' in batches of {settings.batch_size} does not fit in the memory of {device}. "
        "Lower the batch size, and raise the accumulation by the same factor."
    )


def _train(
    base: Source,
    train: Sequence[Example],
    valid: Sequence[Example],
    settings: Training,
    work: Path,
    out: Path,
    device: torch.device,
    progress: Progress,
) -> TrainingRecord:
    set_seed(settings.seed)
    model, tokenizer = load_pretrained(base, torch.float32, device)
    layout = _add_markers(model, tokenizer)
    trainer = Trainer(
        model,
        _arguments(settings, len(train), work, device),
        data_collator=DataCollatorForSeq2Seq(tokenizer, model, pad_to_multiple_of=8),
        train_dataset=_features(train, layout, tokenizer),
        eval_dataset=_features(valid, layout, tokenizer),
        preprocess_logits_for_metrics=_surprisal,
        compute_metrics=_perplexity,
        callbacks=[_Clock(settings.max_minutes, progress), EarlyStoppingCallback(settings.patience)],
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_whole_checkpoint(work))

    state = trainer.state
    results = {"steps": state.global_step, "epochs": state.epoch or 0, "perplexity": state.best_metric or math.nan}
    results["validated"] = len(valid)
    results["cut"] = sum(len(ids) > MAX_RESPONSE_TOKENS for ids in _response_ids([*train, *valid], tokenizer))
    record = TrainingRecord(layout=layout, base=base, settings=settings.model_dump(), results=results)
    finished = work / "finished"
    model.save_pretrained(finished)
    tokenizer.save_pretrained(finished)
    (finished / RECORD_FILE).write_text(record.model_dump_json(indent=2), encoding="utf-8")
    finished.rename(out)
    shutil.rmtree(work)
    return record


def _add_markers(model: Any, tokenizer: Any) -> Slots:
    # T5 has no start token, and its positions are relative, so gaps between slots would only push turns apart.
    layout = Slots() if model.config.model_type == "bart" else Slots(start="<knowledge>", padded=False)
    tokenizer.add_tokens([layout.start, *layout.speakers], special_tokens=True)
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(len(tokenizer))
    ids = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")
    model.generation_config = GenerationConfig(**{name: getattr(model.config, name, None) for name in ids})
    if model.config.model_type == "bart":  # every response that it is trained on begins with this token
        model.generation_config.forced_bos_token_id = model.config.bos_token_id
    return layout


def _response_ids(examples: Sequence[Example], tokenizer: Any) -> list[list[int]]:
    return list(tokenize(tokenizer, [response for _, response in examples], framed=True)["input_ids"])


def _features(examples: Sequence[Example], layout: Slots, tokenizer: Any) -> list[dict[str, list[int]]]:
    features = []
    responses = _response_ids(examples, tokenizer)
    for (context, _), response in zip(examples, responses, strict=True):
        ids, mask = layout.encode(tokenizer, context).padded(tokenizer.pad_token_id)
        features.append({"input_ids": ids, "attention_mask": mask, "labels": response[:MAX_RESPONSE_TOKENS]})
    return features


@dataclass
class _OneDevice(TrainingArguments):
    """Left to itself, the Trainer takes cuda:0, and multiplies the batch by the number of cards that it sees."""

    only_device: str = "cpu"

    @cached_property
    def _setup_devices(self) -> torch.device:
        AcceleratorState._reset_state(reset_partial_state=True)  # of an earlier training in this process
        self.distributed_state = PartialState(cpu=self.use_cpu)
        self._n_gpu = 0 if self.use_cpu else 1
        return torch.device(self.only_device)


def _arguments(settings: Training, examples: int, work: Path, device: torch.device) -> TrainingArguments:
    steps = settings.epochs * math.ceil(examples / (settings.batch_size * settings.accumulation))
    return _OneDevice(
        only_device=str(device),
        output_dir=str(work),
        per_device_train_batch_size=settings.batch_size,
        per_device_eval_batch_size=16,
        gradient_accumulation_steps=settings.accumulation,
        learning_rate=settings.learning_rate,
        max_steps=min(steps, settings.max_steps or steps),
        seed=settings.seed,
        bf16=has_fast_bf16(device),
        use_cpu=device.type == "cpu",
        eval_strategy="epoch",
        save_strategy="epoch",
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model="perplexity",
        greater_is_better=False,
        restore_callback_states_from_checkpoint=True,
        logging_strategy="no",
        disable_tqdm=True,
        report_to="none",
        dataloader_pin_memory=device.type == "cuda",
    )


def _surprisal(logits: Tensor | tuple[Tensor, ...], labels: Tensor) -> Tensor:
    scores = logits[0] if isinstance(logits, tuple) else logits
    nats = cross_entropy(scores.flatten(0, 1).float(), labels.flatten(), reduction="none")
    return nats.view_as(labels).sum(1)  # [responses]


def _perplexity(evaluation: EvalPrediction) -> dict[str, float]:
    """Its predictions are each response's surprisal."""
    tokens = np.sum(np.asarray(evaluation.label_ids) != IGNORED)
    return {"perplexity": math.exp(np.sum(evaluation.predictions) / tokens)}


def _last_whole_checkpoint(work: Path) -> str | None:
    # The Trainer writes its state last, so a folder without it was interrupted while being saved.
    whole = [state.parent for state in work.glob("checkpoint-*/trainer_state.json") if state.stat().st_size]
    if not whole:
        return None
    return str(max(whole, key=lambda folder: int(folder.name.removeprefix("checkpoint-"))))


class _Clock(TrainerCallback):
    """Reports progress, saves a checkpoint every few minutes, and stops when the time is up."""

    def __init__(self, minutes: float | None, progress: Progress) -> None:
        self.saved = time.monotonic()
        self.deadline = self.saved + 60 * (minutes or math.inf)
        self.progress = progress

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.progress(state.global_step, state.max_steps)
        now = time.monotonic()
        if now > self.deadline:
            control.should_training_stop = True
        if now > self.saved + CHECKPOINT_SECONDS:
            control.should_save = True
            self.saved = now
