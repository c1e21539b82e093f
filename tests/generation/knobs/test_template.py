import re
import string

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from knoblab_core.errors import UserError
from knoblab_generation.backends.checkpoint import pin
from knoblab_generation.backends.general.model import GeneralModel
from knoblab_generation.backends.packed.model import Model
from knoblab_generation.backends.shared.backend import LocalBackend
from knoblab_generation.data.contexts import Item
from knoblab_generation.pipeline import Pipeline, ResponseKey
from knoblab_generation.spec import Recipe
from tests.generation.reference import CONTEXTS, effects
from tests.generation.tiny import SPECIAL, save_tiny, tiny_config

ITEMS = [Item(str(number), context, reference="I like tea.") for number, context in enumerate(CONTEXTS)]
WORDS = ["I", "like", "tea", "because", "Do", "you", "it", "is"]


def sentencepiece_tokenizer():
    pieces = [*SPECIAL.values(), "▁", *(f"▁{word}" for word in WORDS), *string.ascii_letters, *"0123.,?!:\"'()-"]
    pieces += ["▁(", "▁-", '▁"', "...", '."', "▁3."]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """By family: transformers' own model, and that on each back end. T5 has SentencePiece, and GPT-2 bytes."""
    found = {}
    for family, tokenizer in {"t5": sentencepiece_tokenizer(), "gpt2": None}.items():
        folder = tmp_path_factory.mktemp(family)
        plain = save_tiny(folder, tiny_config(family), tokenizer=tokenizer)
        loaded = [kind(pin(str(folder)), "fp32", torch.device("cpu")) for kind in (Model, GeneralModel)]
        found[family] = (plain, *loaded)
    return found


def system(decoding=None, **knobs):
    return Recipe(model={"name": "m", "prompt": "{knowledge} Say:"}, decoding=decoding or {}, **knobs)


def generate(model, runs=1, **systems):
    pipeline = Pipeline(LocalBackend(model), systems, seed=0)
    pipeline.check(["history", "knowledge"])
    return pipeline.generate(ITEMS, runs)


def assert_fills(template, text):
    """Each gap has a word, and no space at its ends. Nor has it punctuation where that of the fixed text follows."""
    pattern, *rest = template.split("{}")
    pattern = re.escape(pattern)
    for fixed in rest:
        not_last = r"\s.,?!:" if fixed.lstrip().startswith((".", ",", "?", "-")) else r"\s"
        pattern += rf"(?![\s.,?!:]).*\w.*(?<![{not_last}]){re.escape(fixed)}"
    assert re.fullmatch(pattern, text), text
    assert "  " not in text


BEFORE = st.sampled_from(["", "I like ", "Do you, ", 'it is "', "(", "un"])
BETWEEN = st.sampled_from([" because ", ", ", ". I ", " Do you ", " - ", '" is ', " 3 "])
AFTER = st.sampled_from(["", "?", ".", ", is it?", " Do you?", ")", "s"])
DECODINGS = st.sampled_from(
    [
        {"temperature": 30, "top_p": 1},
        {"temperature": 30, "no_repeat_ngram": 1, "repetition_penalty": 2},
        {"temperature": 0},
        {"temperature": 0, "beams": 3, "no_repeat_ngram": 2},
    ]
)


@pytest.mark.parametrize("family", ["t5", "gpt2"])
@settings(max_examples=12, deadline=None, derandomize=True)
@given(before=BEFORE, between=st.lists(BETWEEN, max_size=2), after=AFTER, decoding=DECODINGS, spare=st.integers(0, 12))
def test_every_response_matches_its_template(tiny, family, before, between, after, decoding, spare):
    _, packed, general = tiny[family]
    template = "{}".join([before, *between, after])
    decoding = decoding | {"max_new_tokens": effects(packed, template=template).constraint.fewest_tokens(0) + spare}
    made = generate(general if "beams" in decoding else packed, runs=3, own=system(decoding, template=template))
    for response in made.values():
        assert_fills(template, response.text)


def follow(model, template, wishes, max_tokens=30):
    """The response of a model that wants each of these pieces in turn, where it has a choice, and then to end."""
    constraint = effects(model, template=template).constraint
    wishes = model.tokenizer.convert_tokens_to_ids(wishes)
    written = []
    while len(written) < max_tokens:
        logits = torch.full([260], -20.0)
        logits[model.tokenizer.convert_tokens_to_ids("▁it")] = -5  # its second choice
        logits[wishes[0] if wishes else model.ends[0]] = 0
        constraint.restrict(logits, written, max_tokens)
        if logits.isfinite().sum() > 1:
            wishes = wishes[1:]
        if logits.argmax() in model.ends:
            break
        written.append(int(logits.argmax()))
    dropped, cut_short = constraint.finish(written, max_tokens)
    return model.tokenizer.decode([token for step, token in enumerate(written) if step not in dropped]), cut_short


