"""Storing a version of an experiment: check it, write it hidden, and show it in one short transaction."""

import secrets
from dataclasses import dataclass, field, replace

from django.contrib.auth.models import User

from knoblab.experiments import pricing
from knoblab.experiments.file import ExperimentFile, Resolved
from knoblab.experiments.inputs import Inputs
from knoblab.experiments.jobs import PREPARE, PrepareJob
from knoblab_analysis import metric_weights, scoring
from knoblab_analysis.judges import launching
from knoblab_annotation.models import Page
from knoblab_annotation.study import documents, look_order, sampling, studies
from knoblab_core import changes
from knoblab_core.database import writing
from knoblab_core.errors import UserError
from knoblab_core.files.text import storable
from knoblab_core.jobs import queue
from knoblab_core.models import Change, StoredFile
from knoblab_core.sql import scan
from knoblab_core.versions import versions
from knoblab_generation.database import storage
from knoblab_generation.models import Experiment, Launch


@dataclass(frozen=True)
class Version:
    """An experiment file, and all that was read for it."""

    text: str
    spec: ExperimentFile
    inputs: Inputs
    resolved: Resolved
    entries: list[storage.Entry]
    judges: list[launching.JudgeEntry]
    weights: metric_weights.Weights = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    begun: bool  # whether anyone had rated when it was made
    data: storage.Plan
    rating: studies.Plan | None


class Overtaken(Exception):
    """The study or a wave got its first rating, or a system or context its first response, after the plan was made."""


def store(version: Version, owner: User, new_wave: bool) -> Experiment:
    """Call it `changes.alone`."""
    while True:
        experiment = Experiment.objects.filter(name=version.spec.name).first()
        plan = _plan(experiment, version, new_wave)
        for data in version.inputs.used.values():
            StoredFile.keep(data)
        try:
            return _carry_out(plan, experiment, version, owner)
        except Overtaken:
            continue


def check(experiment: Experiment | None, version: Version) -> None:
    """Refuse what `store` would, a new wave being accepted. Nothing is written."""
    _plan(experiment, version, new_wave=True)


def _plan(experiment: Experiment | None, version: Version, new_wave: bool) -> Plan:
    spec = version.spec
    resolved = version.resolved
    begun = studies.has_begun(experiment)
    kept = storage.answered_systems(experiment)
    if experiment and kept:
        if spec.seed != experiment.seed:
            raise storage.refuse("seed", "has changed")
        if spec.decoding.runs < experiment.runs:
            raise storage.refuse("decoding.runs", f"has gone down from {experiment.runs}")
    data = storage.plan(experiment, kept, resolved.items, version.entries)
    in_documents = bool(resolved.design and resolved.design.documents)
    if experiment and in_documents:
        documents.check_order(experiment, data, resolved.items)
    pool = sampling.pool_of(resolved.rateable, spec.seed, in_documents)
    rated = data
    if experiment and data.removed:
        if begun:
            _refuse_losing_pages(experiment, data.removed)
        else:
            rated = replace(data, kept={})  # so the study is laid out anew, as when all contexts are replaced
    order = look_order.Order(resolved.rateable, spec.seed)
    sample = pricing.sample(resolved, {entry.name: entry.responses for entry in version.entries})
    rating = studies.plan(experiment, resolved.design, rated, pool, order, sample, new_wave)
    launching.refuse_former_names(experiment, spec.judges)
    launching.check(experiment, version.judges)
    return Plan(begun, data, rating)


def _refuse_losing_pages(experiment: Experiment, removed: dict[int, str]) -> None:
    for _, context in scan(Page.objects.filter(study__experiment=experiment), "context"):
        if context in removed:
            raise UserError(
                f"data no longer gives the context '{removed[context]}'. Rating has begun, and it has a page in the "
                "study. Put it back. Raters do not get that page while it lacks responses."
            )


def _carry_out(plan: Plan, known: Experiment | None, version: Version, owner: User) -> Experiment:
    spec = version.spec
    resolved = version.resolved
    record = Launch(
        text=storable(version.text), files=version.inputs.digests, folders=version.inputs.folders, versions=versions()
    )
    with changes.changing(spec.name, known.scope if known else None) as change:
        experiment = known or _hidden_experiment(change, spec.name, owner, until_published=True)
        # It holds the systems and the study that are to come, and then what is no longer wanted.
        aside = _hidden_experiment(change, secrets.token_hex(16), owner, until_published=False)
        data = storage.stage(change, experiment, aside, plan.data)
        rating = studies.stage(change, experiment, aside, plan.rating, data) if plan.rating else None

        with writing():
            study = studies.lock(experiment)
            if studies.has_begun(experiment) != plan.begun or storage.is_overtaken(experiment, plan.data):
                raise Overtaken
            if plan.rating and studies.is_overtaken(plan.rating):
                raise Overtaken
            experiment.seed = spec.seed
            experiment.runs = spec.decoding.runs
            experiment.spec = spec.as_written
            experiment.save()
            record.experiment = experiment
            record.save()
            storage.publish(change, experiment, plan.data, data)
            scoring.configure(experiment, resolved.metrics, resolved.outside, resolved.items, aside, version.weights)
            launching.publish(experiment, version.judges)
            follow_up = {}
            if rating:
                follow_up = studies.publish(change, experiment, rating, keeps_contexts=bool(plan.data.kept))
            elif study:
                studies.withdraw(study, aside)
            changes.publish(change, experiment.scope, follow_up)
            if resolved.recipes or resolved.metrics or resolved.outside or version.judges:
                _queue_work(experiment)
    return experiment


def _queue_work(experiment: Experiment) -> None:
    """It starts once the change is cleared up, by whichever process does that."""
    job = PREPARE.job(PrepareJob(experiment=experiment.id), experiment.scope)
    job.held = True
    queue.enqueue([job])


def _hidden_experiment(change: Change, name: str, owner: User, until_published: bool) -> Experiment:
    with writing():
        experiment = Experiment.objects.create(name=name, owner=owner, seed=0, runs=1, spec={})
        changes.hide(change, experiment, until_published)
    return experiment
