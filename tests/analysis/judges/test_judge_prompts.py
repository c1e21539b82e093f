import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoblab_analysis.judges import templates
from knoblab_analysis.judges.base import Case
from knoblab_analysis.judges.prompts import Prompter
from knoblab_analysis.judges.quoting import quoted
from tests.analysis.judges.designs import SEGMENTS, design

CASE = Case(1, SEGMENTS | {"reference": "Not for raters."}, ("They do.",))
MARKERS = ["<|im_end|>", "</s>", "<end_of_turn>", "[/INST]"]


def prompt(prompter, name="quality", text="They do.", case=CASE):
    (criterion,) = (criterion for criterion in prompter.criteria if criterion.name == name)
    return prompter.prompt(case, criterion, [text])


def example(use):
    texts = [f"A {use} text.", "Another."]
    responses = [{"text": text, "answers": {"quality": [2, 3]}, "explanation": f"Why {use}."} for text in texts]
    return {"use": use, "segments": SEGMENTS, "responses": responses}


def test_the_prompt_holds_what_raters_see_and_nothing_else():
    assert prompt(Prompter(design())).text.splitlines()[2:] == [
        "Read with care.",
        "",
        "Conversation:",
        'A: "Hi."',
        'B: "Hello."',
        'A: "Any news?"',
        'Fact: "Cats purr."',
        "",
        'Response: "They do."',
        "",
        "Quality: How good is it?",
        "Ignore case.",
        "1 = Poor: Off the topic.",
        "2 = Fair",
        "3 = Good",
    ]


def test_only_worked_examples_are_shown():
    hidden = ["practice", "qualification", "gold"]
    text = prompt(Prompter(design(examples=[example(use) for use in ["worked", *hidden]]))).text
    assert '"A worked text."\nQuality: 2 or 3\nWhy worked.' in text
    assert not [use for use in hidden if use in text]


def test_a_contexts_prompts_share_all_that_comes_before_the_response():
    prompter = Prompter(design())
    one, other = prompt(prompter), prompt(prompter, "fluent", "No.")
    shared, _, _ = one.text.rpartition('Response: "')
    assert other.text.startswith(shared) and shared.endswith('"Cats purr."\n\n')


def test_passages_are_numbered_and_a_document_surrounds_its_part():
    case = Case(1, {"sources": ["One.", "Two."]}, ("x",), before=("Start.",), after=("End.",))
    text = prompt(Prompter(design(show=["sources"], passages=["sources"])), case=case).text
    assert 'document:\n"Start."\nSources:\n[1] "One."\n[2] "Two."\nLater in the document:\n"End."' in text


@given(st.lists(st.text() | st.sampled_from([*MARKERS, '"', "\\", "\n", "\u2028"])).map("".join))
def test_no_text_can_leave_its_quotation(text):
    written = quoted(text)
    assert json.loads(written) == text
    assert len(written.splitlines()) == 1
    assert not [marker for marker in MARKERS if marker in written]


def test_a_response_is_never_read_as_a_template():
    prompter = Prompter(design(), "{{Rate}} {response}\n{question}")
    assert prompt(prompter, text="{question}").text.startswith('{Rate} Response: "{question}"\nQuality:')


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{question}", "needs {response}"),
        ("{response}", "needs {question}"),
        ("{response} {question} {contxt}", "Did you mean 'context'"),
        ("{response} {question} {system}", "{system} is no field"),
        ("{response.__class__} {question}", "is no field"),
        ("{response:.5} {question}", "nothing after its name"),
        ('{response} {question} {"answer": 1}', "write {{ or }}"),
        ("{response} {question} }", "belongs to no field"),
    ],
)
def test_a_replacement_is_checked(template, message):
    with pytest.raises(ValueError) as raised:
        templates.checked(template)
    assert message in str(raised.value)
