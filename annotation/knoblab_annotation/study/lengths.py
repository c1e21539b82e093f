"""How much there is to read on a page, in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex

from knoblab_annotation.models import Study
from knoblab_generation.data.words import UNSPACED
from knoblab_generation.settings import Segments

LEAST_RESPONSE_WORDS = 25
HAN_WORDS = 3 / 4  # what a Chinese character counts as
LETTER_WORDS = 1 / 3  # and a letter of kana, Thai or the like
HAN = regex.compile(r"\p{Han}")
UNSPACED_LETTER = regex.compile(rf"[{UNSPACED}\N{{KATAKANA-HIRAGANA PROLONGED SOUND MARK}}]\p{{M}}*\p{{P}}*")


@dataclass(frozen=True)
class Sample:
    """A study with no `response_words` is from an earlier release. It goes on paying for words between spaces."""

    contexts: list[Segments]
    response_words: float | None

    def fixed_by(self, study: Study | None) -> Sample:
        """The length of responses stays what it was once anyone has come to rate."""
        if study and (study.response_words is None or study.raters.exists()):
            return replace(self, response_words=study.response_words)
        return self

    def context_words(self, shown: Sequence[str]) -> float:
        texts = [str(segments[name]) for segments in self.contexts for name in shown]
        if self.response_words is None:
            return sum(len(text.split()) for text in texts) / len(self.contexts)
        return sum(words_in(text) for text in texts) / len(self.contexts)


def words_in(text: str) -> float:
    spaced, letters = UNSPACED_LETTER.subn(" ", text)
    han = len(HAN.findall(text))
    return float(len(spaced.split()) + han * HAN_WORDS + (letters - han) * LETTER_WORDS)
