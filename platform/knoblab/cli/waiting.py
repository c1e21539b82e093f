"""Waiting in a terminal for an experiment's jobs."""

import time
from contextlib import nullcontext, suppress

from django.conf import settings
from django.db import connection
from django.db.models import Count, Q, Sum
from tqdm import tqdm

from knoblab.experiments.jobs import PREPARE
from knoblab.experiments.managing import cutoffs, status
from knoblab_analysis.judges.progress import judge_statuses
from knoblab_analysis.judges.storage import records
from knoblab_analysis.report.judges import versions
from knoblab_core.errors import UserError
from knoblab_core.jobs import kinds, queue
from knoblab_core.jobs.runner import OUTAGES, Runner, live_workers
from knoblab_generation.models import Experiment, System


def wait(experiment: Experiment) -> None:
    """With no broker, do the work here."""
    runner = None if settings.REDIS_URL else Runner(Q(scope=experiment.scope))
    bars: dict[str, tqdm] = {}
    with runner.alive() if runner else nullcontext():
        try:
            while _show(experiment, bars, alone=bool(runner)):
                if not (runner and runner.run_one()):
                    time.sleep(0.25)
        finally:
            _catch_up(experiment, bars)
            for bar in bars.values():
                bar.close()
    if failures := queue.failures(experiment.scope):
        raise UserError("\n".join([*failures, "Finished work is kept. Run this again to retry the rest."]))
    if any(stage.done < stage.total for stage in queue.progress(experiment.scope)):
        raise UserError("The experiment was cancelled. Run this again to resume it.")


def summary(experiment: Experiment) -> str:
    responses = 0
    shortened: set[int] = set()
    for system in experiment.systems.all():  # one at a time: on SQLite, a long query keeps raters waiting
        responses += system.responses.count()
        shortened.update(system.responses.filter(input_truncated=True).values_list("context", flat=True))
    sentence = f"{experiment.name}: {responses:,} responses to {experiment.contexts.count():,} contexts."
    if shortened:
        sentence += f" {len(shortened):,} of them were shortened to fit the model's input."
    for system in experiment.systems.hosted():
        sentence += f"\n{_usage(system)}"
    for judge in judge_statuses(experiment):
        sentence += f"\nJudge '{judge.name}': {judge}"
    for change in versions.warnings(records(experiment)):
        sentence += f"\n{change} Under a new name, the judge answers everything anew."
    if warning := cutoffs.warning(experiment):
        sentence += f"\n{warning}"
    return sentence


def _usage(system: System) -> str:
    used = system.responses.aggregate(
        tokens_in=Sum("input_tokens", default=0),
        tokens_out=Sum("output_tokens", default=0),
        uncounted=Count("id", filter=Q(input_tokens=None) | Q(output_tokens=None)),
        marked=Count("id", filter=~Q(mark="")),
    )
    sentence = f"'{system.name}' has used {used['tokens_in']:,} tokens in and {used['tokens_out']:,} out."
    if used["uncounted"]:
        sentence += f" Its server gave no count for {used['uncounted']:,} of its responses."
    if used["marked"]:
        sentence += f" Of its responses, {used['marked']:,} were refused or empty."
    return sentence


def _catch_up(experiment: Experiment, bars: dict[str, tqdm]) -> None:
    """With what a job stored before it was interrupted."""
    with suppress(*OUTAGES):
        for stage in status.stages(experiment):
            if stage.kind in bars:
                bars[stage.kind].update(stage.done - bars[stage.kind].n)


def _show(experiment: Experiment, bars: dict[str, tqdm], alone: bool) -> bool:
    """Whether work is left."""
    try:
        stages = queue.progress(experiment.scope)
        deserted = not alone and not live_workers().exists()
    except OUTAGES:
        connection.close()
        return True
    for stage in stages:
        if stage.kind not in bars:
            kind = kinds.find(stage.kind)
            bars[stage.kind] = tqdm(desc=kind.label, unit=f" {kind.unit}", total=stage.total, leave=kind is not PREPARE)
        bar = bars[stage.kind]
        if deserted != bool(bar.postfix):
            bar.set_postfix_str("no worker is alive: start `knoblab worker`" if deserted else "")
        bar.update(stage.done - bar.n)
        if stage.pending:
            return True
        bar.close()
    return False
