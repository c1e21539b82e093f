import json

import pytest

from knoblab.experiments import lifecycle
from knoblab.launcher.jobs import playground as jobs
from knoblab.launcher.models import Draft
from knoblab_core.models import Job
from knoblab_generation.models import Response
from tests.checkpoints import write_configuration
from tests.factories import launch, work, write_experiment, write_generated
from tests.markup import visible_text
from tests.platform.launcher.researchers import signed_in, upload

pytestmark = pytest.mark.django_db

TEXTS = {"text_history": "Hello.", "text_knowledge": "A fact."}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch, settings):
    monkeypatch.setattr(jobs, "PATIENCE", 0)
    write_configuration(settings.HOME / "models/plain", model_type="gpt2")


@pytest.fixture
def address(tmp_path):
    """Of an experiment that no worker has touched."""
    return f"/experiments/{launch(write_generated(tmp_path, 'plain')).id}/playground/"


def as_a_browser_sends(page):
    form = page.context["form"]
    values = {field.name: str(field.value()).replace("\n", "\r\n") for field in form if field.value() is not None}
    return values | {"context": form.item.item_id}


def answer(client, address, values):
    page = client.post(f"{address}?live", values)
    assert "data-waiting" in page.text, visible_text(page.text)
    work()
    return client.post(f"{address}?live", values)


def test_an_experiments_judges_do_not_stand_in_the_way(tmp_path):
    path = write_generated(tmp_path, "plain", rating={"sample": 1}, judges=[{"name": "j", "model": {"name": "plain"}}])
    address = f"/experiments/{launch(path).id}/playground/"
    client = signed_in("admin")
    assert "data-waiting" in client.post(f"{address}?live", as_a_browser_sends(client.get(address))).text


def test_the_playground_writes_what_the_experiment_does_for_that_context_and_run(tmp_path, tiny_bart):
    systems = [{"name": "base"}, {"name": "noisy", "bias": {"knowledge": 5}, "noise": 0.5}]
    decoding = {"runs": 2, "max_new_tokens": 6, "temperature": 1.5}
    path = write_generated(tmp_path, tiny_bart, contexts=2, seed=41, systems=systems, decoding=decoding)
    rows = [{"id": f"c{n}", "history": ["A turn of\ntwo lines.", "Yes?"], "knowledge": "A fact."} for n in range(2)]
    (tmp_path / "made.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    address = f"/experiments/{launch(path).id}/playground/"
    work()
    client = signed_in("admin")
    seen = set()
    for item_id, run in [("c0", 1), ("c1", 1), ("c1", 2)]:
        values = as_a_browser_sends(client.get(address, {"id": item_id}))
        page = answer(client, address, values | {"run": run, "weight_knowledge": 5, "noise": 0.5})
        stored = Response.objects.filter(context__item_id=item_id, run=run).order_by("system__position")
        texts = tuple(made["text"] for made in page.context["played"])
        assert texts == tuple(response.text for response in stored)
        assert "You have edited" not in page.text
        seen.add(texts)
    assert len(seen) == 3
    assert "You have edited" in answer(client, address, values | {"text_knowledge": "Another."}).text


def test_picking_a_context_keeps_the_knobs_and_replaces_the_texts(address):
    knobs = {"weight_knowledge": "7.5", "noise": "0.3", "preset": "questions", "run": "2", "name": "mine"}
    page = signed_in("admin").post(f"{address}pick/", TEXTS | knobs | {"id": "c3"}, follow=True)
    values = as_a_browser_sends(page)
    assert values | knobs == values
    assert (values["context"], values["text_knowledge"]) == ("c3", "3 is a number.")


def test_a_context_that_does_not_exist_is_said_so(address):
    client = signed_in("admin")
    assert "There is no context 'c99'" in visible_text(client.get(address, {"id": "c99"}).text)
    assert "no longer in the experiment" in client.post(address, TEXTS | {"context": "c99"}).text


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("noise", "0.5", "has no encoder"),
        ("weight_history", "-1", "0"),
        ("weight_history", "much", "number"),
        ("model", "/etc", "neither a hub name"),
        ("run", "0", "1"),
        ("text_knowledge", "x" * 100_001, "longer than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_stands_at_its_field_before_any_job_and_the_input_stays(field, value, words):
    values = TEXTS | {"model": "plain", "weight_knowledge": "3", field: value}
    page = signed_in("ada").post("/playground/", values)
    errors = page.context["form"].errors
    assert list(errors) == [field] and words in errors[field][0]
    assert as_a_browser_sends(page) | values == as_a_browser_sends(page)
    assert not Job.objects.exists()


def test_a_job_that_fails_is_shown_in_place_of_an_answer(monkeypatch):
    def wait(job):
        work()
        return Job.objects.get(id=job.id)

    monkeypatch.setattr(jobs, "wait", wait)
    page = signed_in("ada").post("/playground/?live", TEXTS | {"model": "plain"})  # its weights are an empty file
    assert "Nothing was generated" in page.text and "data-waiting" not in page.text


def test_adding_twice_makes_one_draft_with_the_knobs_as_they_were_set(address):
    client = signed_in("admin")
    values = {
        "name": "asking",
        "weight_history": "1",
        "weight_knowledge": "0",
        "preset": "questions",
        "control_bias": "4",
    }
    first, second = (client.post(f"{address}add/", values) for _ in range(2))
    assert first.url == second.url
    control = {"preset": "questions", "steps": 6, "bias": 4}
    assert Draft.objects.get().spec["systems"][-1] == {"name": "asking", "bias": {"knowledge": 0}, "control": control}


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"name": "Base", "weight_history": "2"}, "already has a system called 'Base'"),
        ({"name": "again", "weight_knowledge": "5"}, "'knowledge' already has these settings"),
        ({"name": "noisy", "noise": "1"}, "has no encoder"),
    ],
)
def test_a_system_that_cannot_be_added_leaves_the_page_as_it_was(address, values, words):
    page = signed_in("admin").post(f"{address}add/", TEXTS | values)
    assert words in visible_text(page.text) and "Nothing was added" in page.text
    assert f'value="{values["name"]}"' in page.text and "A fact." in page.text
    assert not Draft.objects.exists()


