import pytest
from django.test import Client

from knoblab_annotation.models import Rater, Study
from tests.annotation.situations import arrive, paid_study, stopping_study
from tests.factories import visitors
from tests.markup import visible_text
from tests.platform.launcher.researchers import signed_in

pytestmark = pytest.mark.django_db


def test_a_bonus_file_is_made_by_a_button_and_never_changes(tmp_path):
    study, client = paid_study(tmp_path), signed_in("admin")
    board = f"/experiments/{study.experiment_id}/raters/"
    person = arrive(Client(), study, "p").rate()
    told = visible_text(client.get(board).text)
    assert "1.00 GBP is owed to 1 participant" in told and "1 of them may still be at work" in told
    assert client.get(board + "payments.csv?bonuses=1").status_code == 404
    assert "Make one" in client.get(board + "payments.csv?unfinished", follow=True).text
    assert "Bonus file 1" in client.post(board + "bonuses/", follow=True).text
    person.rate()
    assert client.get(board + "payments.csv?bonuses=1").text == "p,1.00\n"
    assert client.get(board + "payments.csv").text == "p,2.00\n"


@pytest.mark.parametrize(("answer", "is_closed"), [("reopen", False), ("close", True)])
def test_an_exclusion_asks_before_it_reopens_a_finished_study(tmp_path, answer, is_closed):
    study, client = paid_study(tmp_path, contexts=2), signed_in("admin")
    arrive(Client(), study, "p").rate_all()
    path = f"/experiments/{study.experiment_id}/raters/1/exclude/"
    assert "would open again" in client.post(path, {"reason": "simulated"}).text
    assert not Rater.objects.get().excluded
    client.post(path, {"if_full": answer, "reason": "simulated"})
    assert (Rater.objects.get().excluded, Study.objects.get().is_closed) == ("simulated", is_closed)


def test_a_partial_undo_says_how_many_pages_came_back(tmp_path):
    study, client = paid_study(tmp_path, contexts=3), signed_in("admin")
    arrive(Client(), study, "first").rate_all()
    path = f"/experiments/{study.experiment_id}/raters/1/"
    client.post(path + "exclude/", {"reason": "simulated"})
    arrive(Client(), study, "second").rate_all()
    assert "Pages that count again: 0 of 2" in client.post(path + "reinstate/", follow=True).text


def test_a_participant_is_found_in_any_case_and_an_unknown_id_stays_in_its_field(tmp_path):
    study, client = paid_study(tmp_path), signed_in("admin")
    arrive(Client(), study, "5f3a")
    board = f"/experiments/{study.experiment_id}/raters/"
    assert client.post(board + "find/", {"participant": " 5F3A "}).url == board + "1/"
    page = client.post(board + "find/", {"participant": "5f3b"}).text
    assert 'value="5f3b"' in page and "No rater has that Prolific id." in page


def test_with_planned_looks_the_page_names_their_exception_to_an_undo(tmp_path):
    study, client = stopping_study(tmp_path), signed_in("admin")
    visitors(study.experiment, 1)
    path = f"/experiments/{study.experiment_id}/raters/1/"
    client.post(path + "exclude/", {"reason": "simulated"})
    assert "One that a planned look saw counts again" in client.get(path).text
