import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from knoblab_core.errors import UserError
from knoblab_generation import recipes
from knoblab_generation.backends import open_backend
from knoblab_generation.backends.checkpoint import pin
from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.shared.steps import Request
from knoblab_generation.backends.shared.vocabulary import ResponseVocabulary
from knoblab_generation.data.contexts import Item
from knoblab_generation.knobs.entities import EntityBias, EntityMask
from knoblab_generation.knobs.names import names_and_numbers
from knoblab_generation.pipeline import Pipeline
from knoblab_generation.prompts.slots import Slots
from knoblab_generation.prompts.spans import token_spans
from knoblab_generation.prompts.templates import Template
from knoblab_generation.prompts.wording import Wording
from knoblab_generation.spec import Recipe
from tests.generation.reference import Reference, assert_close, effects, recipe
from tests.generation.tiny import byte_tokenizer, save_tiny, tiny_config

TOKENIZER = byte_tokenizer()  # an ASCII text has a token for each character
LAYOUT = Template(Wording("{history} Say {knowledge}:", passages=("knowledge",)), 500)
CONTEXTS = [
    {"history": "In Rome?", "knowledge": ["in Rome, 12 cats", "Owls left Rome"]},
    {"history": "So?", "knowledge": ["with 12"]},
]
ENTITIES = {"segment": "knowledge", "bias": 6, "after_mention": 0.1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Owls hunt. Cats sleep! I nap.\nDogs: Never", []),
        ("Marie Curie left Warsaw in 1891.", ["Marie Curie", "Warsaw", "1891"]),
        ("When Obama met The Beatles, I saw NASA's iPhone", ["Obama", "Beatles", "NASA", "iPhone"]),
        ("It cost 1,000.5, or 3rd, at 3:30 [2].", ["1,000.5", "3rd", "3:30"]),
        ("ask John F. Kennedy, Dr. O'Neil or Jean-Luc", ["John F. Kennedy", "Dr. O'Neil", "Jean-Luc"]),
        ("to Paris, Texas. Then to Paris. Trains go", ["Paris", "Texas"]),
        ("Он жил в Москве", ["Москве"]),
        ("他在2020年去了北京", ["2020"]),
    ],
)
def test_names_and_numbers_are_found_by_capitals_and_digits(text, expected):
    assert names_and_numbers(text) == expected


def marked(context, written="", layout=LAYOUT, tokenizer=TOKENIZER, segment="knowledge"):
    """The text of the tokens that still have the bias."""
    vocabulary = ResponseVocabulary(tokenizer, split=None, ends=[], opening="")
    tokens = layout.encode(tokenizer, context)
    weights = EntityMask(EntityBias(segment=segment), vocabulary)(context, tokens)(vocabulary.tokenize(written))
    return tokenizer.decode([tokens.ids[place] for place in sorted(weights) if weights[place] == 5])


@pytest.mark.parametrize(
    ("written", "left"),
    [
        ("", "RomeRome1New YorkUS"),
        ("Romeo has 12, 1.5 or 1,000 of us [1] in York. New", "RomeRome1New YorkUS"),
        ("Rome", "1New YorkUS"),
        ("new york's 1.", "RomeRomeUS"),
        ("the US", "RomeRome1New York"),
    ],
)
def test_only_a_whole_name_or_number_is_a_mention(written, left):
    assert marked({"history": "Rome", "knowledge": ["Rome, oh Rome has 1", "as New York, US"]}, written) == left


def test_slots_and_cuts_leave_only_the_entities_that_the_model_reads_whole():
    context = {"history": ["to Oslo", "Owls in Bern"], "knowledge": "at Łódź and Warsaw"}
    slots = Slots(knowledge_tokens=19, speakers=("<pad>", "</s>"))
    assert marked(context, layout=slots) == "Łódź"
    assert marked(context, layout=slots, segment="history") == "OsloBern"
    assert marked(context, layout=Template(Wording("{history}"), 19), segment="history") == "Bern"


@pytest.mark.parametrize("name", ["google/flan-t5-small", "distilbert/distilgpt2"])
def test_real_tokenizers_give_the_same_entities(name):
    context = {"history": ["Seen Rome?"], "knowledge": "Marie Curie paid 1,000.5 in Zürich."}
    left = marked(context, "So Marie Curie did", tokenizer=AutoTokenizer.from_pretrained(name))
    assert left.split() == ["1,000.5", "Zürich"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text("aé北🦉 \n", max_size=8))
