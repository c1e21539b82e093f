"""How often a small discriminator takes a system's response for the human one."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import batched

import numpy as np
lazy from scipy import sparse
lazy from sklearn.feature_extraction.text import HashingVectorizer
lazy from sklearn.linear_model import LogisticRegression

from knoblab_analysis.metrics.base import Answer, Metric, Need, Options, Ratio
from knoblab_analysis.stats.jackknife import Floats
from knoblab_core.schema import plain
from knoblab_generation.data.contexts import Item
from knoblab_generation.data.subsets import shuffled

FOLDS = 5
FEWEST_CONTEXTS = 50
FEWEST_GROUPS = 10
MOST_TRAINED_ON = 5000  # contexts
AT_ONCE = 2000  # responses whose features are in memory
FEATURES = 2**18  # of each kind
HABIT = 5  # contexts with the same response
TIE = 1e-9
# Each context is scored by the others, and helps to score them. Where nothing tells the texts apart, every two
# contexts so count twice, and the mean has up to twice the variance of independent scores.
ERROR_FACTOR = 1.5


@dataclass(frozen=True)
class Contest:
    """A response against its context's human response."""

    place: int  # among the answers
    context: Item
    run: int
    text: str
    human: str

    @property
    def group(self) -> str:
        return _group(self.context)

    @cached_property
    def question(self) -> str:
        return json.dumps(self.context.segments, sort_keys=True)


def human_like(options: Options, answers: list[Answer]) -> list[Ratio]:
    """`answers` are all of one system's. It learns from run 1 alone, so more runs give no stronger discriminator."""
    contests = [
        Contest(place, answer.context, answer.run, answer.text, answer.reference)
        for place, answer in enumerate(answers)
        if answer.context and answer.reference
    ]
    groups = shuffled({contest.group for contest in contests}, 0, "human_like")
    fold_of = {group: place % FOLDS for place, group in enumerate(groups)}
    folds = defaultdict(list)  # each run apart, since its texts decide what may be learnt from
    for contest in contests:
        folds[fold_of[contest.group], contest.run].append(contest)
    first_runs = {contest.context.item_id: contest for contest in contests if contest.run == 1}
    pool = [first_runs[item_id] for item_id in shuffled(first_runs, 0, "human_like")[:MOST_TRAINED_ON]]

    scores: list[Ratio] = [None] * len(answers)
    if not pool:
        return scores
    differences = _differences(pool)
    habits = _habits(pool)
    fit = lru_cache(maxsize=FOLDS)(lambda rows: _fit(differences[list(rows)]))  # most runs leave out the same
    for _, held_out in sorted(folds.items()):
        rows = _unrelated(pool, held_out, habits)
        if len(rows) < 2:
            continue
        weights = fit(tuple(rows))
        for some in batched(held_out, AT_ONCE, strict=False):
            for contest, margin in zip(some, _differences(some) @ weights, strict=True):
                scores[contest.place] = (0.5 if abs(margin) < TIE else float(margin < 0), 1)
    return scores


def too_few(contexts: Sequence[Item]) -> str | None:
    answered = [context for context in contexts if context.reference]
    different = len({plain(context.reference) for context in answered})
    if different < FEWEST_CONTEXTS:
        return f"it needs {FEWEST_CONTEXTS} contexts with different human responses, and there are {different}."
    groups = len({_group(context) for context in answered})
    if groups < FEWEST_GROUPS:
        return f"it needs {FEWEST_GROUPS} groups of contexts with human responses, and there are {groups}."
    return None


def _group(context: Item) -> str:
    return f"group {context.group}" if context.group else f"context {context.item_id}"


def _unrelated(pool: Sequence[Contest], held_out: Sequence[Contest], habits: set[str]) -> list[int]:
    """The places of those that give nothing away. A text that was met on either side is known by heart."""
    groups = {contest.group for contest in held_out}
    repeats = {(contest.question, contest.text) for contest in held_out}
    texts = {plain(text) for contest in held_out for text in (contest.human, contest.text)}
    rare = texts - habits
    return [
        place
        for place, contest in enumerate(pool)
        if contest.group not in groups
        and (contest.question, contest.text) not in repeats
        and plain(contest.human) not in texts
        and plain(contest.text) not in rare
    ]


def _habits(contests: Sequence[Contest]) -> set[str]:
    """What the system says to many different contexts. That may be learnt, even if a person says it too."""
    counts = Counter(text for _, text in {(contest.question, plain(contest.text)) for contest in contests})
    return {text for text, count in counts.items() if count >= HABIT}


def _differences(contests: Sequence[Contest]) -> sparse.csr_matrix:
    """The human response's features less the system's, so what both take from the context cancels."""
    return _features([contest.human for contest in contests]) - _features([contest.text for contest in contests])


def _features(texts: list[str]) -> sparse.csr_matrix:
    """Hashed, so that a text's features depend on no other text."""
    shared = {"n_features": FEATURES, "binary": True, "alternate_sign": False, "lowercase": False}
    words = HashingVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **shared)
    characters = HashingVectorizer(analyzer="char", ngram_range=(2, 4), **shared)
    return sparse.hstack([words.transform(texts), characters.transform(texts)], format="csr")


def _fit(differences: sparse.csr_matrix) -> Floats:
    """Weights that are positive for human text. Every other pair is turned round, which gives two equal classes."""
    signs = np.resize([1.0, -1.0], differences.shape[0])
    weights = np.zeros(differences.shape[1])
    used = np.unique(differences.indices)
    if len(used):  # else the system copies the human responses
        model = LogisticRegression(fit_intercept=False, max_iter=1000)
        weights[used] = model.fit(sparse.diags(signs) @ differences[:, used], signs).coef_[0]
    return weights


HUMAN_LIKE = Metric(
    name="human_like",
    title="Taken for the human response (chance: 50%)",
    description=(
        "share of responses that a discriminator finds more human than the context's human response, where 50% is "
        f"chance: logistic regression on word and character n-grams, for each system, in {FOLDS} folds by group. "
        f"Standard errors are multiplied by {ERROR_FACTOR}, since the scores share fitted models"
    ),
    function=human_like,
    libraries=("scikit-learn",),
    needs=Need.REFERENCE,
    check_contexts=too_few,
    is_default=lambda: False,
    is_rate=True,
    has_direction=True,
    across_contexts=True,
    error_factor=ERROR_FACTOR,
)
