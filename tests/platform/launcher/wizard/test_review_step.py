import pytest

from knoblab.launcher.models import Draft
from knoblab_core.models import Job, StoredFile
from knoblab_generation.models import Experiment, Response
from tests.factories import launch, visitors, work, write_experiment
from tests.markup import visible_text
from tests.platform.launcher.researchers import signed_in, upload
from tests.platform.launcher.wizard.filling import Wizard, from_files

pytestmark = pytest.mark.django_db


@pytest.fixture
def wizard(tmp_path):
    write_experiment(tmp_path)
    return from_files(signed_in("ada"), tmp_path)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("knoblab.launcher.models.LARGE_BYTES", 0)


def test_text_that_is_no_experiment_file_is_kept_until_it_is_mended_or_undone(wizard):
    good = wizard.entered()["text"]
    wizard.press("Launch", {"text": f"{good}[oops"})
    assert "not valid TOML" in wizard.errors["text"]
    assert wizard.press("1. Data").entered()["text"] == f"{good}[oops"
    assert not Experiment.objects.exists()
    assert wizard.press("Undo these changes").entered()["text"] == good


def test_a_second_click_on_launch_ends_on_the_experiment(wizard):
    click = wizard.request("Launch")
    ends = [wizard.client.post(*click, follow=True).request["PATH_INFO"] for _ in range(2)]
    assert ends == [f"/experiments/{Experiment.objects.get().id}/"] * 2
    assert not Draft.objects.exists()


def test_one_upload_never_stands_for_files_of_one_name_in_several_folders(tmp_path):
    write_experiment(tmp_path, systems=())
    text = (tmp_path / "study.toml").read_text().replace("systems = []", "")
    text += "".join(f'[[systems]]\nname = "{name}"\nresponses = "{name}/outputs.csv"\n' for name in "ab")
    (tmp_path / "study.toml").write_text(text)

    def outputs(name):
        return upload("outputs.csv", "id,response\n" + "".join(f"c{n},from {name}\n" for n in range(4)))

    wizard = from_files(signed_in("ada"), tmp_path).press("Launch", {"files": [outputs("a"), outputs("b")]})
    assert "Several files are called outputs.csv" in wizard.texts(".notice")[0]
    wizard.press("Launch", {f"file:{name}/outputs.csv": outputs(name) for name in "ab"})
    assert set(Response.objects.values_list("system__name", "text")) == {("a", "from a"), ("b", "from b")}


def test_an_earlier_upload_does_not_stand_for_two_paths_either(wizard):
    text = wizard.entered()["text"].replace("study-alpha-sys.csv", "a/study-beta-sys.csv")
    assert "cannot both be the upload" in wizard.press("Launch", {"text": text}).texts(".notice.bad")[0]
    assert not Experiment.objects.exists()


def test_a_new_wave_is_opened_only_at_the_price_that_was_shown(tmp_path):
    experiment = launch(write_experiment(tmp_path, rating={"raters_per_response": 1}), owner="ada")
    visitors(experiment, 1)[0].rate()
    wizard = Wizard(signed_in("ada"), f"/experiments/{experiment.id}/extend/").open("launch")
    draft = Draft.objects.get()
    draft.write(draft.spec | {"systems": [*draft.spec["systems"], {"name": "new", "responses": "study-beta-sys.csv"}]})
    assert "All waves together: 8 pages" in visible_text(wizard.open("launch").page.text)  # 4 contexts in each wave
    wizard.press("Launch")
    wizard.press("Open the new wave", {"text": wizard.entered()["text"].replace('"new"', '"newer"')})
    assert experiment.systems.count() == 3
    wizard.press("Open the new wave")
    assert experiment.systems.filter(name="newer").exists()


def test_a_draft_that_would_undo_a_later_change_says_so(tmp_path):
    experiment = launch(write_experiment(tmp_path), owner="ada")
    wizard = Wizard(signed_in("ada"), f"/experiments/{experiment.id}/extend/")
    assert wizard.open("launch").texts(".notice.bad") == []
    launch(write_experiment(tmp_path, rating={"raters_per_response": 5}), owner="ada")
    assert "changed since this draft began" in wizard.open("launch").texts(".notice.bad")[0]


def test_large_files_are_launched_by_a_job_that_reports_their_faults(tmp_path, large):
    whole = write_experiment(tmp_path).with_name("study-beta-sys.csv").read_text()
    (tmp_path / "study-beta-sys.csv").write_text(whole.replace("c2,", "other,"))
    wizard = from_files(signed_in("ada"), tmp_path).press("Launch")
    assert "being checked and stored" in visible_text(wizard.page.text)
    work()
    for _ in range(2):
        assert "no response for 1 of the contexts" in wizard.open("launch").texts(".notice.bad")[0]
    assert not Experiment.objects.exists()
    wizard.press("Launch", {"files": upload("study-beta-sys.csv", whole)})
    work()
    assert not Draft.objects.exists()
    assert wizard.open("launch").path == f"/experiments/{Experiment.objects.get().id}/"


def test_a_cancelled_launch_says_so_and_offers_edit(large, wizard):
    wizard.press("Launch").press("Cancel")
    work()
    assert "It was cancelled." in wizard.texts(".notice.bad")[0]
    assert wizard.press("Edit").step == "data"
    assert not Experiment.objects.exists()


def test_a_launch_whose_worker_died_says_so_and_can_be_tried_again(large, wizard):
    wizard.press("Launch")
    Job.objects.update(status=Job.Status.FAILED, error="Its worker died.")
    assert "Its worker died." in wizard.open("launch").texts(".notice.bad")[0]
    wizard.press("Launch")
    work()
    assert Experiment.objects.get().name == "study"


@pytest.mark.parametrize("path", ["train/examples.jsonl", "rubrics/own.toml"])
def test_an_upload_replaces_the_exemplars_or_rubric_of_its_name(wizard, path):
    draft = Draft.objects.get()
    draft.files[path] = StoredFile.keep(b"earlier")
    system = {"name": "near", "model": "some/model", "exemplars": {"path": "train/examples.jsonl"}}
    draft.write(draft.spec | {"systems": [system], "rating": {"rubric": "rubrics/own.toml"}})
    wizard.open("launch").save({"files": [upload(path.split("/")[1], "later")]})
    assert Draft.objects.get().inputs().read(path) == b"later"
