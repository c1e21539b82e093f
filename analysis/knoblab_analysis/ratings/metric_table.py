"""A table of responses with automatic scores, joined to the ratings of the same responses."""

import numpy as np
import pandas as pd

from knoblab_analysis.metrics import METRICS, MetricScale
from knoblab_analysis.ratings.answers import WITHIN, categories, constant
from knoblab_analysis.ratings.layouts import names, roles
from knoblab_analysis.ratings.layouts.sheet import Sheet
from knoblab_analysis.ratings.layouts.values import examples, listed
from knoblab_analysis.ratings.options import Options
from knoblab_analysis.ratings.scales import is_missing, number
from knoblab_analysis.ratings.spans.marked import RESPONSE, keys, named
from knoblab_analysis.results.correlations import Scores
from knoblab_core.errors import UserError
from knoblab_core.files.tables import key

NOT_METRICS = ("response", "input_truncated", "cut_off", "answered_by", "input_tokens", "output_tokens", "mark")


def read_metrics(sheet: Sheet, options: Options, answers: pd.DataFrame) -> tuple[list[Scores], list[str]]:
    """Every column of numbers that has no other role is a metric. The notes name those that just fail to be one."""
    responses = _responses(sheet, options, answers)
    criteria = answers["criterion"].cat.categories
    taken = {key(name) for name in (*NOT_METRICS, *names.expected(options), *options.ignore, *criteria)}
    found, notes = [], []
    for name in sheet.names:
        if key(name) in taken:
            continue
        column = sheet.glance(name)
        parsed = [np.nan if is_missing(cell) else number(cell) for cell in column.categories]
        is_word = np.array([value is None for value in parsed])[column.codes]
        scores = np.array(parsed, dtype=float)[column.codes]
        is_number = np.isfinite(scores)
        if is_number.any() and not is_word.any():
            scored = _each_once(responses.assign(top=scores, bottom=1.0)[is_number], name, sheet)
            found.append(Scores(MetricScale(name, _title(name), low=-np.inf), scored))
        elif is_number.sum() > is_word.sum():
            row = int(is_word.argmax())
            text = f"'{name}' holds {examples([column[row]])}, which is no number, so it was not used as a metric."
            notes.append(f"{sheet.table.fault(row, text)} Leave a cell empty where there is no score.")
    if not found:
        raise UserError(" ".join([f"{sheet.source}: no column of numbers to use as a metric.", *notes]))
    return found, notes


def _each_once(scored: pd.DataFrame, name: str, sheet: Sheet) -> pd.DataFrame:
    """A table with a row for each rating gives a response's score several times."""
    distinct = scored.drop_duplicates([*RESPONSE, "top"])
    seconds = distinct[distinct.duplicated(RESPONSE)]
    if len(seconds):
        raise sheet.table.fault(
            int(seconds.index[0]),
            f"a second '{name}' for {named(keys(seconds, RESPONSE)[0])}. If these are several responses, number "
            "them in a column called 'run'. If it is no metric, remove that column.",
        )
    return distinct


def _title(name: str) -> str:
    """An export's column holds sentence scores, whose mean must not pass for the corpus score."""
    return f"{name}, mean of sentence scores" if name in METRICS and METRICS[name].corpus else ""


def _responses(sheet: Sheet, options: Options, answers: pd.DataFrame) -> pd.DataFrame:
    one_system = options.system if len(options.system) == 1 else ()
    layout = roles.resolve(sheet, Options(item=options.item, system=one_system, group=options.group))
    for role in ("item", "system"):
        if not layout.has(role):
            raise UserError(
                f"{sheet.source}: no column is known to name the {role}. Call it '{role}', or as in the ratings. "
                f"The columns are: {listed(sheet.names)}."
            )
    frame = pd.DataFrame({"item_id": sheet.together(layout.roles.item), "system": sheet.together(layout.roles.system)})
    for detail, default in (("run", "1"), ("split", "")):
        name = layout.details.get(detail)
        frame[detail] = sheet.column(name) if name else constant(default, sheet.size)
    frame["item_id"] = _rated_names(frame, answers, sheet.source)
    groups = dict(answers[["item_id", "group"]].drop_duplicates().to_numpy())
    frame["group"] = categories([groups.get(item, "") for item in frame["item_id"]])
    if layout.roles.group:
        frame["group"] = sheet.together(layout.roles.group)
    return frame


def _rated_names(frame: pd.DataFrame, answers: pd.DataFrame, source: str) -> pd.Categorical:
    """Each item by the name that it has in the ratings, where an id of several splits is `split/id`."""
    rated = dict(answers[["item_id", "split"]].drop_duplicates().to_numpy())
    parted = {item.removeprefix(split + WITHIN) for item, split in rated.items() if item.startswith(split + WITHIN)}
    contexts = frame[["item_id", "split"]].drop_duplicates()
    in_several = set(contexts["item_id"][contexts["item_id"].duplicated()])
    found = []
    for item, split in zip(frame["item_id"], frame["split"], strict=True):
        whole = f"{split}{WITHIN}{item}"
        is_parted = item in parted and item not in rated
        if is_parted and not split:
            raise UserError(f"{source}: the item {examples([item])} was rated in several splits. Add a column 'split'.")
        if item in in_several and rated.get(item) == "":
            raise UserError(f"{source}: the item {examples([item])} is in several splits, and its ratings name none.")
        is_another = item in in_several and rated.get(item) != split
        found.append(whole if is_parted or is_another else item)
    return categories(found)
