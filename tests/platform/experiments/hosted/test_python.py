import pytest

import knoblab
from knoblab_core.errors import UserError
from tests.chat_server import completion, error

CONTEXTS = [{"history": ["Hello."], "knowledge": f"{number} is a number."} for number in range(3)]


def test_generating_again_after_a_fault_asks_only_for_the_rest(lab, monkeypatch):
    monkeypatch.setenv("KNOBLAB_ENDPOINT_LAB_CONCURRENCY", "1")
    lab.reply_in_turn(completion("One"), error(401), completion(None, refusal="No."), completion("Three"))
    model = knoblab.load("big", endpoint="lab", system_message="Be brief.")
    with pytest.raises(UserError, match="401"):
        model.generate(CONTEXTS)
    with pytest.warns(UserWarning, match="1 of 3 responses were refused or empty"):
        responses = model.generate(CONTEXTS)
    assert responses[["response", "answered_by", "input_tokens", "mark"]].to_numpy().tolist() == [
        ["One", "big-2026-05", 30, ""],
        ["No.", "big-2026-05", 30, "refused"],
        ["Three", "big-2026-05", 30, ""],
    ]
    assert len(lab.requests) == 4 and lab.requests[0].body["messages"][0] == {"role": "system", "content": "Be brief."}


def test_knobs_perplexity_and_a_device_are_refused_before_anything_is_asked(lab):
    model = knoblab.load("big", endpoint="lab")
    with pytest.raises(UserError, match="The knob 'bias' needs a local model"):
        model.generate(CONTEXTS, [{"name": "steered", "bias": {"knowledge": 5}}])
    with pytest.raises(UserError, match="no ppl_r for base: a hosted model gives no probabilities"):
        model.generate(CONTEXTS, metrics=["ppl_r"])
    with pytest.raises(UserError, match="device is for local models"):
        knoblab.load("big", endpoint="lab", device="cpu")
    assert not lab.requests