def test_each_token_lies_in_the_character_that_it_is_a_byte_of(text):
    spans = token_spans(TOKENIZER(text)["input_ids"], TOKENIZER.decode)
    assert spans.starts == [place for place, character in enumerate(text) for _ in character.encode()]


@pytest.fixture(scope="module", params=["bart", "llama"])
def backends(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    save_tiny(folder, tiny_config(request.param))
    open_one = partial(open_backend, pin(str(folder)), "fp32", torch.device("cpu"))
    return {name: open_one(backend=name) for name in ("packed", "general")}


def expected_logits(reference, tokens, written, **limits):
    """With ENTITIES, and a bias of 2 on the first passage."""
    text = TOKENIZER.decode(tokens.ids)
    entity_at = {place: found[0] for found in re.finditer("Rome|12", text) for place in range(*found.span())}

    def weight(place, step):
        if place == "control" or not tokens.labels[place].startswith("knowledge"):
            return 1
        of_passage = 2 if tokens.labels[place] == "knowledge.1" else 1
        if place not in entity_at:
            return of_passage
        is_mentioned = re.search(rf"\b{entity_at[place]}\b", TOKENIZER.decode(written[:step]))
        return of_passage * (0.1 if is_mentioned else 6)

    return reference.logits(replace(tokens, labels=list(range(len(text)))), written, weight, **limits)


@pytest.mark.parametrize("backend", ["packed", "general"])
@pytest.mark.parametrize(
    ("responses", "limits"),
    [
        ([(0, "a Romeo 12"), (0, "a Rome, 123"), (1, "12 a")], {}),
        ([(0, "12 "), (1, "a 12 b")], {"layers": [1], "heads": [0, 3]}),  # one response each: nothing forks
    ],
)
def test_each_response_has_a_mask_of_its_own(backends, backend, responses, limits):
    model = backends[backend].model
    prompts = [Prompt(LAYOUT.encode(TOKENIZER, context), context=context) for context in CONTEXTS]
    system = effects(model, entities=ENTITIES, bias={"knowledge.1": 2}, **limits)
    if model.shape.has_encoder:  # as a control code has, so that the input's columns are shifted
        limits = limits | {"code": torch.linspace(-1, 1, 64).view(2, 32)}
        system.extra_states = limits["code"]
    targets = [TOKENIZER(text)["input_ids"] for _, text in responses]
    logits = [[] for _ in responses]

    def follow(step):
        for request, prefix in zip(step.live, step.prefix, strict=True):
            logits[request].append(step.logits[prefix].clone())
        return np.array([targets[request][step.number] for request in step.live])

    model.decode(prompts, [system], [Request(prompt, 0, len(text)) for prompt, text in responses], follow)
    reference = Reference(model.source, model.start)
    for (prompt, _), target, ours in zip(responses, targets, logits, strict=True):
        assert_close(torch.stack(ours), expected_logits(reference, prompts[prompt].tokens, target, **limits))


@pytest.mark.parametrize(("backend", "decoding"), [("packed", {}), ("general", {"beams": 2, "temperature": 0})])
def test_it_changes_nothing_when_it_is_off_and_shows_in_traces_when_it_is_on(backends, backend, decoding):
    shared = {"model": {"name": "m", "prompt": "Say {knowledge}:"}, "decoding": {"max_new_tokens": 4} | decoding}
    knobs = {"off": None, "neutral": {"segment": "knowledge", "bias": 1}, "on": ENTITIES}
    systems = {name: Recipe(**shared, entities=own, prompt_format=2) for name, own in knobs.items()}
    items = [Item("a", {"knowledge": "in Rome, 12 cats"})]

    def generate(*names):
        pipeline = Pipeline(backends[backend], {name: systems[name] for name in names}, seed=0)
        return {key.system: made for key, made in pipeline.generate(items, runs=1, traced=True).items()}

    together = generate(*systems)
    assert together["off"].text == together["neutral"].text == generate("off")["off"].text
    first_share = {name: made.trace[0][1]["knowledge"] for name, made in together.items()}
    assert first_share["on"] > first_share["off"] == pytest.approx(first_share["neutral"])
    assert "entities" not in systems["off"].model_dump()


def test_it_is_refused_without_any_entity_and_may_be_limited_to_layers():
    system = recipe(entities={"segment": "knowledge"}, layers=[0])
    recipes.refuse_idle_limits("a", system)
    with pytest.raises(UserError, match="System 'a', entities: no context has a name or a number in 'knowledge'"):
        recipes.check_contexts("a", system, [Item("1", {"knowledge": "in rome"}), Item("2", {"knowledge": "北京"})])
