import pytest
import tomli_w

from knoblab_analysis.judges.storage import records
from knoblab_analysis.models import Look
from knoblab_annotation.models import Rating, Study
from knoblab_core.jobs import queue
from tests.analysis.looks import studies as looks
from tests.chat_server import completion, error
from tests.factories import SYSTEMS, launch, visitors, work, write_generated
from tests.platform.experiments.judges.studies import BEST, JUDGE, QUALITY, by_kind, judgements, write_judged

pytestmark = pytest.mark.django_db


def scores(experiment, *columns):
    return sorted(map(tuple, judgements(experiment)[[*columns, "score"]].values))


def test_a_text_is_judged_once_and_counts_for_each_system_that_wrote_it(tmp_path, judge_server):
    kinds = dict(zip(SYSTEMS, (0, 2, 2), strict=True))
    path = write_judged(tmp_path, wording=lambda n, system: f"kind {kinds[system]}", rating={"sample": 1})
    experiment = launch(path)
    work()
    assert len(judge_server.requests) == 2 * 2  # contexts, one of which nobody rates, by distinct texts
    assert scores(experiment, "item_id", "system") == [
        (item, system, str(kinds[system] + 1)) for item in ("c0", "c1") for system in SYSTEMS
    ]
    assert not any(system in request.text for request in judge_server.requests for system in SYSTEMS)
    [record] = records(experiment)
    assert (record.version, record.judged, record.input_tokens) == ("big-2026-05", 4, 4 * 30)


def test_the_expected_requests_are_told_before_any_is_made(tmp_path, judge_server):
    told = []
    path = write_judged(tmp_path, criteria=(QUALITY, BEST))
    launch(path, agree=lambda sentences: told.append((sentences, len(judge_server.requests))))
    work()
    [([sentence], asked_by_then)] = told
    # In each of 2 contexts: 3 texts, and the best of them in 2 orders.
    assert "'large' will ask big at the endpoint 'lab': 10 requests" in sentence
    assert (asked_by_then, len(judge_server.requests)) == (0, 10)
    launch(path, agree=told.append)
    assert told[-1] == []


def test_after_a_failure_only_what_is_lacking_is_asked(tmp_path, judge_server):
    judge_server.reply = lambda request: error(500) if "to 1, kind 2" in request.text else by_kind(request)
    path = write_judged(tmp_path)
    experiment = launch(path)
    work()
    assert "Judge 'large'" in queue.failures(experiment.scope)[0]
    assert len(judgements(experiment)) == 5
    judge_server.requests.clear()
    judge_server.reply = by_kind
    launch(path)
    work()
    assert (len(judge_server.requests), len(judgements(experiment))) == (1, 6)


def test_an_unreadable_answer_is_missing_and_counted_and_not_asked_again(tmp_path, judge_server):
    judge_server.reply = lambda request: completion("Lovely!") if "kind 1" in request.text else by_kind(request)
    path = write_judged(tmp_path)
    experiment = launch(path)
    work()
    launch(path)
    work()
    assert len(judge_server.requests) == 6
    assert set(scores(experiment, "system")) == {(SYSTEMS[0], "1"), (SYSTEMS[2], "3")}
    assert records(experiment)[0].missing == {"quality": 2}


def test_a_judge_added_to_a_finished_study_changes_nothing_of_its_rating(tmp_path, judge_server):
    experiment = launch(write_judged(tmp_path, judges=()))
    visitors(experiment, 1)[0].rate_all(lambda wording: (2,))

    def state():
        study = Study.objects.get()
        pages = list(study.pages.values())
        return study.is_closed, study.filled, study.places, pages, list(Rating.objects.values()), Look.objects.count()

    before = state()
    launch(write_judged(tmp_path))
    work()
    assert before[0]
    assert state() == before
    assert set(judgements(experiment)["text_id"]) == set(experiment.study.texts.values_list("key", flat=True))


def test_a_study_that_stopped_early_stays_closed_and_gets_no_further_look(tmp_path, judge_server):
    path = looks.write(tmp_path)
    experiment = launch(path)
    looks.rate(visitors(experiment, 4), 8, looks.clearly(1, 4))
    work()
    before = (looks.study().is_closed, looks.study().places, looks.verdicts())
    path.write_text(path.read_text() + tomli_w.dumps({"judges": JUDGE}).replace("[judges]", "[[judges]]"))
    launch(path)
    work()
    assert before[0]
    assert (looks.study().is_closed, looks.study().places, looks.verdicts()) == before
    assert not Look.objects.exists()
    assert judgements(experiment)["item_id"].nunique() == 24


def test_a_best_of_question_is_asked_of_the_texts_that_raters_compare(tmp_path, judge_server):
    first = write_judged(tmp_path, criteria=(BEST,), contexts=1, rating={"systems": list(SYSTEMS[:2])})
    experiment = launch(first)
    work()
    assert scores(experiment, "system") == [(SYSTEMS[0], "0"), (SYSTEMS[1], "1")]
    visitors(experiment, 1)[0].post({"best1": "A"})
    assert Rating.objects.exists()
    launch(write_judged(tmp_path, criteria=(BEST,), contexts=1, rating={"systems": list(SYSTEMS[1:])}), new_wave=True)
    work()
    assert scores(experiment, "wave", "system") == [
        (1, SYSTEMS[0], "0"),
        (1, SYSTEMS[1], "1"),
        (2, SYSTEMS[1], "0"),
        (2, SYSTEMS[2], "1"),
    ]
    assert len(judge_server.requests) == 4


def test_generated_responses_are_judged_by_a_local_model_whose_version_is_recorded(tmp_path, tiny_bart):
    judge = JUDGE | {"model": {"name": str(tiny_bart), "precision": "fp32"}}
    rating = {"rubric": {"criteria": [QUALITY]}}
    experiment = launch(write_generated(tmp_path, tiny_bart, contexts=2, rating=rating, judges=[judge]))
    work()
    assert queue.failures(experiment.scope) == []
    distinct = {(each.context_id, each.text) for system in experiment.systems.all() for each in system.responses.all()}
    [record] = records(experiment)
    assert record.judged == len(distinct)
    assert record.version == experiment.systems.first().revision != ""
