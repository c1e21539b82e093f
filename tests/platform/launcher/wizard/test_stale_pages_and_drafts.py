import copy
from argparse import Namespace

import pytest
from django.utils import timezone

from knoblab.cli.experiments import invite
from knoblab.experiments import lifecycle
from knoblab.experiments.inputs import Inputs
from knoblab.experiments.managing.renaming import rename_system
from knoblab.launcher.merging import Contents, merge
from knoblab.launcher.models import Draft
from knoblab_core.errors import UserError
from knoblab_generation.data.options import ROW
from tests.factories import launch, visitors, write_experiment
from tests.markup import select, visible_text
from tests.platform.launcher.researchers import signed_in, upload
from tests.platform.launcher.wizard.filling import Wizard

pytestmark = pytest.mark.django_db


@pytest.fixture
def experiment(tmp_path):
    return launch(write_experiment(tmp_path, rating={"raters_per_response": 3}), owner="ada")


@pytest.fixture
def wizard(experiment):
    return Wizard(signed_in("ada"), f"/experiments/{experiment.id}/extend/")


def change_rating(**keys):
    draft = Draft.objects.get()
    draft.write(draft.spec | {"rating": draft.spec["rating"] | keys})


def test_an_outdated_draft_is_refused_until_it_holds_both_sides(tmp_path, experiment, wizard):
    change_rating(consent="I agree.")
    launch(write_experiment(tmp_path, rating={"raters_per_response": 5}), owner="ada")
    for step in ("data", "systems", "rating", "launch"):
        assert "out of date" in wizard.open(step).texts(".notice.bad")[0]
    wizard.press("Launch")
    assert experiment.launches.count() == 2
    wizard.press("Update the draft").press("Launch")
    experiment.refresh_from_db()
    assert experiment.spec["rating"]["raters_per_response"] == 5
    assert experiment.spec["rating"]["consent"] == "I agree."


def test_a_change_that_collides_is_listed(tmp_path, wizard):
    change_rating(raters_per_response=7)
    launch(write_experiment(tmp_path, rating={"raters_per_response": 5}), owner="ada")
    wizard.open("launch").press("Update the draft")
    assert wizard.texts(".notice li") == ["rating.raters_per_response: 7"]
    assert wizard.spec["rating"]["raters_per_response"] == 5


def test_a_launch_that_was_overtaken_is_refused_under_the_lock(experiment, wizard):
    draft = Draft.objects.get()
    rename_system(experiment, "beta-sys", "Ours")
    with pytest.raises(lifecycle.Outdated):
        lifecycle.launch(draft.text, "", draft.inputs(), draft.owner, after=draft.based_on)


def test_two_new_systems_keep_their_own_files_of_one_name():
    mine = Contents({"systems": [{"name": "a", "responses": "out.csv"}]}, {"out.csv": "1"}, {})
    theirs = Contents({"systems": [{"name": "b", "responses": "out.csv"}]}, {"out.csv": "2"}, {})
    merged, left_out = merge(Contents({"systems": []}, {}, {}), mine, theirs)
    assert {each["name"]: merged.files[each["responses"]] for each in merged.spec["systems"]} == {"a": "1", "b": "2"}
    assert left_out == []


@pytest.mark.parametrize(("upload_name", "written"), [("formal.txt", "formal.txt"), ("plain", "./plain")])
def test_two_new_systems_steer_toward_their_own_files_of_one_name(upload_name, written):
    def adding(name, digest):
        system = {"name": name, "steer": {"toward": written, "away": "plain"}}
        return Contents({"systems": [system]}, {upload_name: digest}, {})

    merged, _ = merge(Contents({"systems": []}, {}, {}), adding("a", "1"), adding("b", "2"))
    steers = {each["name"]: each["steer"] for each in merged.spec["systems"]}
    inputs = Inputs(uploads=merged.files)
    assert {name: inputs.digest(steer["toward"]) for name, steer in steers.items()} == {"a": "1", "b": "2"}
    assert steers["a"]["away"] == "plain"  # a preset


def test_an_old_review_page_launches_nothing(experiment, wizard):
    wizard.open("launch")
    change_rating(raters_per_response=7)
    assert "was not saved" in wizard.press("Launch").texts(".notice.bad")[0]
    wizard.press("Keep what is saved").press("Launch")
    experiment.refresh_from_db()
    assert experiment.spec["rating"]["raters_per_response"] == 7


def test_a_second_tab_keeps_its_input_and_replaces_only_when_told(wizard):
    second = copy.copy(wizard.open("systems"))
    wizard.save({"systems-0-name": "first"})
    second.save({"systems-0-name": "second"}).save()
    assert wizard.spec["systems"][0]["name"] == "first"
    assert second.entered()["systems-0-name"] == "second"
    second.save({"version": select(second.page.text, "button[name=version]")[0]["value"]})
    assert wizard.spec["systems"][0]["name"] == "second"


def test_an_open_page_does_not_undo_a_rename(experiment, wizard):
    wizard.open("systems")
    rename_system(experiment, "beta-sys", "Ours")
    assert "was not saved" in wizard.save().texts(".notice.bad")[0]
    assert "Ours" in [system["name"] for system in wizard.spec["systems"]]


def test_a_double_click_on_save_is_no_conflict(wizard):
    click = wizard.open("systems").request("Next", {"systems-0-name": "first"})
    ends = [wizard.client.post(*click).url for _ in range(2)]
    assert ends == [f"/drafts/{wizard.number}/rating/"] * 2
    assert Draft.objects.get().entered == {}


def test_a_tab_left_over_from_a_launch_gives_back_what_was_typed(wizard):
    click = wizard.open("systems").request("Save and check", {"systems-0-name": "too late"})
    wizard.open("launch").press("Launch")
    text = visible_text(wizard.client.post(*click, follow=True).text)
    assert "was not saved" in text
    assert "too late" in text


def test_no_price_is_quoted_for_a_change_that_the_launch_refuses(experiment, wizard):
    visitors(experiment, 1)[0].rate()
    change_rating(raters_per_response=1)
    for step in ("rating", "launch"):
        assert "raters_per_response" in " ".join(wizard.open(step).texts(".notice, .error"))


def test_a_corrected_file_keeps_its_name_and_matching_by_order_is_told(wizard):
    wizard.open("systems")
    for word in ("one", "two", "three"):
        file = upload("outputs.csv", "response\n" + "".join(f"{word} {n}\n" for n in range(4)))
        wizard.save({"systems-0-file": file, "systems-0-column_id": ROW})
    assert wizard.spec["systems"][0]["responses"] == "outputs.csv"
    assert b"three" in Draft.objects.get().inputs().read("outputs.csv")
    assert "has another text" in wizard.open("launch").texts(".notice.bad")[0]
    Draft.objects.update(experiment=None)  # as a clone, which has nothing stored
    wizard.open("data").save({"name": "copy"})
    assert "by order" in " ".join(wizard.open("launch").texts(".notice"))


def test_a_launch_of_imported_responses_speaks_of_no_model(tmp_path):
    experiment = launch(write_experiment(tmp_path, metrics=None), owner="ada")
    assert "Preparing the automatic metrics" in signed_in("ada").get(f"/experiments/{experiment.id}/").text


def test_nobody_is_invited_to_an_archived_experiment(experiment):
    experiment.archived = timezone.now()
    experiment.save()
    with pytest.raises(UserError, match="is archived"):
        invite.run(Namespace(name=experiment.name, count=1))
