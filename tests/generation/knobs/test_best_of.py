from dataclasses import replace

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from knoblab.experiments.trial import load_model
from knoblab_analysis.metrics.base import Options
from knoblab_analysis.metrics.critic import CandidateScorer, completed
from knoblab_core.errors import UserError
from knoblab_generation import recipes
from knoblab_generation.backends.base import Batch, Slot
from knoblab_generation.candidates import Contest, winners
from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.best_of import Selection
from knoblab_generation.pipeline import Pipeline, ResponseKey, expand
from knoblab_generation.spec import DecodingSpec, ModelSpec, SystemSpec
from tests.analysis.metrics.tiny_encoders import save_encoder
from tests.generation.tiny import byte_tokenizer, save_tiny, tiny_config

SEGMENTS = ["history", "knowledge"]
ITEMS = [Item(f"c{n}", {"history": [f"Tell me about {n}."], "knowledge": f"{n} is a number."}) for n in range(3)]
TEXTS = ["Yes", "It is a number.", "No, é!"]
LONGEST = {"count": 4, "by": "length", "keep": "highest"}


def recipe(**keys):
    decoding = DecodingSpec(max_new_tokens=8, temperature=1)
    spec = ModelSpec(name="model", prompt="{knowledge} {history}")
    resolved = recipes.resolve(SystemSpec.from_dict({"name": "s", **keys}, ""), spec, decoding, 0, None)
    return completed(resolved, Options(), ["history"])


def selection(**keys):
    return recipe(best_of={"count": 2, **keys}).best_of


def scores(texts=TEXTS, **keys):
    return CandidateScorer().scores(selection(**keys), [(ITEMS[0], text) for text in texts])


@pytest.fixture(scope="module", params=[("t5", "packed"), ("llama", "packed"), ("llama", "general")])
def backend(request, tmp_path_factory):
    family, name = request.param
    folder = tmp_path_factory.mktemp(family)
    save_tiny(folder, tiny_config(family))
    return load_model(ModelSpec(name=str(folder), backend=name, precision="fp32"), folder)


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("classifier"), "bert")


def masked_model(folder, family):
    save_encoder(folder, family, transformers.AutoModelForMaskedLM)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.mask_token = "<unk>"
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_the_best_of_independent_draws_is_kept_whatever_the_batch(backend, classifier):
    knobs = {"noise": 0.1} if backend.has_encoder else {}
    best = {"count": 3, "classifier": classifier, "label": "entailment"}
    systems = {
        "plain": recipe(**knobs),
        "one": recipe(best_of=best | {"count": 1}, **knobs),
        "best": recipe(best_of=best, **knobs),
    }
    pipeline = Pipeline(backend, systems, 5, CandidateScorer())
    pipeline.check(SEGMENTS)
    made = pipeline.generate(ITEMS, runs=2, traced=True)
    without = Pipeline(backend, {"plain": systems["plain"]}, 5).generate(ITEMS, runs=2)
    one_by_one = replace(pipeline, systems={"best": systems["best"]}).generate(ITEMS, runs=2, batch_size=1)

    model = transformers.AutoModelForSequenceClassification.from_pretrained(classifier)
    tokenizer = transformers.AutoTokenizer.from_pretrained(classifier)

    def probability(text):
        return model(**tokenizer(text, return_tensors="pt")).logits.softmax(-1)[0, 1].item() if text.strip() else -1

    drawn = []
    for (item_id, _, run), plain in without.items():
        batch = Batch([item for item in ITEMS if item.item_id == item_id], [systems["plain"]], 5)
        texts = [backend.generate(batch, [Slot(0, 0, run, draw)])[0].text for draw in range(3)]
        assert texts[0] == plain.text == made[item_id, "plain", run].text == made[item_id, "one", run].text
        assert made[item_id, "best", run].text == one_by_one[item_id, "best", run].text == max(texts, key=probability)
        assert made[item_id, "best", run].trace
        drawn += texts
    assert len(set(drawn)) == 18
    assert not pipeline.surprisal([replace(ITEMS[0], reference="Hi")], [ResponseKey("c0", "best", 1)])


def test_a_knob_that_is_off_is_not_stored():
    assert recipe(best_of=LONGEST | {"count": 1}) == recipe() and "best_of" not in recipe().model_dump()


@given(st.lists(st.none() | st.integers(0, 3), min_size=1, max_size=6), st.sampled_from(["highest", "lowest"]))
def test_the_winner_is_the_earliest_of_the_best_that_have_a_score(found, keep):
    sign = -1 if keep == "highest" else 1
    ranked = sorted((score is None, sign * (score or 0), place) for place, score in enumerate(found))
    assert Selection(count=2, by="length", keep=keep).winner(found) == ranked[0][2]


