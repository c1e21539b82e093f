import html
import re
import shutil

import pytest

from knoblab.launcher.jobs.training import FINETUNE
from knoblab.launcher.models import Training
from knoblab_generation.training.finetuning import examples
from tests.checkpoints import write_configuration
from tests.factories import launch, work, write_generated
from tests.markup import visible_text
from tests.platform.launcher.researchers import signed_in, upload

pytestmark = pytest.mark.django_db

FORM = {"name": "fresh", "model": "paired"}


@pytest.fixture(autouse=True)
def models(settings):
    write_configuration(settings.HOME / "models/paired", model_type="t5")
    write_configuration(settings.HOME / "models/plain", model_type="gpt2")


def table(header="history,knowledge,response", reply="Reply", name="data.csv"):
    return upload(name, header + "\n" + "".join(f"Hello {n},Fact {n},{reply} {n}\n" for n in range(4)))


def queued_responses():
    job = FINETUNE.payload_of(Training.objects.get().job)
    return [sorted(response for _, response in part) for part in examples(job.plan, job.read)]


def receipt(page):
    return html.unescape(re.search(r'name="kept" value="([^"]*)"', page.text)[1])


def test_fine_tuning_is_a_job_whose_model_an_experiment_can_name(tmp_path, settings, tiny_bart):
    shutil.copytree(tiny_bart, settings.HOME / "models/tiny")
    path, client = write_generated(tmp_path, "mine"), signed_in("admin")
    form = {"name": "mine", "model": "tiny", "max_steps": "1"}
    train = upload("t.jsonl", (tmp_path / "made.jsonl").read_text())
    assert "queued" in client.post("/finetune/", form | {"train": train}, follow=True).text
    work()
    shown = visible_text(client.get("/finetune/").text)
    assert "Validation perplexity" in shown and "validated on: 1." in shown
    assert "already a model called" in visible_text(client.post("/finetune/", form).text)
    experiment = launch(path)
    work()
    assert experiment.systems.first().responses.count() == 12


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("name", "../up", "only Latin letters"),
        ("name", "plain", "already a model"),
        ("model", "plain", "for BART and T5"),
        ("model", "/etc", "neither a hub name"),
        ("learning_rate", "fast", "number"),
        ("epochs", "0", "1"),
        ("max_examples", "-3", "1"),
        ("column_response", "reply", "no column 'reply'"),
        ("column_knowledge", "Response", "must not be given"),
    ],
)
def test_a_mistake_stands_at_its_field_and_everything_typed_stays(field, value, words):
    page = signed_in("ada").post("/finetune/", FORM | {"patience": "7", field: value, "train": table()})
    errors = page.context["form"].errors
    assert list(errors) == [field] and words in errors[field][0]
    assert f'name="{field}" value="{value}"' in page.text and 'name="patience" value="7"' in page.text
    assert not Training.objects.exists()


def test_a_file_with_other_column_names_is_kept_while_they_are_named():
    client = signed_in("ada")
    page = client.post("/finetune/", FORM | {"train": table("Разговор" + "\n" + "Реплики,Факт,Ответ")})
    assert list(page.context["form"].errors) == ["column_history", "column_knowledge", "column_response"]
    assert "data.csv is uploaded" in page.text and '<option value="Факт">' in page.text
    columns = {"column_history": "Реплики", "column_knowledge": "Факт", "column_response": "Ответ"}
    assert client.post("/finetune/", FORM | columns | {"kept": receipt(page)}).status_code == 302
    train, valid = queued_responses()
    assert sorted(train + valid) == [f"Reply {n}" for n in range(4)]


def test_one_researchers_receipt_gives_another_no_file():
    page = signed_in("ada").post("/finetune/", FORM | {"epochs": "0", "train": table()})
    page = signed_in("bea").post("/finetune/", FORM | {"kept": receipt(page)})
    assert "Choose them again" in page.text and not Training.objects.exists()


def test_training_and_validation_files_of_one_name_stay_apart():
    signed_in("ada").post("/finetune/", FORM | {"train": table(reply="Learn"), "valid": table(reply="Check")})
    assert queued_responses() == [[f"{word} {n}" for n in range(4)] for word in ("Learn", "Check")]


def test_a_fault_in_the_validation_file_stands_there_and_the_file_can_be_dropped():
    client = signed_in("ada")
    valid = upload("v.csv", "history,knowledge,response\nHi,Fact,Alone\n")
    page = client.post("/finetune/", FORM | {"train": table(), "valid": valid})
    assert list(page.context["form"].errors) == ["valid"]
    client.post("/finetune/", FORM | {"kept": receipt(page), "drop_valid": "on"})
    assert [len(part) for part in queued_responses()] == [3, 1]


def test_a_double_click_starts_one_training_and_other_settings_are_refused():
    client = signed_in("ada")
    assert [client.post("/finetune/", FORM | {"train": table()}).status_code for _ in range(2)] == [302, 302]
    assert "already a model" in client.post("/finetune/", FORM | {"train": table(), "epochs": "2"}).text
    assert Training.objects.count() == 1


def test_only_its_owner_stops_a_training_and_it_resumes_only_while_its_name_is_free():
    ada, bea = signed_in("ada"), signed_in("bea")
    ada.post("/finetune/", FORM | {"train": table()})
    training = Training.objects.get()
    address = f"/finetune/{training.pk}"

    def status_after(action):
        ada.post(f"{address}/{action}/")
        return Training.objects.get(pk=training.pk).job.status

    assert bea.post(f"{address}/cancel/").status_code == 404
    assert [status_after(action) for action in ("cancel", "resume", "resume", "cancel")] == [
        "cancelled",
        "queued",
        "queued",
        "cancelled",
    ]
    bea.post("/finetune/", FORM | {"train": table()})
    assert status_after("resume") == "cancelled"
    assert "already a model" in ada.get("/finetune/").text


def test_the_page_says_what_training_skipped_and_cut(settings, tiny_bart):
    shutil.copytree(tiny_bart, settings.HOME / "models/small")
    rows = f"history,knowledge,response\nHi,A,Yes\nHi,B,\nHi,C,\nHi,D,{'word ' * 200}\nHi,E,No\n"
    client = signed_in("admin")
    client.post("/finetune/", {"name": "counted", "model": "small", "max_steps": "1", "train": upload("t.csv", rows)})
    work()
    page = visible_text(client.get("/finetune/").text)
    assert "no human response: 2." in page and "cut at 128 tokens: 1." in page
