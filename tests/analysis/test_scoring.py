from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps
from safetensors.torch import load_file, save_file

from knoblab_analysis.metrics import METRICS
from knoblab_analysis.metrics.faithfulness import FAITHFUL
from knoblab_analysis.models import Score, Scoring
from tests.analysis.metrics.tiny_encoders import save_encoder
from tests.factories import launch, work, write_experiment

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("change", "kept"), [({"description": "in other words"}, 12), ({"version": 2}, 0)])
def test_scores_outlive_a_new_description_but_not_a_new_version(tmp_path, monkeypatch, change, kept):
    launch(write_experiment(tmp_path, metrics={"names": ["length"]}))
    work()
    monkeypatch.setitem(METRICS, "length", replace(METRICS["length"], **change))
    launch(write_experiment(tmp_path, metrics={"names": ["length"]}, rating=None))
    assert Score.objects.count() == kept


def test_another_source_recomputes_only_the_metrics_that_read_it(tmp_path):
    launch(write_experiment(tmp_path, metrics={"names": ["length", "rouge_k"]}))
    work()
    launch(write_experiment(tmp_path, metrics={"names": ["length", "rouge_k"], "source": "history"}))
    assert set(Score.objects.values_list("scoring__metric", flat=True)) == {"length"}


def test_format_1_scores_get_the_keys_that_keep_them(tmp_path):
    names = [name for name in ("ppl_r", "bertscore_r", "sentiment", "length") if METRICS[name].version == 1]
    launch(write_experiment(tmp_path, metrics={"names": names, "source": "history", "bertscore_rescale": False}))
    keys = dict(Scoring.objects.values_list("metric", "cache_key"))
    Scoring.objects.update(cache_key="")
    import_module("knoblab_analysis.migrations.0002_scoring_cache_key").add_keys(apps, None)
    assert dict(Scoring.objects.values_list("metric", "cache_key")) == keys


def test_a_launch_says_that_bleu_is_left_out_where_its_tokenizer_does_not_fit(tmp_path):
    (tmp_path / "zh.csv").write_text("id,source,response\na,Owls fly.,猫头鹰会飞\n", encoding="utf-8")
    text = 'name = "zh"\ndata = { path = "zh.csv", segments = { source = "source" } }\n'
    text += 'systems = [{ name = "human", responses = "reference" }]\n'
    notes = []
    for metrics in ("", 'metrics.language = "zh"'):
        (tmp_path / "zh.toml").write_text(text + metrics)
        launch(tmp_path / "zh.toml", tell=notes.append)
    [note] = [note for note in notes if "left out" in note]
    assert note.startswith("bleu_r is left out") and "metrics.language" in note


def test_scores_follow_the_weights_in_a_models_folder(tmp_path):
    def scores(**tables):
        metrics = {"names": ["length", FAITHFUL.name], "entailment_model": "nli"}
        launch(write_experiment(tmp_path, 1, metrics=metrics, **tables))
        work()
        return dict(Score.objects.filter(scoring__metric=FAITHFUL.name).values_list("pk", "top"))

    save_encoder(tmp_path / "nli", "bert")
    first = scores()
    lengths = set(Score.objects.filter(scoring__metric="length"))
    assert len(first) == 3 and scores() == first

    Scoring.objects.filter(metric=FAITHFUL.name).update(weights="")  # as an earlier release stored it
    assert scores(rating=None) == first

    weights = load_file(tmp_path / "nli/model.safetensors")
    weights["classifier.bias"][0] += 3
    save_file(weights, tmp_path / "nli/model.safetensors", {"format": "pt"})
    second = scores(rating=None)
    assert len(second) == 3 and not set(second.values()) & set(first.values())
    assert set(Score.objects.filter(scoring__metric="length")) == lengths
