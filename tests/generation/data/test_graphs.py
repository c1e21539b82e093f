import csv
import io
import json
import subprocess
import sys
from collections import Counter

import penman
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knoblab_core.errors import UserError
from knoblab_generation.data.contexts import read_contexts
from knoblab_generation.data.graphs import amr
from knoblab_generation.data.graphs.reading import read_graph, undeclared_graphs
from knoblab_generation.data.options import DataSpec

TRIPLES = [["Wheeler", "county", "Texas"], ["Bean", "born", "Wheeler"], ["Bean", "year", "1932"]]
# Nothing points to Bean, so the walk starts there, and follows Wheeler before it comes back for the year.
LINEARISED = "Bean | born | Wheeler .\nWheeler | county | Texas .\nBean | year | 1932 ."
LINES = [" | ".join(triple) for triple in TRIPLES]
WANTS = """# ::snt The boy does not want to go.
(w / want-01~e.4
    :ARG0 (b / boy)
    :polarity -
    :ARG1 (g / go-02 :ARG0 b))"""


def read(*cells, name="data.jsonl", graphs=("graph",)):
    if name.endswith(".csv"):
        file = io.StringIO()
        csv.writer(file).writerows([["id", "graph"], *enumerate(cells)])
        text = "\ufeff" + file.getvalue()
    else:
        text = "".join(json.dumps({"id": row, "graph": cell}) + "\n" for row, cell in enumerate(cells))
    data = DataSpec(path=name, segments={"graph": "graph"}, graphs=graphs)
    return [item.segments for item in read_contexts(data, lambda path: text.encode())], data


@pytest.mark.parametrize(
    "cell",
    [
        TRIPLES,
        [*TRIPLES[:2], ["Bean", "year", 1932]],
        LINES,
        "\r\n".join(LINES),
        [dict(zip(["Subject", "Predicate", "Object"], triple, strict=True)) for triple in TRIPLES],
        [dict(zip(["tail", "relation", "head"], triple[::-1], strict=True)) for triple in TRIPLES],
        json.dumps(TRIPLES),
        str([tuple(triple) for triple in TRIPLES]),
        str(LINES).replace(",", "\n"),
    ],
)
def test_triples_are_linearised_depth_first_however_they_are_written(cell):
    assert read(cell)[0] == [{"graph": LINEARISED}]
    if isinstance(cell, str):
        assert read(cell, name="data.csv")[0] == [{"graph": LINEARISED}]


def test_cycles_components_and_shared_objects_are_walked_once():
    cell = ["x|to|y", "y|to|x", "c|to|d", "a|to|b", "a|to|c", "b|to|c", "e|is|e"]
    walked = ["".join(triple[::2]) for triple in read_graph(cell).triples]
    assert walked == ["ab", "bc", "cd", "ac", "xy", "yx", "ee"]


def test_a_name_is_one_node_in_either_unicode_form():
    cell = ["Bean|born|Orle\u0301ans", "Bean|year|1932", "Orl\u00e9ans|in|France"]
    assert [triple.predicate for triple in read_graph(cell).triples] == ["born", "in", "year"]


TERMS = st.sampled_from(["a", "b", "c", "(15788) SB", "(a / b)", "x|y", "x\\", "\\|", "#1", "[a]", "Inc .", "東京"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(TERMS, TERMS, TERMS), max_size=12))
def test_no_triple_is_lost_and_the_linearisation_reads_as_itself(triples):
    graph = read_graph(triples)
    assert Counter(graph.triples) == Counter(triples)
    assert read_graph(graph.text) == graph


def test_amr_keeps_its_graph_and_loses_what_gives_the_sentence_away():
    [context], _ = read(WANTS.replace("\n", "\r\n"), name="data.csv")
    assert context["graph"] == "(w / want-01 :ARG0 (b / boy) :polarity - :ARG1 (g / go-02 :ARG0 b))"
    assert penman.decode(context["graph"]).triples == penman.decode(WANTS).triples


def test_several_amr_graphs_and_odd_strings_survive():
    text = '(n / name :op1 "a | b | (c)~1" :mod n)\n(n / night)'
    assert read_graph(text).text == text


def test_the_outline_of_amr_names_the_node_that_is_reached_again():
    below = ["ARG0: boy (b)", "polarity: -", "ARG1: go-02", ["ARG0: → boy (b)"]]
    assert amr.outline(read_graph(WANTS).trees) == ["want-01", below]


def nested(depth):
    return "".join(f"(v{level} / and :op1 " for level in range(depth)) + "1" + ")" * depth


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ([["a", "b"]], "triple 1.*three parts"),
        ("a | b | c\na | b | c | d", "triple 2.*three parts"),
        ("Just a sentence.", "three parts"),
        ([["a", "b", None]], "a text or a number"),
        ("a | | c", "a text or a number"),
        ([{"s": "a", "p": "b", "o": "c", "since": 1}], "no others"),
        ([["a", "b", "c"]] * 1001, "limit of 1,000 triples"),
        ("(a / and :op1 (b / boy)", "breaks off"),
        ("(a / and)) :op1 (b / boy)", "after its last closing bracket"),
        ("(a / and :op1)", "has no value"),
        ("(a / and :op1 (b))", "has no concept"),
        ("(a / and :op1 (a / boy))", "two nodes"),
        ("(a / and)" * 1001, "limit of 1,000 nodes"),
        (nested(51), "limit of 50 levels"),
        (nested(4000), "limit of 50 levels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_graph_is_refused_with_its_row_and_cause(cell, cause):
    with pytest.raises(UserError, match=f"data.jsonl, .* 2: .*{cause}"):
        read(nested(50), cell)


def test_undeclared_graphs_read_as_before_and_are_pointed_out():
    for cell in (LINES, "\n".join(LINES), WANTS, json.dumps(TRIPLES)):
        contexts, data = read(cell, graphs=[])
        assert contexts == [{"graph": cell}]
        assert "data.graphs" in undeclared_graphs(contexts, data)[0]
    assert undeclared_graphs(*read("(laughs) Either | or.", "(and/or) so on", graphs=[])) == []
    assert undeclared_graphs(*read(LINES)) == []
    with pytest.raises(UserError, match=r"holds triples.*data\.graphs"):
        read(TRIPLES, graphs=[])


def test_a_graph_is_no_list_of_turns():
    with pytest.raises(UserError, match="both turns and graphs"):
        DataSpec.from_dict({"path": "a.csv", "graphs": ["history"]}, "data")


def test_generating_imports_neither_penman_nor_scikit_learn():
    code = "import sys, knoblab_generation.pipeline; sys.exit(bool({'penman', 'sklearn'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("(A | p | B)\n(C | q | D)", "triple 1, .* stands in brackets"),
        ("A | p | B\n<C | q | D (film)>", "triple 2, .* stands in brackets"),
        ("Subject | Predicate | Object\nA | p | B", "names the parts"),
        ("(b / boy) The boy\nwants", "'The boy wants' stands after"),
        ("(w / want-01 :ARG0)", "has no value"),
    ],
)
def test_what_only_frames_a_graph_is_refused_and_nothing_else_is_printed(cell, message, caplog):
    with pytest.raises(ValueError, match=message):
        read_graph(cell)
    assert not caplog.records
