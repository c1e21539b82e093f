from contextlib import nullcontext

import pytest

from knoblab.cli import waiting
from knoblab.experiments import judge_prompts
from knoblab.experiments.file import ExperimentFile
from knoblab.experiments.inputs import Inputs
from knoblab.experiments.managing import deleting, renaming
from knoblab.experiments.managing.status import status
from knoblab_analysis.export import exports
from knoblab_analysis.judges.jobs import Keeper
from knoblab_analysis.models import JudgeAnswer, Judging
from knoblab_core.errors import UserError
from knoblab_core.jobs.runner import Runner
from tests.chat_server import completion, error
from tests.factories import SYSTEMS, launch, rows, work
from tests.markup import texts
from tests.platform.experiments.judges.studies import BEST, JUDGE, QUALITY, by_kind, judgements, write_judged

pytestmark = pytest.mark.django_db


def test_the_prompt_that_is_shown_is_one_that_is_sent(tmp_path, judge_server):
    path = write_judged(tmp_path, criteria=(QUALITY, BEST))
    spec = ExperimentFile.from_toml(path.read_text(), "")
    shown = judge_prompts.show(spec, Inputs(tmp_path), "large", "best", "c1")
    assert not judge_server.requests
    launch(path)
    work()
    assert "Reply to 1, kind 2" in shown.prompt
    assert shown.prompt in [request.text for request in judge_server.requests]
    with pytest.raises(UserError, match="no context called 'c2'"):
        judge_prompts.show(spec, Inputs(tmp_path), None, None, "c2")


def test_status_counts_what_a_failed_job_has_stored(tmp_path, judge_server):
    replies = {"to 1, kind 2": error(500), "to 0, kind 0": completion("Lovely!")}
    judge_server.reply = lambda request: next(
        (reply for words, reply in replies.items() if words in request.text), by_kind(request)
    )
    experiment = launch(write_judged(tmp_path))
    work()
    found = status(experiment, "")
    assert [(stage.name, stage.done, stage.total) for stage in found.stages] == [("Judging", 5, 6)]
    assert str(found.judges[0]).startswith("5 of 6 judgements, 1 missing")


def test_status_and_the_overview_name_the_commonest_cause_of_missing_judgements(tmp_path, judge_server, client):
    judge_server.reply = lambda request: completion("{}" if "to 0, kind 0" in request.text else "Lovely!")
    experiment = launch(write_judged(tmp_path))
    work()
    assert str(status(experiment, "").judges[0]).endswith("cause of a missing one: The reply is not JSON.")
    client.force_login(experiment.owner)
    assert "The reply is not JSON." in texts(client.get(f"/experiments/{experiment.id}/").text, "#judges")[0]


def test_the_overview_of_a_large_experiment_reads_no_responses(tmp_path, judge_server, client, monkeypatch):
    judge_server.reply = lambda request: error(500) if "to 1, kind 2" in request.text else by_kind(request)
    experiment = launch(write_judged(tmp_path))
    work()
    client.force_login(experiment.owner)
    assert "5 of 6" in texts(client.get(f"/experiments/{experiment.id}/").text, "#judges")[0]
    monkeypatch.setattr("knoblab.experiments.managing.status.FEW_RESPONSES", 1)
    monkeypatch.setattr("knoblab_analysis.judges.jobs.slates", lambda *_: pytest.fail("It read the responses."))
    assert "5 so far" in texts(client.get(f"/experiments/{experiment.id}/").text, "#judges")[0]


def test_renaming_keeps_the_judgements_and_asks_nothing(tmp_path, judge_server):
    experiment = launch(write_judged(tmp_path, judges=[JUDGE, JUDGE | {"name": "other"}]))
    work()
    with pytest.raises(UserError, match="already a judge called 'other'"):
        renaming.rename_judge(experiment, "large", "Other")
    renaming.rename_judge(experiment, "large", "huge")
    renaming.rename_system(experiment, SYSTEMS[0], "first")
    path = tmp_path / "study.toml"
    path.write_text(experiment.launches.latest("id").text)
    launch(path)
    work()
    found = judgements(experiment)
    assert list(found.loc[found["system"] == "first", "judge"]) == ["huge", "huge", "other", "other"]
    assert len(judge_server.requests) == 12


def test_deleting_tells_of_the_judgements_and_leaves_none(tmp_path, judge_server):
    experiment = launch(write_judged(tmp_path))
    work()
    assert "It also destroys 6 judgements by models." in deleting.loss(experiment).sentences
    deleting.delete(experiment)
    assert not Judging.objects.exists()
    assert not JudgeAnswer.objects.exists()


def test_a_change_of_the_servers_model_is_told_and_exported(tmp_path, judge_server):
    experiment = launch(write_judged(tmp_path))
    work()
    assert "more than one model" not in waiting.summary(experiment)
    judge_server.reply = lambda request: completion('{"answer": 1}', model="big-2026-09")
    launch(write_judged(tmp_path, contexts=3))
    work()
    exports.export(experiment, tmp_path / "out")
    told = "large come from more than one model: 6 by big-2026-05; 3 by big-2026-09."
    assert told in waiting.summary(experiment)
    assert told in (tmp_path / "out/report.html").read_text()
    exported = {(row["item_id"], row["answered_by"]) for row in rows(tmp_path / "out/judgements.csv")}
    assert exported == {("c0", "big-2026-05"), ("c1", "big-2026-05"), ("c2", "big-2026-09")}


def test_after_ctrl_c_the_bar_and_status_count_what_is_stored(tmp_path, judge_server, monkeypatch, capsys):
    keep = Keeper.keep

    def keep_two(keeper, given):
        if keeper.kept < 2:
            keep(keeper, given)
        if keeper.kept == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Keeper, "keep", keep_two)
    monkeypatch.setattr(Runner, "alive", lambda runner: nullcontext())  # its thread cannot see a test's transaction
    experiment = launch(write_judged(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        waiting.wait(experiment)
    assert JudgeAnswer.objects.count() == 2
    assert "2/6" in capsys.readouterr().err
    assert [(stage.done, stage.total) for stage in status(experiment, "").stages if stage.name == "Judging"] == [(2, 6)]