@pytest.mark.parametrize(
    ("template", "wishes", "expected"),
    [
        ("Do you {}?", "▁like ▁tea ? ▁is", "Do you like tea?"),  # it draws the start of the fixed text
        ("Do you {}?", "▁like ▁tea </s>", "Do you like tea?"),
        ("Do you {}?", "▁like ▁tea . ▁I", "Do you like tea?"),
        ("Do you {}?", "</s>", "Do you it?"),  # a gap needs a word
        ("Do you {}?", "▁like , ? ?", "Do you like, it?"),
        ("I like {} because {}", "▁tea . ▁it . ▁I", "I like tea because it. I"),
        ("Do you {}?", "▁like ▁ 1 . 2 ▁tea .", "Do you like 1.2 tea?"),  # what follows a number's point decides
        ("Do you {}?", "▁like ▁ 1 . ▁I", "Do you like 1?"),
        ("I {}.", "▁like ▁ 1 . 2 . ▁I", "I like 1.2."),
        ("{}, is it?", "▁ 1 , 2 , ▁tea", "1,2, is it?"),
        ("Do you {}?", "▁like ▁ U . S . ▁tea .", "Do you like U.S. tea?"),
        ("{} Do you?", "▁I ▁like ▁tea . ▁it", "I like tea. Do you?"),
        ("{} Do you?", "▁it ▁is ▁3. 2 ! ▁I", "it is 3.2! Do you?"),
        ('"{}" is {}.', "t e a ... ▁tea ▁is", '"tea" is tea is.'),
    ],
)
def test_a_gap_ends_by_the_stated_rule(tiny, template, wishes, expected):
    assert follow(tiny["t5"][1], template, wishes.split()) == (expected, False)


def test_a_gap_that_runs_out_of_room_counts_as_cut_off(tiny):
    # 8 tokens: "I", " because" and "." are 3, and 2 are kept for the second gap, which takes only one of them.
    wishes = ["▁like", "▁tea", "▁is", "▁you", "."]
    assert follow(tiny["t5"][1], "I {} because {}.", wishes, max_tokens=8) == ("I like tea is because you.", True)


def test_the_gap_is_what_transformers_writes_after_the_fixed_words(tiny):
    plain, *loaded = tiny["t5"]
    tokenizer = loaded[0].tokenizer
    recipe = system({"temperature": 0, "max_new_tokens": 10}, template="I like {}")
    prompt = loaded[0].layout(recipe).encode(tokenizer, CONTEXTS[0]).ids
    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    written = [plain.config.decoder_start_token_id, *tokenizer("I like")["input_ids"]]
    for step in range(8):
        logits = plain(input_ids=torch.tensor([prompt]), decoder_input_ids=torch.tensor([written])).logits[0, -1]
        allowed = [token for token in range(len(SPECIAL), len(pieces)) if step or pieces[token][1:] in WORDS]
        written.append(max(allowed, key=lambda token: logits[token]))
    for model in loaded:
        assert generate(model, own=recipe)["0", "own", 1].text == tokenizer.decode(written[1:])


@pytest.mark.parametrize("family", ["t5", "gpt2"])
def test_both_back_ends_agree_and_other_systems_are_untouched(tiny, family):
    _, packed, general = tiny[family]
    decoding = {"max_new_tokens": 14, "temperature": 5}
    systems = {"off": system(decoding), "on": system(decoding, template="I {}?")}
    together = generate(packed, runs=2, **systems)
    assert generate(general, runs=2, **systems) == together
    assert generate(packed, runs=2, off=systems["off"]).items() <= together.items()
    assert "template" not in systems["off"].model_dump()


def test_the_copy_gate_acts_within_the_gaps(tiny):
    recipe = system({"temperature": 0, "max_new_tokens": 8}, template="I like {}?", copy_gate={"knowledge": 0.99})
    for key, response in generate(tiny["t5"][1], own=recipe).items():
        assert_fills("I like {}?", response.text)
        assert set(response.text[len("I like ") : -1]) <= set(CONTEXTS[int(key.item_id)]["knowledge"])


def test_the_human_response_has_no_perplexity_under_a_template(tiny):
    pipeline = Pipeline(LocalBackend(tiny["t5"][1]), {"on": system(template="I {}"), "off": system()}, seed=0)
    wanted = {ResponseKey("0", name, 1) for name in ("on", "off")}
    assert list(pipeline.surprisal(ITEMS, wanted)) == [("0", "off", 1)]


def test_doubled_braces_are_text(tiny):
    made = generate(tiny["gpt2"][1], own=system({"max_new_tokens": 10}, template="{{{}}}"))
    assert all(re.fullmatch(r"\{.+\}", response.text) for response in made.values())


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("Hello", "needs a gap"),
        ("", "needs a gap"),
        ("I like {topic}", "nothing inside"),
        ("{} {}", "between them"),
        ("I  like {}", "single spaces"),
        ("I like\n{}", "one line"),
    ],
)
def test_a_malformed_template_is_refused(template, words):
    with pytest.raises(ValidationError, match=words):
        system(template=template)


def test_fixed_words_that_cannot_be_written_or_do_not_fit_are_refused(tiny):
    model = tiny["t5"][1]
    with pytest.raises(UserError, match=r"System 'own'.*cannot write the template's 'чай'"):
        generate(model, own=system(template="I {} чай"))
    with pytest.raises(UserError, match=r"at least 5 tokens, and decoding\.max_new_tokens is 4"):
        generate(model, own=system({"max_new_tokens": 4}, template="I like {}?"))
