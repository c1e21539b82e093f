import pytest

from knoblab_analysis.metrics.choosing import MetricsSpec
from knoblab_analysis.metrics.outside import Roster, read_outside
from knoblab_core.errors import UserError


def read(text, ids):
    roster = Roster(ids, ["a"], 1, all_ids=lambda: ids)
    return read_outside(MetricsSpec(files=["scores.csv"]), roster, lambda _: text.encode(), quotes=True)


def test_lines_are_ids_only_where_contexts_are_numbered_in_order():
    text = "line,system,comet\n1,a,0.3\n2,a,0.1\n"
    assert [(key.item_id, score) for key, score in read(text, ["1", "2"])[0].scores.items()] == [("1", 0.3), ("2", 0.1)]
    with pytest.raises(UserError, match="context 1 of the data has the id '2'"):
        read(text, ["2", "1"])


def test_columns_that_number_rows_are_no_metrics_and_are_named():
    (metric,) = read("id,system,seg_id,Doc,comet\nx,a,1,7,0.3\n", ["x"])
    assert metric.name == "comet"
    assert [remark.split("'")[1] for remark in metric.remarks] == ["seg_id", "Doc"]
