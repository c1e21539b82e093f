"""Contexts that are the segments of documents: those that follow each other with the same `group`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from knoblab_annotation.study.design import Design, RatingSpec
from knoblab_core.errors import UserError
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.options import DataSpec
lazy from knoblab_core.sql import scan
lazy from knoblab_generation.database import storage
lazy from knoblab_generation.models import Experiment

TRANSLATION_RUBRIC = "translation"


def are_shown(rating: RatingSpec, design: Design, data: DataSpec, items: Sequence[Item]) -> tuple[bool, list[str]]:
    """With a note, if they would be by default and cannot be.

    Elsewhere a `group` may be a conversation or a topic, so only a study of lines or translations has them by default.
    """
    is_usual = any(item.group for item in items) and (bool(data.lines) or rating.rubric == TRANSLATION_RUBRIC)
    wanted = is_usual if rating.documents is None else rating.documents
    if not wanted:
        return False, []
    obstacle = _obstacle(design, data, items)
    if not obstacle:
        return True, []
    if rating.documents:
        raise UserError(f"rating.documents: {obstacle}")
    return False, [f"Raters will get each context without its document: {obstacle}"]


def split_up(items: Iterable[Item]) -> list[list[Item]]:
    """A context with no group is a document of its own."""
    documents = []
    for (_, group), together in groupby(items, key=lambda item: (item.split, item.group)):
        if group:
            documents.append(list(together))
        else:
            documents += [[item] for item in together]
    return documents


def check_order(experiment: Experiment, data: storage.Plan, items: Sequence[Item]) -> None:
    """The portal reads a document in the order in which its contexts were stored, and new ones are stored last."""
    if not data.kept:
        return
    by_id = {item.item_id: item for item in items}
    stored = [by_id[item_id] for _, item_id in scan(experiment.contexts.all(), "item_id") if item_id in by_id]
    will_be = {document[0].item_id: document for document in split_up([*stored, *data.items])}
    for document in split_up(items):
        if will_be.get(document[0].item_id) != document:
            raise UserError(
                f"data: the document '{document[0].group}' has new or moved segments, which raters would see out of "
                "order. Add only whole documents, or give the experiment a new name."
            )


def _obstacle(design: Design, data: DataSpec, items: Sequence[Item]) -> str:
    if not any(item.group for item in items):
        return "data.group has to name each context's document."
    if not design.show:
        return "rating.show has no segment."
    first = items[0].segments
    for name in design.show:
        if isinstance(first[name], list) and name not in design.passages:
            return f"'{name}' is a conversation, whose later turns would give the human response away."
    if design.show[0] in design.passages:
        return f"'{design.show[0]}' is a list of passages. Put the segment of running text first in rating.show."
    if design.show[0] in design.graphs:
        return f"'{design.show[0]}' is a graph. Put the segment of running text first in rating.show."
    for key, is_set in [("sample", data.sample), ("min_rouge", data.min_rouge), ("central_turns", data.central_turns)]:
        if is_set:
            return f"data.{key} would leave gaps in the documents. To rate only a part, use rating.sample."
    stretches = Counter((document[0].split, document[0].group) for document in split_up(items))
    for (_, group), count in stretches.items():
        if group and count > 1:
            return f"the segments of '{group}' stand in {count:,} places in the data. Put them together, in order."
    return ""
