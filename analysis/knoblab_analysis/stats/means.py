"""Systems' mean ratings and their differences: a response's ratings are averaged first, then the contexts."""

from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
from numpy.typing import NDArray

from knoblab_analysis.stats.jackknife import Codes, Floats, LeftOut, Ratings, divide, lift, recode


@dataclass(frozen=True)
class Column:
    """A value for each context, NaN where there is none, and what it becomes without each visit to that context."""

    values: Floats  # [contexts]
    without: Floats  # [visits]
    loads: Floats  # [visits]: the ratings of that visit that it uses

    def __sub__(self, other: "Column") -> "Column":
        return Column(self.values - other.values, self.without - other.without, self.loads + other.loads)


class Means:
    """A visit is one rater's ratings of one context."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.visit = recode(ratings.context, ratings.rater)
        self.context = lift(self.visit, ratings.context)
        self.group = lift(ratings.context, ratings.group)
        self.clusterings = [lift(self.visit, codes) for codes in (ratings.rater, ratings.cell)]

    @cached_property
    def columns(self) -> dict[int, Column]:
        return {int(system): self._column(system) for system in np.unique(self.ratings.system)}

    def mean(self, system: int) -> LeftOut:
        return self._left_out(self.columns[system])

    def shared(self, a: int, b: int) -> int:
        return int(np.isfinite(self.columns[a].values - self.columns[b].values).sum())

    def difference(self, a: int, b: int) -> LeftOut:
        """Over the contexts that both systems have. Where they share none, between the means over their own."""
        first, second = self.columns[a], self.columns[b]
        return self._left_out(first - second) if self.shared(a, b) else self._left_out(first, second)

    def _column(self, system: int) -> Column:
        own = self.ratings.system == system
        score, visit, response = self.ratings.score[own], self.visit[own], recode(self.ratings.response[own])
        sums, counts = np.bincount(response, score), np.bincount(response)
        context = lift(response, self.ratings.context[own])
        total = np.bincount(context, sums / counts, len(self.group))
        runs = np.bincount(context, minlength=len(self.group))

        part = recode(visit, response)  # what one visit gave one response
        of_visit, of_response = lift(part, visit), lift(part, response)
        rest = divide(sums[of_response] - np.bincount(part, score), counts[of_response] - np.bincount(part))
        change = np.bincount(of_visit, np.nan_to_num(rest) - (sums / counts)[of_response], len(self.context))
        lost = np.bincount(of_visit, np.isnan(rest), len(self.context))
        without = divide(total[self.context] + change, runs[self.context] - lost)
        return Column(divide(total, runs), without, np.bincount(visit, minlength=len(self.context)).astype(float))

    def _left_out(self, column: Column, minus: Column | None = None) -> LeftOut:
        value, parts, used = self._leave(column)
        if minus:
            other, other_parts, other_used = self._leave(minus)
            value -= other
            parts = [mine - theirs for mine, theirs in zip(parts, other_parts, strict=True)]
            used = [mine + theirs for mine, theirs in zip(used, other_used, strict=True)]
        groups, raters, cells = (part[loads > 0] for part, loads in zip(parts, used, strict=True))
        return LeftOut(value, groups, raters, cells, used[1][used[1] > 0])

    def _leave(self, column: Column) -> tuple[float, list[Floats], list[Floats]]:
        """The mean; then for groups, raters and cells, the mean without each and how much each gave."""
        present = np.isfinite(column.values)
        values = np.nan_to_num(column.values)
        total, count = values.sum(), present.sum()
        # A rater's visits are to different contexts, so their effects add up.
        matters = present[self.context]
        change = (np.nan_to_num(column.without) - values[self.context]) * matters
        lost = np.isnan(column.without) & matters

        def leave(codes: Codes, change: Floats, lost: NDArray[np.bool_]) -> Floats:
            return divide(total + np.bincount(codes, change), count - np.bincount(codes, lost))

        parts = [leave(self.group, -values, present), *(leave(codes, change, lost) for codes in self.clusterings)]
        used = [np.bincount(self.group, present), *(np.bincount(c, column.loads * matters) for c in self.clusterings)]
        return float(total / count) if count else nan, parts, [loads.astype(float) for loads in used]
