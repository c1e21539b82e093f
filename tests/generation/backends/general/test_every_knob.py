"""The general back end beside the packed engine, which shares none of its attention and is held to the reference."""

import pytest
import torch

from knoblab_generation.backends import open_backend
from knoblab_generation.backends.checkpoint import pin
from knoblab_generation.data.contexts import Item
from knoblab_generation.pipeline import Pipeline, ResponseKey
from knoblab_generation.spec import Recipe
from tests.generation.reference import CONTEXTS, RAMP
from tests.generation.tiny import save_tiny, tiny_config

ITEMS = [Item(f"c{number}", context, "Yes, I do.") for number, context in enumerate(CONTEXTS)]
CODE = {"phrases": ["Do you like it?", "Why?"], "bias": 5, "steps": 3}
KNOBS = {
    "none": {},
    "ramp": {"bias": RAMP},
    "some heads": {"bias": RAMP, "layers": [1], "heads": [0, 3]},
    "masked": {"bias": {"knowledge": 0, "history": 0, "prompt": 0}},
    "copy gate": {"copy_gate": {"knowledge": 0.3}},
    "code": {"control": CODE},
    "short code in one layer": {"control": CODE | {"length": 3}, "layers": [0]},
    "only a code": {"control": CODE, "bias": {"knowledge": 0, "history": 0, "prompt": 0}},
}
ENCODER_KNOBS = {
    "noise": {"noise": 0.5},
    "all": {"noise": 0.2, "copy_gate": {"history": 0.5}, "control": CODE, "bias": RAMP, "heads": [1]},
}


def pipeline(source, backend, precision="fp32"):
    opened = open_backend(source, precision, torch.device("cpu"), backend=backend)
    knobs = KNOBS | ENCODER_KNOBS if opened.has_encoder else KNOBS
    shared = {"model": {"name": "m", "prompt": "Say {knowledge} to {history}:"}, "decoding": {"max_new_tokens": 6}}
    systems = {name: Recipe(**shared, **own, prompt_format=2) for name, own in knobs.items()}
    systems["stored"] = Recipe(**shared, prompt_format=1)
    return Pipeline(opened, systems, seed=0)


def nats_a_token(own):
    keys = [ResponseKey(item.item_id, system, 1) for item in ITEMS for system in own.systems]
    return {key: loss.nats / loss.tokens for key, loss in own.surprisal(ITEMS, keys).items()}


@pytest.fixture(scope="module", params=["bart", "t5", "gpt2", "llama"])
def source(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    changes = {"forced_bos_token_id": 7} if request.param == "bart" else {}
    save_tiny(folder, tiny_config(request.param), **changes)
    return pin(str(folder))


@pytest.fixture(scope="module")
def general(source):
    return pipeline(source, "general")


@pytest.fixture(scope="module")
def packed(source):
    return pipeline(source, "packed")


def test_sampled_responses_and_their_traces_equal_the_packed_engines(general, packed):
    ours = general.generate(ITEMS, runs=2, traced=True)
    theirs = packed.generate(ITEMS, runs=2, traced=True)
    assert {key: made.text for key, made in ours.items()} == {key: made.text for key, made in theirs.items()}
    assert len({made.text for made in ours.values()}) > len(ITEMS)
    for key, made in ours.items():
        expected = [(token, pytest.approx(shares, abs=1e-4)) for token, shares in theirs[key].trace]
        assert made.trace == expected, key


def test_perplexity_equals_the_packed_engines(general, packed):
    assert nats_a_token(general) == pytest.approx(nats_a_token(packed), abs=1e-4)


def test_bf16_stays_close_to_fp32(source, general):
    halved = pipeline(source, "general", "bf16")
    assert halved.backend.model.network.attention is general.backend.model.network.attention
    assert nats_a_token(halved) == pytest.approx(nats_a_token(general), abs=0.1)
    assert len(halved.generate(ITEMS[:1], runs=2, traced=True)) == 2 * len(halved.systems)
