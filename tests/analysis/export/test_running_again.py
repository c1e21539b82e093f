"""An export runs again to the same responses, once the experiment and its original files are gone."""

import json
import shutil
import tomllib

import pytest
import tomli_w

from knoblab_analysis.export import exports
from knoblab_core.errors import UserError
from tests.factories import launch, rows, work, write_experiment, write_generated
from tests.platform.experiments.hosted.studies import write_hosted

pytestmark = pytest.mark.django_db

RUBRIC = '[[criteria]]\nname = "clear"\ntype = "yes_no"\nquestion = "Is it clear?"\n'


@pytest.fixture
def own(tmp_path):
    """The researcher's folder."""
    (tmp_path / "own/project").mkdir(parents=True)
    return tmp_path / "own/project"


def run_again(experiment, tmp_path):
    """Returns the exported experiment file. Nothing is shared by name, so a new name stands for a new home."""
    exports.export(experiment, tmp_path / "first")
    shutil.rmtree(tmp_path / "own")
    experiment.name = "the earlier one"
    experiment.save()
    again = launch(tmp_path / "first/experiment.toml")
    work()
    assert again.id != experiment.id
    exports.export(again, tmp_path / "second")
    for name in ("contexts.jsonl", "responses.jsonl"):
        first = (tmp_path / "first" / name).read_text()
        assert first and first == (tmp_path / "second" / name).read_text()
    return (tmp_path / "first/experiment.toml").read_text()


