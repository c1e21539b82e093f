"""An experiment's automatic metrics in the database: choosing them, and the job that computes what is lacking."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial

from knoblab_analysis import metric_weights, outside_scoring
from knoblab_analysis.metrics import METRICS, MetricScale
from knoblab_analysis.metrics.base import Metric, Model, Ratio
from knoblab_analysis.metrics.choosing import MetricsSpec, check_installed
from knoblab_analysis.metrics.outside import OutsideMetric, outside_scale
from knoblab_analysis.metrics.perplexity import PERPLEXITY, unscored
from knoblab_analysis.metrics.scorer import VARYING, Scorer
from knoblab_analysis.models import Score, Scoring
from knoblab_core.errors import UserError
from knoblab_core.jobs.kinds import JobContext, Kind, Lane, Output, Payload
from knoblab_core.models import Job
from knoblab_core.sql import insert, scan
from knoblab_core.versions import versions
from knoblab_generation.batching import batches
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.options import DataSpec
from knoblab_generation.database.jobs import responses_by_context
from knoblab_generation.database.storage import stored_items
from knoblab_generation.models import Context, Experiment, Response, System
from knoblab_generation.pipeline import ResponseKey
from knoblab_generation.spec import REFERENCE
lazy from knoblab_generation.database.systems import pipeline_for

BATCH_RESPONSES = {Model.NONE: 4000, Model.OWN: 4000, Model.EXTRA: 500}
OUTSIDE_RESPONSES = 20_000  # many, since each job reads the files


class ScoreJob(Payload, frozen=True):
    scorings: list[int]
    items: list[int]  # contexts


class SystemScoreJob(Payload, frozen=True):
    """For a metric that reads all of a system's responses together."""

    scoring: int
    system: int


def options_of(experiment: Experiment) -> MetricsSpec:
    options = MetricsSpec.model_validate(experiment.spec.get("metrics", {}))
    return options.located(experiment.launches.latest("id").folders) if options.models else options


def scale_of(scoring: Scoring, options: MetricsSpec, tokenizers: dict[str, str]) -> MetricScale:
    if scoring.file:
        return outside_scale(scoring.metric, options)
    return METRICS[scoring.metric].scale(tokenizers, options.source)


def configure(
    experiment: Experiment,
    names: list[str],
    outside: Sequence[OutsideMetric],
    contexts: Sequence[Item],
    aside: Experiment,
    weights: metric_weights.Weights,
) -> None:
    """Scores can always be computed again, so a metric may be dropped or changed. Its old scores go to `aside`."""
    options = options_of(experiment)
    wanted = {
        name: {"cache_key": _cache_key(METRICS[name], options, contexts), "settings": METRICS[name].describe(options)}
        for name in names
    }
    wanted |= {metric.name: outside_scoring.fields_of(metric, options) for metric in outside}
    for scoring in experiment.scorings.all():
        has_same_key = scoring.metric in wanted and wanted[scoring.metric]["cache_key"] == scoring.cache_key
        if not has_same_key or metric_weights.were_replaced(scoring, weights):
            scoring.experiment = aside
            scoring.save(update_fields=["experiment"])
    for position, name in enumerate(wanted):
        experiment.scorings.update_or_create(metric=name, defaults={"position": position, **wanted[name]})
    metric_weights.record(experiment, weights)


def scoring_jobs(experiment: Experiment, growing: Collection[int] = ()) -> list[Job]:
    """`growing` are the contexts that are about to get more responses."""
    groups = _by_model(experiment)
    if outside := list(experiment.scorings.exclude(file="")):
        groups.append(outside)
    jobs = _system_jobs(experiment, bool(growing))
    if not groups:
        return jobs
    have = responses_by_context(experiment.systems.all())
    per_context = experiment.systems.count() * experiment.runs
    for scorings in groups:
        lacking = set(growing)
        if sum(scoring.scores.count() for scoring in scorings) < have.total() * len(scorings):
            done = _scores_by_context(scorings)
            lacking |= {context for context, count in have.items() if done[context] < count * len(scorings)}
        most = OUTSIDE_RESPONSES if scorings[0].file else BATCH_RESPONSES[METRICS[scorings[0].metric].model]
        for items in batches(sorted(lacking), per_context, most):
            payload = ScoreJob(scorings=[scoring.id for scoring in scorings], items=items)
            jobs.append(SCORE.job(payload, size=len(items) * per_context * len(scorings)))
    return jobs


def notes(experiment: Experiment) -> list[str]:
    """On generated systems that lack a score."""
    if not experiment.scorings.filter(metric=PERPLEXITY.name, file="").exists():
        return []
    recipes = {system.name: system.recipe for system in experiment.systems.generated()}
    return [f"There is {clause}." for clause in unscored(recipes)]