def test_an_experiment_of_imported_text_gets_a_system_with_the_model_that_was_typed(tmp_path):
    address = f"/experiments/{launch(write_experiment(tmp_path)).id}/playground/"
    signed_in("admin").post(f"{address}add/", {"model": "plain"})
    assert Draft.objects.get().spec["systems"][-1] == {"name": "played", "model": "plain"}


def test_another_researcher_reaches_none_of_the_playgrounds_addresses(address):
    client = signed_in("bea")
    assert {client.post(address + action, TEXTS).status_code for action in ("", "pick/", "add/")} == {404}


@pytest.mark.parametrize("has_shared_model", [True, False])
def test_the_playground_starts_from_the_first_systems_own_model_and_decoding(tmp_path, has_shared_model):
    own = {"model": {"name": "plain", "prompt": "X {knowledge} {history}"}, "decoding": {"temperature": 0}}
    tables = {} if has_shared_model else {"model": None}
    systems = [{"name": "own", "bias": {"history": 2}} | own, {"name": "played", "model": "plain"}]
    experiment = launch(write_generated(tmp_path, "plain", systems=systems, **tables))
    address = f"/experiments/{experiment.id}/playground/"
    client = signed_in("admin")
    assert "decoding of the system own" in visible_text(client.get(address).text)

    values = TEXTS | {"context": "c0", "name": "new", "weight_knowledge": "5"}
    baseline, steered = client.post(f"{address}?live", values).context["form"].recipes
    stored = experiment.systems.get(name="own").recipe
    assert baseline == stored.model_copy(update={"bias": {}})
    assert steered == stored.model_copy(update={"bias": {"knowledge": 5}})

    client.post(f"{address}add/", values)
    draft = Draft.objects.get()
    lifecycle.launch(draft.text, "", draft.inputs(), experiment.owner)
    assert experiment.systems.get(name="new").recipe == steered


def test_new_knobs_and_their_files_give_what_the_added_system_then_generates(tmp_path, tiny_bart):
    decoding = {"runs": 1, "max_new_tokens": 8, "temperature": 1.5}
    metrics = {"names": [], "source": "history"}
    experiment = launch(write_generated(tmp_path, tiny_bart, contexts=2, decoding=decoding, metrics=metrics))
    work()
    address = f"/experiments/{experiment.id}/playground/"
    client = signed_in("admin")
    examples = '{"id": "x", "history": ["Hi."], "knowledge": "Owls fly.", "response": "They do."}\n'
    files = {"steer_file": upload("mine.txt", "Is it?\n"), "exemplars_file": upload("made.jsonl", examples)}
    knobs = {"exemplars_count": "1", "best_of": "3", "best_of_by": "rouge_k", "entities": "knowledge", "template": "{"}
    knobs["best_of_keep"] = "highest"
    page = client.post(address, as_a_browser_sends(client.get(address)) | knobs | files)
    assert list(page.context["form"].errors) == ["template"]

    values = as_a_browser_sends(page) | {"template": "So {}", "weight_exemplars": "3", "id": "c1"}
    values = as_a_browser_sends(client.post(f"{address}pick/", values, follow=True))
    page = answer(client, address, values)
    assert "has not been uploaded" in signed_in("ada").post("/playground/", values | {"model": "plain"}).text

    client.post(f"{address}add/", values)
    draft = Draft.objects.get()
    assert draft.spec["systems"][-1]["exemplars"] == {"path": "made (2).jsonl", "count": 1}  # made.jsonl is the data
    lifecycle.launch(draft.text, "", draft.inputs(), experiment.owner)
    work()
    assert experiment.systems.get(name="played").recipe == page.context["form"].recipes[1]
    assert Response.objects.get(system__name="played", context__item_id="c1").text == page.context["played"][1]["text"]


@pytest.mark.parametrize("field", ["steer", "exemplars"])
def test_a_path_that_is_typed_is_never_read(tmp_path, field):
    (tmp_path / "private.txt").write_text("A secret.\n")
    page = signed_in("ada").post("/playground/", TEXTS | {"model": "plain", field: str(tmp_path / "private.txt")})
    assert "has not been uploaded" in page.context["form"].errors[field][0]


def test_a_slider_that_an_upload_brings_starts_at_one_and_refusals_name_no_system(address):
    client = signed_in("admin")
    examples = upload("pool.jsonl", '{"history": ["Hi."], "knowledge": "Owls fly.", "response": "They do."}\n')
    page = client.post(address, as_a_browser_sends(client.get(address)) | {"exemplars_file": examples})
    assert 'value="1"' in str(page.context["form"]["weight_exemplars"])
    [refusal] = [message for messages in page.context["form"].errors.values() for message in messages]
    assert refusal.startswith("exemplars.count is 2")
