"""Each criterion's scale: from an option, or else from the rubric, or else from its answers."""

from collections.abc import Mapping
from math import isnan
from typing import Any

import pandas as pd

from knoblab_analysis.ratings.options import EVERY, Options
from knoblab_analysis.ratings.scales import signs
from knoblab_analysis.ratings.scales.answers import number
from knoblab_analysis.ratings.scales.contradictions import Origin, refuse_contradictions
from knoblab_analysis.ratings.scales.declared import parse, parse_bins
from knoblab_analysis.ratings.scales.given import Given
from knoblab_analysis.ratings.scales.inference import infer
from knoblab_analysis.ratings.scales.repeats import Repeats
from knoblab_analysis.ratings.scales.scale import Scale
from knoblab_core.errors import UserError, suggest
from knoblab_core.files.tables import key

RANK = "rank"  # a criterion of this name is better where it is lower


def choose_scales(answers: pd.DataFrame, known: list[Scale], options: Options, only: str | None = None) -> list[Scale]:
    """For every criterion or `only` for one, those of the rubric first. Refuses what the answers contradict."""
    names = list(answers["criterion"].unique())
    keys = {key(name) for name in names}
    for name in [*options.scale, *options.bins, *options.margin, *options.lower_is_better]:
        if name != EVERY and key(name) not in keys:
            raise UserError(f"There is no criterion '{name}'. {suggest(name, names)}")
    for code in options.missing:
        if "=" in code and number(code) is not None:
            raise UserError(
                f"--missing takes bare codes, which hold for every criterion, and not '{code}'. "
                "To leave a code out of one criterion, declare a --scale for it that does not hold the code."
            )
    rubric = _declared(known)
    places = {key(scale.name): place for place, scale in enumerate(known)}
    names.sort(key=lambda name: places.get(key(name), len(known)))
    wanted = names if only is None else [only]
    return [_choose(Given(name, answers, options.missing), rubric.get(key(name)), options) for name in wanted]


def is_declared(name: str, known: list[Scale], options: Options) -> bool:
    """Whether an option or the rubric gives this criterion its scale."""
    return _origin(name, _declared(known).get(key(name)), options) != "answers"


def state(scales: list[Scale], known: list[Scale], options: Options) -> list[str]:
    """A line for each: the scale, its direction, where it comes from, and its margin."""
    rubric = _declared(known)
    origins = {"option": "as declared", "rubric": "from the rubric", "answers": "inferred from the answers"}
    lines = []
    for scale in scales:
        parts = [str(scale)]
        if scale.type == "text":
            parts.append("not analysed")
        elif scale.type == "choice":
            parts.append("in no order")
        elif not scale.lower_is_better:
            parts.append("the one chosen is better" if scale.is_contest else "higher is better")
        origin = origins[_origin(scale.name, rubric.get(key(scale.name)), options)]
        if scale.of_rows and scale.inferred and not scale.of_rows.inferred:
            origin += ", with ends inferred from the sums"
        if _is_reversed_by_rubric(scale, rubric.get(key(scale.name)), options):
            origin += ", with the direction from rubric.json"
        lines.append(f"{scale.name}: {', '.join(parts)} ({origin}).{_advice(scale)}")
    if options.missing:
        lines.append(f"Codes for no answer: {', '.join(options.missing)}.")
    return lines


def _declared(known: list[Scale]) -> dict[str, Scale]:
    """What an earlier analysis inferred and wrote to rubric.json is inferred anew, with its direction and margin."""
    return {key(scale.name): scale for scale in known if not (scale.of_rows or scale).inferred}


def _is_reversed_by_rubric(scale: Scale, known: Scale | None, options: Options) -> bool:
    """Whether the rubric turns a scale around that an option declares."""
    if _origin(scale.name, known, options) != "option":
        return False
    return scale.lower_is_better != _is_lower_better(scale.name, scale, None, options)


def _advice(scale: Scale) -> str:
    if scale.type == "choice" and scale.inferred and len(scale.choices) > 2:
        return " If they have one, declare the scale as ordered:A,B,C, from low to high."
    if scale.type == "spans" and not scale.margin:
        return " It has no upper end, so equivalence is tested only with a declared margin."
    if isnan(scale.equivalence_margin):
        return " Its true ends are unknown, so equivalence is tested only with a declared margin."
    return ""


def _setting(settings: Mapping[str, str], name: str) -> str | None:
    by_key = {key(criterion): value for criterion, value in settings.items()}
    return by_key.get(key(name), settings.get(EVERY))


def _origin(name: str, known: Scale | None, options: Options) -> Origin:
    if _setting(options.scale, name):
        return "option"
    if known:
        return "rubric"
    return "answers"


def _choose(given: Given, known: Scale | None, options: Options) -> Scale:
    origin = _origin(given.name, known, options)
    if declared := _setting(options.scale, given.name):
        scale = parse(given.name, declared)
    elif known and origin == "rubric":
        scale = known.of_rows or known
    else:
        scale = infer(given)
    signs.refuse_thousands(given, scale)
    refuse_contradictions(given, scale, origin)
    is_lower_better = _is_lower_better(given.name, scale, known, options)
    if origin == "answers" and not is_lower_better:
        signs.refuse_reversed(given, scale)
    if options.repeats == "sum" and scale.scores_responses:
        signs.refuse_blanks_in_sums(given, scale)
    if options.repeats in ("mean", "sum") and scale.type != "text":
        scale = Repeats(given, given.scores(scale), options.repeats).scale(scale, options.repeats)

    changes: dict[str, Any] = {"name": given.name, "lower_is_better": is_lower_better}
    if known and origin != "option":
        changes["margin"] = known.margin
    if margin := _setting(options.margin, given.name):
        changes["margin"] = margin
    if bins := _setting(options.bins, given.name):
        if scale.type in ("likert", "slider"):
            changes["bins"] = parse_bins(bins)
        elif key(given.name) in map(key, options.bins):
            raise UserError(
                f"--bins names '{given.name}', whose scale takes none ({scale}). "
                "Leave them out, or declare a --scale such as 1-5."
            )
    return Scale.from_dict(scale.model_dump() | changes, given.name)


def _is_lower_better(name: str, scale: Scale, known: Scale | None, options: Options) -> bool:
    is_named = key(name) in map(key, options.lower_is_better)
    if scale.type in ("choice", "text"):
        if is_named:
            raise UserError(
                f"--lower-is-better names '{name}', which has no order ({scale}). "
                "Give it one with --scale ordered:A,B,C."
            )
        return False
    if is_named or EVERY in options.lower_is_better:
        return True
    if known and known.lower_is_better is not None:
        return known.lower_is_better
    return scale.type == "spans" or (key(name) == RANK and not scale.is_contest)
