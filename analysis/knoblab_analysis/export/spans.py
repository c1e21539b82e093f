"""A study's marks, as a table with a row for each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from knoblab_analysis.export import stored
from knoblab_analysis.ratings.spans.marked import LABELS, RATING, RESPONSE, SPANS_FILE, Marked, keys
from knoblab_analysis.report.files import write_table
from knoblab_annotation.models import Claim, Study, Text
from knoblab_annotation.questions import marks

COLUMNS = ["item_id", "system", "rater_id", "criterion", "start", "end", "category", "severity", "text", "run", "wave"]


def ratings_of_spans(study: Study, ratings: pd.DataFrame) -> pd.DataFrame | None:
    """Those of `stored.ratings` that are marks, with their text's `wording`. None if the rubric asks for none."""
    criteria = stored.span_criteria(study)
    if not criteria:
        return None
    own = ratings[ratings["criterion"].isin(list(criteria))]
    ids = own["text"].unique().tolist()
    wordings: dict[int, str] = {}
    for start in range(0, len(ids), stored.TEXTS_AT_ONCE):
        some = Text.objects.filter(id__in=ids[start : start + stored.TEXTS_AT_ONCE])
        wordings.update(some.values_list("id", "wording"))
    return own.assign(wording=own["text"].map(wordings))


def marked(rated: pd.DataFrame) -> Marked:
    """The counted spans, as they would be read from the export."""
    counted = rated[rated["status"] == Claim.Status.COUNTED]
    counted = counted.assign(**{name: [str(value).strip() for value in counted[name]] for name in RATING})
    spans = table(counted)[[*RATING, *LABELS, "start", "end"]]
    spans = spans.assign(source=SPANS_FILE, row=spans.index + stored.FIRST_ROW)
    return Marked(spans, dict(zip(keys(counted, RESPONSE), counted["wording"], strict=True)))


def write(folder: Path, rated: pd.DataFrame) -> None:
    is_counted = rated["status"] == Claim.Status.COUNTED
    write_table(folder / SPANS_FILE, table(rated[is_counted])[COLUMNS])
    write_table(folder / "spans_uncounted.csv", table(rated[~is_counted]))


def table(rated: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(_records(rated), columns=[*COLUMNS, "status"], dtype=object).astype({"start": int, "end": int})


def _records(rated: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for rating in rated[[*RATING, "status", "answer", "wording"]].to_dict("records"):
        for mark in marks.parse(rating["answer"]):
            yield rating | vars(mark) | {"text": rating["wording"][mark.start : mark.end]}