@pytest.mark.parametrize(
    ("keys", "texts", "best"),
    [
        ({"by": "length", "keep": "lowest"}, ["", " ", "one two", "one", "two"], 3),
        ({"by": "length", "keep": "highest"}, ["", ""], 0),
        ({"by": "act_wh", "keep": "lowest"}, ["什么", "What is it?"], 1),  # the rules score no Chinese
        ({"by": "rouge_k", "keep": "highest"}, ["a cat", "0 is a number", "a number"], 1),
    ],
)
def test_a_metric_chooses_and_an_empty_or_unscorable_text_loses(keys, texts, best):
    assert winners([Contest(selection(**keys), ITEMS[0], texts)], CandidateScorer()) == [best]


def test_a_metrics_own_options_and_good_end_are_fixed_into_the_recipe():
    options = Options(source="history", entailment_model="nli", language="de")
    fixed = completed(recipe(best_of={"count": 2, "by": "faithful_k"}), options, ["history"]).model_dump()["best_of"]
    assert fixed["options"] == {"source": "history", "entailment_model": "nli"}
    assert (fixed["keep"], fixed["turns"]) == ("highest", ["history"])


@pytest.mark.parametrize("family", ["roberta", "distilbert"])
def test_a_masked_model_gives_the_mean_log_probability_of_each_token_when_it_is_hidden(tmp_path, family):
    folder = masked_model(tmp_path, family)
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder)
    expected = []
    for text in TEXTS:
        ids = transformers.AutoTokenizer.from_pretrained(folder)(text)["input_ids"]
        each = []
        for place in range(1, len(ids) - 1):
            hidden = torch.tensor([[*ids[:place], 3, *ids[place + 1 :]]])
            each.append(model(hidden).logits[0, place].log_softmax(-1)[ids[place]].item())
        expected.append(sum(each) / len(each))
    assert scores(masked_lm=folder) == pytest.approx(expected, abs=1e-4)
    assert scores(["long " * 30], masked_lm=folder)[0] < 0  # past the window


def test_a_reward_model_on_a_decoder_with_no_padding_token_gives_its_own_output(tmp_path):
    torch.manual_seed(0)
    config = tiny_config("llama", num_labels=1, pad_token_id=None)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(tmp_path)
    byte_tokenizer().save_pretrained(tmp_path)
    expected = [model(torch.tensor([byte_tokenizer().encode(text)])).logits.item() for text in TEXTS]
    assert scores(classifier=str(tmp_path), label="LABEL_0") == pytest.approx(expected, abs=1e-4)


class Willing:
    def check(self, recipe, segments):
        """It takes every recipe."""


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"best_of": {"count": 2, "by": "bleu_r"}}, "bleu_r needs the human response"),
        ({"best_of": {"count": 2, "by": "ppl_r"}}, "ppl_r needs the human response"),
        ({"best_of": {"count": 2, "by": "distinct_1"}}, "several responses together"),
        ({"best_of": {"count": 2, "by": "human_like"}}, "several responses together"),
        ({"best_of": {"count": 2, "by": "lenght"}}, "unknown metric 'lenght'.*'length'"),
        ({"best_of": {"count": 2, "by": "length"}}, "length has no good end"),
        ({"best_of": {"count": 2, "by": "faithful_k"}}, "the segment 'knowledge', which the data lacks"),
        ({"best_of": LONGEST, "decoding": {"temperature": 0}}, "all candidates are equal"),
        ({"best_of": LONGEST, "decoding": {"beams": 2}}, "all candidates are equal"),
        ({"best_of": LONGEST | {"masked_lm": "roberta-base"}}, "give one of"),
    ],
)
def test_what_cannot_choose_is_refused(keys, words):
    with pytest.raises(UserError, match=words):
        system = recipe(**keys).model_copy(update={"model": ModelSpec(name="model")})
        Pipeline(Willing(), {"s": system}, 0, CandidateScorer()).check(["history"])


def test_a_model_of_the_wrong_kind_an_unknown_label_and_missing_weights_are_refused(tmp_path, classifier):
    def refusal(**keys):
        with pytest.raises(UserError) as caught:
            Pipeline(Willing(), {"s": recipe(best_of={"count": 2, **keys})}, 0, CandidateScorer()).check(SEGMENTS)
        return str(caught.value)

    labels = "Its labels are neutral, ENTAILMENT, contradiction."
    assert f"no label 'good'. {labels}" in refusal(classifier=classifier, label="good")
    assert labels in refusal(classifier=classifier)
    assert "BertForSequenceClassification, and no masked language model" in refusal(masked_lm=classifier)
    folder = masked_model(tmp_path, "bert")
    assert "BertForMaskedLM, and no sequence classifier" in refusal(classifier=folder, label="neutral")
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace("ForMaskedLM", "ForSequenceClassification"))
    assert "lacks weights" in refusal(classifier=folder, label="neutral")
    (tmp_path / "model.safetensors").unlink()
    assert "has no weights" in refusal(classifier=folder, label="neutral")


def test_candidates_count_towards_the_limit_of_a_context():
    with pytest.raises(ValueError, match="2,004 samples"):
        expand([SystemSpec(name="s", best_of=LONGEST)], runs=501)
