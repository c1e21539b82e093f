"""Retrieval against plain arithmetic, and exemplars against the same words written into the data."""

import json
import math
from collections import Counter

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from knoblab_core.errors import UserError
from knoblab_generation import recipes
from knoblab_generation.backends import open_backend
from knoblab_generation.backends.checkpoint import RECORD_FILE, TrainingRecord, pin
from knoblab_generation.backends.hosted.backend import question_for
from knoblab_generation.data import examples
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.retrieval import Pool
from knoblab_generation.pipeline import Pipeline, ResponseKey
from knoblab_generation.prompts.slots import Slots
from knoblab_generation.prompts.templates import Template
from knoblab_generation.spec import DataSpec, DecodingSpec, ModelSpec, Recipe, SystemSpec
from tests.generation.tiny import byte_tokenizer, save_tiny, tiny_config

ROWS = [
    {"id": "e1", "chat": "a", "history": ["Hi.", "Tea?"], "knowledge": "Tea is hot.", "response": "Yes."},
    {"id": "e2", "chat": "b", "history": ["Hi.", "Owls?"], "knowledge": "Owls hoot.", "response": "They do."},
    {"id": "e3", "chat": "c", "history": ["Cats?"], "knowledge": "Owls eat.", "response": "No."},
]
CONTEXT = Item("1", {"history": ["Owls?"], "knowledge": "Owls fly."}, reference="Tea is hot, yes.")
PROMPT = "Read the dialog and the fact, then write B's reply.\nDialog:\nA: Owls?\nFact: Owls fly.\nB:"
EXAMPLES = ["A: Owls?\nFact: Owls hoot.\nB: They do.", "A: Cats?\nFact: Owls eat.\nB: No."]


def resolved(rows=ROWS, data=None, model="any", passages=(), **keys):
    contents = "".join(json.dumps(row) + "\n" for row in rows).encode()
    data = DataSpec(path="data.jsonl", **data or {})
    if "exemplars" in keys:
        keys["exemplars"] = {"path": "some/pool.jsonl"} | keys["exemplars"]
    decoding = DecodingSpec(max_new_tokens=5)
    system = SystemSpec(name="s", **keys)
    return recipes.resolve(system, ModelSpec(name=model), decoding, 0, lambda path: contents, data, passages)


def ids(recipe, context):
    return [match.example.item_id for match in recipe.exemplars.matches(context)]


TEXTS = st.lists(st.sampled_from("abcde"), min_size=1, max_size=4).map(" ".join)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(TEXTS, st.sampled_from("xyz")), min_size=1, max_size=12), TEXTS)
def test_the_nearest_are_those_of_plain_tf_idf_and_ties_go_to_the_earlier(rows, query):
    holders = Counter(word for text, _ in rows for word in set(text.split()))

    def vector(text):
        counts = Counter(word for word in text.split() if word in holders)
        rarity = {word: 1 + math.log((1 + len(rows)) / (1 + holders[word])) for word in counts}
        weights = [(1 + math.log(counts[word])) * rarity[word] if counts[word] else 0 for word in "abcde"]
        return [weight / (math.hypot(*weights) or 1) for weight in weights]

    eligible = [place for place, (text, group) in enumerate(rows) if group != "x" and text != query]
    expected = sorted(eligible, key=lambda place: -round(math.sumprod(vector(rows[place][0]), vector(query)), 9))
    pool = Pool(
        [Item(str(place), {"q": text}, "r", group=group) for place, (text, group) in enumerate(rows)], ["q"], []
    )
    context = Item("0", {"q": query}, group="x")
    assert [int(match.example.item_id) for match in pool.nearest(context, 3)] == expected[:3]
    assert pool.always_eligible <= pool.eligible(context) == len(eligible)


def test_the_examples_stand_before_the_prompt_also_for_a_hosted_model():
    [message] = question_for(resolved(exemplars={}), CONTEXT, seed=0, run=1).messages
    assert message["content"] == f"Examples:\n[1] {EXAMPLES[0]}\n[2] {EXAMPLES[1]}\n\n{PROMPT}"


