"""Where each token stands in the text that it decodes to. It needs no offsets, which some tokenizers do not give."""

from collections.abc import Callable, Sequence

Detokenize = Callable[[Sequence[int]], str]


def token_spans(ids: Sequence[int], detokenize: Detokenize) -> list[tuple[int, int]]:
    """Each token's start and end in `detokenize(ids)`. Tokens that only make a character together share its span."""
    whole = detokenize(ids)
    spans: list[tuple[int, int]] = []
    position = 0
    lead_in = 0  # the first of the tokens that were placed last. A token's space shows only after another token
    for end in range(1, len(ids) + 1):
        placed = len(spans)
        added = detokenize(ids[lead_in:end]).removeprefix(detokenize(ids[lead_in:placed]))
        if added and whole.startswith(added, position):
            spans += [(position, position + len(added))] * (end - placed)
            position += len(added)
            lead_in = placed
    return spans + [(position, len(whole))] * (len(ids) - len(spans))
