"""Giving each span its rating, and checking that the ratings are what their spans add up to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.ratings.scales.answers import number
from knoblab_analysis.ratings.scales.given import where
from knoblab_analysis.ratings.spans.marked import RATING, RESPONSE, SPANS_FILE, TEXTS_FILE, Marked, keys, named
from knoblab_core.errors import UserError
from knoblab_core.schema import plain

TOLERANCE = 1e-6
ELSEWHERE = f"If {SPANS_FILE} belongs to other ratings, move it away."


@dataclass(frozen=True)
class Matched:
    marked: dict[str, Marked]  # by criterion; the spans have `rating`, a label of the ratings' index
    reading: list[str]
    notes: list[str]


def match(marked: Marked | None, ratings: pd.DataFrame, scales: list[Scale]) -> Matched:
    """`ratings` are the usable ones."""
    rated = [scale for scale in scales if (ratings["criterion"] == scale.name).any()]
    if marked is None:
        lacking = [scale.name for scale in rated if scale.type == "spans"]
        advice = "so it has no word agreement and no errors by category"
        return Matched({}, [], [f"There is no {SPANS_FILE} for '{name}', {advice}." for name in lacking])

    spans, notes = _of_these_ratings(marked.spans, ratings)
    found = Matched({}, [], notes)
    for scale in rated:
        own = spans[spans["criterion"] == scale.name]
        if own.empty and scale.type != "spans":
            continue
        own_ratings = ratings[ratings["criterion"] == scale.name]
        own = own.assign(rating=_ratings_of(own, own_ratings, scale))
        line = f"{scale.name}: {len(own):,} spans in {SPANS_FILE}."
        if scale.type == "spans":
            line += f" Each rating is {_check_penalties(own, own_ratings, scale)}."
        if marked.texts is not None:
            _refuse_lacking_texts(marked, own_ratings)
        found.reading.append(line)
        found.marked[scale.name] = Marked(own, marked.texts)
    if marked.spans.empty and rated and all(scale.type != "spans" for scale in scales):
        notes.append(f"{SPANS_FILE} has no spans. If the ratings are penalties for spans, pass --scale spans.")
    if found.marked and marked.texts is None:
        notes.append(f"There is no {TEXTS_FILE} with {SPANS_FILE}, so there is no word agreement and no shaded text.")
    return found


def _of_these_ratings(spans: pd.DataFrame, ratings: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A rater, a system or a context that was taken out of the ratings takes its spans along."""
    notes = []
    for name in RATING:
        is_rated = spans[name].isin(ratings[name].unique().tolist())
        if not is_rated.all():
            others = spans[~is_rated]
            first = others.iloc[0]
            notes.append(
                f"{first['source']}: {len(others):,} spans were left out, since no rating has their {name}, "
                f"such as '{first[name]}' in row {first['row']}."
            )
            spans = spans[is_rated]
    return spans, notes


def _ratings_of(spans: pd.DataFrame, ratings: pd.DataFrame, scale: Scale) -> list[int]:
    if not scale.scores_responses or scale.is_contest:
        raise UserError(f"{SPANS_FILE} has spans on '{scale.name}', whose ratings are no scores ({scale}). {ELSEWHERE}")
    is_twice = ratings.duplicated(RATING, keep=False)
    if is_twice.any():
        raise UserError(
            f"The spans on '{scale.name}' cannot be told apart, since a response has several ratings with one rater's "
            f"name or with none ({where(ratings[is_twice])}). Name the raters in both files."
        )
    labels = dict(zip(keys(ratings, RATING), ratings.index, strict=True))
    found = [labels.get(rating, -1) for rating in keys(spans, RATING)]
    if -1 in found:
        span = spans.iloc[found.index(-1)]
        raise UserError(
            f"{span['source']}, row {span['row']}: '{span['rater_id']}' marked {named(tuple(span[RESPONSE]))}, but has "
            f"no usable rating of it on '{scale.name}'. Add the rating, or delete its spans. {ELSEWHERE}"
        )
    return found


def _check_penalties(spans: pd.DataFrame, ratings: pd.DataFrame, scale: Scale) -> str:
    """Returns what a rating is, in words."""
    codes, severities = pd.factorize(spans["severity"])
    counts = np.zeros((len(ratings), len(severities)))
    np.add.at(counts, (ratings.index.get_indexer(spans["rating"]), codes), 1)
    scores = ratings["score"].to_numpy()
    weights = _weights(spans, list(severities), scale)
    if weights is None:  # then the ratings have to fit some weights
        weights = np.linalg.lstsq(counts, scores)[0].round(9).clip(min=0).tolist()
    rule = "the number of its spans"
    if any(weight != 1 for weight in weights):
        listed = ", ".join(
            f"{name or 'a blank'} = {weight:g}" for name, weight in zip(severities, weights, strict=True)
        )
        rule = f"the sum of its spans' severities ({listed})"

    expected = counts @ np.array(weights)
    gaps = np.abs(expected - scores)
    if gaps.max() > TOLERANCE:
        worst = int(gaps.argmax())
        rating = ratings.iloc[worst]
        raise UserError(
            f"{rating['source']}, row {rating['row']}: '{rating['rater_id']}' gave {named(tuple(rating[RESPONSE]))} "
            f"{rating['score']:g} on '{scale.name}', but {rule} in {SPANS_FILE} is {expected[worst]:g}. "
            f"Correct one of them. If the rating is a score of its own, declare its --scale. {ELSEWHERE}"
        )
    return rule


def _weights(spans: pd.DataFrame, severities: list[str], scale: Scale) -> list[float] | None:
    """None where the severities are words that no rubric explains."""
    if not scale.severities:
        written = [number(severity) if severity else 1 for severity in severities]
        return None if None in written else [weight for weight in written if weight is not None]
    known = {plain(name): weight for name, weight in scale.severities.items()}
    for severity in severities:
        if plain(severity) not in known:
            span = spans[spans["severity"] == severity].iloc[0]
            raise UserError(
                f"{span['source']}, row {span['row']}: the severity is '{severity}', but rubric.json gives "
                f"'{scale.name}' only {', '.join(scale.severities)}. Correct one of them."
            )
    return [known[plain(severity)] for severity in severities]


def _refuse_lacking_texts(marked: Marked, ratings: pd.DataFrame) -> None:
    for place, response in enumerate(keys(ratings, RESPONSE)):
        if response not in (marked.texts or {}):
            raise UserError(
                f"{TEXTS_FILE} lacks {named(response)}, which is rated in {where(ratings.iloc[[place]])}. "
                "Add it: its words count in the agreement even if nobody marked them."
            )
