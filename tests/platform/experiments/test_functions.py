import json
import sys

import pytest
import tomli_w

import knoblab
from knoblab.experiments import lifecycle
from knoblab.experiments.inputs import Inputs
from knoblab.experiments.managing import renaming
from knoblab.server import links
from knoblab_analysis.export import exports
from knoblab_core.errors import UserError
from knoblab_core.models import StoredFile
from knoblab_generation.data.contexts import Item
from knoblab_generation.functions import calling
from knoblab_generation.models import Experiment, Response
from tests.factories import launch, work, write_experiment

pytestmark = pytest.mark.django_db

CODE = """
import json, pathlib
from wording import PREFIX

HERE = pathlib.Path(__file__).parent
(HERE / "imported").touch()

def respond(segments, run, seed):
    if (HERE / "broken").exists() and segments["knowledge"].startswith("2"):
        return eval((HERE / "broken").read_text())
    with (HERE / "calls").open("a") as calls:
        print(json.dumps([segments, run, seed]), file=calls)
    segments["history"].clear()
    return f" {PREFIX} {segments['knowledge'][0]}, run {run}\\n"
"""
MINE = {"name": "mine", "python": "my_model:respond"}


@pytest.fixture(autouse=True)
def code(tmp_path, monkeypatch):
    monkeypatch.setenv("KNOBLAB_HOME", str(tmp_path / "home"))
    (tmp_path / "my_model.py").write_text(CODE)
    (tmp_path / "wording.py").write_text("PREFIX = 'On'")


def write(folder, contexts=3, system=MINE, **tables):
    path = write_experiment(folder, contexts, systems=())
    spec = {"name": "study", "data": {"path": "study.jsonl"}, "metrics": {"names": ["length"]}, "systems": [system]}
    path.write_text(tomli_w.dumps(spec | tables))
    return path


def calls(folder):
    return [json.loads(line) for line in (folder / "calls").read_text().splitlines()]


def texts(name="study"):
    rows = Response.objects.filter(system__experiment__name=name).order_by("context__item_id", "run")
    return list(rows.values_list("text", flat=True))


def test_without_the_flag_nothing_is_imported_or_stored(tmp_path):
    with pytest.raises(UserError, match="--allow-python"):
        launch(write(tmp_path))
    assert not (tmp_path / "imported").exists()
    assert not Experiment._base_manager.exists() and not StoredFile.objects.exists()


def test_uploads_never_run_even_if_the_caller_allows_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    path = write(tmp_path)
    uploads = {name: StoredFile.keep((tmp_path / name).read_bytes()) for name in ("study.jsonl", "my_model.py")}
    with pytest.raises(UserError, match="knoblab run"):
        lifecycle.launch(path.read_text(), "", Inputs(uploads=uploads), links.account(), allow_python=True)
    assert not (tmp_path / "imported").exists()


def test_it_gets_the_prompted_segments_and_is_called_only_for_what_is_lacking(tmp_path):
    data = {"path": "study.jsonl", "segments": {"history": "history", "knowledge": "knowledge", "note": "id"}}
    data["unprompted"] = ["note"]
    launch(write(tmp_path, 2, data=data), allow_python=True)
    assert calls(tmp_path)[0][:2] == [{"history": ["Hello.", "Tell me about 0."], "knowledge": "0 is a number."}, 1]
    assert "my_model" not in sys.modules and str(tmp_path) not in sys.path

    path = write(tmp_path, 3, data=data, decoding={"runs": 2})
    experiment = launch(path, allow_python=True)
    assert texts() == [f"On {context}, run {run}" for context in range(3) for run in (1, 2)]
    assert len({seed for _, _, seed in calls(tmp_path)}) == len(calls(tmp_path)) == 6
    assert all(context.segments["history"] for context in experiment.contexts.all())

    (tmp_path / "imported").unlink()
    launch(path, allow_python=True)
    launch(path)
    work()
    assert not (tmp_path / "imported").exists()
    assert experiment.scorings.get().scores.count() == 6


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("None", "returned None"),
        ("__import__('sys').exit(3)", "raised SystemExit"),
    ],
)
def test_a_failure_names_the_context_and_loses_no_work(tmp_path, fault, told):
    (tmp_path / "broken").write_text(fault)
    with pytest.raises(UserError, match=f"context 'c2', run 1: my_model:respond {told}"):
        launch(write(tmp_path), allow_python=True)
    assert not Experiment.objects.exists()
    (tmp_path / "broken").unlink()
    launch(write(tmp_path), allow_python=True)
    assert len(calls(tmp_path)) == len(texts()) == 3
    assert not list((tmp_path / "home/unfinished").iterdir())


