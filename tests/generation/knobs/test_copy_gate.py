import pytest
import torch

from knoblab_generation.backends import open_backend
from knoblab_generation.backends.checkpoint import pin
from knoblab_generation.backends.local import Prompt
from knoblab_generation.prompts.templates import Template
from knoblab_generation.prompts.wording import Wording
from tests.generation.reference import assert_close, effects, greedy
from tests.generation.tiny import save_tiny, tiny_config

SLIDING, FULL = "sliding_attention", "full_attention"


def with_copies(logits, attention, tokens, gate):
    """`attention` is [steps, tokens]."""
    inside = attention * torch.tensor([label == "knowledge" for label in tokens.labels])
    expected = logits.softmax(-1)
    for probabilities, weights in zip(expected, inside, strict=True):
        if weights.sum() > 0:
            probabilities *= 1 - gate
            for token, weight in zip(tokens.ids, weights, strict=True):
                probabilities[token] += gate * weight / weights.sum()
    return expected.log()


def test_with_an_encoder_the_copy_gate_follows_the_last_layer(model, reference, prompts):
    if not model.network.encoder:
        pytest.skip("tiny models of more kinds are tried below")
    tokens = prompts[1].tokens
    (written,), (ours,) = greedy(model, [prompts[1]], [effects(model, copy_gate={"knowledge": 0.3})], [(0, 0)])
    logits = reference.logits(tokens, written, lambda label, step: 1)
    assert_close(ours, with_copies(logits, reference.last[0].mean(0)[-len(written) :], tokens, 0.3))


@pytest.mark.parametrize(
    ("family", "backend", "changes", "upper_half"),
    [
        ("llama", "packed", {"num_hidden_layers": 3}, slice(1, 3)),
        ("mistral", "packed", {}, slice(1, 2)),  # whose window leaves the segment behind
        ("gemma2", "general", {"num_hidden_layers": 4, "layer_types": [SLIDING, FULL, FULL, SLIDING]}, slice(2, 4)),
        ("lfm2", "general", {"num_hidden_layers": 4, "layer_types": [FULL, FULL, FULL, "conv"]}, slice(1, 3)),
    ],
)
def test_without_an_encoder_it_follows_the_upper_layers_and_skips_punctuation(
    tmp_path, family, backend, changes, upper_half
):
    theirs = save_tiny(tmp_path, tiny_config(family, **changes))
    model = open_backend(pin(str(tmp_path)), "fp32", torch.device("cpu"), backend=backend).model
    layout = Template(Wording("Say {knowledge}:"), 500)
    prompts = [Prompt(layout.encode(model.tokenizer, {"knowledge": text})) for text in ("owls", "tea, from 中.")]
    systems = [effects(model, copy_gate={"knowledge": 0.3}), effects(model, copy_gate={"knowledge": 0}), effects(model)]
    written, logits = greedy(model, prompts, systems, [(0, 0), (1, 0), (1, 1), (1, 2)])

    for prompt, response, ours in zip(prompts, written, logits, strict=False):
        ids = prompt.tokens.ids
        with torch.no_grad():
            output = theirs(torch.tensor([ids + response[:-1]]), output_attentions=True)
        attention = torch.cat(output.attentions[upper_half]).mean((0, 1))[len(ids) - 1 :, : len(ids)]
        attention[:, torch.isin(torch.tensor(ids), torch.tensor(model.tokenizer(", .")["input_ids"]))] = 0
        assert_close(ours, with_copies(output.logits[0, len(ids) - 1 :], attention, prompt.tokens, 0.3))
    [alone], _ = greedy(model, prompts[1:], systems[2:], [(0, 0)])
    assert written[2] == written[3] == alone
