import pytest

from knoblab_annotation.models import Showing
from knoblab_annotation.study import stopping
from tests.annotation.situations import open_claim, stopping_study
from tests.factories import SYSTEMS, visitors
from tests.markup import wordings

pytestmark = pytest.mark.django_db
ALPHA, BETA, GAMMA = SYSTEMS


def systems_before(person):
    showings = Showing.objects.filter(page=open_claim(person).page)
    return set(showings.values_list("response__system__name", flat=True))


def test_a_decided_system_leaves_later_pages_and_stays_on_those_that_anyone_has_seen(tmp_path):
    study = stopping_study(tmp_path, raters_per_response=2)
    (first,) = visitors(study.experiment, 1)
    answered = first.path
    stopping.retire(study, BETA)
    assert sorted(wording[-1] for wording in wordings(first.rate().html)) == ["0", "2"]
    assert systems_before(first) == {ALPHA, GAMMA}

    assert len(wordings(first.visit(answered).html)) == 3
    assert first.rate(lambda _: (1, 5, 1)).status == 200
    assert systems_before(visitors(study.experiment, 1)[0]) == set(SYSTEMS)


def test_a_wording_that_a_decided_system_shares_stays_for_the_other_system_alone(tmp_path):
    study = stopping_study(tmp_path, wording=lambda context, system: f"To {context}, kind {int(system != ALPHA)}")
    stopping.retire(study, BETA)
    (person,) = visitors(study.experiment, 1)
    assert len(wordings(person.html)) == 2
    assert systems_before(person) == {ALPHA, GAMMA}


def test_nobody_leaves_where_raters_choose_the_best_response(tmp_path):
    criteria = [{"name": "relevance", "type": "best", "question": "Which fits best?"}]
    study = stopping_study(tmp_path, rubric={"title": "Best", "instructions": "Choose.", "criteria": criteria})
    stopping.retire(study, BETA)
    assert systems_before(visitors(study.experiment, 1)[0]) == set(SYSTEMS)


def test_the_baseline_cannot_leave(tmp_path):
    with pytest.raises(ValueError, match="not compared with the baseline"):
        stopping.retire(stopping_study(tmp_path), ALPHA)


def test_hidden_checks_shrink_like_other_pages_and_keep_their_known_answers(tmp_path):
    samples = [{"text": "Gold 0"}, {"text": "Gold 1"}, {"text": "Gold 2", "answers": {"fluency": 1}}]
    gold = {"use": "gold", "segments": {"history": ["Hi."], "knowledge": "K."}, "responses": samples}
    study = stopping_study(tmp_path, examples=[gold], attention_checks=1, check_every=1, contexts_per_rater=4)
    stopping.retire(study, BETA)
    (person,) = visitors(study.experiment, 1)
    shown = {}
    while claim := open_claim(person):
        shown[claim.page.use] = wordings(person.html)
        assert person.rate(lambda _: (1, 5, 1)).status == 200
    assert {use: len(texts) for use, texts in shown.items()} == {"rate": 2, "gold": 2, "attention": 2}
    assert "Gold 2" in shown["gold"]
    assert any("you are reading" in text for text in shown["attention"])
