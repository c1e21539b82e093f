"""A model's tokens as pieces of a response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from knoblab_generation.prompts.tokens import tokenize

# Tokenizers treat the start of a text specially, so the middle of one is read and written after one of these.
LEAD_INS = ("the", "1")


@dataclass(eq=False)
class ResponseVocabulary:
    """A `Vocabulary` to knobs."""

    tokenizer: Any
    split: Callable[[Sequence[str]], list[list[int]]]  # texts -> the tokens with which the model writes them
    ends: Sequence[int]
    opening: str  # what a response has before its first word

    @cached_property
    def pieces(self) -> list[str]:
        return self._read([[token] for token in range(len(self.tokenizer))])

    def read(self, tokens: Sequence[int]) -> str:
        return self._read([tokens])[0]

    def write(self, text: str, at_start: bool) -> list[int] | None:
        if at_start:
            [tokens] = self.split([self.opening + text])
            return tokens if self.tokenizer.decode(tokens, skip_special_tokens=True).strip() == text else None
        for lead_in in LEAD_INS:
            before, together = self.split([lead_in, lead_in + text])
            tokens = together[len(before) :]
            if self.read(tokens) == text:
                return tokens
        return None

    def tokenize(self, text: str) -> list[int]:
        return tokenize(self.tokenizer, [text])["input_ids"][0]

    def detokenize(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False))

    @cached_property
    def _lead_in(self) -> list[int]:
        return self.split(LEAD_INS[:1])[0]

    def _read(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        led_in = [[*self._lead_in, *tokens] for tokens in [(), *sequences]]
        lead_in, *texts = self.tokenizer.batch_decode(led_in, skip_special_tokens=True)
        return [text.removeprefix(lead_in) for text in texts]