def test_a_prompt_places_them_and_what_it_leaves_out_chooses_nothing():
    recipe = resolved(exemplars={"count": 1}, prompt="{history}\n{exemplars}!")
    context = Item("1", {"history": ["Cats, then?"], "knowledge": "Tea is hot."})
    assert recipe.wording.shown(recipe.input_for(context)) == "A: Cats, then?\n[1] A: Cats?\nB: No.!"


def test_scripts_without_spaces_and_a_files_own_columns():
    rows = [{"zh": "今天天气很好", "en": "Fine."}, {"zh": "我喜欢喝绿茶", "en": "Green tea."}]
    own = {"count": 1, "segments": {"source": "zh"}, "response": "en"}
    recipe = resolved(rows, {"segments": {"source": "source"}, "id": "id"}, exemplars=own)
    given = recipe.input_for(Item("2", {"source": "你喝茶吗"}))
    assert given["exemplars"] == ["Source: 我喜欢喝绿茶\nResponse: Green tea."]


def test_a_context_never_gets_itself_its_group_or_the_rest_of_its_dialogue():
    ungrouped = resolved(exemplars={})
    itself = Item("other", {"history": ["hi", "OWLS ?"], "knowledge": "Owls  hoot"})
    assert sorted(ids(ungrouped, itself)) == ["e1", "e3"]
    opening = Item("1", {"history": ["Hi."], "knowledge": "Tea is hot."})
    assert ids(resolved(exemplars={"count": 1}), opening) == ["e3"]
    grouped = resolved(data={"group": "chat"}, exemplars={})
    assert ids(grouped, Item("1", CONTEXT.segments, group="b")) == ["e3", "e1"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"exemplars": {}, "data": {"group": "dialog"}}, "no column 'dialog', so an example could come from"),
        ({"exemplars": {"group": "chat"}}, "the contexts have no groups"),
        ({"exemplars": {"count": 4}}, "has only 3 for the context '1'"),
        ({"exemplars": {}, "rows": [ROWS[0], ROWS[1] | {"response": ""}]}, "2: 'response' is empty"),
        ({"exemplars": {}, "rows": [ROWS[0] | {"history": [], "knowledge": "?"}]}, "no words"),
        ({"exemplars": {"segments": {"fact": "knowledge"}}}, "no segment 'fact'"),
        ({"exemplars": {}, "data": {"segments": {"exemplars": "knowledge"}}}, "Rename that one"),
        ({"exemplars": {}, "bias": {"exemplars.3": 2}}, "more than 2 in 'exemplars'"),
        ({"bias": {"exemplars": 2}}, "in a system that has exemplars"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_model_loads(keys, message):
    def check():
        recipe = resolved(**keys)
        recipes.check_segments("s", recipe, ["history", "knowledge"])
        recipes.check_contexts("s", recipe, [CONTEXT])

    with pytest.raises(UserError, match=message):
        check()


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(examples, "MAX_EXAMPLES", 5)
    with pytest.raises(UserError, match="limit of 5 examples"):
        resolved(ROWS * 2, exemplars={})


def test_a_stored_recipe_has_no_examples_in_it_and_is_the_same_recipe():
    recipe = resolved(exemplars={})
    assert "hoot" not in recipe.model_dump_json()
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe
    assert "exemplars" not in resolved().model_dump()


def test_an_example_that_does_not_fit_keeps_its_response():
    recipe = resolved(exemplars={"count": 1}, prompt="{exemplars}{knowledge}")
    tokenizer = byte_tokenizer()
    tokens = Template(recipe.wording, max_tokens=18).encode(tokenizer, recipe.input_for(CONTEXT))
    assert tokens.truncated
    assert tokenizer.decode(tokens.ids) == " They do.Owls fly."


def test_in_slots_the_responses_follow_a_context_that_stays_as_it_was():
    tokenizer = byte_tokenizer()
    trained = Slots(start="S", speakers=("1", "2"))
    recipe = resolved(exemplars={})
    plain = trained.encode(tokenizer, CONTEXT.segments)
    tokens = recipe.slots(trained).encode(tokenizer, recipe.input_for(CONTEXT, has_slots=True))
    end = len(plain.ids)
    assert (tokens.ids[:end], tokens.positions[:end]) == (plain.ids, plain.positions)
    assert tokenizer.decode(tokens.ids[end:]) == "2They do.2No."
    assert set(tokens.labels[end:]) == {"exemplars"}
    assert tokens.positions[end:] == [*range(163, 172), *range(189, 193)]  # 33 for the fact, and 26 for each slot


@pytest.mark.parametrize("backend", ["packed", "general"])
def test_a_fine_tuned_model_attends_to_them(tmp_path, backend):
    save_tiny(tmp_path, tiny_config("bart"))
    layout = Slots(start="S", speakers=("1", "2"), knowledge_tokens=9, turn_tokens=8, turns=2)
    record = TrainingRecord(layout=layout, base=pin(str(tmp_path)), settings={}, results={})
    (tmp_path / RECORD_FILE).write_text(record.model_dump_json())
    model = open_backend(pin(str(tmp_path)), "fp32", torch.device("cpu"), backend=backend)
    pipeline = Pipeline(model, {"on": resolved(exemplars={}, bias={"history": 0, "knowledge": 0})}, seed=0)
    pipeline.check(list(CONTEXT.segments))
    [made] = pipeline.generate([CONTEXT], runs=1, traced=True).values()
    assert made.trace[0][1]["exemplars"] == pytest.approx(1)


@pytest.mark.parametrize("backend", ["packed", "general"])
@pytest.mark.parametrize("family", ["bart", "llama"])
def test_a_model_reads_them_as_it_would_passages_in_the_data_and_none_change_nothing(tmp_path, family, backend):
    save_tiny(tmp_path, tiny_config(family))
    model = open_backend(pin(str(tmp_path)), "fp32", torch.device("cpu"), backend=backend)

    def outcome(context, **systems):
        pipeline = Pipeline(model, systems, seed=0)
        pipeline.check(list(context.segments))
        made = pipeline.generate([context], runs=1)
        losses = pipeline.surprisal([context], [ResponseKey("1", name, 1) for name in systems])
        return {key.system: (made[key].text, round(losses[key].nats, 2)) for key in made}

    own = {"prompt": "{knowledge}"}
    found = outcome(
        CONTEXT,
        off=resolved(**own),
        none=resolved(exemplars={"count": 0}, bias={"exemplars": 5}, **own),
        on=resolved(exemplars={"responses_only": True}, bias={"exemplars.2": 5}, **own),
    )
    by_hand = resolved(
        data={"segments": {"knowledge": "k", "shots": "s"}},
        passages=["shots"],
        prompt="Examples:\n{shots}\n\n{knowledge}",
        bias={"shots.2": 5},
    )
    written_in = Item("1", {"knowledge": "Owls fly.", "shots": ["They do.", "No."]}, CONTEXT.reference)
    alone = outcome(CONTEXT, only=resolved(**own))["only"]
    assert found["on"] == outcome(written_in, only=by_hand)["only"]
    assert found["none"] == alone
    assert found["off"] == alone
    assert found["on"] != alone


def test_an_empty_column_is_mentioned_and_may_not_let_a_contexts_own_row_through():
    rows = [row | {"history": []} for row in ROWS]
    recipe = resolved(rows, exemplars={})
    recipes.check_contexts("s", recipe, [CONTEXT])
    [note] = recipes.idle_knobs(recipe, [CONTEXT])
    assert "'history' of pool.jsonl is empty" in note.message
    own = {"id": "own", "history": [], "knowledge": "Owls fly.", "response": CONTEXT.reference}
    with pytest.raises(UserError, match=r"'own' .* is the context '1' with a segment left empty"):
        recipes.check_contexts("s", resolved([*ROWS, own], exemplars={}), [CONTEXT])


def test_examples_cannot_go_without_responses():
    with pytest.raises(UserError, match="examples need responses"):
        resolved(exemplars={"response": ":none"})
