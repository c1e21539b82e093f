"""Pairs of systems, and the primary test of each. A report and a planned look both take it from here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from knoblab_analysis.ratings.answers import BETWEEN
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.results import frames
from knoblab_analysis.stats.differences import Difference, clustered
from knoblab_analysis.stats.jackknife import Estimate
from knoblab_analysis.stats.means import Means
from knoblab_core.errors import UserError

MAX_SYSTEMS = 200


@dataclass(frozen=True)
class System:
    name: str
    code: int  # in the frame's `system` column
    place: int  # in the order of the results


@dataclass(frozen=True)
class Meeting:
    """What the ratings show of `a` minus `b`, before it is tested."""

    a: System
    b: System
    difference: Difference
    shared: int  # contexts
    many_raters: bool


class Test(NamedTuple):
    name: str
    estimate: Estimate


def systems_in(frame: pd.DataFrame, order: Sequence[str]) -> list[System]:
    """First as in `order`, then the others."""
    names = frame["system"].cat.categories
    codes = np.unique(frames.codes(frame, "system")).tolist()
    if len(codes) > MAX_SYSTEMS:
        raise UserError(f"{len(codes):,} systems are more than the limit of {MAX_SYSTEMS}. Is the right column named?")
    codes.sort(key=lambda code: order.index(names[code]) if names[code] in order else len(order))
    return [System(names[code], code, place) for place, code in enumerate(codes)]


def meetings(frame: pd.DataFrame, scale: Scale, systems: list[System], means: Means) -> list[Meeting]:
    """`means` are the whole frame's. On an A/B criterion, a pair has only the choices between its two systems."""
    many_raters = frames.generalises(frame)
    found = []
    for a, b in combinations(systems, 2):
        if scale.type == "pair":
            met = frame[frame["run"] == BETWEEN.join(sorted([a.name, b.name]))]
            if not met.empty:
                found.append(_meeting(a, b, Means(frames.arrays(met)), frames.generalises(met)))
        else:
            found.append(_meeting(a, b, means, many_raters))
    return found


def tested(family: list[Meeting]) -> list[tuple[Meeting, Test, Test]]:
    """Each with its primary test and its other one. They are tested together, since they bound each other's df."""
    found = []
    for meeting, estimate in zip(family, clustered([each.difference for each in family]), strict=True):
        over_both = Test("clustered", estimate)
        over_contexts = Test("paired" if meeting.shared else "unpaired", meeting.difference.over_contexts())
        if meeting.many_raters:
            found.append((meeting, over_both, over_contexts))
        else:
            found.append((meeting, over_contexts, over_both))
    return found


def _meeting(a: System, b: System, means: Means, many_raters: bool) -> Meeting:
    difference = Difference.paired(means.difference(a.code, b.code))
    shared = means.shared(a.code, b.code)
    if not shared:
        fewer = min(len(means.mean(a.code).groups), len(means.mean(b.code).groups))
        difference = replace(difference, contexts=fewer)
    return Meeting(a, b, difference, shared, many_raters)
