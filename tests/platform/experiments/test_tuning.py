"""`knoblab tune` and sweeps, on a tiny random model."""

import tomllib
from argparse import ArgumentParser

import pytest

from knoblab.cli.models import tune as command
from knoblab.experiments.tuning_values import near_the_edge, usual_values
from knoblab_analysis.export.exports import export
from knoblab_core.errors import UserError
from knoblab_generation.spec import SystemSpec
from tests.analysis.metrics.tiny_encoders import save_encoder
from tests.factories import launch, rows, work, write_generated
from tests.generation.tiny import save_tiny, tiny_config

LOOSE = ("--maximize", "rouge_k", "--limit", "length=1000")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save_tiny(folder, tiny_config("gpt2"))
    return folder


def write(folder, model, keys, **tables):
    prompt = "{knowledge} Say:"
    tables |= {"model": {"name": str(model), "prompt": prompt}, "decoding": {"max_new_tokens": 5}}
    return write_generated(folder, model, contexts=10, systems=[{"name": "base"}, {"name": "own", **keys}], **tables)


def tune(path, *arguments):
    parser = ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args([str(path), "--out", str(path.parent / "out"), *arguments]))


@pytest.mark.parametrize(
    ("knob", "keys", "tried"),
    [
        ("steer.layer", {"toward": "questions", "strength": 0.5}, {"0", "1"}),
        ("steer.strength", {"toward": "questions", "strength": -1}, {"-0.1", "-1", "-2"}),
        ("entities.bias", {"segment": "knowledge"}, {"1.5", "50"}),
        ("exemplars.count", {"path": "made.jsonl"}, {"1", "6"}),
        ("best_of.count", {"count": 2, "by": "rouge_k", "keep": "highest"}, {"2", "16"}),
        ("copy_gate.knowledge", {}, {"0.02", "0.5"}),
    ],
)
def test_a_knob_is_tuned_over_its_usual_values_and_keeps_its_other_keys(tmp_path, model, capsys, knob, keys, tried):
    table, key = knob.split(".")
    tune(write(tmp_path, model, {table: keys}), "--system", "own", "--knob", knob, *LOOSE)
    printed = capsys.readouterr().out
    values = {row[knob] for row in rows(tmp_path / "out/search.csv")}
    assert tried <= values
    [entry] = tomllib.loads(printed[printed.index("[[systems]]") :])["systems"]
    assert entry[table] == keys | {key: entry[table][key]} and f"{entry[table][key]:g}" in values
    assert ("best_of chooses by rouge_k" in printed) == (table == "best_of")


def test_closer_values_lie_on_the_stronger_side_and_are_whole_where_they_must_be():
    assert near_the_edge(-1, [-5, -3, -1, -0.5, 2], "steer.strength") == [-2.5, -2, -1.5]
    assert near_the_edge(2, [2, 4, 8], "best_of.count") == [3]
    assert near_the_edge(2, [2, 4, 8], "bias.count") == [2.5, 3, 3.5]
    assert usual_values("steer.layer", SystemSpec(name="a"), layers=15) == [0, 2, 4, 6, 8, 10, 12, 14]


@pytest.mark.parametrize(
    ("keys", "arguments", "words"),
    [
        ({"template": "I {}"}, "--system own", "Cannot tune by ppl_r: a template"),
        ({"best_of": {"count": 1, "by": "rouge_k"}}, "--system own --knob best_of.count", "by ppl_r: best_of"),
        ({"layers": [0]}, "--system own --knob copy_gate.knowledge", "'layers' only limits"),
        ({}, "--knob steer.strength", r"in the system 'base'.*toward.*--system"),
    ],
)
def test_what_cannot_be_tuned_is_refused(tmp_path, model, keys, arguments, words):
    with pytest.raises(UserError, match=words):
        tune(write(tmp_path, model, keys), *arguments.split())


def test_a_metrics_model_is_found_beside_the_file(tmp_path, model):
    save_encoder(tmp_path / "nli", "bert")
    path = write(tmp_path, model, {}, metrics={"entailment_model": "./nli"})
    tune(path, "--values", "2", "--maximize", "length", "--limit", "faithful_k=1000")
    assert all(0 < float(row["faithful_k"]) < 1 for row in rows(tmp_path / "out/search.csv"))


def test_only_its_own_unedited_files_are_replaced(tmp_path, model):
    path = write(tmp_path, model, {})
    for value in "23":
        tune(path, "--values", value, *LOOSE)
    table = tmp_path / "out/search.csv"
    assert [row["bias.knowledge"] for row in rows(table)] == ["", "3"]
    table.write_text("mine")
    with pytest.raises(UserError, match=r"in the way of the tuning: search\.csv"):
        tune(path, *LOOSE)
    assert table.read_text() == "mine"


@pytest.mark.django_db
def test_a_sweep_under_a_template_has_no_perplexity_and_the_user_is_told_why(tmp_path, model):
    keys = {"template": "I {}", "steer": {"toward": "questions"}, "sweep": {"steer.strength": [-1, 1]}}
    told = []
    experiment = launch(write(tmp_path, model, keys, metrics={"names": ["ppl_r", "length"]}), tell=told.append)
    work()
    results = export(experiment, tmp_path / "out")

    clause = "no ppl_r for own--1, own-1: a template rules out the human response."
    assert f"There will be {clause}" in told and f"There is {clause}" in results.notes
    responses = rows(tmp_path / "out/responses.csv")
    assert {row["system"] for row in responses if row["ppl_r"]} == {"base"}
    assert {row["system"] for row in responses if row["response"].startswith("I ")} == {"own--1", "own-1"}


def test_a_gain_that_other_knobs_share_is_said_to_be_theirs_too(tmp_path, model, capsys):
    keys = {"template": "So {}", "bias": {"prompt": 2, "knowledge": 2}}
    tune(write(tmp_path, model, keys), "--system", "own", "--knob", "bias.knowledge", "--values", "3", *LOOSE)
    assert "is 'base'. 'own' also differs from it in template, bias.prompt, so" in capsys.readouterr().out
