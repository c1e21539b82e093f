"""Settings that run, but not as their author is likely to think."""

import pytest

from knoblab_generation import recipes
from knoblab_generation.data.contexts import Item
from knoblab_generation.spec import DecodingSpec, ModelSpec, SystemSpec


def notes(contents="", **keys):
    system = SystemSpec(name="s", **keys)
    recipe = recipes.resolve(system, ModelSpec(name="any"), DecodingSpec(), 0, lambda path: contents.encode())
    context = Item("1", {"history": ["Hi."], "knowledge": "It is in Rome."})
    return " ".join(note.message for note in recipes.idle_knobs(recipe, [context]))


@pytest.mark.parametrize("knob", [{"copy_gate": {"knowledge": 0.5}}, {"entities": {"segment": "knowledge"}}])
def test_a_knob_on_a_hidden_segment_is_said_to_do_nothing(knob):
    assert f"'{next(iter(knob))}' does nothing" in notes(bias={"knowledge": 0}, **knob)
    assert not notes(bias={"knowledge": 0}, layers=[0], **knob)
    assert not notes(bias={"history": 0}, **knob)


@pytest.mark.parametrize(
    ("name", "contents", "line"),
    [
        ("p.txt", "Phrase\nWow!\n", "Phrase"),
        ("p.txt", "sep=,\nWow!\n", "sep=,"),
        ("p.csv", "phrase\nWow!\n```\n", "```"),
    ],
)
def test_a_files_frame_among_its_phrases_is_pointed_out(name, contents, line):
    assert f"the line '{line}'" in notes(contents, steer={"toward": name})
    assert f"the line '{line}'" in notes(contents, control={"phrases": name})
    assert not notes("Phrases are fun.\nWow!\n", steer={"toward": "p.txt"})
