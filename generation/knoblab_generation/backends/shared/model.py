"""A loaded model: text in, text out."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import torch

from knoblab_core.errors import UserError
from knoblab_generation.backends.base import Generated, Surprisal, Trace
from knoblab_generation.backends.checkpoint import Source, training_record
from knoblab_generation.backends.hardware import keep_freed_memory
from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.shared.answers import Continuation
from knoblab_generation.backends.shared.batches import BatchedDecoder
from knoblab_generation.backends.shared.choosers import Sampler, TeacherForcing
from knoblab_generation.backends.shared.shape import Shape
from knoblab_generation.backends.shared.steps import Request
from knoblab_generation.backends.shared.vocabulary import ResponseVocabulary
from knoblab_generation.knobs.effects import Effects, Finish
from knoblab_generation.prompts.chat import chat_frame
from knoblab_generation.prompts.templates import Template
from knoblab_generation.prompts.tokens import Layout, Tokens, tokenize, without_special
from knoblab_generation.prompts.wording import DEFAULT_TEMPLATE, Wording
from knoblab_generation.settings import PROMPT, Decoding, Segments
from knoblab_generation.spec import Recipe

MAX_REFERENCE_TOKENS = 256  # that perplexity is taken over
FORMAT_1_LLAMA_POSITIONS = 4096  # see `Recipe.prompt_format`
PROBE: Segments = {"history": ["Do you like tea?"], "knowledge": "Tea comes from China."}


class Draw(NamedTuple):
    """One response to generate."""

    prompt: int
    system: int
    stream: int


class GivenText(NamedTuple):
    """One response to score."""

    prompt: int
    system: int
    text: str


class Written(NamedTuple):
    """One response, as tokens."""

    ids: list[int]
    attention: Sequence[dict[str, float]]  # to each segment, at each step. It is empty unless traced.


class LoadedModel(ABC):
    """All that concerns text. A back end's subclass brings the network, and sets `shape`, `start` and `decode`."""

    backend: ClassVar[str]  # its name
    shape: Shape
    start: list[int]  # what the decoder of an encoder-decoder model begins with
    decode: BatchedDecoder

    def __init__(self, source: Source, precision: str, pretrained: Any, tokenizer: Any) -> None:
        self.source = source
        self.precision = precision
        self.device: torch.device = pretrained.device
        self.tokenizer = tokenizer
        self.family: str = pretrained.config.model_type
        self.record = training_record(source.name)
        self.mean_encodings: dict[str, torch.Tensor] = {}
        self.mean_states: dict[tuple[tuple[str, ...], int], torch.Tensor] = {}  # by replies and layer
        if self.record and self.family == "bart":  # every response that it was fine-tuned on began with <s>
            pretrained.generation_config.forced_bos_token_id = pretrained.config.bos_token_id

        has_encoder = pretrained.config.is_encoder_decoder
        self.frame = None if has_encoder else chat_frame(tokenizer)
        # A plain language model would write the rest of the dialogue too, so its response ends with the line.
        self.ends_at_newline = not has_encoder and self.frame is None
        self.ends: list[int] = self._newline_tokens() if self.ends_at_newline else []  # subclasses put theirs first
        keep_freed_memory()

    @abstractmethod
    def encode(self, prompts: Sequence[Prompt]) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Yields indices of prompts, and the encoder's output for their tokens, end to end."""

    @abstractmethod
    def open_other(self, source: Source) -> "LoadedModel":
        """Another checkpoint, on the same back end and device and in the same precision."""

    def for_recipe(self, recipe: Recipe) -> "LoadedModel":
        """The model as this system runs it. A stored system goes on as it began."""
        return self

    def layout(self, recipe: Recipe | None = None) -> Layout:
        """With no recipe, that of a system which sets nothing."""
        if self.record and (recipe is None or recipe.model.prompt is None):
            return recipe.slots(self.record.layout) if recipe else self.record.layout
        if recipe is None:
            return Template(Wording(DEFAULT_TEMPLATE), self._input_room(self.shape.max_positions, 0), self.frame)
        positions = self.shape.max_positions
        if recipe.prompt_format == 1 and self.family == "llama":
            positions = min(positions, FORMAT_1_LLAMA_POSITIONS)
        room = self._input_room(positions, recipe.decoding.max_new_tokens)
        return Template(recipe.wording, room, self.frame, prompt_format=recipe.prompt_format)

    def _input_room(self, positions: int, new_tokens: int) -> int:
        """Without an encoder, the response takes its positions from the same supply."""
        if self.shape.has_encoder:
            return positions
        return positions - max(new_tokens, MAX_REFERENCE_TOKENS)

    def generate(
        self,
        prompts: Sequence[Prompt],
        effects: Sequence[Effects],
        draws: Sequence[Draw],
        decoding: Decoding,
        traced: bool = False,
    ) -> list[Generated]:
        responses = []
        for draw, (ids, attention) in zip(draws, self.write(prompts, effects, draws, decoding, traced), strict=True):
            constraint = effects[draw.system].constraint
            dropped, cut_short = constraint.finish(ids, decoding.max_new_tokens) if constraint else Finish()
            shown = {step: token for step, token in enumerate(ids) if step not in dropped}
            response = Generated(
                text=self.tokenizer.decode(list(shown.values()), skip_special_tokens=True).strip(),
                input_truncated=prompts[draw.prompt].tokens.truncated,
                cut_off=cut_short or len(ids) == decoding.max_new_tokens,
                trace=self._trace(shown, attention) if traced else [],
            )
            responses.append(response)
        return responses

    def write(
        self,
        prompts: Sequence[Prompt],
        effects: Sequence[Effects],
        draws: Sequence[Draw],
        decoding: Decoding,
        traced: bool,
    ) -> list[Written]:
        if decoding.beams > 1:
            raise UserError("Beam search needs the general back end.")
        openings = [self.start or prompts[draw.prompt].tokens.ids for draw in draws]
        constraints = [effects[draw.system].constraint for draw in draws]
        sampler = Sampler(decoding, [draw.stream for draw in draws], openings, constraints, traced)
        requests = [Request(draw.prompt, draw.system, decoding.max_new_tokens) for draw in draws]
        written = self.decode(prompts, effects, requests, sampler, traced)
        return [Written(ids, list(sampler.attention[index].values())) for index, ids in enumerate(written)]

    def surprisal(
        self, prompts: Sequence[Prompt], effects: Sequence[Effects], texts: Sequence[GivenText]
    ) -> list[Surprisal]:
        max_tokens = min(MAX_REFERENCE_TOKENS, self.shape.max_positions - self.shape.start_tokens)
        targets = [ids[:max_tokens] for ids in self.as_responses([given.text for given in texts])]
        requests = [Request(given.prompt, given.system, len(ids)) for given, ids in zip(texts, targets, strict=True)]
        teacher = TeacherForcing(targets, max_tokens)
        self.decode(prompts, effects, requests, teacher)
        return [Surprisal(float(nats.sum()), len(ids)) for nats, ids in zip(teacher.nats, targets, strict=True)]

    def log_probabilities(self, continuations: Sequence[Continuation]) -> list[float]:
        """Of each answer after its prompt. A prompt is read once for all its answers."""
        if not continuations:
            return []
        index_of: dict[tuple[int, ...], int] = {}
        requests = []
        for prompt, answer in continuations:
            index = index_of.setdefault(tuple(prompt), len(index_of))
            requests.append(Request(index, system=0, max_tokens=len(answer)))
        prompts = [Prompt(Tokens(list(ids), list(range(len(ids))), [PROMPT] * len(ids))) for ids in index_of]
        answers = [continuation.answer for continuation in continuations]
        teacher = TeacherForcing(answers, max(map(len, answers)))
        self.decode(prompts, [Effects()], requests, teacher)
        return [-float(nats.sum()) for nats in teacher.nats]

    @cached_property
    def vocabulary(self) -> ResponseVocabulary:
        opening = " " if self.ends_at_newline else ""
        return ResponseVocabulary(self.tokenizer, self._split_as_written, self.ends, opening)

    @cached_property
    def vocabulary_hash(self) -> str:
        """Equal for models that split text alike, whatever special tokens were added to them."""
        pieces = self.tokenizer.get_vocab().keys() - self.tokenizer.get_added_vocab().keys()
        return hashlib.sha256(json.dumps(sorted(pieces)).encode()).hexdigest()

    @cached_property
    def only_repeats(self) -> bool:
        """Whether it answers a prompt by saying it again, as a model does that has only learnt to mend text."""
        prompt = Prompt(self.layout().encode(self.tokenizer, PROBE))
        greedy = Decoding(temperature=0, max_new_tokens=5)
        [reply] = self.generate([prompt], [Effects()], [Draw(prompt=0, system=0, stream=0)], greedy)
        return len(reply.text.split()) > 2 and reply.text in DEFAULT_TEMPLATE

    def as_responses(self, texts: Sequence[str]) -> list[list[int]]:
        """The tokens with which this model would write each text, and end it."""
        if self.ends_at_newline:
            lines = [f" {' '.join(text.split())}\n" for text in texts]
            return list(tokenize(self.tokenizer, lines)["input_ids"])
        end = self.ends[:1]
        return [ids + end for ids in self._split_as_written(texts)]

    def _split_as_written(self, texts: Sequence[str]) -> list[list[int]]:
        """A tokenizer for one pair of languages, such as Marian's, splits each by a model of its own."""
        if is_multilingual(self.tokenizer):  # one model splits them all, and it may not know which one is written
            return tokenize(self.tokenizer, texts)["input_ids"]
        split = self.tokenizer(
            text_target=list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return without_special(self.tokenizer, split["input_ids"])

    def _newline_tokens(self) -> list[int]:
        texts = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])
        return [token for token, text in enumerate(texts) if "\n" in text]

    def _trace(self, tokens: dict[int, int], attention: Sequence[dict[str, float]]) -> Trace:
        return [(self.tokenizer.decode([token]), attention[step]) for step, token in tokens.items()]


def is_multilingual(tokenizer: Any) -> bool:
    return hasattr(tokenizer, "set_tgt_lang_special_tokens")


def end_tokens(model: Any) -> list[int]:
    """A chat model may name the token that ends a turn only in its generation settings."""
    tokens = []
    for named in (getattr(model.config, "eos_token_id", None), model.generation_config.eos_token_id):
        if isinstance(named, list):
            tokens += named
        elif named is not None:
            tokens.append(named)
    return list(dict.fromkeys(tokens))
