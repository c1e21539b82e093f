from argparse import Namespace
from unittest.mock import Mock

import pytest

from knoblab.cli.experiments import run
from knoblab.experiments import tuning
from knoblab.experiments.file import ExperimentFile
from knoblab_core.errors import UserError
from knoblab_generation.models import Experiment
from tests.factories import launch, work
from tests.platform.experiments.hosted.studies import HOSTED, write_hosted

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"bias": {"knowledge": 5}}, "The knob 'bias' needs a local model"),
        ({"noise": 1}, "The knob 'noise' needs a local model"),
        ({"copy_gate": {"knowledge": 0.5}}, "The knob 'copy_gate' needs a local model"),
        ({"control": {"preset": "questions"}}, "The knob 'control' needs a local model"),
        ({"model": {"endpoint": "labs"}}, "The endpoint 'labs' is not set here. Did you mean 'lab'"),
        ({"model": {"endpoint": "http://127.0.0.1/v1"}}, "give the endpoint's name"),
    ],
)
def test_what_a_server_cannot_do_is_refused_before_anything_is_stored(tmp_path, lab, keys, message):
    with pytest.raises(UserError, match=message):
        launch(write_hosted(tmp_path, systems=[{"name": "big"} | keys]))
    assert not Experiment.objects.exists() and not lab.requests


def test_the_expected_tokens_are_those_of_the_responses_that_are_lacking(tmp_path, lab):
    model = HOSTED | {"prompt": "{knowledge} Why is that?!"}  # 28 bytes: 7 tokens, and 8 for the frame
    told = []
    for contexts, runs in [(6, 2), (7, 3), (7, 3)]:
        launch(write_hosted(tmp_path, contexts, runs, model=model), agree=told.append)
        work()
    start = "'big' will ask team/big:70b/free at the endpoint 'lab':"
    assert told == [
        [f"{start} 12 requests, with about 180 tokens in and at most 72 out."],
        [f"{start} 9 requests, with about 135 tokens in and at most 54 out."],
        [],
    ]
    assert lab.requests[0].body["messages"][0]["content"].endswith(" is a number. Why is that?!")


def test_estimating_or_declining_launches_nothing(tmp_path, lab, monkeypatch, capsys):
    monkeypatch.setattr(run.boot, "setup", lambda: None)
    options = {"file": write_hosted(tmp_path), "owner": None, "yes": False, "no_wait": False, "allow_python": False}
    run.run(Namespace(estimate=True, **options))
    assert "12 requests" in capsys.readouterr().out
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda question: "")
    with pytest.raises(UserError, match="no model was asked"):
        run.run(Namespace(estimate=False, **options))
    monkeypatch.setattr("builtins.input", Mock(side_effect=EOFError))  # Ctrl-D
    with pytest.raises(UserError, match="no model was asked"):
        run.run(Namespace(estimate=False, **options))
    assert not Experiment.objects.exists() and not lab.requests


def test_perplexity_is_no_default_and_is_said_to_be_lacking_where_it_is_named(tmp_path, lab):
    experiment = launch(write_hosted(tmp_path, metrics={}))
    assert experiment.scorings.exists() and not experiment.scorings.filter(metric="ppl_r").exists()
    told = []
    launch(write_hosted(tmp_path, metrics={"names": ["ppl_r"]}), tell=told.append)
    assert told == ["There will be no ppl_r for big: a hosted model gives no probabilities."]


def test_a_hosted_model_cannot_be_tuned(tmp_path, lab):
    spec = ExperimentFile.from_toml(write_hosted(tmp_path, contexts=10).read_text(), "")
    with pytest.raises(UserError, match="hosted model, which has no knobs to tune"):
        tuning.tune(spec, tmp_path, "decoding.temperature", "bleu_k", tuning.Limit.parse("length=5%"), [1], None)


@pytest.mark.parametrize(
    ("tables", "message"),
    [({"seed": 99}, "seed has changed"), ({"systems": [{"name": "other"}]}, "'big' is no longer in the file")],
)
def test_a_file_is_refused_before_any_estimate(tmp_path, lab, tables, message):
    launch(write_hosted(tmp_path))
    work()
    told = []
    with pytest.raises(UserError, match=message):
        launch(write_hosted(tmp_path, **tables), agree=told.append)
    assert told == []
