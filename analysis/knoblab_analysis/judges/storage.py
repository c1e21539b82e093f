"""An experiment's stored judges, and what they have answered."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Q, Sum
lazy import pandas as pd

from knoblab_analysis.judges.slates import Slate, slates
from knoblab_analysis.models import Judging
from knoblab_analysis.ratings.judged import PENDING
from knoblab_analysis.report.judges import versions
from knoblab_analysis.results.record import JudgeRecord
from knoblab_core.sql import scan
from knoblab_generation.models import Experiment

JUDGEMENTS = ["item_id", "system", "judge", "criterion", "score", "run", "text_id", "group", "wave", "split"]
ANSWERED_BY = "answered_by"


def listed(experiment: Experiment) -> list[Judging]:
    """The judges that are in the experiment's file."""
    return list(experiment.judgings.filter(position__isnull=False))


def records(experiment: Experiment) -> list[JudgeRecord]:
    return [_record(judging) for judging in listed(experiment)]


def outcomes(experiment: Experiment, contexts: Sequence[int] | None = None) -> pd.DataFrame:
    """A row for each answer and each response that its text stands for. `contexts` are ids.

    `score` is text, as in `ratings.csv`. Only a best-of question has a `wave`. An answer that is lacking has no score,
    and a `fault`, which is `PENDING` until the judge is asked.
    """
    judgings = listed(experiment)
    found = list(slates(experiment, contexts)) if judgings else []
    rows = [row for judging in judgings for row in _rows(judging, found, contexts)]
    return pd.DataFrame(rows, columns=[*JUDGEMENTS, "answer", "fault", "wording", ANSWERED_BY], dtype=object)


def _rows(judging: Judging, found: Sequence[Slate], contexts: Sequence[int] | None) -> list[tuple[Any, ...]]:
    wanted = judging.answers.all() if contexts is None else judging.answers.filter(context__in=contexts)
    stored = scan(wanted, "text", "criterion", "rivals", "answer", "score", "fault", ANSWERED_BY)
    answers = {(text, criterion, rivals): given for _, text, criterion, rivals, *given in stored}
    criteria = judging.prompter.criteria
    rows = []
    for slate in found:
        item = slate.item
        keys = {wording: slate.key(wording) for wording in slate.everything.wordings}
        for criterion in criteria:
            for lineup in slate.lineups(criterion.compares_responses):
                rivals = lineup.rivals
                for system, run, wording in lineup.responses:
                    key = (keys[wording], criterion.name, rivals)
                    answer, score, fault, model = answers.get(key, ("", None, PENDING, ""))
                    shown = answer if score is None else f"{score:.12g}"
                    judged = (item.item_id, system, judging.name, criterion.name, shown)
                    place = (run, keys[wording], item.group, lineup.wave or "", item.split)
                    rows.append((*judged, *place, answer, fault, wording, model))
    return rows


def _record(judging: Judging) -> JudgeRecord:
    groups = list(
        judging.answers.values("criterion", "answered_by").annotate(
            judged=Count("id"),
            missing=Count("id", filter=~Q(fault="")),
            tokens_in=Sum("input_tokens", default=0),
            tokens_out=Sum("output_tokens", default=0),
        )
    )
    missing: Counter[str] = Counter()
    by_version: Counter[str] = Counter()
    for group in groups:
        missing[group["criterion"]] += group["missing"]
        by_version[group["answered_by"]] += group["judged"]
    criteria = judging.settings["criteria"]
    return JudgeRecord(
        name=judging.name,
        model=judging.spec.model.name,
        endpoint=judging.spec.model.endpoint or "",
        version=judging.revision or versions.in_words(by_version),
        precision=judging.precision,
        prompt=judging.settings["prompt"],
        is_default_prompt=judging.has_default_prompt,
        criteria=criteria,
        judged=sum(group["judged"] for group in groups),
        missing={name: missing[name] for name in criteria},
        input_tokens=sum(group["tokens_in"] for group in groups),
        output_tokens=sum(group["tokens_out"] for group in groups),
        libraries=judging.versions,
        commonest_fault=_commonest_fault(judging) if missing.total() else "",
    )


def _commonest_fault(judging: Judging) -> str:
    faults = judging.answers.exclude(fault="").values_list("fault").annotate(count=Count("id"))
    for fault, _ in faults.order_by("-count", "fault")[:1]:
        return f"{fault[0].upper()}{fault[1:].removesuffix('.')}."
    return ""
