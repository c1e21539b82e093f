"""Systems that are Python functions, in `generate`."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import pandas as pd

from knoblab_core.errors import UserError
from knoblab_generation.data.contexts import Item
from knoblab_generation.functions import calling
from knoblab_generation.pipeline import ResponseKey
from knoblab_generation.spec import SystemSpec


class Unfinished(UserError):
    """A function failed. `responses` has what all functions had returned until then."""

    def __init__(self, error: UserError, texts: dict[ResponseKey, str]) -> None:
        super().__init__(f"{error}\nThe {len(texts):,} responses so far are in this error's `responses`.")
        rows = [(*key, text) for key, text in texts.items()]
        self.responses = pd.DataFrame(rows, columns=[*ResponseKey._fields, "response"])


def allowed(systems: Sequence[SystemSpec], allow_python: bool) -> dict[str, str]:
    """Each function, by its system's name."""
    functions = {system.name: system.python for system in systems if system.python}
    if functions and not allow_python:
        raise UserError(f"System '{min(functions)}' runs Python code. If you trust it, pass allow_python=True.")
    return functions


def call(
    functions: dict[str, str], items: list[Item], runs: int, prompted: list[str], seed: int
) -> dict[ResponseKey, str]:
    """A module in the working folder comes first."""
    texts = {}
    try:
        for name, function in functions.items():
            wanted = product(items, range(1, runs + 1))
            for item, run, text in calling.responses(name, function, Path.cwd(), wanted, prompted, seed):
                texts[ResponseKey(item.item_id, name, run)] = text
    except UserError as error:
        raise Unfinished(error, texts) from error.__cause__
    return texts
