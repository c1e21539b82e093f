"""Getting a model and its tokenizer from transformers."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging

from knoblab_core.errors import UserError
from knoblab_generation.engine.checkpoint import Source, is_folder
from knoblab_generation.engine.families import FAMILIES

logging.set_verbosity_error()
logging.disable_progress_bar()


def load_pretrained(source: Source, dtype: torch.dtype) -> tuple[Any, Any]:
    """From safetensors, and with no remote code."""
    options: dict[str, Any] = {"trust_remote_code": False}
    if not is_folder(source.name):
        options["revision"] = source.revision
    try:
        config = AutoConfig.from_pretrained(source.name, **options)
        if config.model_type not in FAMILIES:
            raise UserError(
                f"'{source.name}' is a {config.model_type} model. Supported families: {', '.join(FAMILIES)}."
            )
        kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        model = kind.from_pretrained(source.name, dtype=dtype, use_safetensors=True, **options)
        return model, AutoTokenizer.from_pretrained(source.name, **options)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load the model '{source.name}': {error}") from None


def chat_frame(tokenizer: Any) -> tuple[list[int], list[int]] | None:
    """The tokens that a chat template puts before and after a user's message."""
    if not tokenizer.chat_template:
        return None
    message = [{"role": "user", "content": "\ue000"}]
    # Some templates print today's date, which would make a response depend on the day.
    text = tokenizer.apply_chat_template(message, tokenize=False, add_generation_prompt=True, date_string="1 Jan 2025")
    before, after = tokenizer(text.split("\ue000"), add_special_tokens=False)["input_ids"]
    return before, after
