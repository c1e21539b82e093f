from itertools import pairwise

import pytest

from knoblab_analysis.export import exports
from knoblab_analysis.models import Look
from tests.factories import launch, visitors, write_experiment
from tests.markup import table_rows, texts, visible_text
from tests.platform.launcher.researchers import finished, signed_in

pytestmark = pytest.mark.django_db


def shows_mean(page, system, mean):
    return any(left == system and right.startswith(mean) for row in table_rows(page) for left, right in pairwise(row))


def test_interim_ratings_are_hidden_until_asked_for_and_looks_are_counted(tmp_path):
    experiment, client = launch(write_experiment(tmp_path, rating={"raters_per_response": 1})), signed_in("admin")
    (rater,) = visitors(experiment, 1)
    rater.rate().rate()
    path = finished(client, f"/experiments/{experiment.id}/results/")
    page = client.get(path).text
    assert "Show interim results" in texts(page, "button")
    assert not shows_mean(page, "gamma-sys", "3.00") and not Look.objects.exists()
    for _ in range(2):
        page = client.post(path, follow=True).text
    assert "Interim." in texts(page, "b") and shows_mean(page, "gamma-sys", "3.00")
    rater.rate_all()
    page = client.get(finished(client, f"/experiments/{experiment.id}/results/")).text
    assert "Interim" not in page and "looked at 1 time while" in visible_text(page)
    assert shows_mean(page, "gamma-sys", "3.00")


def test_an_interim_report_counts_the_look_that_shows_it(tmp_path):
    experiment = launch(write_experiment(tmp_path))
    visitors(experiment, 1)[0].rate()
    assert exports.export(experiment, tmp_path / "out", for_page=True).about.looks == 1
