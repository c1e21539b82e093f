import shutil
import tomllib

import pytest

import knoblab
from knoblab.experiments import lifecycle
from knoblab.experiments.inputs import Inputs
from knoblab.experiments.managing.deleting import delete
from knoblab_analysis.export.exports import export
from knoblab_analysis.export.selections import chosen_by
from knoblab_analysis.metrics.resources import encoders
from knoblab_analysis.report.overview.terminal import first_screen
from knoblab_core.errors import UserError
from knoblab_core.jobs import queue
from knoblab_generation.backends import resident
from knoblab_generation.models import Candidate, Response
from tests.analysis.metrics.tiny_encoders import save_encoder
from tests.chat_server import completion, error, lab
from tests.factories import launch, rows, work, write_generated
from tests.generation.tiny import save_tiny, tiny_config
from tests.platform.experiments.hosted.studies import HOSTED, seeds, write_hosted

__all__ = ["lab"]
pytestmark = pytest.mark.django_db

LONGEST = {"count": 3, "by": "length", "keep": "highest"}


def by_seed(request):
    return completion("word " * (1 + request.body["seed"] % 50))


def test_a_hosted_run_that_stops_pays_for_no_candidate_twice(tmp_path, lab, monkeypatch):
    monkeypatch.setenv("KNOBLAB_ENDPOINT_LAB_CONCURRENCY", "1")
    monkeypatch.setenv("KNOBLAB_ENDPOINT_LAB_RETRIES", "0")
    lab.reply = lambda request: by_seed(request) if len(lab.requests) <= 2 else error(429)
    systems = [{"name": "best", "best_of": LONGEST}]
    quotes = []
    experiment = launch(write_hosted(tmp_path, contexts=1, systems=systems), agree=quotes.extend)
    work()
    assert (Candidate.objects.count(), Response.objects.count()) == (2, 0)
    facts = dict(export(experiment, tmp_path / "out").provenance)
    assert facts["Candidates of best for unfinished responses"] == "2; 60 more tokens in and 8 out"
    with pytest.raises(UserError, match=r"best_of\.count has changed"):
        launch(write_hosted(tmp_path, contexts=1, systems=[{"name": "best", "best_of": LONGEST | {"count": 4}}]))

    del lab.requests[2:]
    lab.reply = by_seed
    launch(write_hosted(tmp_path, contexts=1, systems=systems, metrics={"names": []}), agree=quotes.extend)
    work()
    assert "6 requests" in quotes[0] and "4 requests" in quotes[1] and len(set(seeds(lab))) == len(lab.requests) == 6
    lengths = [1 + seed % 50 for seed in seeds(lab)]
    stored = Response.objects.order_by("run")
    assert [len(response.text.split()) for response in stored] == [max(lengths[:3]), max(lengths[3:])]
    assert set(stored.values_list("input_tokens", "output_tokens")) == {(90, 12)} and not Candidate.objects.exists()


def test_deleting_takes_waiting_candidates_too(tmp_path, lab):
    lab.reply = lambda request: by_seed(request) if request.body["seed"] % 2 else error(400)
    experiment = launch(write_hosted(tmp_path, contexts=2, systems=[{"name": "best", "best_of": LONGEST}]))
    work()
    assert Candidate.objects.exists()
    delete(experiment)
    assert not Candidate.objects.exists()


def test_in_python_a_refusal_loses_and_the_first_candidate_is_the_plain_answer(lab, monkeypatch):
    monkeypatch.setenv("KNOBLAB_ENDPOINT_LAB_CONCURRENCY", "1")
    lab.reply_in_turn(completion(None, refusal="I will not say that."), completion("Yes"), completion("Yes, yes"))
    model = knoblab.load(HOSTED["name"], endpoint="lab")
    with pytest.warns(UserWarning, match="1 of 2 responses were refused"):
        made = model.generate([{"history": "Hi", "knowledge": "K"}], [{"name": "a"}, {"name": "b", "best_of": LONGEST}])
    assert made[["response", "input_tokens"]].values.tolist() == [["I will not say that.", 30], ["Yes, yes", 90]]
    assert len(lab.requests) == 3


def test_every_output_flags_the_metric_that_chose_also_when_analysed_again(tmp_path, lab):
    lab.reply = by_seed
    systems = [{"name": "plain"}, {"name": "best", "best_of": LONGEST}]
    metrics = {"names": ["length", "question_rate"]}
    experiment = launch(write_hosted(tmp_path, contexts=3, runs=1, systems=systems, metrics=metrics))
    work()
    out = tmp_path / "out"
    exported = export(experiment, out)
    ratings = [f"c{item},{name},r1,good,{item + 1}" for item in range(3) for name in ("plain", "best")]
    (out / "simulated.csv").write_text("\n".join(["item_id,system,rater_id,criterion,score", *ratings]))
    again = knoblab.analyze(out / "simulated.csv", tmp_path / "again", metrics=out / "responses.csv")

    for results, folder in [(exported, out), (again, tmp_path / "again")]:
        flagged = [row for row in rows(folder / "systems.csv") if row["used_to_choose"] == "true"]
        assert [(row["criterion"], row["system"]) for row in flagged] == [("length", "best")]
        assert set(results.comparisons.query("used_to_choose")["criterion"]) == {"length"}
        assert first_screen(results).count("⊙") == 2  # at the mean, and in the legend
        report = (folder / "report.html").read_text()
        assert "⊙ This metric" in report and "also used to choose the responses of best" in report
        for name in ("tables.tex", "tables-paper.tex"):
            assert (folder / name).read_text().count(r"\odot") >= 2


def test_a_classifier_in_a_folder_is_pinned_kept_loaded_flagged_and_exported(tmp_path, monkeypatch):
    save_tiny(tmp_path / "writer", tiny_config("llama"))
    folder = save_encoder(tmp_path / "nli", "bert")
    best_of = {"count": 2, "classifier": "./nli", "label": "entailment"}
    tables = {"systems": [{"name": "best", "best_of": best_of}], "metrics": {"names": [], "entailment_model": "nli"}}
    path = write_generated(tmp_path, tmp_path / "writer", contexts=2, **tables)
    experiment = launch(path)
    work()
    assert Response.objects.count() == 4 and chosen_by(experiment) == {"best": ["faithful_k"]}
    with monkeypatch.context() as patched:
        patched.setattr(encoders, "load_model", None)  # so that loading it again would fail
        assert encoders.classifier(folder, experiment.systems.get().critic_revision)
    export(experiment, tmp_path / "out")
    rerun = tomllib.loads((tmp_path / "out/experiment.toml").read_text())
    assert rerun["systems"][0]["best_of"] == best_of | {"classifier": folder}

    uploads = Inputs(uploads=experiment.launches.get().files, folders={str(tmp_path / "writer"): "elsewhere"})
    text = path.read_text().replace('"made"', '"from a browser"').replace("./nli", folder)
    with pytest.raises(UserError, match="nli' is neither a hub name"):
        lifecycle.launch(text, "", uploads, experiment.owner)

    shutil.rmtree(folder)
    save_encoder(folder, "roberta")
    resident.unload()
    launch(write_generated(tmp_path, tmp_path / "writer", contexts=3, **tables))
    work()
    assert "are not those that this experiment began with" in queue.failures(experiment.scope)[0]