def write_lines(path, records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def test_generated_responses_come_again_from_a_model_that_is_named_and_not_copied(tmp_path, own, tiny_bart):
    (own / "model").symlink_to(tiny_bart)
    (own.parent / "phrases.txt").write_text("How so?\nWhy not?\n")
    systems = [
        {"name": "base"},
        {"name": "asks", "control": {"phrases": "../phrases.txt", "encoder": "own"}},
        {"name": "moved", "steer": {"toward": "../phrases.txt", "away": "feedback"}},
        {"name": "grounded", "sweep": {'"bias.knowledge"': [2, 5]}},
    ]
    experiment = launch(write_generated(own, "./model", contexts=3, systems=systems, model={"name": "./model"}))
    work()
    text = run_again(experiment, tmp_path)
    assert len(rows(tmp_path / "second/responses.csv")) == 3 * 5 * 2
    assert tomllib.loads(text)["systems"][0]["model"] == {"name": str(tiny_bart), "precision": "fp32"}
    assert "is named, and not" in text and not list((tmp_path / "first").rglob("*.safetensors"))


def test_files_of_one_name_and_from_anywhere_keep_their_contents_and_splits(tmp_path, own):
    write_lines(own / "frequent.jsonl", [{"id": "f", "history": ["Hi."], "knowledge": "Owls."}])
    write_lines(own.parent / "rare.jsonl", [{"id": "r", "history": ["Ho."], "knowledge": "Rome."}])
    paths = {"a": "a/responses.jsonl", "b": "../responses.jsonl", "c": str(own / "c/Responses.jsonl")}
    for system, path in paths.items():
        write_lines(own / path, [{"item_id": item, "response": f"{system} on {item}"} for item in "fr"])
    (own.parent / "experiment.toml").write_text(RUBRIC)
    spec = {
        "name": "scattered",
        "data": {"path": ["frequent.jsonl", "../rare.jsonl"]},
        "systems": [{"name": system, "responses": path} for system, path in paths.items()],
        "metrics": {"names": []},
        "rating": {"rubric": "../experiment.toml"},
    }
    (own / "study.toml").write_text("# my comment\n" + tomli_w.dumps(spec))
    run_again(launch(own / "study.toml"), tmp_path)
    found = {(row["system"], row["response"], row["split"]) for row in rows(tmp_path / "second/responses.csv")}
    assert found == {(name, f"{name} on {split[0]}", split) for name in "abc" for split in ("frequent", "rare")}
    assert (tmp_path / "first/inputs/experiment.toml").read_text() == RUBRIC
    assert (tmp_path / "first/experiment-as-launched.toml").read_text().startswith("# my comment")


def test_a_sample_that_outlasted_the_growth_of_its_file_keeps_its_contexts(tmp_path, own):
    data = {"path": "study.jsonl", "sample": 3}
    launch(write_experiment(own, contexts=3, data=data))
    experiment = launch(write_experiment(own, contexts=40, data=data))
    text = run_again(experiment, tmp_path)
    assert {row["item_id"] for row in rows(tmp_path / "second/responses.csv")} == {"c0", "c1", "c2"}
    assert tomllib.loads(text)["data"]["path"] == "contexts.jsonl"


def test_an_extended_experiment_still_reads_its_input_files(tmp_path, own):
    launch(write_experiment(own, contexts=3))
    text = run_again(launch(write_experiment(own, contexts=5)), tmp_path)
    assert tomllib.loads(text)["data"] == {"path": "inputs/study.jsonl"}


@pytest.mark.parametrize("data", [{"path": "made.jsonl"}, {"path": "made.jsonl", "id": ":row"}])
def test_a_hosted_model_is_not_asked_again(tmp_path, own, lab, data):
    systems = [{"name": "big", "sweep": {'"decoding.temperature"': [0.5, 1]}}]
    experiment = launch(write_hosted(own, contexts=2, systems=systems, data=data, metrics={"names": ["ppl_r"]}))
    work()
    text = run_again(experiment, tmp_path)
    assert len(lab.requests) == len(rows(tmp_path / "second/responses.csv")) == 2 * 2 * 2
    assert "The answers of the hosted system 'big-0.5' are imported" in text


def test_exporting_beside_the_experiment_file_changes_none_of_the_users_files(own):
    experiment = launch(write_experiment(own))
    before = {path: path.read_bytes() for path in own.iterdir()}
    for _ in range(2):
        exports.export(experiment, own)
    assert {path: path.read_bytes() for path in before} == before


def test_the_users_own_experiment_toml_is_not_overwritten(own):
    experiment = launch(write_experiment(own, name="experiment"))
    before = {path: path.read_bytes() for path in own.iterdir()}
    with pytest.raises(UserError, match=r"in the way of the export: experiment\.toml\."):
        exports.export(experiment, own)
    assert {path: path.read_bytes() for path in own.iterdir()} == before


ALIGNED = """name = "aligned"
[data]
lines = { sources = ["p1.txt", "p2.txt"], response = ["a/ref.txt", "b/ref.txt"], group = "talks.txt" }
[metrics]
names = []
[[systems]]
name = "human"
responses = "reference"
[[systems]]
name = "theirs"
responses = "out.txt"
"""


@pytest.mark.parametrize("read_differently", [False, True])
def test_lines_references_passages_and_the_human_response_come_again(tmp_path, own, read_differently):
    files = {
        "p1.txt": "One.\n\n\n",
        "p2.txt": "Two.\n\nLast.\n",
        "a/ref.txt": '["no", "list"]\n\nA3\n',
        "b/ref.txt": "B1\n\n\n",
        "talks.txt": "t1\nt1\nt2\n",
        "out.txt": '"x\ty\n\nz\u2028z\n',
        "aligned.toml": ALIGNED,
    }
    for name, text in files.items():
        (own / name).parent.mkdir(exist_ok=True)
        (own / name).write_text(text)
    experiment = launch(own / "aligned.toml")
    if read_differently:
        experiment.launches.update(versions={})
        experiment.contexts.filter(item_id="3").update(group="other")
    text = run_again(experiment, tmp_path)
    assert ("lines" in tomllib.loads(text)["data"]) != read_differently
    first = json.loads((tmp_path / "second/contexts.jsonl").read_text().splitlines()[0])
    assert (first["context:sources"], first["references"]) == (["One.", "Two."], ['["no", "list"]', "B1"])
    found = [
        (row["system"], row["response"]) for row in rows(tmp_path / "second/responses.csv") if row["item_id"] == "3"
    ]
    assert found == [("human", "A3"), ("theirs", "z\u2028z")]


def test_a_local_judge_is_pinned_and_gives_the_same_scores(tmp_path, own, tiny_bart, monkeypatch):
    monkeypatch.setattr("knoblab_analysis.judges.local.LEAST_PROBABILITY", 1e-30)  # the model is random
    (own / "model").symlink_to(tiny_bart)
    (own / "rubric.toml").write_text(RUBRIC)
    judges = [{"name": "small", "model": {"name": "./model"}, "prompt": "{response} {question}"}]
    experiment = launch(write_experiment(own, contexts=2, rating={"rubric": "rubric.toml"}, judges=judges))
    work()
    text = run_again(experiment, tmp_path)
    assert tomllib.loads(text)["judges"] == [judges[0] | {"model": {"name": str(tiny_bart), "precision": "fp32"}}]
    first = rows(tmp_path / "first/judgements.csv")
    assert first and first == rows(tmp_path / "second/judgements.csv")
