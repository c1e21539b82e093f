"""Several rows by one rater for one response: a correction, or the parts of one rating."""

from typing import Literal

import numpy as np
import pandas as pd

from knoblab_analysis.ratings.answers import combinations
from knoblab_analysis.ratings.scales.given import Given, where
from knoblab_analysis.ratings.scales.inference import scale_option
from knoblab_analysis.ratings.scales.scale import Scale
from knoblab_analysis.stats.jackknife import Codes, Floats, recode
from knoblab_core.errors import UserError

SAME_RATING = ["wave", "item_id", "system", "run", "text_id", "rater_id"]
TOLERATED = 0.05
DECIMALS = 10  # so that a sum does not depend on the order of its rows


class Repeats:
    """Among the rows of one criterion that have a score."""

    def __init__(self, given: Given, scores: Floats, how: str | None) -> None:
        self.given = given
        self.usable = np.flatnonzero(np.isfinite(scores))
        self.scores = scores[self.usable]
        self.rating = _ratings(given.rows.iloc[self.usable], joins_unnamed=how == "sum")
        self.is_surplus = pd.Series(self.rating).duplicated(keep="first" if how == "first" else "last").to_numpy()

    def combined(self, how: Literal["mean", "sum"]) -> Floats:
        """For each row, the score of the rating that it is part of."""
        totals = np.bincount(self.rating, self.scores).astype(float)
        if how == "mean":
            totals = totals / np.bincount(self.rating)
        return np.asarray(totals.round(DECIMALS)[self.rating], dtype=float)

    def scale(self, of_rows: Scale, how: Literal["mean", "sum"]) -> Scale:
        """That of the sums or the means, which fall between a row's steps, or beyond its ends."""
        if not self.is_surplus.any():
            return of_rows
        if not of_rows.scores_responses or of_rows.is_contest:
            raise self._no_numbers_error(of_rows, how)
        combined = self.combined(how)
        low = min(of_rows.low, float(combined.min()))
        high = max(of_rows.high, float(combined.max()))
        is_stretched = (low, high) != (of_rows.low, of_rows.high)
        return Scale(
            name=of_rows.name,
            type="spans" if of_rows.type == "spans" else "slider",
            low=low,
            high=high,
            margin=of_rows.margin,
            question=of_rows.question,
            lower_is_better=of_rows.lower_is_better,
            inferred=of_rows.inferred or is_stretched,
            span_categories=of_rows.span_categories,
            severities=of_rows.severities,
            combined=how,
            of_rows=of_rows,
        )

    def refuse_many(self, scale: Scale) -> None:
        count = int(self.is_surplus.sum())
        if count <= TOLERATED * len(self.scores):
            return
        first = self.rating[self.is_surplus.argmax()]
        rows = self.given.rows.iloc[self.usable[self.rating == first]]
        ways = "--repeats last if a later row corrects an earlier one; or --repeats first if only the first try counts."
        if not scale.is_contest:
            ways = f"--repeats mean if the rater rated again; {ways}"
            ways = f"--repeats sum if each row is a part, such as one error; {ways}"
        raise UserError(
            f"{count:,} of the {len(self.scores):,} ratings of '{self.given.name}' repeat a rater and a response, "
            f"as {rows['rater_id'].iloc[0]!r} does on the item {rows['item_id'].iloc[0]!r} ({where(rows)}). "
            f"Pass {ways}"
        )

    def _no_numbers_error(self, scale: Scale, how: str) -> UserError:
        advice = "Pass --repeats last."
        if scale.type == "choice":
            scored = ",".join(f"{choice}=N" for choice in scale.choices)
            advice = f"Give each word a number in place of N: {scale_option(scale.name, f'ordered:{scored}')}."
        return UserError(f"--repeats {how} needs scores, but '{scale.name}' has none ({scale}). {advice}")


def _ratings(rows: pd.DataFrame, joins_unnamed: bool) -> Codes:
    """A number for each rating. Rows with no rater may be by different people, so only a sum joins them."""
    rating = combinations(*(pd.Categorical(rows[name]) for name in SAME_RATING))
    is_unnamed = (rows["rater_id"] == "").to_numpy()
    if joins_unnamed or not is_unnamed.any():
        return rating
    return recode(rating, np.where(is_unnamed, np.arange(1, len(rows) + 1), 0))
