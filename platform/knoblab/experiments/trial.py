"""Generating and scoring at once, in memory: what the Python API and `knoblab tune` do in place of jobs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from knoblab_analysis.metrics import METRICS
from knoblab_analysis.metrics.choosing import MetricsSpec, check_contexts, check_installed, choose
from knoblab_analysis.metrics.critic import CandidateScorer, completed
from knoblab_analysis.metrics.scorer import Scorer, score_table
from knoblab_analysis.ratings.answers import categories
from knoblab_core.errors import UserError
from knoblab_generation.backends import open_backend, resident
from knoblab_generation.backends.base import Backend
from knoblab_generation.backends.hardware import best_device
from knoblab_generation.backends.hosted.backend import Answered, open_hosted
from knoblab_generation.backends.resolver import locate, pin_model
from knoblab_generation.backends.shared.backend import LocalBackend
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.imported import human_responses
from knoblab_generation.pipeline import Pipeline, ResponseKey
from knoblab_generation.recipes import refuse_idle_limits
from knoblab_generation.spec import ModelSpec, Recipe


@dataclass(frozen=True)
class Trial:
    responses: pd.DataFrame  # item_id, system, run, response, input_truncated, cut_off, and a hosted model's record
    scores: dict[str, pd.DataFrame]  # by metric: as `compare_metric` takes them, with the responses' index
    signatures: dict[str, str]  # of the corpus scores

    def corpus_scores(self) -> dict[str, dict[str, float]]:
        """By metric and system. No mean of the responses' own scores gives them."""
        found = {}
        for name in self.signatures:
            scale = METRICS[name].scale()
            systems = self.scores[name].groupby("system", observed=True, sort=False)
            found[name] = {str(system): float(scale.value(scale.parts(own).sum(axis=0))) for system, own in systems}
        return found


def load_model(spec: ModelSpec, beside: Path, device: str | None = None) -> Backend:
    if spec.endpoint:
        if device:
            raise UserError(f"device is for local models, and this one runs at the endpoint '{spec.endpoint}'.")
        return open_hosted(spec)
    place = best_device(device) if device else resident.device()
    adapter = locate(spec.adapter, beside, "adapter") if spec.adapter else ""
    model = pin_model(locate(spec.name, beside), spec, place, adapter)
    return open_backend(model.source, model.precision, place, backend=model.backend)


def check_as_new(name: str, recipe: Recipe, backend: Backend, segments: Sequence[str]) -> None:
    """Refuse what a launch refuses, and a back end lets pass only because a stored system may have it."""
    refuse_idle_limits(name, recipe)
    if isinstance(backend, LocalBackend):
        for objection in backend.objections(recipe, segments):
            if objection.only_if_new:
                raise UserError(f"System '{name}': {objection.message}")


def run_trial(
    pipeline: Pipeline,
    contexts: Sequence[Item],
    runs: int,
    options: MetricsSpec,
    turns: Collection[str] = ("history",),
    human: Sequence[str] = (),
    call: Callable[[], Mapping[ResponseKey, str]] = dict,
    beside: Path = Path(),
) -> Trial:
    """`human` names the systems that are the human response, and `call` gives Python functions' texts.

    Those come last. `beside` is the folder in which to look for the models that `best_of` names.
    """
    systems = {name: completed(recipe, options, turns) for name, recipe in pipeline.systems.items()}
    pipeline = replace(pipeline, systems=systems, critic=CandidateScorer(beside=beside))
    segments = list(contexts[0].segments)
    references = [text for context in contexts for text in context.references]
    metrics = choose(options, segments, references, generated=True)
    check_contexts(metrics, contexts)
    check_installed(metrics, options)
    pipeline.check(segments)
    given = {
        ResponseKey(item_id, name, run): text
        for name in human
        for (item_id, run), text in human_responses(name, contexts).items()
    }
    given |= call()
    generated = pipeline.generate(contexts, runs)
    texts = {key: made.text for key, made in generated.items()} | given
    rows = [(*key, made.text, made.input_truncated, made.cut_off) for key, made in generated.items()]
    rows += [(*key, text, False, False) for key, text in given.items()]
    responses = pd.DataFrame(rows, columns=["item_id", "system", "run", "response", "input_truncated", "cut_off"])
    answers = [made.answer.record for made in generated.values() if isinstance(made, Answered)]
    responses = responses.join(pd.DataFrame(answers))

    keys = pd.DataFrame({name: categories(responses[name].astype(str)) for name in ("item_id", "system", "run")})
    keys["group"] = categories(responses["item_id"].map({context.item_id: context.group for context in contexts}))
    scorer = Scorer(contexts, texts, options, pipeline.surprisal, turns, human)
    scores = {name: keys.join(score_table(scorer.score(METRICS[name], list(texts))), how="inner") for name in metrics}
    signatures = {name: scorer.signature(METRICS[name]) for name in metrics if METRICS[name].corpus}
    return Trial(responses, scores, signatures)
