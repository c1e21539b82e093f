import pytest

from knoblab.launcher.forms.knobs.sections import SECTIONS
from knoblab.launcher.models import Draft
from knoblab_generation.knobs import KNOBS
from knoblab_generation.knobs.bias import Bias
from knoblab_generation.models import System
from tests.factories import write_generated
from tests.markup import select
from tests.platform.launcher.researchers import signed_in, upload
from tests.platform.launcher.wizard.filling import CONTEXTS, MODEL, Wizard, from_files

pytestmark = pytest.mark.django_db

EXAMPLES = "id,history,knowledge,response\nx,Hey.,Bats fly.,At night.\ny,Yo.,Dogs bark.,Loudly.\n"


def on_second_system(**values):
    return {f"systems-1-{name}": value for name, value in values.items()}


@pytest.fixture
def wizard():
    contexts = CONTEXTS.replace("Owls fly", "Owls fly in Peru")
    return Wizard(signed_in("ada")).with_contexts(contexts).press("Next").save({"model": MODEL})


def test_every_knob_has_fields():
    keys = {key for knob in KNOBS if knob is not Bias for key in knob.model_fields}
    assert {section.key for section in SECTIONS} == keys


def test_every_knob_and_four_uploads_survive_a_mistake_and_reach_the_launch(wizard):
    values = on_second_system(
        control_file=upload("questions", "It is a file.\n"),  # as a preset is called
        steer_file=upload("phrases.txt", "Well?\n"),
        steer_away_file=upload("phrases.txt", "Well.\n"),
        steer_strength="strong",
        exemplars_file=upload("examples.csv", EXAMPLES),
        exemplars_count="1",
        best_of="3",
        best_of_by="length",
        best_of_keep="lowest",
        template="So {}!",
        entities="knowledge",
        entities_bias="4",
        copy_gate="history",
        copy_gate_gate="0.2",
        noise="0.5",
    )
    assert list(wizard.save(values).errors) == ["systems-1-steer_strength"]
    wizard.press("1. Data").press("Next").save(on_second_system(steer_strength="0.5", max_exemplars="2"))
    assert not wizard.texts(".error")
    assert wizard.spec["systems"][1] == {
        "name": "knowledge",
        "bias": {"knowledge": 5, "exemplars": 2},
        "control": {"phrases": "./questions"},
        "steer": {"toward": "phrases.txt", "away": "phrases (2).txt", "strength": 0.5},
        "exemplars": {"path": "examples.csv", "count": 1},
        "best_of": {"count": 3, "by": "length", "keep": "lowest"},
        "template": "So {}!",
        "entities": {"segment": "knowledge", "bias": 4},
        "copy_gate": {"history": 0.2},
        "noise": 0.5,
    }
    assert not select(wizard.page.text, "#system-1 details[open]")
    assert len(select(wizard.page.text, "#system-2 .more-knobs[open] > details[open]")) == len(SECTIONS)
    wizard.press("4. Launch").press("Launch")
    recipe = System.objects.get(name="knowledge").recipe
    assert (recipe.steer.toward, recipe.steer.away, recipe.control.phrases) == (["Well?"], ["Well."], ["It is a file."])


def test_each_fault_stands_at_its_field(wizard):
    before = wizard.spec
    mistakes = [
        ({"steer_layer": "2", "entities_bias": "3", "best_of_by": "rouge_k"}, {"steer", "entities", "best_of"}),
        (
            {"template": "No gap.", "noise": "-1", "copy_gate": "history", "best_of": "2"},
            {"template", "noise", "copy_gate_gate", "best_of"},
        ),
        ({"steer": "questions", "steer_away_file": upload("empty.txt", "\n")}, {"steer_away"}),
        ({"steer": "questions", "steer_layer": "99"}, {"steer_layer"}),
        ({"exemplars_file": upload("few.csv", EXAMPLES), "exemplars_count": "3"}, {"exemplars_count"}),
        ({"exemplars_file": upload("other.csv", "a,b\n1,2\n")}, {"exemplars"}),
        ({"entities": "history"}, {"entities"}),
        ({"best_of": "2", "best_of_classifier": "/etc"}, {"best_of_classifier"}),
    ]
    blank = wizard.entered()
    for values, fields in mistakes:
        address, sent = wizard.request("Save and check")
        version = {"version": sent["version"]}
        wizard.page = wizard.client.post(address, blank | version | on_second_system(**values), follow=True)
        assert wizard.errors.keys() == {f"systems-1-{name}" for name in fields}, wizard.texts(".error")
    assert wizard.spec == before


def test_saving_changes_nothing_and_a_change_keeps_the_keys_without_a_field(tmp_path):
    (tmp_path / "made-examples.csv").write_text(EXAMPLES.replace("response", "reply"))
    system = {
        "name": "all",
        "steer": {"toward": "positive", "away": "statements", "strength": 1.0, "layer": 0},
        "exemplars": {"path": "made-examples.csv", "response": "reply", "segments": {"history": "history"}},
        "control": {"preset": "positive", "count": 3},
        "copy_gate": {},
        "noise": 0,
    }
    write_generated(tmp_path, MODEL, systems=[{"name": "base"}, system])
    wizard = from_files(signed_in("ada"), tmp_path, "made*").open("systems")
    text = Draft.objects.get().text
    assert "kept: control.count, exemplars.response, exemplars.segments." in wizard.texts("#system-2")[0]
    assert not wizard.save().texts(".error")
    assert Draft.objects.get().text == text

    wizard.save(on_second_system(exemplars_count="1", control="feedback", noise=""))
    del system["noise"]
    system |= {"exemplars": system["exemplars"] | {"count": 1}, "control": {"preset": "feedback", "count": 3}}
    assert wizard.spec["systems"][1] == system


def test_a_python_system_is_shown_and_kept_but_has_no_fields(tmp_path):
    write_generated(tmp_path, MODEL, systems=[{"name": "base"}, {"name": "mine", "python": "mine:reply"}])
    wizard = from_files(signed_in("ada"), tmp_path, "made*").open("systems")
    assert "Python function mine:reply" in wizard.texts("#system-2")[0]
    assert {name for name in wizard.entered() if name.startswith("systems-1-")} == {
        "systems-1-name",
        "systems-1-written",
    }
    assert "--allow-python" in wizard.save().texts("#system-2 .error")[0]
    assert wizard.spec["systems"][1] == {"name": "mine", "python": "mine:reply"}


def test_a_column_becomes_a_graph_and_human_like_is_on_offer():
    wizard = Wizard(signed_in("ada")).with_contexts("id,history,knowledge\na,Hi.,Owl | eats | mice\n")
    wizard.save({"columns-2-is_graph": "on"}).save()
    assert wizard.spec["data"]["graphs"] == ["knowledge"]
    assert "eats" in wizard.texts("td")
    assert select(wizard.press("Next").page.text, "[name=metrics][value=human_like]")
