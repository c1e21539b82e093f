"""The live board of raters, and inviting and finding them."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from knoblab.experiments.managing import cutoffs
from knoblab.launcher.forms.raters import FindForm, InviteForm
from knoblab.launcher.jobs import habits
from knoblab.launcher.views import access
from knoblab.server import links
from knoblab_analysis.export import quality
from knoblab_analysis.looks.progress import progress
from knoblab_annotation.assignment import claims, totals
from knoblab_annotation.crowd import entry, payment, raters
from knoblab_annotation.models import Claim, Rater, Study, new_token
from knoblab_annotation.study import prices

MINIMUM_PAY = {"GBP": 6, "USD": 8}  # an hour, on Prolific


def board(request: HttpRequest, number: int) -> HttpResponse:
    study = study_of(request, number)
    if "live" in request.GET:
        return render(request, "launcher/board/live.html", _live_context(request, study))
    return _page(request, study)


def invite(request: HttpRequest, number: int) -> HttpResponse:
    study = study_of(request, number)
    if request.method != "POST":
        return board(request, number)  # the live part of a page with an error asks here
    form = InviteForm(request.POST)
    if not form.is_valid():
        return _page(request, study, invite_form=form)
    made, are_new = raters.invite_once(study, form.cleaned_data["count"], form.cleaned_data["key"] or new_token())
    if not are_new:
        messages.info(request, "This request came twice. These are the links that it made the first time.")
    return redirect(reverse("invited", args=[number, made[0].number], query={"count": len(made)}))


def invited(request: HttpRequest, number: int, rater: int) -> HttpResponse:
    """The links of `count` raters, from this one on."""
    study = study_of(request, number)
    form = InviteForm(request.GET)
    count = form.cleaned_data["count"] if form.is_valid() else 1
    found = study.raters.filter(number__gte=rater, number__lt=rater + count, source=Rater.Source.INVITED)
    if not found:
        raise Http404
    address = links.base(request)
    personal_links = [links.rater_link(each, address) for each in found.order_by("number")]
    context = {"experiment": study.experiment, "links": personal_links}
    return render(request, "launcher/board/invited.html", context)


def find(request: HttpRequest, number: int) -> HttpResponse:
    """By POST, which keeps the Prolific id out of logs and the browser's history."""
    study = study_of(request, number)
    if request.method != "POST":
        return board(request, number)
    form = FindForm(study, request.POST)
    if not form.is_valid():
        return _page(request, study, find_form=form)
    return redirect("one-rater", number, form.cleaned_data["participant"].number)


def preview(request: HttpRequest, number: int) -> HttpResponse:
    return entry.preview(request, study_of(request, number))


def study_of(request: HttpRequest, number: int) -> Study:
    return get_object_or_404(Study, experiment=access.experiment(request, number))


def _page(
    request: HttpRequest, study: Study, invite_form: InviteForm | None = None, find_form: FindForm | None = None
) -> HttpResponse:
    address = links.base(request)
    context = {
        "invite_form": invite_form or InviteForm(),
        "find_form": find_form or FindForm(study),
        "price": prices.of_study(study),
        "cut_off": cutoffs.warning(study.experiment),
        "open_link": links.open_link(study, address),
        "prolific_link": links.prolific_link(study, address),
    }
    context |= _live_context(request, study)
    context |= _payment_context(study)
    return render(request, "launcher/board/board.html", context)


def _live_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    claims.sweep(study)
    known, behind = habits.latest(study)
    table = quality.board(study, known).reset_index()
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    page = Paginator(rows, 100).get_page(request.GET.get("page"))
    address = links.base(request)
    with_link = study.raters.filter(number__in=[row["number"] for row in page], source=Rater.Source.INVITED)
    personal_links = {rater.number: links.rater_link(rater, address) for rater in with_link}
    for row in page:
        row["link"] = personal_links.get(row["number"])
    pay = table.loc[table["finished"].astype(bool), "hourly_pay"].median()
    least = MINIMUM_PAY.get(study.design.currency, 0)
    return {
        "experiment": study.experiment,
        "study": study,
        "page": page,
        "behind": behind,
        "looks": progress(study),
        "waiting_waves": list(totals.waiting_waves(study).order_by("number")),
        "claimed": Claim.objects.filter(expires__isnull=False, rater__study=study).count(),
        "underpaid": f"{pay:.2f}, under Prolific's minimum of {least}" if pay < least else "",
        "remarks": _remarks(study),
    }


def _payment_context(study: Study) -> dict[str, Any]:
    if not study.design.prolific:
        return {}
    owed = payment.owed(study)
    holders = set(study.raters.filter(claims__expires__gt=timezone.now()))
    return {
        "owed_people": len(owed),
        "owed_total": sum(owed.values()) / 100,
        "at_work": len(holders & set(owed)),
        "bonus_files": payment.bonus_files(study),
        "short_finishers": payment.short_finishers(study),
    }


def _remarks(study: Study) -> list[Claim]:
    remarks = Claim.objects.filter(rater__study=study).exclude(comment="", flagged=False)
    return list(remarks.select_related("rater", "page__context").order_by("-id")[:20])
