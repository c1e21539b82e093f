"""The list of experiments, one experiment's progress, and stopping and starting its work and its rating."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from knoblab.experiments import lifecycle
from knoblab.experiments.managing import cutoffs, setups, states, status
from knoblab.launcher.models import Draft
from knoblab.launcher.views import access
from knoblab_analysis.judges.jobs import lacking
from knoblab_analysis.judges.progress import set_aside
from knoblab_analysis.judges.storage import records
from knoblab_analysis.results.record import JudgeRecord
from knoblab_annotation.models import Study
from knoblab_core.errors import UserError
from knoblab_core.jobs import kinds, queue
from knoblab_core.jobs.runner import live_workers
from knoblab_core.models import Job
from knoblab_generation.backends.resolver import follow_move
from knoblab_generation.models import Experiment


def index(request: HttpRequest) -> HttpResponse:
    shows_archive = "archived" in request.GET
    listed = access.visible(request).filter(archived__isnull=not shows_archive)
    page = Paginator(listed.select_related("study", "owner").order_by("-id"), 25).get_page(request.GET.get("page"))
    work = status.work_states(list(page))
    context = {
        "page": page,
        "rows": [(each, work[each.id]) for each in page],
        "shows_archive": shows_archive,
        "archived": access.visible(request).filter(archived__isnull=False).count(),
        "drafts": Draft.objects.filter(owner=access.user(request)).order_by("-changed")[:10],
    }
    return render(request, "launcher/index.html", context | workers(request))


def workers(request: HttpRequest) -> dict[str, Any]:
    """A model's name is shown only to those whose experiments use it."""
    sources = access.visible(request).values_list("systems__source", flat=True).distinct()
    own_models = {follow_move(source) for source in sources if source}
    return {"workers": list(live_workers().order_by("name")), "own_models": own_models}


def overview(request: HttpRequest, number: int) -> HttpResponse:
    experiment = access.experiment(request, number)
    study = Study.objects.filter(experiment=experiment).first()
    work = status.work_states([experiment])[experiment.id]
    pending = work in ("working", "queued")
    is_rating = bool(study and not states.is_over(study))
    context: dict[str, Any] = {
        "experiment": experiment,
        "study": study,
        "work": work,
        "pending": pending,
        "is_rating": is_rating,
        "stages": [(kinds.find(stage.kind).label, stage) for stage in status.stages(experiment)],
        "failures": queue.failures(experiment.scope),
        "cut_off": cutoffs.warning(experiment),
        "setups": setups.setups(experiment),
        "judges": _judges(experiment, is_done=work == "done"),
        "judges_set_aside": set_aside(experiment),
    }
    if pending:
        context |= workers(request)
    if "live" in request.GET:
        return render(request, "launcher/progress.html", context)
    context |= {"contexts": experiment.contexts.count(), "launch": experiment.launches.latest("id")}
    return render(request, "launcher/overview.html", context)


def _judges(experiment: Experiment, is_done: bool) -> list[tuple[JudgeRecord, int | None]]:
    """Each with all that it has to judge, unless counting that would keep the page waiting."""
    if not is_done and not status.is_small(experiment):
        return [(record, None) for record in records(experiment)]
    left = {} if is_done else {judging.name: counts.total() for judging, counts in lacking(experiment).items()}
    return [(record, record.judged + left.get(record.name, 0)) for record in records(experiment)]


def download_file(request: HttpRequest, number: int) -> HttpResponse:
    text = access.experiment(request, number).launches.latest("id").text
    return HttpResponse(text, "application/toml; charset=utf-8", headers={"Content-Disposition": "attachment"})


@require_POST
def cancel(request: HttpRequest, number: int) -> HttpResponse:
    queue.cancel(Job.objects.filter(scope=access.experiment(request, number).scope))
    return redirect("overview", number)


@require_POST
def retry(request: HttpRequest, number: int) -> HttpResponse:
    experiment = access.experiment(request, number)
    stopped = Job.objects.filter(scope=experiment.scope, status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
    try:
        if stopped.exists():  # a second click finds none
            lifecycle.resume(experiment, retry=True)
    except UserError as error:
        messages.error(request, str(error))
    return redirect("overview", number)


@require_POST
def pause(request: HttpRequest, number: int) -> HttpResponse:
    return _change_rating(request, number, states.pause)


@require_POST
def reopen(request: HttpRequest, number: int) -> HttpResponse:
    return _change_rating(request, number, states.reopen)


@require_POST
def close(request: HttpRequest, number: int) -> HttpResponse:
    return _change_rating(request, number, states.close)


def _change_rating(request: HttpRequest, number: int, change: Callable[[Experiment], str]) -> HttpResponse:
    experiment = access.experiment(request, number)
    try:
        messages.success(request, change(experiment))
    except UserError as error:
        messages.error(request, str(error))
    is_from_board = request.POST.get("back") != "overview" and hasattr(experiment, "study")
    return redirect("raters" if is_from_board else "overview", number)
