import pytest
from django.utils.datastructures import MultiValueDict
from hypothesis import given
from hypothesis import strategies as st

from knoblab.launcher.forms.wizard import rows
from knoblab_generation.models import Response
from tests.factories import write_generated
from tests.platform.launcher.researchers import signed_in, upload
from tests.platform.launcher.wizard.filling import MODEL, Wizard, from_files

pytestmark = pytest.mark.django_db


@pytest.fixture
def wizard():
    return Wizard(signed_in("ada")).with_contexts().press("Next").save({"model": MODEL})


def test_three_files_of_one_name_stay_three_systems_across_a_mistake(wizard):
    wizard.press("Remove").press("Remove")
    for _ in range(3):
        wizard.press("imported")
    files = {f"systems-{n}-file": upload("outputs.csv", f"key,text\na,A{n}\nb,B{n}\n") for n in range(3)}
    wizard.press("Next", files)
    assert wizard.errors.keys() == files.keys()
    columns = {
        f"systems-{n}-column_{key}": name for n in range(3) for key, name in [("id", "key"), ("response", "text")]
    }
    wizard.press("4. Launch", columns).press("Launch")
    stored = Response.objects.filter(context__item_id="b").values_list("system__name", "text")
    assert dict(stored) == {"imported": "B0", "imported-2": "B1", "imported-3": "B2"}


def test_a_weight_on_knowledge_that_the_data_lacks_is_refused():
    wizard = Wizard(signed_in("ada")).with_contexts("id,history\na,Hi.\n").press("Next")
    wizard.press("Next", {"model": MODEL})
    assert "The data has no 'knowledge'" in wizard.errors["systems-1-max_knowledge"]
    wizard.save({"systems-1-max_knowledge": ""})
    assert "'knowledge' has the same settings as 'base'" in wizard.texts(".notice")[0]


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("top_p", "1.5"),
        ("runs", "two"),
        ("temperature", "nan"),
        ("model", "/etc"),
        ("prompt", "{knowlege}"),
        ("prompt", "{"),
        ("systems-0-name", ""),
        ("systems-1-max_knowledge", "-1"),
        ("systems-1-slope_knowledge", "steep"),
    ],
)
def test_a_mistake_stands_at_its_field_and_survives_a_visit_to_the_step_before(wizard, field, text):
    before = wizard.spec
    assert wizard.press("Next", {field: text}).step == "systems"
    assert list(wizard.errors) == [field]
    assert wizard.press("1. Data").step == "data"
    assert wizard.press("Next").entered()[field] == text
    assert wizard.spec == before


def test_a_weight_that_is_not_saved_yet_is_not_lost_with_its_column(wizard):
    wizard.press("1. Data", {"systems-0-max_history": "3", "runs": "two"}).press("Next", {"columns-1-role": ""})
    assert "The data has no 'history'" in wizard.errors["systems-0-max_history"]


def test_a_control_code_without_phrases_is_refused(wizard):
    assert list(wizard.save({"systems-0-control_bias": "5"}).errors) == ["systems-0-control"]


def test_the_prompt_is_shown_as_the_model_gets_it_and_keeps_its_last_space(wizard):
    wizard.save({"prompt": "{knowledge}\r\n{history}\r\nB: "})
    assert wizard.spec["model"]["prompt"] == "{knowledge}\n{history}\nB: "
    assert wizard.texts(".prompt") == ["Owls fly. A: Hi. B:"]


def test_keys_without_a_field_stay_with_their_system_when_another_is_removed_twice(tmp_path):
    ramp = {"start": 1, "slope": 0.5, "min": 1}
    control = {"preset": "positive", "bias": ramp, "length": 8}
    kept = {"name": "kept", "bias": {"knowledge": ramp, "prompt": 2}, "layers": [0], "control": control}
    write_generated(tmp_path, MODEL, systems=[{"name": "gone", "heads": [1]}, kept, {"name": "last"}])
    wizard = from_files(signed_in("ada"), tmp_path, "made*").open("systems")
    assert "kept: layers, bias.knowledge.min, control.bias, control.length." in wizard.texts("#system-2")[0]
    for _ in range(2):
        wizard.client.post(*wizard.request("Remove"))
    assert wizard.spec["systems"] == [kept, {"name": "last"}]


def test_a_knob_that_the_model_cannot_carry_out_is_refused_at_its_system(tmp_path):
    write_generated(tmp_path, MODEL, systems=[{"name": "base"}, {"name": "deep", "layers": [99]}])
    wizard = from_files(signed_in("ada"), tmp_path, "made*")
    assert "0 to 7" in wizard.texts(".notice.bad")[0]  # flan-t5-small has 8 decoder layers
    assert "0 to 7" in wizard.open("systems").save().texts("#system-2 .error")[0]


def test_a_renamed_system_is_still_rated(tmp_path):
    write_generated(tmp_path, MODEL, rating={"systems": ["knowledge"]})
    wizard = from_files(signed_in("ada"), tmp_path, "made*").open("systems").save({"systems-1-name": "facts"})
    assert wizard.spec["rating"]["systems"] == ["facts"]


def test_the_baseline_of_planned_looks_follows_its_system_to_a_new_name(tmp_path):
    write_generated(tmp_path, MODEL, rating={"stop_early": {"baseline": "base", "differences": {"relevance": 0.2}}})
    wizard = from_files(signed_in("ada"), tmp_path, "made*").open("systems")
    wizard.save({"systems-0-name": "plain", "systems-1-name": "base"})
    assert wizard.spec["rating"]["stop_early"]["baseline"] == "plain"


@given(st.lists(st.text(), max_size=13), st.integers(0, 14))
def test_removing_a_row_is_like_deleting_from_a_list(names, row):
    data = MultiValueDict()
    for name in names:
        rows.append(data, "systems", {"name": name})
    rows.remove(data, "systems", row)
    assert [each["name"] for each in rows.take_all(data, "systems")] == names[:row] + names[row + 1 :]


def test_the_points_of_a_renamed_sweep_are_still_rated(tmp_path):
    systems = [{"name": "base"}, {"name": "bias", "sweep": {"bias": {"knowledge": [2, 2.5]}}}]
    write_generated(tmp_path, MODEL, systems=systems, rating={"systems": ["base", "bias-2.5"]})
    wizard = from_files(signed_in("ada"), tmp_path, "made*").open("systems").save({"systems-1-name": "facts"})
    assert wizard.spec["rating"]["systems"] == ["base", "facts-2.5"]
