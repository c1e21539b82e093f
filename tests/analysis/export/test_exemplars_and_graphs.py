"""Exemplars and graphs, from the experiment file to the model, the raters and an export that runs again."""

import json

import pytest
from bs4 import BeautifulSoup

from knoblab.launcher.jobs import playground
from knoblab_core.errors import UserError
from knoblab_core.models import Job
from knoblab_generation.data.examples import pool_of
from knoblab_generation.models import Experiment
from tests.analysis.export.test_running_again import run_again, write_lines
from tests.checkpoints import write_configuration
from tests.factories import launch, rows, visitors, work, write_experiment, write_generated
from tests.platform.experiments.hosted.studies import write_hosted
from tests.platform.launcher.researchers import signed_in

pytestmark = pytest.mark.django_db

POOL = [
    {"history": ["Tea?"], "knowledge": "Tea is hot.", "response": "Example on tea"},
    {"history": ["Tell me about 1."], "knowledge": "1 is odd.", "response": "Example on one"},
    {"history": ["Tell me about 0."], "knowledge": "0 is even.", "response": "Example on zero"},
]
SYSTEMS = [{"name": "shots", "exemplars": {"path": "pool.jsonl", "count": 1}}]


@pytest.fixture
def own(tmp_path):
    write_lines(tmp_path / "own/pool.jsonl", POOL)
    return tmp_path / "own"


def test_a_worker_reads_the_stored_file_and_the_export_runs_again_on_its_own_contexts(tmp_path, own, tiny_bart):
    systems = [SYSTEMS[0] | {"copy_gate": {"exemplars": 0.9}}]
    tables = {"systems": systems, "data": {"path": "made.jsonl", "sample": 2}, "metrics": {"names": []}}
    launch(write_generated(own, tiny_bart, contexts=2, **tables))
    pool_of.cache_clear()
    work()
    grown = launch(write_generated(own, tiny_bart, contexts=40, **tables))
    assert 'path = "contexts.jsonl"' in run_again(grown, tmp_path)
    got = [(row["item_id"], row["example_id"]) for row in rows(tmp_path / "first/exemplars.csv")]
    assert got == [("c0", "3"), ("c1", "2")]
    assert rows(tmp_path / "first/exemplars.csv") == rows(tmp_path / "second/exemplars.csv")


def test_a_hosted_model_gets_them_and_raters_do_not(own, lab):
    experiment = launch(write_hosted(own, contexts=2, systems=[*SYSTEMS, {"name": "plain"}], rating={}))
    work()
    for number, word in enumerate(["zero", "one"]):
        asked = [request.text for request in lab.requests if f"{number} is a number" in request.text]
        assert sum(f"B: Example on {word}\n" in text for text in asked) == len(asked) / 2 > 0
    [rater] = visitors(experiment, 1)
    assert "is a number" in rater.html
    assert "Example on" not in rater.html

    write_lines(own / "pool.jsonl", POOL[1:])
    with pytest.raises(UserError, match=r"other examples than pool\.jsonl had"):
        launch(own / "made.toml")


def test_contexts_are_added_to_the_examples_file_once_a_copy_of_it_stands_in(tmp_path, own, tiny_bart):
    def study(contexts, path):
        systems = [{"name": name, "exemplars": {"path": path, "count": 1}} for name in "ab"]
        return write_generated(own, tiny_bart, contexts=contexts, systems=systems, metrics={"names": []})

    launch(study(2, "made.jsonl"))
    work()
    (own / "copy.jsonl").write_bytes(b"\xef\xbb\xbf" + (own / "made.jsonl").read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(UserError, match=r"'a'.* than made\.jsonl had.* a copy of the file as it was.*\nSystem 'b'"):
        launch(study(3, "made.jsonl"))
    grown = launch(study(3, "copy.jsonl"))
    pool_of.cache_clear()
    work()
    run_again(grown, tmp_path)
    for export in ("first", "second"):
        used = {(row["item_id"], row["example_id"]) for row in rows(tmp_path / export / "exemplars.csv")}
        assert used == {("c0", "c1"), ("c1", "c0"), ("c2", "c0")}


def test_too_few_examples_store_nothing(own, lab):
    systems = [{"name": "shots", "exemplars": {"path": "made.jsonl", "count": 2}}]
    with pytest.raises(UserError, match="only 1 for the context 'c0'"):
        launch(write_hosted(own, contexts=2, systems=systems))
    assert not Experiment.objects.exists()


def write_graphs(folder, contexts):
    data = {"path": "graphs.jsonl", "segments": {"facts": "facts", "meaning": "amr"}, "graphs": ["facts", "meaning"]}
    row = {"facts": [["b", "is", "<i>c</i>"], ["a", "has", "b"]], "amr": '# ::snt Secret\n(s / see-01 :ARG0 "<i>")'}
    lines = [json.dumps(row | {"id": f"c{number}"}) + "\n" for number in range(contexts)]
    (folder / "graphs.jsonl").write_text("".join(lines))
    return write_experiment(folder, contexts, data=data | {"sample": 2})


def test_the_playground_linearises_a_typed_graph_and_passes_on_the_group(own, settings, monkeypatch):
    monkeypatch.setattr(playground, "PATIENCE", 0)
    write_configuration(settings.HOME / "models/plain", model_type="gpt2")
    write_lines(own / "graphs.jsonl", [{"id": "c", "facts": "a | is | b", "topic": "letters"}])
    data = {"path": "graphs.jsonl", "segments": {"facts": "facts"}, "graphs": ["facts"], "group": "topic"}
    experiment = launch(write_generated(own, "plain", data=data, systems=[{"name": "base"}], metrics={"names": []}))
    client = signed_in("admin")
    address = f"/experiments/{experiment.id}/playground/?live"
    assert "three parts" in client.post(address, {"context": "c", "text_facts": "a | is"}).text
    client.post(address, {"context": "c", "text_facts": "b|is|c\na|is|b"})
    job = Job.objects.get(kind="play").payload
    assert (job["segments"], job["group"]) == ({"facts": "a | is | b .\nb | is | c ."}, "letters")


def test_graphs_are_tables_and_trees_for_raters_and_in_the_explorer_and_run_again(tmp_path, own):
    launch(write_graphs(own, 2))
    experiment = launch(write_graphs(own, 40))
    [rater] = visitors(experiment, 1)
    for html in (rater.html, signed_in("admin").get(f"/experiments/{experiment.id}/responses/").text):
        table, tree = BeautifulSoup(html, "html.parser").select(".graph")[:2]
        assert [cell.text for cell in table.select("th, td")] == ["a", "has", "b", "b", "is", "<i>c</i>"]
        assert tree.select_one("li li").text == 'ARG0: "<i>"'
        assert "Secret" not in html
    assert 'path = "contexts.jsonl"' in run_again(experiment, tmp_path)
