"""A control code of questions on T5 is refused, but not in a system that was stored with one."""

import pytest

import knoblab
from knoblab.experiments import tuning
from knoblab.experiments.file import ExperimentFile
from knoblab_core.errors import UserError
from knoblab_generation.models import Response, System
from tests.factories import launch, work, write_generated
from tests.generation.tiny import save_tiny, tiny_config

pytestmark = pytest.mark.django_db

CODE = {"preset": "questions", "count": 2}


@pytest.fixture
def t5(tmp_path):
    save_tiny(tmp_path / "t5", tiny_config("t5"))
    return tmp_path / "t5"


def test_a_stored_system_goes_on_generating_and_a_new_one_is_refused(tmp_path, t5, monkeypatch):
    def run(*names, contexts):
        systems = [{"name": name, "control": CODE} for name in names]
        launch(write_generated(tmp_path, t5, contexts=contexts, systems=systems))
        work()

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("knoblab_generation.knobs.control.ResolvedControl.is_of_questions", False)
        run("old", contexts=1)
    assert "force" not in System.objects.get().settings["control"]
    run("old", contexts=1)
    run("old", contexts=2)
    assert Response.objects.values("context").distinct().count() == 2
    with pytest.raises(UserError, match=r"^System 'new': .* Use steer"):
        run("old", "new", contexts=2)


def test_it_is_refused_in_python(t5):
    with pytest.raises(UserError, match=r"System 'asks': .* Use steer"):
        knoblab.load(t5).generate([{"history": ["Hi."], "knowledge": "Owls."}], [{"name": "asks", "control": CODE}])


def test_it_is_refused_in_tuning(tmp_path, t5):
    path = write_generated(tmp_path, t5, contexts=10, systems=[{"name": "base"}, {"name": "asks", "control": CODE}])
    spec = ExperimentFile.from_toml(path.read_text(), "")
    with pytest.raises(UserError, match=r"System 'asks': .* Use steer"):
        tuning.tune(spec, tmp_path, "control.bias", "rouge_k", tuning.Limit.parse("length=1000"), [2], "asks")
