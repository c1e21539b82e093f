import pytest

from knoblab_analysis.export import exports
from tests.analysis.report.overview.studies import cell, read, sentences, text
from tests.factories import launch, work, write_experiment

pytestmark = pytest.mark.django_db


def wording(context, system):
    """beta-sys asks a question in three contexts of four, and alpha-sys never."""
    return f"Is {context} a number?" if system == "beta-sys" and context % 4 else f"I like {context}."


def test_many_systems_on_metrics_with_no_good_end_are_only_higher_or_lower(tmp_path):
    def longer(context, system):
        return "word " * (1 + context % 3 if system == "a" else 8 + context % 2)

    path = write_experiment(tmp_path, 12, "abcde", longer, metrics={"names": ["length"]}, rating=None)
    experiment = launch(path)
    work()
    exports.export(experiment, tmp_path / "out")
    assert sentences(read(tmp_path / "out")) == [
        "Against the baseline, 4 systems are higher or lower on Length in words."
    ]


def test_metrics_have_titles_and_rates_are_percentages(tmp_path):
    metrics = {"names": ["rouge_k", "question_rate"]}
    path = write_experiment(tmp_path, 20, ("alpha-sys", "beta-sys"), wording, metrics=metrics, rating=None)
    experiment = launch(path)
    work()
    exports.export(experiment, tmp_path / "out")
    report = read(tmp_path / "out")
    titles = [text(title) for title in report.select(".overview .title")]
    assert titles == ["ROUGE-L to the knowledge", "Responses with a question"]
    assert "75.0% ↑ higher +75.0 pp" in text(cell(report, "beta-sys", "question_rate"))
    assert "Responses with a question" in sentences(report)[0]


def test_a_column_with_100_percent_gets_room_for_it(tmp_path):
    metrics = {"names": ["length", "question_rate"]}
    path = write_experiment(tmp_path, 4, "ab", lambda context, _: f"Is {context} it?", metrics=metrics, rating=None)
    experiment = launch(path)
    work()
    exports.export(experiment, tmp_path / "out")
    assert {wide["data-criterion"] for wide in read(tmp_path / "out").select(".long-means")} == {"question_rate"}
