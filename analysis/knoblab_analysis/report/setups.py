"""How each system's responses were made, and what became of them."""

import json
from collections import defaultdict
from typing import Any

from knoblab_analysis.report.formatting import counted, listing, percentage
from knoblab_analysis.report.grid import Grid
from knoblab_analysis.results.analysis import Results
from knoblab_analysis.results.record import Setup, Shortfall


def settings(setups: list[Setup]) -> Grid:
    rows = []
    for setup in setups:
        if setup.imported:
            rows.append([setup.name, setup.origin, "", ""])
        else:
            rows.append([setup.name, _model(setup), _keys(setup.knobs) or "none", _keys(setup.decoding)])
    return Grid("Models and knobs", ["System", "Model", "Knobs", "Decoding"], rows)


def counts(setups: list[Setup]) -> Grid:
    rows = []
    for setup in setups:
        row = [setup.name, f"{setup.responses:,}", _share(setup.empty, setup)]
        if setup.imported:
            row += ["not known", "not known"]
        else:
            row += [_share(setup.cut_off, setup), _share(setup.truncated, setup)]
        rows.append(row)
    header = ["System", "Responses", "Empty", "Cut off", "From truncated input"]
    return Grid("Responses. One is cut off when it reaches max_new_tokens.", header, rows)


def prompts(setups: list[Setup]) -> list[tuple[str, str]]:
    """Each different text once, with a caption that names its systems."""
    users = defaultdict(list)
    for setup in setups:
        if setup.system_message:
            users["System message", setup.system_message].append(setup.name)
        if setup.prompt:
            users["Prompt", setup.prompt].append(setup.name)
    return [(f"{kind} of {listing(names)}", text) for (kind, text), names in users.items()]


def own_layouts(setups: list[Setup]) -> list[str]:
    names = [setup.name for setup in setups if not setup.imported and not setup.prompt]
    if not names:
        return []
    return [f"No prompt is used by {listing(names)}: the model reads the layout that it was fine-tuned on."]


def notes(results: Results) -> list[str]:
    """Those of the results, and one on empty responses. Hosted systems have such a note already."""
    affected = [setup for setup in results.setups if setup.empty and not setup.endpoint]
    empty = [f"{setup.empty:,} of {setup.responses:,} by {setup.name}" for setup in affected]
    if not empty:
        return results.notes
    return [*results.notes, f"Empty responses: {listing(empty)}."]


def closed_short(shortfall: Shortfall) -> str:
    planned = counted(shortfall.places, "planned page")
    return f"The study was closed short of its quota: raters completed {shortfall.filled:,} of {planned}."


def _model(setup: Setup) -> str:
    text = setup.model
    if setup.adapter:
        text += f" with {setup.adapter}"
    if setup.endpoint:
        text += f", hosted at {setup.endpoint}"
    return text


def _keys(values: dict[str, Any]) -> str:
    """As an experiment file spells them."""
    return ", ".join(
        f"{key}\u00a0=\u00a0{json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
        if value is not None
    )


def _share(count: int, setup: Setup) -> str:
    return f"{count:,} ({percentage(count / setup.responses)})" if count else "0"
