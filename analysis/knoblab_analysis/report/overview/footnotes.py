"""What a reader needs to know of single cells."""

from dataclasses import dataclass
from math import isnan
from typing import Any

from knoblab_analysis.report.measures import Measure
from knoblab_analysis.results.verdicts import Verdict


@dataclass(frozen=True)
class Footnote:
    mark: str
    text: str


ADJUSTED_AWAY = Footnote(
    "†",
    "The interval leaves out 0, but it looks at this pair alone. "
    "The verdict allows for testing every pair of systems, where some would stand out by chance.",
)
UNTESTED = Footnote("‡", "Too few ratings or responses, or too little variation, for a test.")
NO_SHARED_CONTEXT = Footnote("§", "These systems share no context, so their difference may come from their contexts.")
NEVER_MET = Footnote("¶", "The two never met in a choice. See the Bradley-Terry scores.")
NOT_COMPARABLE = Footnote("#", "The two have no context in common, or different tokenizers.")
PULLED_DOWN = Footnote("*", "Raters mostly gave the same answer. Alpha is pulled down as nearly all answers are alike.")
STOPPED_EARLY = Footnote("◊", "From an early stop, so the estimate may overstate the effect.")
SMALLER = Footnote(
    "≪",
    "Stopped as smaller than the difference that matters. That alone shows no equivalence, and the estimate may "
    "understate the difference.",
)
FEWER_CONTEXTS = Footnote(
    "⊂",
    "Decided at an earlier look, so this mean is over fewer contexts. Compare differences, and not means.",
)
USED_TO_CHOOSE = Footnote(
    "⊙",
    "This metric, or its model, was also used to choose the system's responses (best_of), so the score is no "
    "independent evidence.",
)
IN_CAPTIONS = [STOPPED_EARLY, SMALLER, FEWER_CONTEXTS, USED_TO_CHOOSE]
REPEATED = "Intervals and p-values allow for the planned looks."
SHARED_ONLY = "A difference is over the contexts that both systems have, so it need not equal that of the two means."


def of_comparison(row: Any) -> list[Footnote]:
    """`row` is a primary row of comparisons.csv."""
    found = []
    leaves_out_zero = row.ci_low > 0 or row.ci_high < 0
    if isnan(row.p):
        found.append(UNTESTED)
    elif leaves_out_zero and not Verdict(row.verdict).is_difference:
        found.append(ADJUSTED_AWAY)
    if row.n == 0:
        found.append(NO_SHARED_CONTEXT)
    return found + of_stop(row)


def of_stop(row: Any) -> list[Footnote]:
    if row.decision == "smaller":
        return [SMALLER]
    return [STOPPED_EARLY] if row.stopped_early else []


def of_mean(measure: Measure, system: str) -> list[Footnote]:
    if system in measure.chosen:
        return [USED_TO_CHOOSE]
    return [FEWER_CONTEXTS] if system in measure.left_early else []


def of_means(measure: Measure) -> list[Footnote]:
    """Those that any of its means has."""
    return list(dict.fromkeys(note for system in measure.means.index for note in of_mean(measure, system)))


def marks(footnotes: list[Footnote]) -> str:
    return "".join(footnote.mark for footnote in footnotes)
