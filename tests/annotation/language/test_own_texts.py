import pytest

from tests.factories import launch, write_experiment

pytestmark = pytest.mark.django_db

BUILT_IN = "Is it written in correct, natural language?"


@pytest.mark.parametrize("strings", [{}, {BUILT_IN: BUILT_IN}])
def test_a_launch_names_own_texts_that_raters_will_read_translated(tmp_path, strings):
    questions = {"grammar": BUILT_IN, "manners": "Is it polite?"}
    rubric = {"criteria": [{"name": name, "type": "yes_no", "question": text} for name, text in questions.items()]}
    notes = []
    path = write_experiment(tmp_path, 2, rating={"rubric": rubric, "language": "de", "strings": strings})
    shown = launch(path, tell=notes.append).study.design.wording.study_text(BUILT_IN)
    assert (BUILT_IN in " ".join(notes)) == (shown != BUILT_IN) == (not strings)
    assert "polite" not in " ".join(notes)
