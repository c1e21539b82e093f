import pytest

from knoblab.experiments.managing import renaming
from knoblab_analysis.judges import launching
from knoblab_analysis.judges.storage import records
from knoblab_core.errors import UserError
from knoblab_generation.models import Experiment
from tests.factories import launch, work
from tests.platform.experiments.judges.studies import BEST, JUDGE, LEVELS, QUALITY, judgements, write_judged

pytestmark = pytest.mark.django_db

OWN_PROMPT = "Be harsh.\n{response}\n{question}"


@pytest.fixture
def judged(tmp_path, judge_server):
    experiment = launch(write_judged(tmp_path))
    work()
    judge_server.requests.clear()
    return experiment


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"judges": [JUDGE | {"model": {"name": "bigger", "endpoint": "lab"}}]}, "model.name has changed"),
        ({"judges": [JUDGE | {"prompt": OWN_PROMPT}]}, "its prompt has changed"),
        ({"criteria": [QUALITY | {"question": "How bad is it?"}]}, "in the question for 'quality'"),
        ({"criteria": [QUALITY | {"levels": LEVELS[::-1]}]}, "in the question for 'quality'"),
        ({"criteria": [BEST]}, "'quality' is no longer among its criteria"),
        ({"rating": {"show": ["history"]}}, "in the context for 'quality'"),
    ],
)
def test_what_a_judge_was_asked_cannot_change(tmp_path, judged, change, told):
    with pytest.raises(UserError, match=f"Judge 'large': .*{told}.*new name"):
        launch(write_judged(tmp_path, **change))
    assert (judged.launches.count(), len(judgements(judged))) == (1, 6)


def test_a_further_context_or_criterion_asks_only_for_that(tmp_path, judged, judge_server):
    launch(write_judged(tmp_path, contexts=3, criteria=[QUALITY | {"lower_is_better": True}, BEST]))
    work()
    assert len(judge_server.requests) == 3 + 3 * 2  # one context's texts, and each context's best in both orders


def test_a_removed_judge_is_kept_aside_and_comes_back_unasked(tmp_path, judged, judge_server):
    told = []
    launch(write_judged(tmp_path, judges=[JUDGE | {"name": "harsh", "prompt": OWN_PROMPT}]), tell=told.append)
    work()
    assert "'large' is no longer in the file" in told[0]
    assert set(judgements(judged)["judge"]) == {"harsh"}
    assert [(each.prompt, each.is_default_prompt) for each in records(judged)] == [(OWN_PROMPT, False)]
    assert all(request.text.startswith("Be harsh.") for request in judge_server.requests)
    launch(write_judged(tmp_path))
    work()
    assert (len(judge_server.requests), list(judgements(judged)["judge"])) == (6, ["large"] * 6)


def test_a_new_default_prompt_leaves_a_stored_judge_as_it_was(tmp_path, judged, judge_server, monkeypatch):
    monkeypatch.setattr(launching, "DEFAULT_TEMPLATE", OWN_PROMPT)
    launch(write_judged(tmp_path, contexts=3))
    work()
    assert [request.text.startswith("Be harsh.") for request in judge_server.requests] == [False] * 3


def test_a_judge_that_has_not_judged_can_be_changed(tmp_path, judge_server):
    launch(write_judged(tmp_path))
    launch(write_judged(tmp_path, judges=[JUDGE | {"prompt": OWN_PROMPT}]))
    work()
    assert [request.text.startswith("Be harsh.") for request in judge_server.requests] == [True] * 6


@pytest.mark.parametrize(
    ("judges", "told"),
    [
        ([JUDGE, JUDGE | {"name": "Large"}], "appears 2 times"),
        ([JUDGE | {"name": "R001"}], "cannot be called 'R001'"),
        ([JUDGE | {"criteria": ["qualty"]}], "no criterion 'qualty'.*quality"),
        ([JUDGE | {"prompt": "{question}"}], r"judges\[1\].prompt: the prompt needs {response}"),
        ([JUDGE | {"model": {"name": "big", "endpoint": "other"}}], "Judge 'large': .*KNOBLAB_ENDPOINT_OTHER_URL"),
        ([JUDGE | {"model": {"name": "./nowhere"}}], "there is no folder"),
        ([JUDGE | {"model": JUDGE["model"] | {"prompt": "Hi"}}], "model.prompt is for systems"),
    ],
)
def test_a_judge_that_cannot_work_is_refused_before_launch(tmp_path, lab, judges, told):
    with pytest.raises(UserError, match=told):
        launch(write_judged(tmp_path, judges=judges))
    assert not Experiment.objects.exists()


def test_a_file_that_has_not_followed_a_rename_is_refused(tmp_path, judged, judge_server):
    renaming.rename_judge(judged, "large", "huge")
    told = []
    with pytest.raises(UserError, match="'large' is now called 'huge'"):
        launch(write_judged(tmp_path), tell=told.append)
    assert not told
    renaming.rename_judge(judged, "huge", "large")
    launch(write_judged(tmp_path))
    work()
    assert not judge_server.requests


def test_a_former_name_is_free_for_a_further_judge(tmp_path, judged, judge_server):
    renaming.rename_judge(judged, "large", "huge")
    launch(write_judged(tmp_path, judges=[JUDGE | {"name": "huge"}, JUDGE | {"prompt": OWN_PROMPT}]))
    work()
    assert [request.text.startswith("Be harsh.") for request in judge_server.requests] == [True] * 6


def test_a_judge_cannot_be_renamed_like_a_rater(judged):
    with pytest.raises(UserError, match="cannot be called 'p012'"):
        renaming.rename_judge(judged, "large", "p012")
    assert "now called 'R1'" in renaming.rename_judge(judged, "large", "R1")
