"""A template for the response, after neural templates (Wiseman, Shieber and Rush, 2018)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, NamedTuple

import regex
from pydantic import AfterValidator, Field, StringConstraints

from knoblab_core.errors import UserError
from knoblab_generation.knobs.base import Knob
from knoblab_generation.knobs.effects import Effects, Finish, LocalModel, Vocabulary

if TYPE_CHECKING:
    import torch
    from torch import Tensor

BRACES = re.compile(r"(\{\{|\}\}|\{\}|[{}])")
SHORTEST_GAP = 2  # tokens, since some tokenizers write the space before a word apart from it
LOWEST_LOGIT = -1e4  # for a token that a penalty forbids, in case the template leaves no other

WORD = regex.compile(r"[\p{L}\p{N}]")
STOP = r"""\p{Sentence_Terminal}["'\p{Pe}\p{Pf}]*"""
ENDS_IN_STOP = regex.compile(STOP + "$")
UNFINISHED_NUMBER = regex.compile(r"\d[.,]$")
ABBREVIATION = regex.compile(r"\b(?!I\.)(\p{Lu}|Mrs?|Ms|Dr|St)\.$")
CLAUSE_MARK = regex.compile(r"[\p{Terminal_Punctuation}\p{Pd}]")


def fixed_texts(template: str) -> list[str]:
    """The text before each gap, and that after the last."""
    texts = [""]
    for part in BRACES.split(template):
        if part in ("{", "}"):
            raise ValueError("write a gap as {} with nothing inside, and a brace of the text as {{ or }}")
        if part == "{}":
            texts.append("")
        elif part in ("{{", "}}"):
            texts[-1] += part[0]
        else:
            texts[-1] += part
    return texts


def _check(template: str) -> str:
    texts = fixed_texts(template)
    if "  " in template or template != template.strip() or len(template.splitlines()) > 1:
        raise ValueError("a template is one line, with single spaces between its words and none at its ends")
    if len(texts) == 1:
        raise ValueError("a template needs a gap for the model to fill, as in 'Did you know that {}?'")
    if not all(text.strip() for text in texts[1:-1]):
        raise ValueError("two gaps need a word or a punctuation mark between them")
    return template


TemplateText = Annotated[str, StringConstraints(max_length=1000), AfterValidator(_check)]


class ResponseTemplate(Knob):
    template: TemplateText | None = Field(None, exclude_if=lambda template: template is None)

    def check_loaded(self, model: LocalModel, max_new_tokens: int) -> None:
        if not self.template:
            return
        fewest = Filling.of(self.template, model.vocabulary).fewest_tokens(0)
        if fewest > max_new_tokens:
            raise UserError(
                f"The template takes at least {fewest} tokens, and decoding.max_new_tokens is {max_new_tokens}. "
                "Raise that, or shorten the template."
            )

    def why_no_perplexity(self) -> str | None:
        return "a template rules out the human response" if self.template else None

    def add_effects(self, effects: Effects, model: LocalModel) -> None:
        if self.template:
            effects.constraint = Filling.of(self.template, model.vocabulary)


class Fixed(NamedTuple):
    text: str
    tokens: list[int]  # without a space at its end, which is part of the gap's first token


class Place(NamedTuple):
    """How far a response has come."""

    part: int  # the last fixed text that it has begun
    to_come: list[int]  # that text's tokens which it has not written yet
    gap: Sequence[int]  # what it has written after that text
    was_cut: bool  # a gap ended for lack of room
    dropped: list[int]  # the places of marks that were in doubt, and turned out to end their gaps


class Gap(NamedTuple):
    text: str  # so far
    in_doubt: bool  # its last token may end it, or be part of a number or an abbreviation
    room: int  # how many more tokens it can have


@dataclass(frozen=True)
class Filling:
    """A `Constraint` that forces the fixed texts. All ways to end a gap count as the next text's first token."""

    fixed: list[Fixed]
    vocabulary: Vocabulary

    @classmethod
    def of(cls, template: str, vocabulary: Vocabulary) -> "Filling":
        fixed = []
        for part, text in enumerate(fixed_texts(template)):
            tokens = vocabulary.write(text.removesuffix(" "), at_start=part == 0) if text else []
            if tokens is None or set(tokens) & set(vocabulary.ends):
                raise UserError(
                    f"The model's tokenizer cannot write the template's '{text.strip()}' exactly. Reword it."
                )
            fixed.append(Fixed(text, tokens))
        return cls(fixed, vocabulary)

    def fewest_tokens(self, part: int) -> int:
        """From the start of this fixed text to the end of the response."""
        rest = self.fixed[part:]
        return sum(len(fixed.tokens) for fixed in rest) + SHORTEST_GAP * (len(rest) - 1)

    def finish(self, written: Sequence[int], max_tokens: int) -> Finish:
        place = self._place(written, max_tokens)
        return Finish(place.dropped, place.was_cut)

    def restrict(self, logits: "Tensor", written: Sequence[int], max_tokens: int) -> None:
        kinds = token_kinds(self.vocabulary, len(logits), logits.device)
        logits.clamp_(min=LOWEST_LOGIT)
        place = self._place(written, max_tokens)
        if place.to_come:
            _force(logits, place.to_come[0])
        elif place.part == len(self.fixed) - 1:
            _force(logits, self.vocabulary.ends[0])
        else:
            before, after = self.fixed[place.part : place.part + 2]
            room = max_tokens - len(written) - self.fewest_tokens(place.part + 1)
            gap = Gap(self.vocabulary.read(place.gap), self._ends_in_doubt(place.gap, after.text), room)
            _fill_gap(logits, kinds, before, gap, after)

    def _place(self, written: Sequence[int], max_tokens: int) -> Place:
        part, was_cut, dropped = 0, False, []
        gap_start = len(self.fixed[0].tokens)
        for index, token in enumerate(written):
            if index < gap_start or part == len(self.fixed) - 1:
                continue
            after = self.fixed[part + 1]
            if after.tokens[:1] != [token]:
                continue
            no_room = index + self.fewest_tokens(part + 1) == max_tokens
            gap = self.vocabulary.read(written[gap_start:index])
            settles_doubt = self._ends_in_doubt(written[gap_start:index], after.text)
            if settles_doubt:
                dropped.append(index - 1)
            raises_doubt = self._ends_in_doubt(written[gap_start : index + 1], after.text)
            if no_room or settles_doubt or (_may_end(gap, after.text) and not raises_doubt):
                part += 1
                gap_start = index + len(after.tokens)
                was_cut = was_cut or no_room
        lacking = gap_start - len(written)
        to_come = self.fixed[part].tokens[-lacking:] if lacking > 0 else []
        return Place(part, to_come, written[gap_start:], was_cut, dropped)

    def _ends_in_doubt(self, gap: Sequence[int], following: str) -> bool:
        is_bare_mark = bool(gap) and len(self.vocabulary.pieces[gap[-1]]) == 1
        return is_bare_mark and _is_doubtful(self.vocabulary.read(gap), following)


class TokenKinds(NamedTuple):
    """Each is [vocabulary], and true for the tokens of its kind."""

    ends: "Tensor"  # of a response
    breaks: "Tensor"  # of a line
    plain: "Tensor"  # with some text, and no white space but one space at the start
    spaced: "Tensor"  # with that space
    openers: "Tensor"  # that start with no punctuation, or with an opening mark after a space
    words: "Tensor"  # that end in a letter or a digit
    stops: "Tensor"  # that are only the end of a sentence
    points: "Tensor"  # that are only a full stop
    digits: "Tensor"  # that start with a digit


@lru_cache(maxsize=4)
def token_kinds(vocabulary: Vocabulary, size: int, device: "torch.device") -> TokenKinds:
    import torch

    pieces = [*vocabulary.pieces[:size], *[""] * (size - len(vocabulary.pieces))]

    def matching(pattern: str) -> "Tensor":
        matches = regex.compile(pattern, regex.DOTALL).fullmatch
        return torch.tensor([bool(matches(piece)) for piece in pieces], device=device)

    ends = torch.zeros(size, dtype=torch.bool, device=device)
    ends[list(vocabulary.ends)] = True
    return TokenKinds(
        ends=ends,
        breaks=matching(r".*\n.*"),
        plain=matching(r" | ?[^\s\p{Cc}]+") & ~ends,
        spaced=matching(r" .*"),
        openers=matching(r' | ?[^\s\p{P}].*| ["#\p{Ps}\p{Pi}].*'),
        words=matching(r".*[\p{L}\p{N}]"),
        stops=matching(r" ?\p{P}*" + STOP),
        points=matching(r"\."),
        digits=matching(r"\d.*"),
    )


def _fill_gap(logits: "Tensor", kinds: TokenKinds, before: Fixed, gap: Gap, after: Fixed) -> None:
    if gap.room == 0:
        _force(logits, after.tokens[0])
        return
    allowed = kinds.plain.clone()
    if not gap.text.strip():
        allowed &= kinds.openers
    if not gap.text and before.text:
        allowed &= kinds.spaced == before.text.endswith(" ")
    if gap.text[-1:].isspace():
        allowed &= ~kinds.spaced
    may_end = gap.in_doubt or _may_end(gap.text, after.text)
    if gap.room == 1 and (after.text or not may_end):
        allowed &= kinds.words  # so that the gap may end after it

    if after.text:
        endings = _endings(kinds, gap, after.text)
        allowed &= ~endings
        if may_end:
            endings[after.tokens[0]] = True
            logits[after.tokens[0]] = logits.masked_fill(~endings, -float("inf")).float().logsumexp(0)
            allowed[after.tokens[0]] = True
    elif may_end:
        allowed |= kinds.ends
    logits.masked_fill_(~allowed, -float("inf"))


def _endings(kinds: TokenKinds, gap: Gap, following: str) -> "Tensor":
    """The tokens by which the model shows that it has finished a gap."""
    if gap.in_doubt and UNFINISHED_NUMBER.search(gap.text):
        return ~kinds.digits
    endings = kinds.ends | kinds.breaks
    if not _starts_sentence(following):
        endings |= kinds.stops
    if gap.room > 1 and not following.startswith(".") and _is_doubtful(gap.text + ".", following):
        endings &= ~kinds.points
    if ENDS_IN_STOP.search(gap.text) and not ABBREVIATION.search(gap.text) and _may_end(gap.text, following):
        endings |= kinds.spaced
    return endings


def _starts_sentence(following: str) -> bool:
    """If it does, the gap keeps its own full stop."""
    return following.startswith(" ") and following[1].isupper()


def _is_doubtful(gap: str, following: str) -> bool:
    """Whether its last mark would end it, were it not that a number or an abbreviation may go on, as in 3.5."""
    if not following or _starts_sentence(following) or gap[-1:] not in (".", following[0]):
        return False
    return bool(UNFINISHED_NUMBER.search(gap) or ABBREVIATION.search(gap))


def _may_end(gap: str, following: str) -> bool:
    """Whether it has a word, and the following text would double no space or punctuation."""
    if not WORD.search(gap) or gap[-1].isspace():
        return False
    last, first = gap[-1], following.lstrip()[:1]
    if CLAUSE_MARK.match(last) and CLAUSE_MARK.match(first):
        return False
    return last != first or bool(WORD.match(last))


def _force(logits: "Tensor", token: int) -> None:
    """It keeps its score, so that beam search prefers a gap which the fixed text follows well."""
    logits[:token] = -float("inf")
    logits[token + 1 :] = -float("inf")
