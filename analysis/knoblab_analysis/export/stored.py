"""An experiment's responses, scores and ratings, read from the database into tables."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
from django.db.models import Model, Q, QuerySet

from knoblab_analysis.looks.record import restored
from knoblab_analysis.metrics.scorer import per_response
from knoblab_analysis.ratings.answers import COLUMNS, LOOK, categories
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.results.analysis import Amendment
from knoblab_analysis.results.correlations import Scores
from knoblab_analysis.scoring import options_of, scale_of
from knoblab_annotation.models import Claim, Page, Rating, Revision, Showing, Study, Text, pseudonym
from knoblab_annotation.questions import Criterion, marks
from knoblab_annotation.questions.spans import Spans
from knoblab_core.sql import scan
from knoblab_generation.models import Experiment, Response

TEXTS_AT_ONCE = 900  # below the parameters that any SQLite takes in a query
FIRST_ROW = 2  # of a file, under its header
RATED = [Claim.Status.COUNTED, Claim.Status.LATE, Claim.Status.EXCLUDED]  # pages of work, whether or not they count
RATINGS = ["item_id", "system", "rater_id", "criterion", "score", "run", "text_id", "group", "wave", "split"]


def table(rows: QuerySet[Model], index: str = "id", /, **columns: str) -> pd.DataFrame:
    """A column for each keyword, whose value is the field to read. `index` is a unique field."""
    records = scan(rows, *columns.values(), key=index)
    return pd.DataFrame(records, columns=["id", *columns], dtype=object).set_index("id")


def responses(experiment: Experiment) -> pd.DataFrame:
    """By context, system and run, and indexed by id. `with_texts` adds the texts."""
    contexts = table(experiment.contexts.all(), item_id="item_id", group="group", split="split")
    parts = [
        table(
            Response.objects.filter(system=system).annotate(is_empty=Q(text="")),
            context="context",
            run="run",
            empty="is_empty",
            input_truncated="input_truncated",
            cut_off="cut_off",
            answered_by="answered_by",
            input_tokens="input_tokens",
            output_tokens="output_tokens",
            mark="mark",
        ).assign(system=system.name, position=system.position)
        for system in experiment.systems.all()
    ]
    found = pd.concat(parts).astype({"context": int, "run": int}).join(contexts, on="context")
    return found.sort_values(["context", "position", "run"])


def with_texts(answered: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Portions of what `responses` gives, with the column `response`."""
    for start in range(0, len(answered), TEXTS_AT_ONCE):
        part = answered.iloc[start : start + TEXTS_AT_ONCE]
        ids = part.index.tolist()
        texts = dict(Response.objects.filter(id__in=ids).values_list("id", "text"))
        yield part.assign(response=[texts[number] for number in ids])


def scores(experiment: Experiment, answered: pd.DataFrame) -> list[Scores]:
    keys = pd.DataFrame(
        {name: categories(answered[name].astype(str)) for name in ("item_id", "system", "run", "group", "split")},
        index=answered.index,
    )
    tokenizers = {system.name: system.tokenizer for system in experiment.systems.all()}
    options = options_of(experiment)
    found = []
    for scoring in experiment.scorings.all():
        scale = scale_of(scoring, options, tokenizers)
        values = table(
            scoring.scores.filter(top__isnull=False), "response_id", top="top", bottom="bottom", counts="counts"
        )
        scored = keys.join(values.astype({"top": float, "bottom": float}), how="inner")
        found.append(Scores(replace(scale, signature=scoring.signature), scored))
    return found


def metric_columns(answered: pd.DataFrame, metrics: list[Scores]) -> pd.DataFrame:
    columns = {metric.scale.name: per_response(metric.scale, metric.frame, answered) for metric in metrics}
    return pd.DataFrame(columns, index=answered.index)


