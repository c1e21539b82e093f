"""Weights on single tokens of the input, which depend on what each prefix has written."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.shared.steps import Indices
from knoblab_generation.knobs.effects import Effects, TokenWeights


class _Prefix(NamedTuple):
    weights: TokenWeights
    first_column: int
    written: tuple[int, ...] = ()


class TokenMasks:
    """Of a batch's live prefixes. At first there is one for each of `pairs`: indices of a prompt and a system."""

    def __init__(
        self, prompts: Sequence[Prompt], effects: Sequence[Effects], pairs: Indices, first_columns: Indices, width: int
    ) -> None:
        """A prefix attends to `width` columns, and its prompt's tokens begin at its own of `first_columns`."""
        self.width = width
        self.prefixes: list[_Prefix | None] = []  # None for a system that has no such mask
        for (prompt, system), first_column in zip(pairs, first_columns, strict=True):
            mask, own = effects[system].token_mask, prompts[prompt]
            self.prefixes.append(_Prefix(mask(own.context, own.tokens), first_column) if mask else None)
        self.is_used = any(self.prefixes)

    def extend(self, parent: Indices, tokens: Indices) -> None:
        """The next step's prefix i is this step's `parent[i]` followed by `tokens[i]`."""
        if self.is_used:
            parents = [self.prefixes[index] for index in parent]
            self.prefixes = [
                old._replace(written=(*old.written, token)) if old else None
                for old, token in zip(parents, tokens.tolist(), strict=True)
            ]

    def log_weights(self) -> NDArray[np.float32] | None:
        """[prefixes, width]. None, if no system has such a mask."""
        if not self.is_used:
            return None
        # Without an encoder, a prompt's last token is not among the columns, and may lie just beyond them.
        weights = np.ones((len(self.prefixes), self.width + 1))
        for row, prefix in zip(weights, self.prefixes, strict=True):
            if prefix:
                by_place = prefix.weights(prefix.written)
                row[prefix.first_column :][list(by_place)] = list(by_place.values())
        with np.errstate(divide="ignore"):
            logarithms: NDArray[np.float32] = np.log(weights[:, : self.width], dtype=np.float32)
        return logarithms
