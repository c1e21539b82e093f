from collections import defaultdict
from collections.abc import Mapping
from math import inf

from knoblab_analysis.metrics.base import Answer, Metric, Model, Need, Options, Ratio
from knoblab_generation.spec import Recipe


def perplexity(options: Options, answers: list[Answer]) -> list[Ratio]:
    return [answer.surprisal for answer in answers]


def unscored(systems: Mapping[str, Recipe]) -> list[str]:
    """The systems that can have none, with why, as in "no ppl_r for a, b: ...". There is one clause for each reason."""
    by_reason = defaultdict(list)
    for name, recipe in systems.items():
        if reason := recipe.why_no_perplexity():
            by_reason[reason].append(name)
    return [f"no {PERPLEXITY.name} for {', '.join(names)}: {reason}" for reason, names in by_reason.items()]


PERPLEXITY = Metric(
    name="ppl_r",
    title="Perplexity of the human response",
    description="perplexity of the human response under the system's knobs, by token, with the end token",
    function=perplexity,
    libraries=("torch",),
    needs=Need.REFERENCE,
    model=Model.OWN,
    pooled=True,
    logarithmic=True,
    has_direction=True,
    lower_is_better=True,
    high=inf,
)