def ratings(study: Study) -> pd.DataFrame:
    """A row for each rating and each response that its text stands for, with `RATINGS`, `status` and `id`.

    `answer` is what is stored. It is the `score` too, but for marks, whose score is their penalty.
    """
    given = table(
        Rating.objects.filter(claim__rater__study=study),
        claim="claim",
        text="text",
        criterion="criterion",
        answer="answer",
    )
    given["score"] = given["answer"]
    for name, criterion in span_criteria(study).items():
        own = given["criterion"] == name
        penalties = [criterion.penalty(marks.parse(answer)) for answer in given.loc[own, "answer"]]
        given.loc[own, "score"] = [f"{penalty:.12g}" for penalty in penalties]
    claims = claims_of(study, page="page", rater_id="rater__number")
    # Only what raters have met: a query over all of a large study's pages would keep them waiting.
    met = Claim.objects.filter(rater__study=study).values("page")
    pages = table(
        Page.objects.filter(id__in=met),
        wave="wave__number",
        item_id="context__item_id",
        group="context__group",
        split="context__split",
    )
    showings = table(
        Showing.objects.filter(page__in=met),
        page="page",
        text="text",
        system="response__system__name",
        run="response__run",
    )
    rated_texts = Rating.objects.filter(claim__rater__study=study).values("text")
    texts = table(Text.objects.filter(id__in=rated_texts), text_id="key")
    claims["rater_id"] = claims["rater_id"].map(pseudonym)
    # An unanswered claim with ratings is a first try at a qualification page.
    claims["status"] = claims["status"].replace(list(Claim.UNANSWERED), "practice")
    found = given.reset_index().join(claims, on="claim").join(pages, on="page").join(texts, on="text")
    return found.merge(showings, how="left", on=["page", "text"]).fillna("")


def claims_of(study: Study, **columns: str) -> pd.DataFrame:
    """By id, with the `status` that they have in the analysis."""
    claims = table(Claim.objects.filter(rater__study=study), status="status", **columns)
    is_restored = claims.index.isin(restored(study)) & (claims["status"] == Claim.Status.LATE)
    claims.loc[is_restored, "status"] = Claim.Status.COUNTED.value
    return claims


def span_criteria(study: Study) -> dict[str, Spans]:
    return {each.name: each for each in study.design.rubric.criteria if isinstance(each, Spans)}


def answers(rated: pd.DataFrame) -> pd.DataFrame:
    """As they would be read from ratings.csv."""
    found = pd.DataFrame({name: _as_text(rated[name]) for name in (*COLUMNS, LOOK) if name in rated})
    return found.assign(source=categories(["ratings.csv"] * len(found)), row=np.arange(len(found)) + FIRST_ROW)


def _as_text(column: pd.Series) -> pd.Categorical:
    codes, distinct = pd.factorize(column)
    return categories([str(value) for value in distinct]).take(codes)


def comments(study: Study) -> pd.DataFrame:
    found = table(
        Claim.objects.filter(rater__study=study).exclude(comment="", flagged=False),
        rater_id="rater__number",
        item_id="page__context__item_id",
        status="status",
        flagged="flagged",
        comment="comment",
    )
    return found.assign(rater_id=found["rater_id"].map(pseudonym))


def revisions(study: Study, rated: pd.DataFrame) -> pd.DataFrame:
    old = table(
        Revision.objects.filter(rating__claim__rater__study=study),
        rating="rating",
        earlier="answer",
        replaced="replaced",
    )
    return rated.assign(score=rated["answer"]).merge(old, left_on="id", right_on="rating")[
        [*RATINGS, "earlier", "replaced"]
    ]


def amendments(study: Study) -> list[Amendment]:
    return [
        Amendment(
            made=row.made.isoformat(timespec="seconds"),
            key=row.key,
            before=row.before,
            after=row.after,
            pages_rated=row.pages_rated,
        )
        for row in study.amendments.order_by("id")
    ]


def scales(study: Study) -> list[Scale]:
    design = study.design
    return [_scale(criterion, design.margins.get(criterion.name)) for criterion in design.rubric.criteria]


def _scale(criterion: Criterion, margin: float | None) -> Scale:
    about = {"name": criterion.name, "question": criterion.question, "margin": margin}
    scale = asdict(criterion.scale())
    if isinstance(criterion, Spans):  # its categories are no answers, and a stored table may not keep its order
        severities = {name: criterion.severities[name] for name in criterion.severity_names}
        scale |= {"choices": [], "span_categories": criterion.categories, "severities": severities}
    return Scale.model_validate(scale | about)
