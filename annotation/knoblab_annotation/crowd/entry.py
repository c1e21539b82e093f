"""The ways in for people without a personal link: the open link, Prolific, and a preview."""

from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from knoblab_annotation.crowd import admission, browsers, prolific, raters
from knoblab_annotation.models import Page, Rater, Study
from knoblab_annotation.portal import display, language, standing, surroundings
from knoblab_annotation.portal.forms import Form, shuffle
from knoblab_annotation.study.design import Design
from knoblab_core import throttle
from knoblab_core.errors import UserError
from knoblab_generation.settings import Segments


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def open_link(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study, token=token)
    if not study.design.open_link:
        raise Http404
    browser_key = browsers.key(request)
    with language.speaking(study.design):
        if "consent" in request.POST:
            response = _join(request, study, browser_key)
        else:  # link previews in chats and mail must not take places
            response = _welcome(request, study, browser_key)
    browsers.remember(response, study, browser_key)
    return response


@require_http_methods(["GET"])
def from_prolific(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study, token=token)
    terms = study.design.prolific
    if not terms:
        raise Http404
    query = request.GET.dict()
    if prolific.is_preview(query):
        return preview(request, study)
    with language.speaking(study.design):
        try:
            participant = prolific.participant(query, terms.signed, _public_address(request))
            rater = admission.from_prolific(study, participant, throttle.client(request))
        except UserError as error:
            return _refuse(request, study, {"standing": "bad_link", "reason": str(error)}, 400)
        except admission.TooMany:
            return _refuse(request, study, {"standing": "too_many"}, 429)
        except raters.WasErased:
            return _refuse(request, study, {"standing": "stopped"})
        return _send_on(request, study, rater)


def preview(request: HttpRequest, study: Study) -> HttpResponse:
    shown = study.pages.filter(use=Page.Use.RATE, texts__isnull=False).select_related("context").order_by("id").first()
    if not shown or not shown.context:
        with language.speaking(study.design):
            return _refuse(request, study, {"standing": "generating"})
    wordings = [wording for _, wording in shown.texts or []]
    around = surroundings.of_context(study.design, shown.context)
    return show_preview(request, study.design, shown.context.segments, wordings, around)


def show_preview(
    request: HttpRequest,
    design: Design,
    segments: Segments,
    wordings: list[str],
    around: surroundings.Surroundings | None,
) -> HttpResponse:
    """A page as raters will see it, with a form that goes nowhere."""
    with language.speaking(design):
        form = Form(design.rubric, shuffle(list(enumerate(wordings)), ""))
        context = {"design": design, "instructions": display.instructions(design.model_dump_json()), "preview": True}
        return render(request, "portal/page.html", context | display.page(design, segments, form, around=around))


def _welcome(request: HttpRequest, study: Study, browser_key: str) -> HttpResponse:
    """A browser that has joined is not sent straight on, since someone else may be sitting at it."""
    rater = study.raters.filter(token=browsers.rater_token(study, browser_key)).first()
    if rater:
        return render(request, "portal/returning.html", display.frame(study) | {"way_on": rater.address})
    if study.state != Study.State.OPEN:
        return _refuse(request, study, standing.for_newcomer(study))
    context = {"refused": request.method == "POST", "browser_key": browser_key}
    return render(request, "portal/welcome.html", display.frame(study) | context)


def _join(request: HttpRequest, study: Study, browser_key: str) -> HttpResponse:
    try:
        rater = admission.by_open_link(study, browsers.rater_token(study, browser_key), throttle.client(request))
    except admission.TooMany:
        return _refuse(request, study, {"standing": "too_many"}, 429)
    return _send_on(request, study, rater)


def _send_on(request: HttpRequest, study: Study, rater: Rater | None) -> HttpResponse:
    if not rater:
        return _refuse(request, study, standing.for_newcomer(study))
    # 307 hands the consent on to the rater's own address.
    return HttpResponseRedirect(rater.address, preserve_request=request.method == "POST")


def _refuse(request: HttpRequest, study: Study, reason: dict[str, Any], status: int = 200) -> HttpResponse:
    context = display.frame(study) | reason | {"paid": "PROLIFIC_PID" in request.GET}
    return render(request, "portal/standing.html", context, status=status)


def _public_address(request: HttpRequest) -> str:
    """Behind a proxy, Host is whatever the proxy calls this server."""
    if settings.URL:
        return f"{settings.URL}{request.path}"
    return request.build_absolute_uri(request.path)
