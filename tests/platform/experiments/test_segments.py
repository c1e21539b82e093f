import pytest
import tomli_w
from django.utils.datastructures import MultiValueDict

import knoblab
from knoblab.experiments.file import ExperimentFile, resolve
from knoblab.launcher import summary
from knoblab.launcher.forms.tools.playground import PlayForm
from knoblab.launcher.forms.tools.uploads import Uploads
from knoblab.launcher.models import Draft
from knoblab_core.errors import UserError
from knoblab_generation import recipes
from knoblab_generation.data.contexts import read_contexts
from knoblab_generation.models import Launch, System
from knoblab_generation.prompts.messages import shown_prompt
from knoblab_generation.prompts.slots import Slots
from knoblab_generation.prompts.wording import DEFAULT_TEMPLATE, default_template
from tests.factories import launch, work

CONTEXTS = "Talk,Fact,Роль\nHi.,Owls fly.,A pirate\n"
SEGMENTS = {"history": "Talk", "knowledge": "Fact", "роль": "Роль"}
DIALOGUE = "Read the dialog and the fact, then write B's reply.\nDialog:\nA: Hi.\n"


def keys(model="m", prompt=None, rating=None, **data):
    return {
        "name": "made",
        "data": {"path": "c.csv", "segments": SEGMENTS} | data,
        "model": {"name": str(model)} | ({"prompt": prompt} if prompt else {}),
        "decoding": {"max_new_tokens": 2},
        "metrics": {"names": []},
        "systems": [{"name": "base"}],
    } | ({} if rating is None else {"rating": rating})


def resolved(**changes):
    spec = ExperimentFile.from_dict(keys(**changes), "made.toml")
    read = {"c.csv": CONTEXTS.encode()}.get
    return resolve(spec, read_contexts(spec.data, read), read)


def launched(folder, spec):
    (folder / "c.csv").write_text(CONTEXTS)
    (folder / "made.toml").write_text(tomli_w.dumps(spec))
    experiment = launch(folder / "made.toml")
    work()
    return experiment


@pytest.mark.parametrize(
    ("data", "prompt"),
    [
        ({}, f"{DIALOGUE}Роль: A pirate\nFact: Owls fly.\nB:"),
        ({"unprompted": ["роль"]}, f"{DIALOGUE}Fact: Owls fly.\nB:"),
        ({"segments": {"history": "Talk"}}, "Read the dialog, then write B's reply.\nDialog:\nA: Hi.\nB:"),
        (
            {"segments": {"the_fact": "Fact"}},
            "Read the following, then write a response.\nThe fact: Owls fly.\nResponse:",
        ),
    ],
)
def test_the_default_prompt_holds_every_segment_that_is_not_kept_from_it(data, prompt):
    found = resolved(**data)
    assert shown_prompt(found.recipes["base"], found.items[0].segments) == prompt


def test_the_default_prompt_of_a_dialogue_is_the_same_in_any_order():
    assert default_template(["knowledge", "history"]) == DEFAULT_TEMPLATE


def test_the_slots_of_a_fine_tuned_model_are_shown():
    context = {"history": ["a", "b", "c"], "knowledge": "k"}
    assert shown_prompt(resolved().recipes["base"], context, Slots(turns=2)) == "<s> k\n<speaker2> b\n<speaker1> c"


def test_raters_see_every_segment_that_is_not_hidden():
    assert resolved(rating={}, hidden=["роль"], unprompted=["knowledge"]).design.show == ["history", "knowledge"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hidden": ["knowlege"]}, "data.hidden: no segment 'knowlege'. Did you mean 'knowledge'"),
        ({"unprompted": list(SEGMENTS)}, "data.unprompted: the model must read at least one segment"),
        ({"unprompted": ["роль"], "prompt": "{роль}"}, "holds 'роль', which data.unprompted keeps from it"),
        ({"hidden": ["роль"], "rating": {"show": ["роль"]}}, "which data.hidden keeps from raters"),
        ({"segments": {"a b": "Talk"}}, "data.segments.a b: a segment's name must start with a letter"),
        ({"prompt": "{history"}, "model.prompt: write a segment as {name}"),
    ],
)
def test_contradictions_are_refused(changes, message):
    with pytest.raises(UserError, match=message):
        resolved(**changes)


@pytest.mark.parametrize(
    ("unprompted", "message"),
    [([], "no place for the segment 'роль'"), (["роль", "history"], "always reads 'history'")],
)
def test_a_fine_tuned_model_neither_drops_nor_adds_a_segment(unprompted, message):
    with pytest.raises(UserError, match=message):
        recipes.check_layout(resolved(unprompted=unprompted).recipes["base"], Slots().segments)


@pytest.mark.filterwarnings("ignore::knoblab.CutWarning")
def test_the_model_reads_another_segment_from_python(tiny_bart):
    model = knoblab.load(tiny_bart, precision="fp32")

    def perplexity(role, **data):
        contexts = [{"Talk": "Hi.", "Fact": "Owls fly.", "Роль": role, "Reply": "They do."}]
        data["response"] = "Reply"
        return model.generate(contexts, segments=SEGMENTS, data=data, metrics=["ppl_r"], max_new_tokens=1)["ppl_r"][0]

    assert perplexity("A pirate") != perplexity("The queen of a far land")
    assert perplexity("A pirate", unprompted=["роль"]) == perplexity("The queen of a far land", unprompted=["роль"])


@pytest.mark.django_db
def test_responses_to_a_prompt_without_a_segment_run_again_and_get_comparable_systems(tmp_path, tiny_bart):
    spec = keys(tiny_bart)
    launched(tmp_path, spec)
    base = System.objects.get()
    del base.settings["default_prompt"]  # as the first release stored it
    base.save()
    launched(tmp_path, spec)
    assert Launch.objects.count() == 1
    sent = Uploads(base.experiment, base.experiment.owner, {"text_history": "Hi."}, MultiValueDict())
    playground = PlayForm(base.experiment.contexts.first().item, sent)
    assert playground.is_valid()
    assert playground.recipes[0] == System.objects.get().recipe
    [previewed] = summary.of_generation(Draft.of(base.experiment, base.experiment.owner)).prompts
    assert previewed == shown_prompt(System.objects.get().recipe, base.experiment.contexts.first().segments)

    spec["systems"].append({"name": "noisy", "noise": 0.1})
    experiment = launched(tmp_path, spec)
    assert [system.recipe.wording.prompt for system in experiment.systems.all()] == [DEFAULT_TEMPLATE] * 2
    assert System.objects.get(name="noisy").responses.count() == 1


@pytest.mark.django_db
def test_a_segment_cannot_leave_the_prompt_of_stored_responses(tmp_path, tiny_bart):
    launched(tmp_path, keys(tiny_bart))
    with pytest.raises(UserError, match="default_prompt has changed"):
        launched(tmp_path, keys(tiny_bart, unprompted=["роль"]))
