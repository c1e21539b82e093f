"""Finding a text's names and numbers by capitals and digits alone, and finding them again in another text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

Phrase = tuple[str, ...]  # a name or a number, as its words

WORD = regex.compile(
    r"""
    \[\d+\] (*SKIP)(*FAIL)  # the number of a passage is no word
    | (?: [\p{Cased}\p{M}\d] | (?<=\d)[.,:](?=\d) )+
    | \p{Lo}[\p{Lo}\p{M}]*  # scripts without case may leave no space beside a number
    """,
    regex.VERBOSE,
)
CAPITAL = regex.compile(r"[\p{Lu}\p{Lt}]")
DIGIT = regex.compile(r"\d")
SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…:\n]")
WITHIN_NAME = regex.compile(r"\p{Zs}+|[-'\u2019&]")
ABBREVIATION = regex.compile(r"\p{Lu}|Mrs?|Ms|Dr|St|Mt")
# They often stand capitalised right before a name, as in "When Obama spoke".
COMMON_WORDS = regex.compile(
    "I|A|An|The|This|That|These|Those|My|Your|His|Her|Its|Our|Their|Some|Many|Most|All|Both|Each|Every|No|Yes|"
    "In|On|At|By|For|From|To|With|Of|As|After|Before|During|Since|Until|Like|Unlike|Despite|Under|About|"
    "And|But|Or|So|If|When|While|Although|Though|Because|Then|Also|Even|Only|Today|Yesterday|"
    "What|Who|Why|How|Where|Which|Is|Are|Was|Were|Do|Does|Did|Has|Have|Can|It|He|She|We|They|You|There"
)


class Occurrence(NamedTuple):
    phrase: Phrase
    start: int  # in characters
    end: int


class _Word(NamedTuple):
    gap: str  # since the word before
    text: str
    is_first: bool

    @property
    def may_be_name(self) -> bool:
        return bool(CAPITAL.search(self.text)) and not COMMON_WORDS.fullmatch(self.text)

    @property
    def opens_sentence(self) -> bool:
        return self.is_first or bool(SENTENCE_END.search(self.gap))


def words_of(text: str) -> Phrase:
    return tuple(WORD.findall(text))


def names_and_numbers(text: str) -> list[str]:
    """As they are written, and each once.

    A name is a run of words with capitals. One capital letter is none, and nor is a word whose only capital opens a
    sentence. A number is any other word with a digit.
    """
    found = []
    for first, *rest in _runs(text):
        written = first.text + "".join(word.gap + word.text for word in rest)
        is_name = first.may_be_name and len(written) > 1 and not first.opens_sentence
        if is_name or CAPITAL.search(written, 1) or DIGIT.search(written):
            found.append(written)
    return list(dict.fromkeys(found))


class PhraseFinder:
    """Finds whole words only. Where phrases overlap, the first and longest counts."""

    def __init__(self, phrases: Iterable[Phrase], ignore_case: bool = False) -> None:
        """With `ignore_case`, a phrase in capitals still keeps its case: "us" is not "US"."""
        self.ignore_case = ignore_case
        self.by_first_word: dict[str, list[Phrase]] = {}
        for phrase in sorted(phrases, key=len, reverse=True):
            self.by_first_word.setdefault(phrase[0].casefold(), []).append(phrase)

    def find(self, text: str) -> Iterator[Occurrence]:
        matches = list(WORD.finditer(text))
        words = tuple(match[0] for match in matches)
        taken_until = 0
        for first, word in enumerate(words):
            for phrase in self.by_first_word.get(word.casefold(), ()):
                end = first + len(phrase)
                if first >= taken_until and self._is_same(phrase, words[first:end]):
                    yield Occurrence(phrase, matches[first].start(), matches[end - 1].end())
                    taken_until = end

    def _is_same(self, phrase: Phrase, words: Phrase) -> bool:
        wanted, found = " ".join(phrase), " ".join(words)
        if self.ignore_case and not wanted.isupper():
            return wanted.casefold() == found.casefold()
        return wanted == found


def _runs(text: str) -> list[list[_Word]]:
    """Neighbouring words with capitals form one run, and any other word its own."""
    runs: list[list[_Word]] = []
    end = 0
    for match in WORD.finditer(text):
        word = _Word(gap=text[end : match.start()], text=match[0], is_first=not runs)
        if runs and _are_one_name(runs[-1][-1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
        end = match.end()
    return runs


def _are_one_name(first: _Word, second: _Word) -> bool:
    if not first.may_be_name or not second.may_be_name:
        return False
    if ABBREVIATION.fullmatch(first.text) and second.gap in (".", ". "):
        return True
    return bool(WITHIN_NAME.fullmatch(second.gap))
