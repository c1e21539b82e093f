"""Where each token stands in the text that it decodes to. It needs no offsets, which some tokenizers do not give."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple


class TokenSpans(NamedTuple):
    """In characters. Tokens that only make a character together share its span."""

    starts: list[int]
    ends: list[int]

    def covering(self, start: int, end: int) -> slice:
        """The tokens that hold any of these characters."""
        return slice(bisect_right(self.ends, start), bisect_left(self.starts, end))


def token_spans(ids: Sequence[int], detokenize: Callable[[Sequence[int]], str]) -> TokenSpans:
    """Within `detokenize(ids)`."""
    whole = detokenize(ids)
    spans = TokenSpans([], [])
    position = 0
    lead_in = 0  # the first of the tokens that were placed last. A token's space shows only after another token
    for end in range(1, len(ids) + 1):
        placed = len(spans.starts)
        added = detokenize(ids[lead_in:end]).removeprefix(detokenize(ids[lead_in:placed]))
        if added and whole.startswith(added, position):
            spans.starts.extend([position] * (end - placed))
            position += len(added)
            spans.ends.extend([position] * (end - placed))
            lead_in = placed
    return spans
