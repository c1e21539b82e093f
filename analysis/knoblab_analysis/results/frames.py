"""From a table of ratings to the arrays that the statistics take."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import numpy.typing as npt
import pandas as pd

from knoblab_analysis.ratings.answers import BETWEEN, categories
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.stats.jackknife import MIN_RATERS, Codes, Ratings, lift, recode
from knoblab_core.errors import UserError

MAX_SPLITS = 20


def criteria(ratings: pd.DataFrame, scales: list[Scale]) -> Iterator[tuple[Scale, str, pd.DataFrame]]:
    """Each criterion's ratings, wave by wave."""
    for scale in scales:
        own = ratings[ratings["criterion"] == scale.name]
        for wave, frame in own.groupby("wave", observed=True):
            yield scale, wave, frame


def splits(frame: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """None where there is only one, or too many to report."""
    if not 1 < frame["split"].nunique() <= MAX_SPLITS:
        return []
    return list(frame.groupby("split", observed=True))


def unreported_splits(tables: list[pd.DataFrame]) -> list[str]:
    """A note, where one of them has too many."""
    most = max(table["split"].nunique() for table in tables)
    if most <= MAX_SPLITS:
        return []
    return [f"There are {most:,} splits, and results are given by split only for up to {MAX_SPLITS}."]


def unnamed_choices(ratings: pd.DataFrame, scales: list[Scale]) -> list[str]:
    """A note for each `best` criterion that has ratings with no rater."""
    unnamed = set(ratings.loc[ratings["rater_id"] == "", "criterion"].unique())
    return [
        f"Agreement on '{scale.name}' leaves out ratings with no rater, since nothing says which of them make one "
        "choice of the best. Name the raters' column with --rater."
        for scale in scales
        if scale.type == "best" and scale.name in unnamed
    ]


def codes(frame: pd.DataFrame, column: str) -> Codes:
    return np.asarray(frame[column].cat.codes, dtype=np.int64)


def codes_or(frame: pd.DataFrame, column: str, otherwise: Codes) -> Codes:
    """A column's codes. Rows where it is empty are told apart by `otherwise`."""
    return recode(codes(frame, column), np.where(frame[column] == "", otherwise, 0))


def arrays(frame: pd.DataFrame) -> Ratings:
    context = recode(codes(frame, "item_id"))
    system = codes(frame, "system")
    response = recode(recode(context, system), codes(frame, "run"))
    group = codes_or(frame, "group", context)
    mixed = lift(context, group)[context] != group
    if mixed.any():
        raise UserError(f"The item '{frame['item_id'].iloc[mixed.argmax()]}' is in more than one group.")
    unit = recode(context, codes_or(frame, "text_id", response))
    rater = codes_or(frame, "rater_id", np.arange(len(frame)))
    return Ratings(frame["score"].to_numpy(), context, group, rater, system, response, unit)


def rater_count(frame: pd.DataFrame) -> int:
    return int(frame.loc[frame["rater_id"] != "", "rater_id"].nunique())


def generalises(frame: pd.DataFrame) -> bool:
    """Whether there are enough raters to speak of other raters too."""
    return rater_count(frame) >= MIN_RATERS


def judgements(frame: pd.DataFrame, scale: Scale) -> tuple[pd.DataFrame, Ratings]:
    """What agreement is measured on: each act of judging once, however many systems wrote the text."""
    ratings = arrays(frame)
    if scale.type == "best":
        ratings = _winners(ratings, (frame["rater_id"] != "").to_numpy(), tie=len(frame["system"].cat.categories))
    _, firsts = np.unique(recode(ratings.unit, ratings.rater), return_index=True)
    once = np.zeros(len(frame), dtype=bool)
    once[firsts] = True
    return frame[once], ratings.where(once)


def measures(frame: pd.DataFrame, scale: Scale) -> Iterator[tuple[Scale, pd.DataFrame]]:
    """What systems are compared on: the score, the share of each choice, or the share of A/B choices won."""
    if scale.type == "choice":
        for place, choice in enumerate(scale.choices):
            share = Scale(name=f"{scale.name}={choice}", type="choice", margin=scale.margin)
            yield share, frame.assign(score=(frame["score"] == place).astype(float))
    elif scale.type == "pair":
        sides = _both_sides(frame, scale)
        if len(sides):
            yield scale, sides
    else:
        yield scale, frame


def _winners(ratings: Ratings, is_named: npt.NDArray[np.bool_], tie: int) -> Ratings:
    """One choice for each page. Its score is the first system that wrote the chosen text, or `tie`."""
    visit = recode(ratings.context, ratings.rater)
    chosen = ratings.score == 1
    winner = np.full(visit.max() + 1, tie)
    np.minimum.at(winner, visit[chosen], ratings.system[chosen])
    alone = np.where(is_named, 0, ratings.rater + 1)  # without a name, no row says which others were on its page
    return replace(ratings, score=winner[visit].astype(float), unit=recode(ratings.context, alone))


def _both_sides(frame: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """A row for each system of an A/B choice, with its share of the win. `run` names the two that met."""
    pairs = [str(pair).split(BETWEEN) for pair in frame["system"]]
    if any(len(pair) != 2 for pair in pairs):
        raise UserError(f"'{scale.name}' is an A/B choice, so name its two system columns: --system FIRST,SECOND.")
    firsts = [first for first, _ in pairs]
    seconds = [second for _, second in pairs]
    meetings = [BETWEEN.join(sorted(pair)) for pair in pairs]
    are_rivals = [first != second for first, second in pairs]
    both = pd.concat([frame, frame.assign(score=1 - frame["score"])])
    both = both.assign(system=categories(firsts + seconds), run=categories(meetings + meetings))
    return both[np.array(are_rivals + are_rivals)]
