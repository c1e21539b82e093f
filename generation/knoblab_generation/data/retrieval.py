"""Finding the examples that are nearest to a context: the cosine of TF-IDF vectors, over words of any script."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from knoblab_generation.data.cells import as_texts
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.words import words

DECIMALS = 9  # similarities that are equal but for rounding are ties

Mark = tuple[str, str]  # its kind, and a group's name or a text's words


class Match(NamedTuple):
    example: Item
    similarity: float


class Pool:
    """Examples, compared with contexts on these segments alone. `turns` are those of them that are dialogues."""

    def __init__(self, examples: Sequence[Item], segments: Sequence[str], turns: Sequence[str]) -> None:
        self.examples = examples
        self.segments = segments
        self.turns = turns
        self.marked: dict[Mark, list[int]] = defaultdict(list)
        for place, example in enumerate(examples):
            for mark in set(self._marks(example, slice(None, -1))):
                self.marked[mark].append(place)

    def nearest(self, context: Item, count: int) -> list[Match]:
        """The nearest first. Ties go to the earlier in the file."""
        import numpy as np

        vectorizer, postings = self._index
        similarities = (vectorizer.transform([context]) @ postings).toarray()[0].round(DECIMALS)
        similarities[list(self._barred(context))] = -1
        places = np.argsort(-similarities, kind="stable")[:count]
        return [Match(self.examples[place], float(similarities[place])) for place in places if similarities[place] >= 0]

    def eligible(self, context: Item) -> int:
        return len(self.examples) - len(self._barred(context))

    def partial_copy(self, context: Item) -> Item | None:
        """An example that is not barred, though it is this context and its response, with a segment left empty."""
        for place in self._incomplete.get(_plain([context.reference]), ()):
            pairs = zip(self._wordings(self.examples[place]), self._wordings(context), strict=True)
            if all(its in ("", own) for its, own in pairs) and place not in self._barred(context):
                return self.examples[place]
        return None

    @cached_property
    def empty_segments(self) -> list[str]:
        """Those that no example has a word in."""
        return [
            name
            for name in self.segments
            if not any(_plain(as_texts(example.segments[name])) for example in self.examples)
        ]

    @cached_property
    def _incomplete(self) -> dict[str, list[int]]:
        """The places of the examples that have some segments and lack others, by their response's words."""
        places = defaultdict(list)
        for place, example in enumerate(self.examples):
            filled = [any(as_texts(example.segments[name])) for name in self.segments]
            if any(filled) and not all(filled) and (response := _plain([example.reference])):
                places[response].append(place)
        return places

    def _wordings(self, item: Item) -> list[str]:
        return [_plain(as_texts(item.segments[name])) for name in self.segments]

    @cached_property
    def always_eligible(self) -> int:
        """At least so many, whatever the context."""
        largest: dict[str, int] = defaultdict(int)
        for (kind, _), places in self.marked.items():
            largest[kind] = max(largest[kind], len(places))
        return len(self.examples) - sum(largest.values())

    def _barred(self, context: Item) -> set[int]:
        """Those that may give its human response away."""
        return {place for mark in self._marks(context, slice(-1, None)) for place in self.marked.get(mark, ())}

    def _marks(self, item: Item, turns: slice) -> Iterator[Mark]:
        """An example that shares one with a context is barred from it. Ids are none: two files may number alike.

        Without groups, the rest of a context's dialogue is known by going on from its last turn.
        """
        yield "same words", "\n".join(self._wordings(item))
        if item.group:
            yield "group", item.group
            return
        for name in self.turns:
            for turn in as_texts(item.segments[name])[turns]:
                yield f"turn of {name}", _plain([turn])

    @cached_property
    def _index(self) -> tuple[Any, Any]:
        """The vectorizer, and its weights: [words, examples]."""
        from sklearn.feature_extraction.text import TfidfVectorizer  # it takes a second to import

        vectorizer = TfidfVectorizer(analyzer=self._words, sublinear_tf=True)
        return vectorizer, vectorizer.fit_transform(self.examples).T.tocsr()

    def _words(self, item: Item) -> list[str]:
        return [word for name in self.segments for text in as_texts(item.segments[name]) for word in words(text)]

    @cached_property
    def has_words(self) -> bool:
        return any(map(self._words, self.examples))


def _plain(texts: Sequence[str]) -> str:
    """Whatever the letter case, punctuation and spacing."""
    return " ".join(word for text in texts for word in words(text))
