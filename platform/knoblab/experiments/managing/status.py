"""How far an experiment has come. Nothing here reads a rating's answer, so none of it is a look at the results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from knoblab.experiments.managing import cutoffs
from knoblab.server import links
from knoblab_analysis.judges.jobs import JUDGE, lacking
from knoblab_analysis.judges.progress import JudgeStatus, judge_statuses, set_aside
from knoblab_analysis.looks.progress import Progress, progress
from knoblab_annotation.models import Rater, Study
from knoblab_core.jobs import kinds, queue
from knoblab_core.jobs.runner import live_workers
from knoblab_core.models import Job
from knoblab_generation.database.hosted import ASK
from knoblab_generation.models import Experiment

FEW_RESPONSES = 5_000
WORK_STATES = {  # the first that fits
    Job.Status.RUNNING: "working",
    Job.Status.QUEUED: "queued",
    Job.Status.FAILED: "failed",
    Job.Status.CANCELLED: "cancelled",
}


@dataclass(frozen=True)
class SystemStatus:
    name: str
    responses: int
    expected: int
    cut_off: int  # at max_new_tokens


@dataclass(frozen=True)
class StageStatus:
    name: str
    done: int
    total: int


@dataclass(frozen=True)
class RatingStatus:
    state: str  # open, paused or closed
    pages_rated: int
    pages: int
    raters: int
    open_link: str | None
    prolific_link: str | None
    personal_links: dict[str, str]  # by pseudonym
    looks: Progress | None  # where they are planned


@dataclass(frozen=True)
class Status:
    name: str
    owner: str
    created: str
    archived: bool
    contexts: int
    runs: int
    work: str  # one of `WORK_STATES`, or "done"
    stages: list[StageStatus]
    failures: list[str]
    workers: int  # that are alive
    systems: list[SystemStatus]
    rating: RatingStatus | None
    judges: list[JudgeStatus]
    judges_set_aside: list[str]


def status(experiment: Experiment, address: str) -> Status:
    """`address` is the server's, for the links."""
    contexts = experiment.contexts.count()
    responses = count_responses(experiment)
    cut_off = cutoffs.count(experiment)
    systems = []
    for system in experiment.systems.all():
        expected = responses[system.name] if system.imported else contexts * experiment.runs
        systems.append(SystemStatus(system.name, responses[system.name], expected, cut_off.get(system.name, 0)))
    study = Study.objects.filter(experiment=experiment).first()
    return Status(
        name=experiment.name,
        owner=experiment.owner.username,
        created=experiment.created.isoformat(timespec="seconds"),
        archived=bool(experiment.archived),
        contexts=contexts,
        runs=experiment.runs,
        work=work_states([experiment])[experiment.id],
        stages=[StageStatus(kinds.find(each.kind).label, each.done, each.total) for each in stages(experiment)],
        failures=queue.failures(experiment.scope),
        workers=live_workers().count(),
        systems=systems,
        rating=_rating_status(study, address) if study else None,
        judges=judge_statuses(experiment),
        judges_set_aside=set_aside(experiment),
    )


def stages(experiment: Experiment) -> list[queue.Progress]:
    """The check of the models is one only while it is under way."""
    found = []
    every = queue.progress(experiment.scope)
    for stage in every:
        can_recount = stage.kind == ASK.name or (stage.kind == JUDGE.name and is_small(experiment))
        if can_recount and stage.done < stage.total and _stands_still(experiment, stage, every):
            # A job that failed, or was cancelled or interrupted, has stored its answers all the same.
            left = _unanswered(experiment) if stage.kind == ASK.name else _unjudged(experiment)
            found.append(replace(stage, done=max(stage.total - left, 0)))
        elif stage.kind != "prepare" or stage.pending:
            found.append(stage)
    return found


def is_small(experiment: Experiment) -> bool:
    """Whether a page can read all its responses, as counting what judges lack does."""
    return experiment.contexts.count() * experiment.systems.count() * experiment.runs <= FEW_RESPONSES


def _stands_still(experiment: Experiment, stage: queue.Progress, every: list[queue.Progress]) -> bool:
    """Whether it has had its turn, and no job of it is under way."""
    if not stage.pending:
        return True
    if stage.kind == JUDGE.name:  # until then, its size is a guess
        is_waiting = any(other.pending for other in every if other is not stage)
        if is_waiting or not experiment.judgings.filter(answers__isnull=False).exists():
            return False
    return not Job.objects.filter(scope=experiment.scope, kind=stage.kind, status=Job.Status.RUNNING).exists()


def _unanswered(experiment: Experiment) -> int:
    """The number of responses that hosted systems lack."""
    wanted = experiment.contexts.count() * experiment.runs
    return sum(wanted - system.responses.count() for system in experiment.systems.hosted())


def _unjudged(experiment: Experiment) -> int:
    return sum(counts.total() for counts in lacking(experiment).values())


def work_states(experiments: Sequence[Experiment]) -> dict[int, str]:
    """A word for the generating, scoring and judging of each, by its id."""
    jobs = Job.objects.filter(scope__in=[each.scope for each in experiments], status__in=list(WORK_STATES))
    statuses = defaultdict(set)
    for scope, job_status in jobs.values_list("scope", "status").distinct():
        statuses[scope].add(job_status)
    return {each.id: _work_state(statuses[each.scope]) for each in experiments}


def rating_state(study: Study) -> str:
    return Study.State.CLOSED.value if study.is_closed else study.state


def count_responses(experiment: Experiment) -> dict[str, int]:
    """One system at a time: on SQLite, a long query keeps raters waiting."""
    return {system.name: system.responses.count() for system in experiment.systems.all()}


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _work_state(statuses: set[str]) -> str:
    for job_status, word in WORK_STATES.items():
        if job_status in statuses:
            return word
    return "done"


def _rating_status(study: Study, address: str) -> RatingStatus:
    invited = study.raters.filter(source=Rater.Source.INVITED, excluded="").order_by("number")
    return RatingStatus(
        state=rating_state(study),
        pages_rated=study.filled,
        pages=study.places,
        raters=study.raters.count(),
        open_link=links.open_link(study, address) if study.design.open_link else None,
        prolific_link=links.prolific_link(study, address) if study.design.prolific else None,
        personal_links={rater.pseudonym: links.rater_link(rater, address) for rater in invited},
        looks=progress(study),
    )