def score(job: ScoreJob, job_context: JobContext) -> Output:
    scorings = list(Scoring.objects.filter(id__in=job.scorings).select_related("experiment"))
    experiment = scorings[0].experiment
    options = options_of(experiment)
    if scorings[0].file:
        return outside_scoring.copy(scorings, job.items, options)
    metrics = [scoring.metric for scoring in scorings]
    check_installed(metrics, options)
    weights = metric_weights.present(metrics, options)
    metric_weights.refuse_replaced(scorings, weights)
    contexts = Context.objects.in_bulk(job.items)
    names = dict(experiment.systems.values_list("id", "name"))
    hosted = {system.id for system in experiment.systems.hosted()}
    responses = Response.objects.filter(context__in=job.items).order_by("run")
    ids, texts = {}, {}
    for response, context, system, run, text in responses.values_list("id", "context", "system", "run", "text"):
        key = ResponseKey(contexts[context].item_id, names[system], run)
        # A hosted model's runs arrive in any order, and some metrics compare a response with all earlier runs.
        if system not in hosted or run == 1 or key._replace(run=run - 1) in ids:
            ids[key], texts[key] = response, text
    items = [context.item for context in contexts.values()]
    turns = DataSpec.model_validate(experiment.spec["data"]).turns
    scorer = Scorer(items, texts, options, partial(_surprisal, experiment), turns, _human_systems(experiment))

    rows = []
    for scoring in scorings:
        done = set(scoring.scores.filter(response__context__in=job.items).values_list("response", flat=True))
        lacking = [key for key, response in ids.items() if response not in done]
        for key, ratio in zip(lacking, scorer.score(METRICS[scoring.metric], lacking), strict=True):
            top, bottom, *counts = ratio or (None, None)
            rows.append((scoring.id, ids[key], top, bottom, json.dumps(counts) if counts else None))

    def store() -> None:
        insert(Score, ["scoring", "response", "top", "bottom", "counts"], rows)
        metric_weights.record(experiment, weights)
        for scoring in scorings:
            _sign(scoring, scorer)
            _record_versions(scoring)

    return Output(store)


def score_system(job: SystemScoreJob, job_context: JobContext) -> Output:
    """Only once its first run is whole, so that no later response can change a stored score."""
    scoring = Scoring.objects.select_related("experiment").get(id=job.scoring)
    experiment = scoring.experiment
    system = System.objects.get(id=job.system)
    items = [item for _, item in stored_items(experiment)]
    ids, texts = {}, {}
    for response, item_id, run, text in scan(system.responses.all(), "context__item_id", "run", "text"):
        key = ResponseKey(item_id, system.name, run)
        ids[key], texts[key] = response, text
    if missing := len(items) - sum(key.run == 1 for key in ids):
        raise UserError(
            f"{scoring.metric} needs a response of '{system.name}' to every context, and {missing:,} have none. "
            "It is computed once they have."
        )
    scorer = Scorer(
        items, texts, options_of(experiment), partial(_surprisal, experiment), human=_human_systems(experiment)
    )
    done = {response for (response,) in scan(scoring.scores.filter(response__system=system), key="response_id")}
    lacking = [key for key, response in ids.items() if response not in done]
    ratios = scorer.score(METRICS[scoring.metric], lacking)
    rows = [(scoring.id, ids[key], *(ratio or (None, None))) for key, ratio in zip(lacking, ratios, strict=True)]

    def store() -> None:
        insert(Score, ["scoring", "response", "top", "bottom"], rows)
        _record_versions(scoring)

    return Output(store)


def _cache_key(metric: Metric, options: MetricsSpec, contexts: Sequence[Item]) -> str:
    """Ids stand for contexts, since one that has responses never changes."""
    if not metric.across_contexts:
        return metric.cache_key(options)
    ids = json.dumps(sorted(context.item_id for context in contexts))
    return f"{metric.cache_key(options)} {hashlib.sha256(ids.encode()).hexdigest()}"


def _system_jobs(experiment: Experiment, is_growing: bool) -> list[Job]:
    jobs = []
    for scoring in experiment.scorings.filter(file=""):
        if not METRICS[scoring.metric].across_contexts:
            continue
        for system in experiment.systems.all():
            responses = system.responses.count()
            if is_growing and not system.imported:
                responses = experiment.contexts.count() * experiment.runs
            lacking = responses - scoring.scores.filter(response__system=system).count()
            if lacking > 0:
                jobs.append(SCORE_SYSTEM.job(SystemScoreJob(scoring=scoring.id, system=system.id), size=lacking))
    return jobs


def _human_systems(experiment: Experiment) -> list[str]:
    return [system["name"].strip() for system in experiment.spec["systems"] if system.get("responses") == REFERENCE]


def _record_versions(scoring: Scoring) -> None:
    if not scoring.versions:
        used = versions(("knoblab", *METRICS[scoring.metric].libraries))
        Scoring.objects.filter(id=scoring.id).update(versions=used)


def _sign(scoring: Scoring, scorer: Scorer) -> None:
    """The first job's signature stands, unless another job's contexts have another number of references."""
    metric = METRICS[scoring.metric]
    if signature := scorer.signature(metric):
        row = Scoring.objects.filter(id=scoring.id)
        row.filter(signature="").update(signature=signature)
        row.exclude(signature=signature).update(signature=scorer.signature(metric, VARYING))


def _scores_by_context(scorings: list[Scoring]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for scoring in scorings:
        counts.update(context for _, context in scan(scoring.scores.all(), "response__context", key="response_id"))
    return counts


def _by_model(experiment: Experiment) -> list[list[Scoring]]:
    """Groups that need one model at most. The systems' own goes first, since it is still loaded."""
    groups = defaultdict(list)
    for scoring in experiment.scorings.filter(file=""):
        if METRICS[scoring.metric].across_contexts:
            continue
        needs_model = METRICS[scoring.metric].model is not Model.NONE
        groups[scoring.metric if needs_model else None].append(scoring)
    return sorted(groups.values(), key=lambda group: METRICS[group[0].metric].model is not Model.OWN)


def _surprisal(
    experiment: Experiment, contexts: Sequence[Item], wanted: Collection[ResponseKey]
) -> dict[ResponseKey, Ratio]:
    asked = {key.system for key in wanted}
    found: dict[ResponseKey, Ratio] = {}
    for family in experiment.systems.families():
        if any(system.name in asked for system in family):
            found.update(pipeline_for(family).surprisal(contexts, wanted))
    return found


SCORE = Kind("score", ScoreJob, score, Lane.MODELS, "Scoring", "scores")
SCORE_SYSTEM = Kind("score_system", SystemScoreJob, score_system, Lane.MODELS, "Scoring systems", "scores")
