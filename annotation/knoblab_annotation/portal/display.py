"""What the portal's templates are given. Nothing here can see a system."""

import json
import re
from collections.abc import Collection, Hashable
from functools import lru_cache
from string import ascii_uppercase as LETTERS
from typing import Any

from django.template.loader import render_to_string

from knoblab_annotation import questions
from knoblab_annotation.assignment import checks, claims, submission
from knoblab_annotation.language.wording import worded
from knoblab_annotation.models import Claim, Page, Study
from knoblab_annotation.portal import language, markdown, surroundings
from knoblab_annotation.portal.forms import Form
from knoblab_annotation.questions.base import readable
from knoblab_annotation.study.design import Design
from knoblab_annotation.study.rubric import Rubric, Sample
from knoblab_generation.data.graphs import amr
from knoblab_generation.data.graphs.reading import graph_or_none
from knoblab_generation.settings import Segments

REMINDER_LENGTH = 240  # characters
AFTER_UNDERSCORE = re.compile("(?<=_)")  # where a name such as United_States may wrap


def frame(study: Study) -> dict[str, Any]:
    """What every page of a study has."""
    return {
        "design": study.design,
        "instructions": instructions(study.design_json),
        "consent": markdown.render(worded(study.design.consent)),
    }


def instructions(design_json: str) -> str:
    return _instructions(design_json, language.current())


@lru_cache(maxsize=64)
def _instructions(design_json: str, spoken: Hashable) -> str:
    design = Design.model_validate_json(design_json)
    rubric = design.rubric
    examples = [
        {
            "panels": panels(
                rubric.headings,
                _worded_segments(example.segments),
                list(example.segments),
                design.passages,
                design.graphs,
            ),
            "responses": [solution(rubric, sample) for sample in example.responses],
            "credit": worded(example.credit),
        }
        for example in design.all_examples
        if example.use == "worked"
    ]
    context = {"rubric": rubric, "text": markdown.render(worded(rubric.instructions)), "examples": examples}
    return render_to_string("portal/instructions.html", context)


def _worded_segments(segments: Segments) -> Segments:
    return {
        name: [worded(turn) for turn in segment] if isinstance(segment, list) else worded(segment)
        for name, segment in segments.items()
    }


def guide(rubric: Rubric) -> str:
    """The levels' descriptions, once for the whole page. Empty if there are none."""
    return _guide(tuple(criterion.as_json for criterion in rubric.criteria), language.current())


@lru_cache(maxsize=64)
def _guide(criteria_json: tuple[str, ...], spoken: Hashable) -> str:
    criteria = [questions.parse(json.loads(criterion)) for criterion in criteria_json]
    if not any(criterion.has_descriptions for criterion in criteria):
        return ""
    return render_to_string("portal/guide.html", {"criteria": criteria})


def panels(
    labels: dict[str, str],
    segments: Segments,
    show: list[str],
    passages: Collection[str] = (),
    graphs: Collection[str] = (),
) -> list[dict[str, Any]]:
    found = []
    for name in show:
        label = worded(labels.get(name, readable(name)))
        segment = segments[name]
        if name in graphs and (graph := graph_or_none(segment)):  # a rubric's example may have plain text there
            triples = [[AFTER_UNDERSCORE.split(term) for term in triple] for triple in graph.triples]
            tree = amr.outline(graph.trees)
            found.append({"label": label, "triples": triples, "tree": tree, "text": graph.text})
        elif isinstance(segment, list) and name in passages:
            found.append({"label": label, "passages": segment, "text": segment[0] if segment else ""})
        elif isinstance(segment, list):
            found.append({"label": label, "turns": segment})
        else:
            found.append({"label": label, "text": segment})
    return found


def _reminder(shown: list[dict[str, Any]]) -> dict[str, str] | None:
    """What stays in view when the context does not: the first passage, or else the last turn."""
    passages = [panel for panel in shown if "text" in panel]
    if passages:
        return {"label": " · ".join(panel["label"] for panel in passages), "text": _start(passages[0]["text"])}
    if shown and shown[-1]["turns"]:
        return {"label": shown[-1]["label"], "text": _start(shown[-1]["turns"][-1])}
    return None


def _start(text: str) -> str:
    return text if len(text) <= REMINDER_LENGTH else f"{text[:REMINDER_LENGTH]}\u2026"


def claimed_page(claim: Claim, form: Form) -> dict[str, Any]:
    """The context of page.html for a rater."""
    rater = claim.rater
    design = rater.study.design
    use = claim.page.use
    done, total = claims.progress(rater)
    if not claim.submitted:
        total = max(total, done + 1)
    previous = (claim.number or 0) - 1
    context = {
        "warm_up": use if use in checks.WARM_UP else "",
        "retry": submission.awaits_second_try(claim),
        "answered": bool(claim.submitted),
        "locked": not submission.can_change(claim),
        "previous": previous if previous > rater.warmed else None,  # there is no way back into the warm-up
        "done": done,
        "total": total,
        "comment": claim.comment,
        "flagged": claim.flagged,
        "errors": form.errors,
        "draft": claim.key,
        "skipped": claim.status == Claim.Status.SKIPPED,
    }
    known = None
    if use == Page.Use.PRACTICE and claim.submitted:
        known = checks.samples(design, claim.page)
    around = surroundings.of_context(design, claim.page.context)
    return frame(rater.study) | page(design, _segments(design, claim.page), form, known, around) | context


def _segments(design: Design, shown: Page) -> Segments:
    if shown.context:
        segments: Segments = shown.context.segments
        return segments
    assert shown.example is not None
    return design.all_examples[shown.example].segments


def page(
    design: Design,
    segments: Segments,
    form: Form,
    known: dict[str, Sample] | None = None,
    around: surroundings.Surroundings | None = None,
) -> dict[str, Any]:
    """With `known`, each response comes with its right answers."""
    asked = form.render(known)
    responses = []
    for letter, (_, wording) in zip(LETTERS, form.texts, strict=False):
        response = {"letter": letter, "wording": wording, "questions": asked.get(letter, [])}
        if known:
            response["explanation"] = known[wording].explanation
        responses.append(response)
    shown = panels(design.rubric.headings, segments, design.show, design.passages, design.graphs)
    if around:
        shown[0]["around"] = around
    return {
        "panels": shown,
        "reminder": _reminder(shown),
        "guide": guide(design.rubric),
        "responses": responses,
        "closing": asked.get("", []),
    }


def solution(rubric: Rubric, sample: Sample) -> dict[str, Any]:
    answers = [
        f"{criterion.heading}: {criterion.describe(sample.answers[criterion.name])}"
        for criterion in rubric.criteria
        if criterion.name in sample.answers
    ]
    return {"wording": worded(sample.text), "solution": answers, "explanation": worded(sample.explanation)}
