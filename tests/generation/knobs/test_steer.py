from functools import cache

import pytest
import torch

from knoblab_core.errors import UserError
from knoblab_generation import recipes
from knoblab_generation.backends.checkpoint import pin
from knoblab_generation.backends.general.model import GeneralModel
from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.packed.model import Model
from knoblab_generation.backends.shared.backend import LocalBackend
from knoblab_generation.backends.shared.model import PROBE, Draw, GivenText
from knoblab_generation.knobs.effects import Effects
from knoblab_generation.settings import Decoding
from knoblab_generation.spec import ModelSpec, SystemSpec
from tests.generation.reference import CONTEXTS, assert_close, effects, greedy, recipe
from tests.generation.tiny import save_tiny, tiny_config

STEER = {"toward": ["Why so?", "Why not?", "Who?"], "away": ["So it is.", "No."], "strength": 2}
THREE_LAYERS = {
    "llama": {"num_hidden_layers": 3},
    "t5": {"num_decoder_layers": 3},
    "bart": {"decoder_layers": 3},
    "lfm2": {"num_hidden_layers": 3, "layer_types": ["full_attention", "conv", "conv"], "block_ff_dim": 48},
}
LAYERS_OF = {"llama": "model.layers", "lfm2": "model.layers", "t5": "decoder.block", "bart": "model.decoder.layers"}
MIDDLE = 1


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    @cache
    def open_tiny(family, backend):
        folder = tmp_path_factory.mktemp(family)
        theirs = save_tiny(folder, tiny_config(family, **THREE_LAYERS[family]), forced_bos_token_id=3)
        model = backend(pin(str(folder)), "fp32", torch.device("cpu"))
        return model, Plain(model, theirs)

    return open_tiny


def prompts_of(model):
    return [Prompt(model.layout().encode(model.tokenizer, context)) for context in CONTEXTS]


class Plain:
    """Steering on transformers' own pass over a whole text."""

    def __init__(self, model, theirs):
        self.model, self.theirs = model, theirs

    @torch.no_grad()
    def read(self, prompt, reply, layer, hook):
        inputs = {"input_ids": prompt + reply}
        if self.model.start:
            inputs = {"input_ids": prompt, "decoder_input_ids": self.model.start + reply}
        layers = self.theirs.get_submodule(LAYERS_OF[self.model.family])
        with layers[layer].register_forward_hook(lambda _, __, out: hook((out[0] if type(out) is tuple else out)[0])):
            return self.theirs(**{key: torch.tensor([ids]) for key, ids in inputs.items()}, use_cache=False).logits[0]

    def tokens(self, text):
        return self.model.tokenizer(text if self.model.start else f" {text}", add_special_tokens=False)["input_ids"]

    def mean(self, texts, layer):
        prompt = self.model.layout().encode(self.model.tokenizer, PROBE).ids
        seen, means = [], []
        for reply in map(self.tokens, texts):
            self.read(prompt, reply, layer, seen.append)
            means.append(seen.pop()[-len(reply) :].mean(0))
        return torch.stack(means).mean(0)

    def logits(self, prompt, written, layer=MIDDLE):
        """Those that chose each written token."""
        shift = STEER["strength"] * (self.mean(STEER["toward"], layer) - self.mean(STEER["away"], layer))

        def move(states):
            states[-len(written) :] += shift

        return self.read(prompt.tokens.ids, written[:-1], layer, move)[-len(written) :]


@pytest.mark.parametrize(
    ("family", "backend"),
    [
        ("llama", Model),
        ("t5", Model),
        ("bart", Model),
        ("llama", GeneralModel),
        ("t5", GeneralModel),
        ("lfm2", GeneralModel),
    ],
)
def test_each_new_tokens_state_is_moved_and_only_for_its_system(opened, family, backend):
    model, plain = opened(family, backend)
    prompts = prompts_of(model)
    systems = [Effects(), effects(model, steer=STEER), effects(model, steer=STEER | {"layer": 2})]
    written, logits = greedy(model, prompts, systems, [(0, 0), (0, 1), (1, 2)])
    assert_close(logits[1], plain.logits(prompts[0], logits[1].argmax(-1).tolist()))
    assert_close(logits[2], plain.logits(prompts[1], logits[2].argmax(-1).tolist(), layer=2))
    alone, alone_logits = greedy(model, prompts, [Effects()], [(0, 0)])
    assert written[0] == alone[0]
    assert_close(logits[0], alone_logits[0])
    assert (logits[0][0] - logits[1][0]).abs().max() > 0.05


def test_prompts_with_one_response_each_are_steered_too(opened):
    model, plain = opened("llama", Model)
    prompts = prompts_of(model)
    _, logits = greedy(model, prompts, [Effects(), effects(model, steer=STEER)], [(0, 0), (1, 1), (2, 0)])
    assert_close(logits[1], plain.logits(prompts[1], logits[1].argmax(-1).tolist()))


