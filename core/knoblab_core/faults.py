"""What a schema finds wrong, in plain words and with the key that it concerns."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

KeyPath = tuple[str | int, ...]  # such as ("systems", 1, "bias"); lists count from 0

# By pydantic's kinds of error. The braces take the values that it gives with each.
WORDING = {
    "missing": "must be given",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "finite_number": "must be a finite number",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "string_too_long": "must have at most {max_length} characters",
    "string_too_short": "must have at least {min_length} characters",
    "too_long": "has too many entries, and can have at most {max_length}",
    "too_short": "must have at least {min_length} entries",
    "string_pattern_mismatch": "is empty, too long, or has a character that is not allowed here",
    "string_type": "must be a text",
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "must be a whole number"),
    **dict.fromkeys(["float_type", "float_parsing"], "must be a number, such as 2 or 0.5"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "must be true or false"),
    **dict.fromkeys(["list_type", "tuple_type"], "must be a list, in square brackets"),
    **dict.fromkeys(["dict_type", "model_type", "model_attributes_type"], "must be a table of keys and values"),
}
PATTERNS = {
    r"^\P{Cc}*$": "must be one line, with no tab or other control character",
    r"^[^\x00]*$": "must not hold the character NUL",
}
# What pydantic adds to a key's path: a mark on the key of a table, and the kinds of a plain union.
NOT_KEYS = ("[key]", "int", "float")


@dataclass(frozen=True)
class Fault:
    path: KeyPath
    message: str

    @property
    def key(self) -> str:
        """As in `systems[2].bias`, since people count from 1."""
        parts = [f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in self.path]
        return "".join(parts).removeprefix(".")


def faults_of(error: ValidationError) -> list[Fault]:
    """One for each key. Where a value may be of several kinds, that of the last kind stands for all."""
    messages = {_path(details): _message(details) for details in error.errors()}
    return [Fault(path, message) for path, message in messages.items()]


def _path(details: ErrorDetails) -> KeyPath:
    path = [part for part in details["loc"] if not str(part).startswith("<")]  # which tags the branch of a union
    if path and path[-1] in NOT_KEYS:
        path.pop()
    return tuple(path)


def _message(details: ErrorDetails) -> str:
    values = details.get("ctx", {})
    if values.get("min_length") == 1:
        return "must not be empty"
    if values.get("pattern") in PATTERNS:
        return PATTERNS[values["pattern"]]
    if details["type"] in WORDING:
        return WORDING[details["type"]].format_map({name: _written(value) for name, value in values.items()})
    return details["msg"].removeprefix("Value error, ")


def _written(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return f"{value:,}" if isinstance(value, int) else str(value)
