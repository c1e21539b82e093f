"""Exploring an experiment's responses, and choosing examples from them."""

from datetime import datetime
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from knoblab.launcher.forms.responses import ExampleForm, SearchForm
from knoblab.launcher.views import access
from knoblab_analysis import scoring
from knoblab_analysis.explore import blinding, examples, measures
from knoblab_analysis.explore.cards import Dealer
from knoblab_analysis.explore.search import Search
from knoblab_analysis.export import exports, record
from knoblab_annotation.portal import display
from knoblab_generation.data.options import DataSpec
from knoblab_generation.models import Context, Experiment, Response

CONTEXTS_ON_A_PAGE = 10


@require_safe
def responses(request: HttpRequest, number: int) -> HttpResponse:
    experiment = access.experiment(request, number)
    study = exports.study_of(experiment)
    revealed = blinding.revealed(study, _last_look(request, experiment))
    is_blind = bool(study and not revealed)
    systems = list(experiment.systems.all())
    offered = measures.of_experiment(experiment, systems, revealed)
    segments = record.segment_names(experiment)
    form = SearchForm(request.GET, systems, offered, _sources(experiment, segments), is_blind)
    context: dict[str, Any] = {
        "experiment": experiment,
        "form": form,
        "is_blind": is_blind,
        "revealed": revealed,
        "example_count": record.chosen(experiment).count(),
    }
    if form.is_valid():
        search = Search(experiment, systems, form.query())
        dealer = Dealer(search, offered, revealed, form.source())
        page_number = _page_number(request)
        found = search.contexts(needed=page_number * CONTEXTS_ON_A_PAGE)
        page = Paginator(found, CONTEXTS_ON_A_PAGE).get_page(page_number)
        cards = [(card, _panels(experiment, card.context)) for card in dealer.cards(list(page))]
        context |= {"query": search.query, "page": page, "cards": cards, "criteria": dealer.criteria}
    return render(request, "launcher/responses/search.html", context)


@require_POST
def reveal(request: HttpRequest, number: int) -> HttpResponse:
    experiment = access.experiment(request, number)
    request.session[_look_key(experiment)] = blinding.look(experiment).isoformat()
    return _back_to_search(request, number)


@require_POST
def conceal(request: HttpRequest, number: int) -> HttpResponse:
    request.session.pop(_look_key(access.experiment(request, number)), None)
    return redirect("responses", number)


@require_POST
def choose(request: HttpRequest, number: int) -> HttpResponse:
    response = _posted_response(request, number)
    examples.choose(response)
    return _back_to_search(request, number, f"#response-{response.id}")


@require_POST
def unchoose(request: HttpRequest, number: int) -> HttpResponse:
    response = _posted_response(request, number)
    examples.drop(response)
    return _back_to_search(request, number, f"#response-{response.id}")


@require_POST
def remove_example(request: HttpRequest, number: int) -> HttpResponse:
    examples.drop(_posted_response(request, number))
    return redirect("examples", number)


@require_safe
def chosen_examples(request: HttpRequest, number: int) -> HttpResponse:
    experiment = access.experiment(request, number)
    page = Paginator(record.groups(experiment), CONTEXTS_ON_A_PAGE).get_page(request.GET.get("page"))
    groups = [(group, _panels(experiment, group.context)) for group in page]
    return render(
        request, "launcher/responses/examples.html", {"experiment": experiment, "page": page, "groups": groups}
    )


@require_safe
def examples_csv(request: HttpRequest, number: int) -> HttpResponse:
    experiment = access.experiment(request, number)
    revealed = blinding.revealed(exports.study_of(experiment), _last_look(request, experiment))
    offered = measures.of_experiment(experiment, list(experiment.systems.all()), revealed)
    return _attachment("examples.csv", "text/csv", examples.csv(experiment, offered.values()))


@require_safe
def examples_latex(request: HttpRequest, number: int) -> HttpResponse:
    return _attachment("examples.tex", "application/x-tex", examples.latex(access.experiment(request, number)))


def _page_number(request: HttpRequest) -> int:
    try:
        return max(1, int(request.GET.get("page", "")))
    except ValueError:
        return 1


def _panels(experiment: Experiment, context: Context) -> list[dict[str, Any]]:
    segments = record.segment_names(experiment)
    turns = experiment.spec["data"].get("turns", DataSpec.model_fields["turns"].default)
    passages = [name for name in segments if name not in turns]
    return display.panels({}, context.segments, segments, passages, experiment.spec["data"].get("graphs", []))


def _sources(experiment: Experiment, segments: list[str]) -> list[str]:
    """The segment that the metrics compare with goes first."""
    source = scoring.options_of(experiment).source
    return sorted(segments, key=lambda name: name != source)


def _look_key(experiment: Experiment) -> str:
    return f"looked:{experiment.id}"


def _last_look(request: HttpRequest, experiment: Experiment) -> datetime | None:
    moment = request.session.get(_look_key(experiment))
    return datetime.fromisoformat(moment) if moment else None


def _posted_response(request: HttpRequest, number: int) -> Response:
    experiment = access.experiment(request, number)
    form = ExampleForm(request.POST)
    if not form.is_valid():
        raise Http404
    return get_object_or_404(Response.objects, id=form.cleaned_data["response"], system__experiment=experiment)


def _back_to_search(request: HttpRequest, number: int, anchor: str = "") -> HttpResponse:
    """An action's address carries the search that it was taken from."""
    return redirect(reverse("responses", args=[number], query=request.GET) + anchor)


def _attachment(name: str, content_type: str, content: bytes | str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, content_type=f"{content_type}; charset=utf-8", headers=headers)
