"""Passages in a prompt, and weights on them."""

import pytest
import torch

from knoblab_core.errors import UserError
from knoblab_generation import recipes
from knoblab_generation.backends import open_backend
from knoblab_generation.backends.checkpoint import pin
from knoblab_generation.backends.local import Prompt
from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.copy_gate import MixInCopies
from knoblab_generation.knobs.effects import InputAttention
from knoblab_generation.prompts.templates import Template
from knoblab_generation.prompts.wording import Wording
from knoblab_generation.spec import SystemSpec
from tests.generation.reference import Reference, assert_close, effects, greedy, recipe
from tests.generation.tiny import byte_tokenizer, save_tiny, tiny_config

WORDING = Wording("{sources}\nQ: {question}", passages=("sources",))
CONTEXT = {
    "sources": ["Owls hoot.", "Cats purr a lot, mostly when they are fed.", "Dogs bark."],
    "question": "Who purrs?",
}


def texts_by_label(max_tokens):
    tokenizer = byte_tokenizer()
    tokens = Template(WORDING, max_tokens).encode(tokenizer, CONTEXT)
    ids = {label: [] for label in tokens.labels}
    for token, label in zip(tokens.ids, tokens.labels, strict=True):
        ids[label].append(token)
    return {label: tokenizer.decode(own) for label, own in ids.items()}


def test_passages_are_numbered_and_each_has_its_label():
    assert WORDING.shown(CONTEXT | {"sources": ["A.", "", "C."]}) == "[1] A.\n[2]\n[3] C.\nQ: Who purrs?"
    assert texts_by_label(500)["sources.2"] == "[2] Cats purr a lot, mostly when they are fed.\n"


def test_passages_give_way_as_one_segment_and_each_keeps_its_start():
    # A token is a byte. Of 38, the prompt takes 4 and the question 10, which leaves 8 for each passage.
    assert texts_by_label(38) == {
        "sources.1": "[1] Owls",
        "sources.2": "[2] Cats",
        "sources.3": "[3] Dogs",
        "prompt": "\nQ: ",
        "question": "Who purrs?",
    }


@pytest.mark.parametrize("backend", ["packed", "general"])
@pytest.mark.parametrize("family", ["bart", "llama"])
def test_a_passage_has_its_own_weight_times_its_segments(tmp_path, family, backend):
    save_tiny(tmp_path, tiny_config(family))
    model = open_backend(pin(str(tmp_path)), "fp32", torch.device("cpu"), backend=backend).model
    prompt = Prompt(Template(WORDING, 500).encode(model.tokenizer, CONTEXT | {"question": "Who"}))
    system = effects(model, bias={"sources": 2, "sources.2": 5, "sources.3": 0})
    [written], [logits] = greedy(model, [prompt], [system], [(0, 0)])
    weights = {"sources.1": 2, "sources.2": 10, "sources.3": 0}
    reference = Reference(model.source, model.network.start)
    assert_close(logits, reference.logits(prompt.tokens, written, lambda label, _: weights.get(label, 1)))


def test_the_copy_gate_copies_from_every_passage():
    attention = InputAttention(
        weights=torch.tensor([[0.6, 0.1, 0.3]]),
        token_ids=torch.tensor([[0, 1, 2]]),
        labels=torch.tensor([[0, 1, 2]]),
        segments=["prompt", "sources.1", "sources.2"],
    )
    mixed = MixInCopies("sources", 0.5)(torch.zeros(1, 4), attention).exp()
    torch.testing.assert_close(mixed, torch.tensor([[0.125, 0.25, 0.5, 0.125]]))  # half of 1/4, and half of 0, 1/4, 3/4


def test_a_passage_is_named_with_or_without_quotation_marks_and_can_be_swept():
    assert SystemSpec.from_toml('name = "a"\nbias = { sources.2 = 5 }', "").bias == {"sources.2": 5}
    swept = SystemSpec.from_toml('name = "a"\nbias = { sources = 2 }\nsweep = { bias.sources.2 = [3] }', "")
    assert swept.expand()[0][0].bias == {"sources": 2, "sources.2": 3}
    with pytest.raises(UserError, match="numbered from 1"):
        SystemSpec.from_toml('name = "a"\nbias = { sources.0 = 5 }', "")


@pytest.mark.parametrize(
    ("label", "message"), [("sources.4", "no context has more than 3"), ("question.1", "no passages in 'question'")]
)
def test_a_bias_on_a_passage_that_is_not_there_is_refused(label, message):
    with pytest.raises(UserError, match=message):
        recipes.check_contexts("a", recipe(bias={label: 2}, passages=["sources"]), [Item("1", CONTEXT)])


def test_a_system_without_passages_stores_what_it_did_before():
    assert "passages" not in recipe().model_dump()
