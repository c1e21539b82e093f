"""The portal. A rater's link is their only credential: there is no cookie, and so nothing for CSRF to ride on."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from knoblab_annotation.assignment import checks, claims, submission
from knoblab_annotation.models import Claim, Page, Rater, Study
from knoblab_annotation.portal import display, language, standing
from knoblab_annotation.portal.forms import Form, shuffle
from knoblab_generation.models import Context

LARGEST_INTEGER = 2**31 - 1  # that the database compares
SECOND_TRY = "-2"  # ends the address of a qualification's second try, which tells it from a double click on the first


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def home(request: HttpRequest, token: str) -> HttpResponse:
    """Instructions at first, then always the rater's current page or the reason why there is none."""
    rater = Rater.objects.select_related("study").filter(token=token).first()
    if not rater:
        return _unknown_link(request)
    with language.speaking(rater.study.design):
        consenting = "consent" in request.POST
        if not rater.consented and not consenting and not rater.study.is_closed:
            context = display.frame(rater.study) | {"refused": request.method == "POST"}
            return render(request, "portal/welcome.html", context)
        claim = claims.resume(rater, consenting)
        if claim or request.method == "POST":
            return _go(rater, claim)
        return _tell(request, rater.study, standing.describe(rater))


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest, token: str, key: str) -> HttpResponse:
    is_second_try = key.endswith(SECOND_TRY)
    key = key.removesuffix(SECOND_TRY)
    if request.method == "POST":
        return _save(request, token, key, is_second_try)
    claim = claims.shown_claim(token, key)
    if not claim:
        return _missing_page(request, token, key)
    if submission.awaits_second_try(claim) and not is_second_try:
        return _go(claim.rater, claim)
    with language.speaking(claim.rater.study.design):
        return _show(claim, _stored_form(claim))


def earlier(request: HttpRequest, token: str, number: int) -> HttpResponse:
    own = Claim.objects.filter(rater__token=token).select_related("rater")
    claim = own.filter(number=min(number, LARGEST_INTEGER)).first()
    if not claim:
        raise Http404
    return _go(claim.rater, claim)


def _save(request: HttpRequest, token: str, key: str, is_second_try: bool) -> HttpResponse:
    """It answers with a redirect, or with 204, only when all that was sent is stored."""
    with claims.locked_claim(token, key) as claim:
        if not claim:
            return _missing_page(request, token, key)
        with language.speaking(claim.rater.study.design):
            form = _blank_form(claim)
            form.values = {name: str(value) for name, value in request.POST.items()}
            try:
                _accept(claim, form, is_second_try)
            except submission.Locked:
                return _show(claim, _stored_form(claim), refused_change=True)
            except submission.AlreadyAnswered:
                told = _unsaved(request, "answered") | {"home": f"{claim.rater.address}{key}/"}
                return _tell(request, claim.rater.study, told, status=409)
            if form.errors:
                return _show(claim, form)
            saved = _go(claim.rater, submission.move_on(claim))
    if "X-Knoblab" in request.headers:  # portal.js goes there itself, once it knows that the answers are safe
        saved.status_code = 204
    return saved


def _blank_form(claim: Claim) -> Form:
    """Its order follows from the stored wordings, so that it is the same in any language."""
    design = claim.rater.study.design
    order = shuffle(checks.stored_texts(design, claim), salt=f"{claim.rater.token}{claim.number}")
    wordings = dict(checks.shown_texts(design, claim.page))
    return Form(design.rubric, [(text_id, wordings[text_id]) for text_id, _ in order])


def _stored_form(claim: Claim) -> Form:
    form = _blank_form(claim)
    if claim.tries:
        form.fill(submission.stored_answers(claim))
    return form


def _accept(claim: Claim, form: Form, is_second_try: bool) -> None:
    """Store the form, unless it has errors."""
    skipping = "skip" in form.values and claim.page.use not in checks.WARM_UP
    remark = submission.Remark(form.read_comment(skipping), flagged="flag" in form.values)
    answers = {} if skipping else form.read()
    if form.errors and not submission.can_change(claim):
        raise submission.Locked
    if form.errors:
        claim.comment = remark.comment  # to be shown again
        claim.flagged = remark.flagged
    elif skipping:
        submission.skip(claim, remark)
    else:
        submission.submit(claim, answers, remark, is_second_try)


def _show(claim: Claim, form: Form, refused_change: bool = False) -> HttpResponse:
    if claim.page.use == Page.Use.ATTENTION and not claim.page.context:
        claim.page.context = Context(segments=dict.fromkeys(claim.rater.study.design.show, "-"))  # never saved
    context = display.claimed_page(claim, form) | {"refused_change": refused_change}
    html = render_to_string("portal/page.html", context)
    if refused_change:
        return HttpResponse(html, status=409)
    return HttpResponse(html, status=400 if form.errors else 200)


def _missing_page(request: HttpRequest, token: str, key: str) -> HttpResponse:
    rater = Rater.objects.filter(token=token).first()
    if not rater:
        return _unknown_link(request, Study.objects.filter(raters__claims__key=key).first())
    if request.method != "POST":
        return _go(rater, None)
    with language.speaking(rater.study.design):
        return _tell(request, rater.study, _unsaved(request, "gone") | {"home": rater.address}, status=410)


def _unknown_link(request: HttpRequest, study: Study | None = None) -> HttpResponse:
    """An erased rater's link leads nowhere. Only the address of a page still tells its study, and so its language."""
    told = _unsaved(request, "unknown")
    if not study:
        return render(request, "portal/standing.html", told, status=404)
    with language.speaking(study.design):
        return _tell(request, study, told, status=404)


def _unsaved(request: HttpRequest, reason: str) -> dict[str, Any]:
    return {"standing": reason, "unsaved": request.method == "POST", "comment": request.POST.get("comment", "")}


def _tell(request: HttpRequest, study: Study, told: dict[str, Any], status: int = 200) -> HttpResponse:
    return render(request, "portal/standing.html", display.frame(study) | told, status=status)


def _go(rater: Rater, claim: Claim | None) -> HttpResponse:
    address = rater.address
    if claim:
        address += f"{claim.key}{SECOND_TRY}/" if submission.awaits_second_try(claim) else f"{claim.key}/"
    return HttpResponseRedirect(address, status=303)
