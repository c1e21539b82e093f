import string

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import knoblab
from knoblab_analysis.report.latex.documents import documents, examples_document
from knoblab_analysis.report.latex.floats import document
from knoblab_analysis.report.latex.layout import pieces
from knoblab_analysis.report.latex.means import with_footnotes
from knoblab_analysis.report.latex.table import Cell, Column, Table
from knoblab_analysis.report.latex.text import PRINTABLE, escaped, wrapped
from knoblab_analysis.report.overview.footnotes import IN_CAPTIONS, marks
from knoblab_analysis.results.record import ChosenContext, ChosenResponse
from tests.analysis.report.latex.typesetting import assert_fits, cells, floats

ODD = [
    "[a] *b",
    "*" + string.punctuation,
    "λ=0.5 ± 1, β ≤ 2",
    "Türkçe İş, Łódź, Việt «ą»",
    "系统甲 שלום Привет 🙂",
    "tab\there\x00\n\nand\u200b there",
    "meta-llama/Llama-3.1-405B-Instruct_FP8_temperature=0.7",
    "W" * 60,
]


def simulated(systems, criteria):
    rng = np.random.default_rng(0)
    rows = [
        (item, system, rater, criterion, rng.integers(1, 3) + place % 4)
        for item in range(6)
        for place, system in enumerate(systems)
        for rater in range(2)
        for criterion in criteria
    ]
    return pd.DataFrame(rows, columns=["item_id", "system", "rater_id", "criterion", "score"])


def test_sixteen_long_names_on_eight_criteria_fit_and_lose_no_mean(tmp_path):
    systems = [f"Nucleus decoding of the large model (p = 0.{number})" for number in range(16)]
    criteria = [f"Faithfulness to source number {number}" for number in range(8)]
    written = documents(knoblab.analyze(simulated(systems, criteria)))
    assert_fits("".join(written.values()), tmp_path)
    assert len(floats(written["tables.tex"], "means")) > 1
    assert set(cells(written["tables.tex"], "means")) == {(system, name) for system in systems for name in criteria}


def test_a_small_table_takes_one_column():
    latex = documents(knoblab.analyze(simulated(["a", "b"], ["quality"])))["tables.tex"]
    assert floats(latex, "means")[0].startswith(r"\begin{table}")


def test_odd_characters_compile_and_those_that_pdflatex_lacks_are_warned_of(tmp_path):
    columns = [Column(title, {name: Cell("1.00", True, "△") for name in ODD}, part) for title in ODD for part in ODD]
    latex = document(pieces(Table("odd", " ".join(ODD), columns)), [])
    assert "needs XeLaTeX or LuaLaTeX" in assert_fits(latex, tmp_path)
    assert r"\unicodetext{系统甲}" in latex


def test_what_pdflatex_can_print_needs_no_other_engine(tmp_path):
    latex = document(pieces(Table("latin", " ".join(sorted(PRINTABLE)) + " λ", [Column("a", {"b": Cell("c")})])), [])
    assert "XeLaTeX" not in latex + assert_fits(latex, tmp_path)


def test_a_table_of_more_pieces_than_latex_can_hold_back_compiles(tmp_path):
    rows = {f"system {number}": Cell("\u22120.123 to \u22120.100", True) for number in range(200)}
    latex = document(pieces(Table("large", "Large.", [Column(str(number), rows) for number in range(36)])), [])
    assert len(floats(latex, "large")) > 52
    assert_fits(latex, tmp_path)
    assert len(cells(latex, "large")) == 200 * 36


def test_examples_longer_than_a_page_go_on_and_keep_every_word(tmp_path):
    article = " ".join(f"word{number}" for number in range(1500))
    responses = [ChosenResponse(name, 1, name) for name in ODD] + [ChosenResponse("silent", 1, "")]
    contexts = [ChosenContext(str(n), {"history": ODD, "source": article}, "", responses) for n in range(2)]
    latex = examples_document("a_b", contexts)
    assert_fits(latex, tmp_path)
    assert latex.count("word") == 2 * 1500
    assert latex.count(r"\textbf{silent} &") == 2


@given(st.text(), st.floats(3, 40))
def test_wrapping_keeps_every_character(text, line):
    assert "".join(wrapped(text, line)) == text


@given(st.text(string.printable))
def test_no_text_opens_a_group_or_a_comment(text):
    bare = escaped(text).replace(r"\{", "").replace(r"\}", "").replace(r"\%", "")
    assert bare.count("{") == bare.count("}")
    assert "%" not in bare


def test_every_footnote_is_printed_by_pdflatex(tmp_path):
    columns = [Column(note.mark, {"a": Cell("1.00", True, f"△{note.mark}")}) for note in IN_CAPTIONS]
    columns.append(Column("all", {"a": Cell("1.00", True, marks(IN_CAPTIONS))}))
    latex = document(pieces(with_footnotes(Table("means", "Means.", columns))), [])
    assert "needs XeLaTeX" not in assert_fits(latex, tmp_path)
    assert r"\textsuperscript{$\bigtriangleup$$\odot$}" in latex and r"$\odot$ This metric" in latex
