import json
import subprocess
import sys

import pytest
from huggingface_hub import constants

from knoblab.experiments import preflight
from knoblab.experiments.file import ExperimentFile, resolve_chosen
from knoblab.experiments.inputs import Inputs
from knoblab_core.errors import UserError
from knoblab_generation.data.contexts import Item
from knoblab_generation.spec import SystemSpec
from tests.checkpoints import write_configuration

pytestmark = pytest.mark.django_db


@pytest.fixture
def experiment(tmp_path):
    write_configuration(tmp_path / "plain", model_type="gpt2", n_layer=2, n_head=4, n_positions=256)
    write_configuration(tmp_path / "paired", model_type="t5", num_layers=6, num_decoder_layers=3)
    (tmp_path / "many.txt").write_text("".join(f"Phrase {number}?\n" for number in range(51)))

    def make(*systems, **tables):
        tables = {"name": "x", "data": {"path": "-"}, "model": {"name": "plain"}, "metrics": {"names": []}} | tables
        named = [{"name": f"s{number}"} | system for number, system in enumerate(systems)]
        spec = ExperimentFile.from_dict(tables | {"systems": named}, "")
        inputs = Inputs(tmp_path)
        items = [Item("a", {"history": ["Hi."], "knowledge": "A fact."})]
        return spec, resolve_chosen(spec, items, inputs.read), inputs

    return make


@pytest.mark.parametrize(
    ("system", "key"),
    [
        ({"noise": 0.5}, ("noise",)),
        (
            {"model": {"name": "plain", "prompt": "{history}"}, "copy_gate": {"knowledge": 0.2}},
            ("copy_gate", "knowledge"),
        ),
        ({"layers": [0, 2]}, ("layers",)),
        ({"heads": [4]}, ("heads",)),
        ({"model": "paired", "layers": [3]}, ("layers",)),
        ({"control": {"phrases": "many.txt"}}, ("control", "count")),
        ({"steer": {"toward": "questions", "layer": 2}}, ("steer", "layer")),
        ({"decoding": {"max_new_tokens": 129}}, ("decoding", "max_new_tokens")),
        ({"sweep": {"noise": [0, 0.5, 1]}}, ("sweep",)),
        ({"model": "./nowhere"}, ("model", "name")),
        ({"model": {"name": "plain", "prompt": "{history}"}, "bias": {"knowledge": 2}}, ("bias", "knowledge")),
    ],
)
def test_a_fault_stands_at_the_key_that_causes_it(experiment, system, key):
    [fault] = preflight.faults(*experiment({}, system))
    assert (fault.path, fault.system, fault.blocks) == (("systems", 1, *key), "s1", True)


def test_what_is_just_within_the_models_limits_passes(experiment):
    plain = {"layers": [1], "heads": [3], "decoding": {"max_new_tokens": 128}}
    paired = {
        "model": "paired",
        "noise": 1,
        "copy_gate": {"knowledge": 0.2},
        "control": {"phrases": "many.txt", "force": True},
    }
    assert preflight.require(*experiment(plain, paired, {"responses": "theirs.csv"})) == []


def test_a_fault_that_systems_inherit_is_told_once_at_the_experiments_key(experiment):
    [fault] = preflight.faults(*experiment({}, {"decoding": {"top_p": 1}}, decoding={"max_new_tokens": 500}))
    assert (fault.path, fault.system) == (("decoding", "max_new_tokens"), "")


def test_every_fault_is_told_at_once_but_only_of_the_systems_asked_for(experiment):
    arguments = experiment({"noise": 1, "layers": [5]}, {"heads": [9]})
    with pytest.raises(UserError) as raised:
        preflight.require(*arguments)
    assert [line.partition(":")[0] for line in str(raised.value).splitlines()] == ["System 's0'"] * 2 + ["System 's1'"]
    assert [fault.path for fault in preflight.faults(*arguments, only={"s1"})] == [("systems", 1, "heads")]


def test_a_model_that_cannot_be_reached_is_said_to_be_unchecked_and_does_not_block(experiment, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    [warning] = preflight.require(*experiment({}, {}, model={"name": "lab/elsewhere"}))
    assert "'lab/elsewhere' has not been checked" in warning


def test_the_check_imports_neither_torch_nor_transformers(tmp_path):
    write_configuration(tmp_path, model_type="llama")
    script = f"""
import sys
from knoblab_generation.backends import inspect_model
from knoblab_generation.spec import ModelSpec, Recipe
model = ModelSpec(name="m")
recipe = Recipe(model=model, decoding={{}}, noise=1)
assert list(inspect_model({json.dumps(str(tmp_path))}, model).objections(recipe, ["history", "knowledge"]))
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_launch_says_how_many_contexts_have_no_entity(experiment):
    spec, _, inputs = experiment({})
    spec = spec.model_copy(update={"systems": [SystemSpec(name="named", entities={"segment": "knowledge"})]})
    items = [Item(text, {"history": ["Hi."], "knowledge": text}) for text in ("In Rome.", "Owls hunt.", "in rome")]
    [note] = preflight.require(spec, resolve_chosen(spec, items, inputs.read), inputs)
    assert note.startswith("System 'named': 2 of 3 contexts have no name or number in 'knowledge'")


def test_a_code_of_questions_is_refused_for_t5_unless_it_is_forced(experiment):
    [fault] = preflight.faults(*experiment({"model": "paired", "control": {"preset": "wh-questions"}}))
    assert (fault.path, fault.blocks) == (("systems", 0, "control"), True)
    assert 'steer = { toward = "questions" }' in fault.message
    allowed = [
        {"model": "paired", "control": {"preset": "questions", "force": True}},
        {"model": "paired", "control": {"preset": "positive"}},
        {"model": "paired", "steer": {"toward": "questions", "layer": 2}},
        {"model": "plain", "control": {"preset": "questions"}},
    ]
    assert preflight.faults(*experiment(*allowed)) == []
