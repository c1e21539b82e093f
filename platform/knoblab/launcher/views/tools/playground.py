"""Trying knobs on one context."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from knoblab.launcher.forms.tools.picking import PickForm
from knoblab.launcher.forms.tools.playground import SAMPLE, AddForm, KnobsForm, PlayForm
from knoblab.launcher.forms.tools.uploads import Uploads
from knoblab.launcher.jobs import playground as jobs
from knoblab.launcher.views import access
from knoblab_core.jobs.runner import live_workers
from knoblab_core.models import Job
from knoblab_generation.data.contexts import Item
from knoblab_generation.models import Experiment

CONTEXT_IS_GONE = "This context is no longer in the experiment. Pick another."


def playground(request: HttpRequest, number: int | None = None) -> HttpResponse:
    """Generating stores nothing, so its answer is the page itself or, with `?live`, the part that changes."""
    experiment = access.experiment(request, number) if number is not None else None
    if request.method != "POST":
        return _opened(request, experiment)
    item = _shown_item(request, experiment)
    form = PlayForm(item or _first_item(experiment), _sent(request, experiment))
    if item is None:
        form.add_error(None, CONTEXT_IS_GONE)
    answer = _answer(request, form) if form.is_valid() else {}
    if "live" in request.GET:
        return render(request, "launcher/playground/played.html", {"form": form, **answer})
    return _page(request, form, **answer)


@require_POST
def pick(request: HttpRequest, number: int) -> HttpResponse:
    """Another context, with the same knobs. They go into the address, so that a reload keeps them too."""
    experiment = access.experiment(request, number)
    form = KnobsForm(_shown_item(request, experiment) or _first_item(experiment), _sent(request, experiment))
    query = urlencode({"id": request.POST.get("id", "")} | form.sent_knobs())
    return redirect(f"{reverse('playground', args=[number])}?{query}")


@require_POST
def add(request: HttpRequest, number: int) -> HttpResponse:
    """A draft with one more system, which is launched from its review, where the cost shows."""
    experiment = access.experiment(request, number)
    form = AddForm(_shown_item(request, experiment) or _first_item(experiment), _sent(request, experiment))
    if not form.is_valid():
        return _page(request, form, adding=True)
    draft = form.sent.draft
    draft.spec |= {"systems": [*draft.spec["systems"], form.named_system()]}
    return redirect("draft", draft.save_once().id, "launch")


def _opened(request: HttpRequest, experiment: Experiment | None) -> HttpResponse:
    picked = PickForm(experiment, request.GET) if experiment else None
    item = picked.cleaned_data["id"] if picked and picked.is_valid() else _first_item(experiment)
    form = KnobsForm(item, _sent(request, experiment), is_bound=False)
    if picked and picked.errors:
        return _page(request, form, picker=picked)
    return _page(request, form, plays_at_once=bool(form.sent_knobs()))


def _sent(request: HttpRequest, experiment: Experiment | None) -> Uploads:
    values = request.POST if request.method == "POST" else request.GET
    return Uploads(experiment, access.user(request), values.dict(), request.FILES)


def _page(request: HttpRequest, form: KnobsForm, **context: Any) -> HttpResponse:
    if form.experiment:
        context.setdefault("picker", PickForm(form.experiment, initial={"id": form.item.item_id}))
    return render(request, "launcher/playground/page.html", {"experiment": form.experiment, "form": form, **context})


def _first_item(experiment: Experiment | None) -> Item:
    return experiment.contexts.earliest("id").item if experiment else SAMPLE


def _shown_item(request: HttpRequest, experiment: Experiment | None) -> Item | None:
    """The context whose texts the form was sent with."""
    if experiment is None:
        return SAMPLE
    picked = PickForm(experiment, {"id": request.POST.get("context")})
    return picked.cleaned_data["id"] if picked.is_valid() else None


def _answer(request: HttpRequest, form: PlayForm) -> dict[str, Any]:
    model = form.recipes[0].model
    payload = jobs.PlayJob(
        source=form.inputs.model(model.name),
        adapter=form.inputs.adapter(model.adapter),
        folders=form.inputs.folders,
        pinned=jobs.pinned_by(form.experiment, form.recipes[0]) if form.experiment else None,
        segments=form.typed.segments,
        recipes=form.recipes,
        draw=form.item.item_id,
        group=form.item.group,
        seed=form.spec.seed,
        run=form.cleaned_data["run"] or 1,
    )
    job = jobs.wait(jobs.ask(payload, access.user(request)))
    if job is None:
        return {"failure": "You asked for another setting meanwhile, perhaps in another tab. Press Generate again."}
    if job.status in Job.PENDING:
        return {"waiting": True, "deserted": not live_workers().exists()}
    if not job.result:
        return {"failure": job.error or "The job was cancelled."}
    baseline, steered = job.result
    return {
        "played": [_heat_map("Baseline", baseline), _heat_map("Your setting", steered)],
        "asked": payload,
        "is_edited": form.typed != form.item,
    }


def _heat_map(label: str, made: dict[str, Any]) -> dict[str, Any]:
    """A row for each segment, with each token's share in percent and its shade, from 0 to 9."""
    steps = [shares for _, shares in made["trace"]]
    segments = sorted({segment for shares in steps for segment, share in shares.items() if share})
    rows = []
    for segment in segments:
        cells = [(round(100 * shares[segment]), min(int(10 * shares[segment]), 9)) for shares in steps]
        rows.append((segment, cells))
    return made | {"label": label, "tokens": [token for token, _ in made["trace"]], "rows": rows}
