import copy
import json
import random
import string

import pytest

import knoblab
from knoblab.experiments.managing import deleting
from knoblab_analysis.export import exports
from knoblab_annotation.models import Amendment, Study
from knoblab_annotation.study import amendments
from knoblab_annotation.study.design import Design
from knoblab_core.errors import UserError
from tests.factories import launch, visitors, write_experiment
from tests.markup import visible_text

pytestmark = pytest.mark.django_db

SEGMENTS = {"history": ["Helo.", "Hi."], "knowledge": "A fact."}
RUBRIC = {
    "instructions": "Read each reply twise.",
    "criteria": [
        {"name": "fluency", "type": "yes_no", "question": "Is it fleunt?"},
        {"name": "fit", "type": "likert", "question": "Fit?", "levels": [{"label": "Poor"}, {"label": "Godo"}]},
        {"name": "tone", "type": "choice", "question": "Tone?", "levels": [{"label": "Wram"}, {"label": "Cold"}]},
        {"name": "size", "type": "likert", "question": "Size?", "levels": [{"label": "S"}, {"label": "L"}]},
    ],
    "examples": [{"segments": SEGMENTS, "responses": [{"text": "Helo there.", "answers": {"fit": 2}}]}],
}
ANSWERS = (1, 2, "Cold", 1)


def changed(path, value):
    rubric = copy.deepcopy(RUBRIC)
    table = rubric
    for part in path[:-1]:
        table = table[part]
    table[path[-1]] = value
    return rubric


def start(folder, rubric=RUBRIC, **rating):
    return launch(write_experiment(folder, rating={"rubric": rubric, "raters_per_response": 1} | rating))


def design(rubric):
    return Design(rubric=rubric, systems=["a", "b"], show=list(SEGMENTS))


@pytest.fixture
def rater(tmp_path):
    (visitor,) = visitors(start(tmp_path), 1)
    visitor.rate(lambda text: ANSWERS)
    return visitor


def test_a_corrected_typo_reaches_raters_the_report_and_a_later_analysis(tmp_path, rater):
    mended = changed(("criteria", 0, "question"), "Is it fluent?")
    start(tmp_path, mended)
    experiment = start(tmp_path, mended, hourly_pay=12)
    assert "Is it fluent?" in visible_text(rater.visit().html)
    rater.rate_all(lambda text: ANSWERS)

    results = exports.export(experiment, tmp_path / "out")
    assert results.counts.ratings == 4 * 3 * 4  # contexts, systems, criteria
    (logged,) = json.loads((tmp_path / "out/rubric.json").read_text())["amendments"]
    assert (logged["key"], logged["pages_rated"]) == ("rating.rubric.criteria.1.question", 1)
    report = (tmp_path / "out/report.html").read_text()
    assert "“Is it fleunt?” became “Is it fluent?”" in report
    assert "The wording of the rubric had 1 correction after rating began." in report
    assert "corrected after rating began" in (tmp_path / "out/tables.tex").read_text()
    assert knoblab.analyze(tmp_path / "out/ratings.csv").about.amendments == results.about.amendments


def test_a_launch_names_the_correction_that_it_logs(tmp_path, rater):
    rubric = changed(("criteria", 0, "question"), "Is it fluent?")
    told = []
    launch(write_experiment(tmp_path, rating={"rubric": rubric, "raters_per_response": 1}), tell=told.append)
    assert [note.split()[0] for note in told] == ["rating.rubric.criteria.1.question"]


def test_nothing_is_logged_before_the_first_rating(tmp_path):
    start(tmp_path)
    experiment = start(tmp_path, changed(("criteria", 0, "question"), "Is it rude?"))
    exports.export(experiment, tmp_path / "out")
    assert not Amendment.objects.exists()
    assert "corrected" not in (tmp_path / "out/report.html").read_text()


