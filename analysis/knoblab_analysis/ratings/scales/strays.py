"""Numbers that lie far apart from the rest: codes for no answer, slips, or true extremes. Only the user knows which."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

CODES = {9, 77, 88, 97, 98, 99, 666, 777, 888, 997, 998, 999, 9998, 9999, 99999, 999999}  # usual for no answer
MOST_AT_AN_END = 3  # different strays
FAR = 4  # times the range of the rest
STEPS = 10  # the widest range of a Likert scale
USUAL_TOP = 5
SLIDER_TOP = 100


def far_apart(counts: Mapping[float, int]) -> list[float]:
    """From how often each number occurs. The cut that sets the most numbers apart is the one taken."""
    if counts and max(counts) <= 0 and min(counts) < 0:  # penalties are counts, mirrored
        mirrored = far_apart({abs(value): count for value, count in counts.items()})
        return sorted(-value for value in mirrored)
    values = sorted(counts)
    found: list[float] = []
    for start in range(MOST_AT_AN_END + 1):
        for cut in range(MOST_AT_AN_END + 1):
            end = len(values) - cut
            if start >= end or start + cut <= len(found):
                continue
            rest = Rest(values[start:end], counts)
            outer = values[:start] + values[end:]
            if all(rest.is_far(value) for value in outer):
                found = outer
    return found


@dataclass
class Rest:
    """The numbers that remain when a few at either end are set aside."""

    values: list[float]  # in order
    counts: Mapping[float, int]

    def is_far(self, value: float) -> bool:
        low, high = self.values[0], self.values[-1]
        if low >= 0 and 0 <= value <= max(low, USUAL_TOP):
            return False  # scales start at 0 or 1, and reach 5, however few raters go there
        gap = max(low - value, value - high)
        if value < 0 and low >= 0 and self._is_negative_code(value):
            return True
        if low == high:
            return abs(value) in CODES and gap > STEPS / 2
        if self._is_steps:
            return self._is_far_from_steps(value, gap)
        return self._is_far_from_range(value, gap)

    @property
    def _span(self) -> float:
        return self.values[-1] - self.values[0]

    @cached_property
    def _is_steps(self) -> bool:
        """Whole numbers that fill most of a short range."""
        if self._span > STEPS or any(value % 1 for value in self.values):
            return False
        return len(self.values) > (self._span + 1) / 2 and self.values[0] <= STEPS

    def _is_negative_code(self, value: float) -> bool:
        """A scale with two poles would have more negative numbers than a lone -1."""
        if -value in CODES:
            return self.values[-1] < -value or self._has_one_negative
        is_alone = self._has_one_negative and len(self.values) > 2
        is_beside_a_long_scale = self.values[-1] > STEPS
        return value == -1 and is_alone and (self.values[0] >= 1 or is_beside_a_long_scale)

    @cached_property
    def _has_one_negative(self) -> bool:
        return sum(value < 0 for value in self.counts) == 1

    def _is_far_from_steps(self, value: float, gap: float) -> bool:
        if value > 0 and self._thins_out_towards(value):
            return gap > FAR * self._span
        if value < 0 and -value <= min(self.values[-1], USUAL_TOP):
            return False  # the other pole
        if abs(value) in CODES and self.values[0] <= 1:
            return gap >= 2
        if 0 < value <= STEPS and self.values[0] > 1:
            # The rest fill no scale from its start, so they may lie within a longer one.
            return gap >= max(4, self._span)
        return gap >= max(3, 0.75 * self._span)

    def _thins_out_towards(self, value: float) -> bool:
        """As a count does: it starts at 0, is commonest near there, and each number of its tail is rare."""
        low, high = self.values[0], self.values[-1]
        commonest = max(self.values, key=self.counts.__getitem__)
        is_thin = self.counts[high] <= self.counts[commonest] / 4
        is_spike = self.counts[value] > max(self.counts[high], 2)
        return low == 0 and commonest <= high / 2 and is_thin and not is_spike

    def _is_far_from_range(self, value: float, gap: float) -> bool:
        is_on_a_slider = self.values[0] >= 0 and self.values[-1] >= STEPS and 0 <= value <= SLIDER_TOP
        if is_on_a_slider:
            return value in CODES and gap >= self._span and self.counts[value] > 2
        if abs(value) in CODES:
            return gap >= max(3, 0.75 * self._span)
        return gap > max(3, FAR * self._span)
