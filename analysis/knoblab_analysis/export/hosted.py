"""What an export says about hosted systems: which models answered, the tokens used, and what went wrong."""

from collections.abc import Iterator

import pandas as pd
from django.db.models import Count, Sum

from knoblab_generation.backends.hosted.answers import Mark
from knoblab_generation.models import Experiment, System

COLUMNS = ["answered_by", "input_tokens", "output_tokens", "mark"]  # of responses.csv, where a system is hosted


def facts(experiment: Experiment, responses: pd.DataFrame) -> Iterator[tuple[str, str]]:
    for system, answers in _answered(experiment, responses):
        yield f"Answers of {system.name}", f"{_models(answers)}; {_tokens(answers)}"
    for system in experiment.systems.hosted():
        waiting = system.candidates.aggregate(
            count=Count("id"), read=Sum("input_tokens", default=0), written=Sum("output_tokens", default=0)
        )
        if waiting["count"]:
            tokens = f"{waiting['read']:,} more tokens in and {waiting['written']:,} out"
            yield f"Candidates of {system.name} for unfinished responses", f"{waiting['count']:,}; {tokens}"


def notes(experiment: Experiment, responses: pd.DataFrame) -> Iterator[str]:
    for system, answers in _answered(experiment, responses):
        refused = (answers["mark"] == Mark.REFUSED).sum()
        empty = (answers["mark"] == Mark.EMPTY).sum()
        if refused or empty:
            yield (
                f"Of the {len(answers):,} responses of {system.name}, {refused:,} were refused and {empty:,} empty. "
                "They are scored and rated like the others, and marked in responses.csv."
            )
        if len(set(answers["answered_by"]) - {""}) > 1:
            yield f"The responses of {system.name} come from more than one model: {_models(answers)}."


def _answered(experiment: Experiment, responses: pd.DataFrame) -> Iterator[tuple[System, pd.DataFrame]]:
    for system in experiment.systems.hosted():
        answers = responses[responses["system"] == system.name]
        if len(answers):
            yield system, answers


def _models(answers: pd.DataFrame) -> str:
    counts = answers["answered_by"].value_counts().sort_index()
    return ", ".join(f"{count:,} by {model or 'a model that was not named'}" for model, count in counts.items())


def _tokens(answers: pd.DataFrame) -> str:
    tokens = answers[["input_tokens", "output_tokens"]]
    uncounted = tokens.isna().any(axis="columns").sum()
    words = f"{tokens['input_tokens'].sum():,} tokens in and {tokens['output_tokens'].sum():,} out"
    if uncounted:
        words += f", with no count from the server for {uncounted:,}"
    return words
