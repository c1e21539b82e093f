import pytest

from knoblab.experiments.managing import states
from knoblab_annotation.assignment import prefixes
from knoblab_annotation.crowd import payment, raters
from knoblab_annotation.study import costs, stopping
from tests.annotation.situations import PROLIFIC, arrive, expire, rate, rater_of, stopping_study
from tests.factories import SYSTEMS, Visitor, visitors
from tests.markup import wordings

pytestmark = pytest.mark.django_db


@pytest.fixture
def completed():
    """The number of complete prefixes, at each signal."""
    found = []

    def note(study, **_):
        found.append(study.complete_looks)

    stopping.prefix_completed.connect(note)
    yield found
    stopping.prefix_completed.disconnect(note)


def test_a_prefix_is_complete_with_its_last_page_and_again_once_an_exclusion_is_made_good(tmp_path, completed):
    study = stopping_study(tmp_path)
    assert stopping.look_sizes(study) == [5, 10, 15]
    first = rate(visitors(study.experiment, 1)[0], 4)
    assert (stopping.prefix_claims(study, 1), stopping.places_to_look(study, 2), completed) == (None, 6, [])
    rate(first, 2)
    assert (stopping.prefix_claims(study, 1).count(), completed) == (5, [1])

    raters.exclude(rater_of(first), "simulated")
    assert stopping.prefix_claims(study, 1) is None
    rate(visitors(study.experiment, 1)[0], 5)
    assert completed == [1, 1]


def test_answers_can_be_corrected_until_their_prefix_is_complete(tmp_path):
    (person,) = visitors(stopping_study(tmp_path).experiment, 1)
    first_page = person.path
    rate(person, 4)
    assert person.visit(first_page).rate(lambda _: (1, 5, 1)).status == 200
    person.rate()
    assert person.visit(first_page).rate(lambda _: (1, 1, 1)).status == 409


def test_the_places_to_buy_leave_out_those_who_are_at_work(tmp_path, client):
    study = stopping_study(tmp_path, prolific=PROLIFIC, contexts_per_rater=2, overlap={"contexts": 1, "raters": 2})
    assert stopping.people_to_look(study, 1) == 3  # 5 pages and 1 of overlap, in shares of 2
    arrive(client, study, "p1")
    assert stopping.people_to_look(study, 1) == 2
    expire()  # they have left
    assert stopping.people_to_look(study, 1) == 3


def test_after_an_early_close_a_participant_finishes_and_is_paid_and_reopening_shows_every_system(tmp_path, client):
    study = stopping_study(tmp_path, prolific=PROLIFIC, contexts_per_rater=4, reward=4)
    person = rate(arrive(client, study, "p1"), 1)
    for system in SYSTEMS[1:]:
        stopping.retire(study, system)
    stopping.close_early(study)
    assert not isinstance(arrive(client, study, "p2"), Visitor)
    assert "DONE1" in rate(person, 3).html
    assert payment.earnings(study) == "p1,4.00\n"

    states.reopen(study.experiment)
    assert len(wordings(arrive(client, study, "p3").html)) == 3


def test_the_estimate_gives_the_most_and_the_first_look(tmp_path):
    overlap = {"contexts": 1, "raters": 2}
    study = stopping_study(tmp_path, prolific=PROLIFIC, contexts_per_rater=2, reward=3, overlap=overlap)
    estimate = costs.study_estimate(study)
    # A place costs its reward, 5% for bonuses, and a third of both as the fee: 4.20.
    assert (estimate.pages, estimate.people, estimate.total) == (16, 8, pytest.approx(33.6))
    assert estimate.first_look == costs.FirstLook(6, 3, pytest.approx(12.6))


def test_a_saved_page_reads_no_whole_prefix_until_its_look_ends(tmp_path, monkeypatch):
    person = rate(visitors(stopping_study(tmp_path).experiment, 1)[0], 5)
    read = []
    awaited = prefixes.awaited
    monkeypatch.setattr(prefixes, "awaited", lambda study, look: read.append(look) or awaited(study, look))
    rate(person, 4)
    assert read == []
    rate(person, 1)
    assert read == [2]
