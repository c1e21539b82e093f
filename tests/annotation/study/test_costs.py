import json

import pytest

from knoblab_annotation.models import Study
from knoblab_annotation.study import costs
from tests.factories import SYSTEMS, launch, visitors, write_experiment

pytestmark = pytest.mark.django_db


def page_seconds(folder, name="study", knowledge="Owls", response="Yes"):
    path = write_experiment(folder, name=name, wording=lambda context, system: response)
    rows = [{"id": f"c{n}", "history": ["Hello."], "knowledge": knowledge} for n in range(4)]
    path.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    launch(path)
    return costs.study_estimate(Study.objects.get(experiment__name=name)).page_seconds


def test_text_without_spaces_takes_time_to_read(tmp_path):
    # 400 characters count as 300 words, which is 299 more than one, at 0.3 s each.
    assert page_seconds(tmp_path, "zh", knowledge="猫头鹰飞" * 100) - page_seconds(tmp_path) == pytest.approx(89.7)


def test_long_responses_take_longer(tmp_path):
    more = page_seconds(tmp_path, "long", response="word " * 225) - page_seconds(tmp_path)
    assert more == pytest.approx(len(SYSTEMS) * 200 * 0.3)


def test_a_study_of_an_earlier_release_pays_what_it_did(tmp_path):
    short = page_seconds(tmp_path, "short")
    texts = {"knowledge": "猫头鹰飞" * 100, "response": "word " * 225}
    page_seconds(tmp_path, **texts)
    Study.objects.update(response_words=None)
    path = tmp_path / "study.toml"
    path.write_text(path.read_text().replace("[rating]", "[rating]\nclaim_minutes = 9"))
    assert launch(path).launches.count() == 2
    assert not Study.objects.filter(response_words__isnull=False).exists()
    assert costs.study_estimate(Study.objects.get(experiment__name="study")).page_seconds == short


def test_the_length_of_responses_is_fixed_once_a_rater_has_come(tmp_path):
    visitors(launch(write_experiment(tmp_path)), 1)
    launch(write_experiment(tmp_path, 40, wording=lambda n, system: "word " * 225 if n > 3 else short(n, system)))
    assert Study.objects.get().response_words == 25


def short(context, system):
    return f"Reply to {context}, kind {SYSTEMS.index(system)}"
