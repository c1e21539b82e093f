"""The judges of an experiment file, before it is launched. Nothing is written, and nothing is sent."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from knoblab.experiments.file import ExperimentFile, Resolved
from knoblab.experiments.inputs import Inputs
from knoblab_analysis.judges import kinds, launching
from knoblab_analysis.judges.cases import Caseload, stored_keys
from knoblab_analysis.judges.launching import JudgeEntry
from knoblab_analysis.judges.slates import Lineup, Slate, Written, contest, slates
from knoblab_annotation.models import Wave
from knoblab_annotation.portal import surroundings
from knoblab_annotation.study.waves import is_rated
from knoblab_generation.backends.checkpoint import folder_hashes, is_folder
from knoblab_generation.backends.hosted.estimates import BYTES_A_TOKEN
from knoblab_generation.models import Experiment

Imported = Mapping[str, Mapping[tuple[str, int], str]]  # texts by system, and then by the context's id and the run
STAND_IN = "A response that is still to be generated, number"


def entries(spec: ExperimentFile, resolved: Resolved, inputs: Inputs) -> list[JudgeEntry]:
    if not resolved.design:
        return []
    found = []
    for judge in spec.judges:
        source = "" if judge.model.endpoint else inputs.model(judge.model.name)
        adapter = inputs.adapter(judge.model.adapter)
        hashes = {folder: folder_hashes(folder) for folder in (source, adapter) if inputs.folder and is_folder(folder)}
        found.append(JudgeEntry(judge, resolved.design, source, adapter, hashes))
    return found


def expected(experiment: Experiment | None, spec: ExperimentFile, resolved: Resolved, imported: Imported) -> list[str]:
    """A sentence for each judge that has work to do."""
    if not spec.judges or not resolved.design:
        return []
    foreseen = list(foresee(experiment, spec, resolved, imported))
    answered = launching.answered(experiment)
    sentences = []
    for judge in spec.judges:
        earlier = answered.get(judge.name)
        prompter = launching.prompter_for(judge, resolved.design, earlier)
        caseload = Caseload(prompter.criteria, stored_keys(earlier))
        for slate in foreseen:
            caseload.add(slate, surroundings.among(resolved.design, resolved.items, slate.context))
        if not caseload.cases:
            continue
        place = f"at the endpoint '{judge.model.endpoint}'" if judge.model.endpoint else "locally"
        tokens = kinds.unloaded(judge, prompter).expected(caseload.cases)
        sentence = f"The judge '{judge.name}' will ask {judge.model.name} {place}: {tokens}."
        if any(STAND_IN in text for case in caseload.cases for text in case.texts):
            sentence += " That takes each response that is not there yet to be distinct and of full length."
        sentences.append(sentence)
    return sentences


def foresee(
    experiment: Experiment | None, spec: ExperimentFile, resolved: Resolved, imported: Imported
) -> Iterator[Slate]:
    """As they will be, each with its place among the items for an id. A stand-in takes a lacking response's place."""
    known: dict[str, dict[tuple[str, int], str]] = defaultdict(dict)
    for slate in slates(experiment) if experiment else ():
        for system, run, wording in slate.everything.responses:
            known[slate.item.item_id][system, run] = wording
    for system, texts in imported.items():
        for (item_id, run), wording in texts.items():
            known[item_id][system, run] = wording
    stand_ins = _stand_ins(spec, resolved)
    names = {system.name for system, _ in spec.expanded}
    waves = _waves(experiment, resolved)
    for place, item in enumerate(resolved.items):
        texts = stand_ins | known[item.item_id]
        responses = [Written(system, run, wording) for (system, run), wording in texts.items()]
        contests = [contest(wave, responses, names - resolved.recipes.keys()) for wave in waves]
        yield Slate(place, item, Lineup(responses), [each for each in contests if each])


def _stand_ins(spec: ExperimentFile, resolved: Resolved) -> dict[tuple[str, int], str]:
    stand_ins: dict[tuple[str, int], str] = {}
    lengths = {name: recipe.decoding.max_new_tokens for name, recipe in resolved.recipes.items()}
    lengths |= {system.name: spec.decoding.max_new_tokens for system in spec.systems if system.python}
    for name, tokens in lengths.items():
        for run in range(1, spec.decoding.runs + 1):
            start = f"{STAND_IN} {len(stand_ins) + 1}"
            stand_ins[name, run] = start.ljust(tokens * BYTES_A_TOKEN, ".")
    return stand_ins


def _waves(experiment: Experiment | None, resolved: Resolved) -> list[Wave]:
    """The design's own, unsaved, and the others that people have rated in."""
    design = resolved.design
    own = [Wave(number=0, systems=design.systems, runs=design.runs)] if design else []
    stored = Wave.objects.filter(study__experiment=experiment) if experiment else []
    return [*own, *(wave for wave in stored if is_rated(wave))]
