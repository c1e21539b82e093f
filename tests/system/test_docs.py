import re
import shlex
import tomllib
from pathlib import Path

import pytest

from knoblab_annotation.study.design import RatingSpec
from knoblab_annotation.study.rubric import Rubric

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.filterwarnings("ignore::knoblab.CutWarning")
def test_the_python_pages_examples_run():
    names = {}
    for block in blocks("python.md", "python"):
        exec(block, names)
    assert list(names["responses"].columns) == [
        "item_id",
        "system",
        "run",
        "response",
        "input_truncated",
        "cut_off",
        "rouge_k",
    ]


def test_the_first_study_runs_as_written(site):
    (site.folder / "contexts.jsonl").write_text(blocks("first-study.md", "json")[0])
    (site.folder / "study.toml").write_text(blocks("first-study.md", "toml")[0])
    for line in "".join(blocks("first-study.md", "sh")).splitlines():
        site.run(*shlex.split(line, comments=True)[1:])
    assert "rouge_k" in (site.folder / "results/report.html").read_text()


def test_the_rubric_pages_examples_are_valid():
    rubric, spans, rating, language = map(tomllib.loads, blocks("rubrics.md", "toml"))
    assert Rubric.from_dict(spans, "").criteria[0].severities
    assert RatingSpec.from_dict(language["rating"], "").resolve(["a"], ["history", "knowledge"], None).strings
    assert Rubric.from_dict(rubric, "").criteria[0].bins
    assert RatingSpec.from_dict(rating["rating"], "").resolve(["a"], ["history", "knowledge"], None).examples