def test_surprisal_is_that_under_steering(opened):
    model, plain = opened("t5", Model)
    prompts = prompts_of(model)
    [found] = model.surprisal(prompts, [effects(model, steer=STEER)], [GivenText(0, 0, "Yes.")])
    target = plain.tokens("Yes.") + model.ends[:1]
    expected = torch.nn.functional.cross_entropy(
        plain.logits(prompts[0], target), torch.tensor(target), reduction="sum"
    )
    assert found.nats == pytest.approx(float(expected), abs=1e-3)


def test_beams_equal_those_of_transformers_with_the_same_shift(opened):
    model, plain = opened("llama", GeneralModel)
    prompts = prompts_of(model)
    decoding = Decoding(temperature=0, max_new_tokens=6, beams=3)
    systems = [Effects(), effects(model, steer=STEER)]
    unsteered, steered = model.write(prompts, systems, [Draw(0, 0, 0), Draw(0, 1, 0)], decoding, traced=False)

    shift = STEER["strength"] * (plain.mean(STEER["toward"], MIDDLE) - plain.mean(STEER["away"], MIDDLE))

    def move(_module, _arguments, states):
        states[:, -1] += shift

    ids = torch.tensor([prompts[0].tokens.ids])
    with plain.theirs.model.layers[MIDDLE].register_forward_hook(move):
        [row] = plain.theirs.generate(
            ids, num_beams=3, max_new_tokens=6, eos_token_id=model.ends, forced_bos_token_id=None
        ).tolist()
    assert steered.ids == [token for token in row[ids.shape[1] :] if token not in model.ends]
    assert steered.ids != unsteered.ids


def test_a_mean_is_computed_once_and_does_not_depend_on_batches(opened, monkeypatch):
    model, plain = opened("t5", Model)
    monkeypatch.setattr(model.decode, "batch_tokens", 1)
    mean = LocalBackend(model).mean_state(STEER["toward"], 0)
    torch.testing.assert_close(mean, plain.mean(STEER["toward"], 0), atol=1e-4, rtol=1e-4)
    assert LocalBackend(model).mean_state(list(STEER["toward"]), 0) is mean


def test_it_is_off_at_strength_0_and_not_stored_when_absent(opened):
    model, _ = opened("t5", Model)
    assert effects(model, steer=STEER | {"strength": 0}) == effects(model)
    assert "steer" not in recipe().model_dump()


def test_a_hybrids_layers_all_count_and_one_beyond_them_is_refused(opened):
    backend = LocalBackend(opened("lfm2", GeneralModel)[0])
    backend.check(recipe(steer=STEER | {"layer": 2}), ["history", "knowledge"])
    with pytest.raises(UserError, match="numbered from 0 to 2, so none is 3"):
        backend.check(recipe(steer=STEER | {"layer": 3}), ["history", "knowledge"])


def resolved(files, **keys):
    system = SystemSpec.from_dict({"name": "s", **keys}, "systems")
    return recipes.resolve(system, ModelSpec(name="m"), Decoding(), 0, files.__getitem__).steer


def test_a_bare_word_is_a_preset_and_anything_else_a_file():
    files = {
        "questions": b"Never read.",
        "./questions": b"Mine?",
        "questions.txt": "B?\r\n\r\n A? \r\nB?".encode("utf-16"),
    }
    by_default = resolved(files, steer={"toward": "questions"})
    assert [phrase[-1] for phrase in by_default.toward] == ["?"] * 28
    assert [phrase[-1] for phrase in by_default.away] == ["."] * 28
    own = resolved(files, steer={"toward": "questions.txt", "away": "./questions"})
    assert (own.toward, own.away) == (["A?", "B?"], ["Mine?"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"steer": {"toward": "question"}}, "unknown preset 'question'.*'./question'"),
        ({"steer": {"toward": "statements"}}, "both 'statements'"),
        ({"steer": {"toward": "a.txt", "away": "b.txt"}}, "have the same phrases"),
        ({"steer": {"toward": "empty.txt"}}, "empty.txt: has no phrases"),
        ({"steer": {"toward": "long.txt"}}, "has 1,001 phrases"),
        ({"control": {"preset": "statements"}}, "unknown preset 'statements'"),
    ],
)
def test_sides_that_give_no_direction_are_refused(keys, message):
    long = "\n".join(map(str, range(1001))).encode()
    with pytest.raises(UserError, match=message):
        resolved({"a.txt": b"A\nB", "b.txt": b"B\nA\n", "empty.txt": b" \n", "long.txt": long}, **keys)
