from typing import Annotated, Literal

import pytest
from pydantic import Field, ValidationError

from knoblab_core.errors import UserError
from knoblab_core.faults import Fault, faults_of
from knoblab_core.schema import Name, Schema


class Row(Schema):
    name: Name
    share: float = Field(0.5, gt=0, le=1e6)
    count: int = 1
    kind: Literal["a", "b"] = "a"
    values: list[int | float] = Field([1], min_length=1, max_length=2)
    weights: dict[Annotated[str, Field(max_length=3)], bool] = {}


class File(Schema):
    rows: list[Row]


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({"name": " "}, "name: must not be empty"),
        ({"name": 3}, "name: must be a text"),
        ({"name": "a\tb"}, "name: must be one line, with no tab or other control character"),
        ({"share": 0}, "share: must be more than 0"),
        ({"share": 2e6}, "share: must be at most 1,000,000"),
        ({"share": "0,5"}, "share: must be a number, such as 2 or 0.5"),
        ({"count": 1.5}, "count: must be a whole number"),
        ({"kind": "c"}, "kind: must be 'a' or 'b'"),
        ({"values": 1}, "values: must be a list, in square brackets"),
        ({"values": ["x"]}, "values[1]: must be a number, such as 2 or 0.5"),
        ({"values": [1, 2, 3]}, "values: has too many entries, and can have at most 2"),
        ({"weights": {"long": True}}, "weights.long: must have at most 3 characters"),
        ({"weights": {"a": 7}}, "weights.a: must be true or false"),
    ],
)
def test_a_fault_is_one_plain_line_with_its_key(keys, line):
    with pytest.raises(UserError) as refusal:
        File.from_dict({"rows": [{"name": "fine"}, {"name": "x"} | keys]}, "f.toml")
    assert str(refusal.value) == f"f.toml: rows[2].{line}"


def test_every_fault_has_the_path_of_its_key():
    with pytest.raises(ValidationError) as refusal:
        File.model_validate({"rows": [{}, 4]})
    assert faults_of(refusal.value) == [
        Fault(("rows", 0, "name"), "must be given"),
        Fault(("rows", 1), "must be a table of keys and values"),
    ]