def test_unfinished_work_of_other_code_is_not_used_and_the_user_is_told(tmp_path):
    (tmp_path / "broken").write_text("None")
    with pytest.raises(UserError, match="2 responses so far"):
        launch(write(tmp_path), allow_python=True)
    (tmp_path / "broken").unlink()
    (tmp_path / "wording.py").write_text("PREFIX = 'Of'")
    notes = []
    launch(write(tmp_path), allow_python=True, tell=notes.append)
    assert texts() == ["Of 0, run 1", "Of 1, run 1", "Of 2, run 1"]
    assert "had other code" in notes[0]


def test_stored_responses_are_never_joined_by_those_of_a_changed_function(tmp_path):
    launch(write(tmp_path), allow_python=True)
    with pytest.raises(UserError, match="python has changed"):
        launch(write(tmp_path, system=MINE | {"python": "my_model:other"}), allow_python=True)
    with pytest.raises(UserError, match="unprompted has changed"):
        launch(write(tmp_path, data={"path": "study.jsonl", "unprompted": ["knowledge"]}), allow_python=True)
    (tmp_path / "wording.py").write_text("PREFIX = 'Of'")
    notes = []
    launch(write(tmp_path), tell=notes.append)
    assert "has changed since" in notes[0]
    with pytest.raises(UserError, match="the code of my_model:respond has changed"):
        launch(write(tmp_path, 4), allow_python=True)
    assert len(calls(tmp_path)) == 3


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"bias": {"knowledge": 5}}, "cannot have 'bias'"),
        ({"model": "a"}, "cannot have 'model'"),
        ({"prompt": "{history}"}, "cannot have 'prompt'"),
        ({"decoding": {"top_p": 0.5}}, "cannot have 'decoding'"),
        ({"responses": "reference"}, "cannot have 'responses'"),
        ({"python": "my_model.py:respond"}, "module:function"),
        ({"python": "my_model"}, "module:function"),
        ({"python": ""}, "module:function"),
        ({"python": "nowhere_at_all:respond"}, "no module 'nowhere_at_all'"),
        ({"python": "my_model:answer"}, "no attribute 'answer'"),
        ({"python": "my_model:PREFIX"}, "is no function"),
    ],
)
def test_a_mistaken_system_is_refused(tmp_path, keys, told):
    with pytest.raises(UserError, match=told):
        launch(write(tmp_path, system=MINE | keys), allow_python=True)
    assert not Experiment.objects.exists()


def test_a_renamed_system_is_reported_and_its_export_runs_again_with_no_code(tmp_path):
    experiment = launch(write(tmp_path, decoding={"runs": 2}), allow_python=True)
    work()
    renaming.rename_system(experiment, "mine", "ours")
    launch(write(tmp_path, system=MINE | {"name": "ours"}, decoding={"runs": 2}))
    exports.export(experiment, tmp_path / "out")
    report = (tmp_path / "out/report.html").read_text()
    assert "Python function my_model:respond" in report and experiment.systems.get().revision in report

    renaming.rename_experiment(experiment, "first")
    launch(tmp_path / "out/experiment.toml")
    assert texts("study") == texts("first") and len(calls(tmp_path)) == 6


@pytest.mark.filterwarnings("ignore::knoblab.CutWarning")
def test_generate_calls_it_as_a_launch_does_if_allowed(tmp_path, tiny_bart, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write(tmp_path, seed=7)
    model = knoblab.load(tiny_bart, precision="fp32")
    with pytest.raises(UserError, match="allow_python=True"):
        model.generate("study.jsonl", [MINE])
    assert not (tmp_path / "imported").exists()

    found = model.generate("study.jsonl", [MINE, {"name": "base"}], seed=7, max_new_tokens=2, allow_python=True)
    launch(path, allow_python=True)
    assert list(found["system"]) == ["mine", "base"] * 3
    assert list(found["response"][::2]) == texts()
    assert calls(tmp_path)[:3] == calls(tmp_path)[3:]

    (tmp_path / "broken").write_text("1 / 0")
    with pytest.raises(UserError, match="context 'c2'") as failure:
        model.generate("study.jsonl", [MINE], allow_python=True)
    assert list(failure.value.responses["item_id"]) == ["c0", "c1"]


@pytest.mark.parametrize(
    ("parameters", "is_taken"),
    [
        ("segments, seed, run", True),
        ("segments, *, run, seed", True),
        ("context, run, number", True),
        ("context, seed, run", False),
        ("context, run, temperature=1, seed=0", False),
        ("segments, run", False),
    ],
)
def test_no_parameter_gets_what_another_is_named_for(tmp_path, parameters, is_taken):
    (tmp_path / "my_model.py").write_text(f"def respond({parameters}): return str(run)")
    made = calling.responses("mine", "my_model:respond", tmp_path, [(Item("1", {}), 2)], [], seed=0)
    if is_taken:
        assert [text for _, _, text in made] == ["2"]
    else:
        with pytest.raises(UserError, match="by those names or in that order"):
            list(made)
