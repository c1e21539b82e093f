import pytest

from knoblab_core.errors import UserError
from knoblab_generation.knobs import control
from tests.factories import launch, write_generated

pytestmark = pytest.mark.django_db


def write(folder, model, knob, **tables):
    (folder / "p.txt").write_text("Why?\nOnce upon " + "a time " * 200)
    return write_generated(folder, model, systems=[{"name": "long", **knob}], **tables)


@pytest.mark.parametrize(
    ("knob", "place"), [({"steer": {"toward": "p.txt"}}, "p.txt"), ({"control": {"phrases": "p.txt"}}, "control")]
)
def test_a_phrase_past_the_limit_is_refused(tmp_path, tiny_bart, knob, place):
    with pytest.raises(UserError, match=rf"{place}.*'Once upon.*1,409 characters"):
        launch(write(tmp_path, tiny_bart, knob))


def test_a_stored_code_whose_phrase_was_cut_runs_again(tmp_path, tiny_bart, monkeypatch):
    knob = {"control": {"phrases": "p.txt"}}
    choose = control.choose_phrases
    with monkeypatch.context() as earlier:
        earlier.setattr(control, "choose_phrases", lambda *given: [phrase[:1000] for phrase in choose(*given)])
        stored = launch(write(tmp_path, tiny_bart, knob)).systems.get().recipe
    assert launch(write(tmp_path, tiny_bart, knob, contexts=7)).systems.get().recipe == stored