def test_each_kind_of_text_can_be_corrected(rater):
    for path, text in [
        (("instructions",), "Read each reply twice."),
        (("criteria", 1, "levels", 1, "label"), "Good"),
        (("criteria", 0, "title"), "Fluency?"),
        (("examples", 0, "segments", "history", 0), "Hello."),
        (("examples", 0, "responses", 0, "text"), "Hello there."),
    ]:
        study = Study.objects.get()
        new = study.design.model_copy(update={"rubric": design(changed(path, text)).rubric})
        assert [(found.path, found.after) for found in amendments.check(study, new)] == [(("rubric", *path), text)]


def test_a_change_of_meaning_is_refused_and_leaves_no_trace(tmp_path, rater):
    three = [{"label": "Poor"}, {"label": "Fair"}, {"label": "Godo"}]
    for path, value, message in [
        (("criteria", 0, "type"), "slider", r"criteria\.1\.type has changed"),
        (("criteria", 0, "name"), "fluenzy", "give the criterion a title"),
        (("criteria", 0, "question"), "Is it toxic?", "Only a slip"),
        (("criteria", 0, "help"), "Ignore grammar.", "Only a slip"),
        (("criteria", 1, "levels"), three, r"criteria\.2\.levels has changed"),
        (("criteria", 1, "levels", 0, "label"), "Good", "Only a slip"),
        (("criteria", 1, "start"), 2, r"criteria\.2\.start has changed"),
        (("criteria", 2, "levels", 0, "label"), "Warm", r"reword it in \[rating\.strings\]"),
        (("criteria", 3, "levels"), [{"label": "L"}, {"label": "S"}], "in another order"),
        (("examples", 0, "responses", 0, "answers"), {"fit": 1}, r"answers\.fit has changed"),
    ]:
        with pytest.raises(UserError, match=message):
            start(tmp_path, changed(path, value))
    assert Study.objects.get().design.rubric == design(RUBRIC).rubric
    assert not Amendment.objects.exists()


def test_a_choice_is_corrected_through_the_strings(tmp_path, rater):
    start(tmp_path, strings={"Wram": "Warm"})
    assert "Warm" in visible_text(rater.visit().html)
    assert list(Amendment.objects.values_list("before", "after")) == [("Wram", "Warm")]


def test_the_log_goes_with_its_experiment(tmp_path, rater):
    deleting.delete(start(tmp_path, strings={"Wram": "Warm"}))
    assert not Amendment.objects.exists()


def test_small_steps_do_not_add_up_to_another_question(tmp_path, rater):
    start(tmp_path, changed(("criteria", 0, "question"), "Is it blunt?"))
    with pytest.raises(UserError, match=r"has changed from 'Is it fleunt\?'"):
        start(tmp_path, changed(("criteria", 0, "question"), "Is it bland?"))


def test_one_wrong_letter_in_a_text_of_any_length_can_be_corrected(rater):
    chance = random.Random(14)
    study = Study.objects.get()
    for length in [1, 2, 3, 20_000, *chance.sample(range(4, 2_000), 20)]:
        text = "".join(chance.choices(string.ascii_lowercase, k=length))
        place = chance.randrange(length)
        typo = f"{text[:place]}я{text[place + 1 :]}"
        study.design_json = design(changed(("instructions",), typo)).model_dump_json()
        (correction,) = amendments.check(study, design(changed(("instructions",), text)))
        assert (correction.before, correction.after) == (typo, text)


def test_the_labels_of_marks_cannot_be_reworded_unnoticed(tmp_path):
    errors = {"name": "errors", "type": "spans", "question": "Mark them.", "severities": {"slihgt": 1, "grave": 5}}
    rubric = {"criteria": [errors]}
    visitors(start(tmp_path, rubric), 1)[0].rate(lambda text: ["[]"])
    with pytest.raises(amendments.Refused, match="would reword the rubric's 'grave'"):
        start(tmp_path, rubric, strings={"grave": "harmless"})
    assert amendments.logged(start(tmp_path, rubric, strings={"slihgt": "slight"})) == ["rating.strings.slihgt"]
