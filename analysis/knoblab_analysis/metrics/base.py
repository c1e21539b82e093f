"""What a metric is."""

import enum
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Annotated, Literal

import numpy as np
from pydantic import StringConstraints
lazy import pandas as pd

from knoblab_analysis.stats.jackknife import Floats, divide
from knoblab_core.errors import UserError
from knoblab_core.schema import Name, Schema
from knoblab_generation.backends.checkpoint import pin
from knoblab_generation.data.contexts import Item

# A score's numerator and denominator, where the metric applies. A corpus score's counts follow them.
Ratio = tuple[float, float, *tuple[int, ...]] | None
Pair = tuple[str, tuple[str, ...]]  # a response, and the texts that it is compared with
ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Language = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$")]
Tokenizer = Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"]  # sacreBLEU's names


class Options(Schema):
    """The keys of [metrics] that single metrics read."""

    source: Name = "knowledge"  # the segment that the metrics ending in _k compare with
    language: Language | None = None  # of the responses and references
    tokenizer: Tokenizer | None = None  # for bleu_r, in place of the language's
    bertscore_model: ModelName = "roberta-large"
    bertscore_rescale: bool = True
    entailment_model: ModelName = "facebook/bart-large-mnli"

    @property
    def base_language(self) -> str:
        """`zh` for `zh-Hant`; empty if none is named."""
        return (self.language or "").lower().replace("_", "-").partition("-")[0]


@dataclass(frozen=True)
class Answer:
    """A response, with what it can be measured against. `Scorer` composes the accents of all its texts."""

    text: str
    source: str
    reference: str  # the human response
    earlier: tuple[str, ...] = ()  # the same system's earlier runs for this context
    surprisal: Ratio = None  # of the reference under the system's knobs, for a metric that uses `Model.OWN`
    references: tuple[str, ...] = ()  # all human responses, of which `reference` is the first
    sources: tuple[str, ...] = ()  # the passages of `source`, or else the whole of it
    context: Item | None = None
    run: int = 1

    def __post_init__(self) -> None:
        for name, whole in [("references", self.reference), ("sources", self.source)]:
            object.__setattr__(self, name, tuple(filter(None, getattr(self, name) or [whole])))


class Need(enum.Enum):
    SOURCE = enum.auto()
    REFERENCE = enum.auto()
    DIALOGUE = enum.auto()  # it runs on any text, but by default only where there is a history


class Model(enum.Enum):
    NONE = enum.auto()
    OWN = enum.auto()  # the system's
    EXTRA = enum.auto()


@dataclass(frozen=True)
class Corpus:
    """A system's score is a formula of its responses' summed counts, and not the mean of their own scores."""

    formula: Callable[[Floats], Floats]  # [..., counts] -> [...]
    signature: Callable[[Options, str], str]  # sacreBLEU's, given the number of references in its words


@dataclass(frozen=True)
class MetricScale:
    """What the statistics have to know of a metric."""

    name: str
    title: str = ""  # for a reader; a column of outside scores has none
    is_rate: bool = False  # a share, which is shown as a percentage
    pooled: bool = False  # numerators and denominators are summed before they are divided
    across_runs: bool = False  # it describes a context's runs together, so one run has no value
    logarithmic: bool = False  # the result is exp of that ratio
    lower_is_better: bool = False
    low: float = 0
    high: float = inf
    kinds: dict[str, str] = field(default_factory=dict)  # by system: only systems of one kind can be compared
    of_response: bool = True  # else it scores the human response, is the same in every run, and run 1 carries it
    has_direction: bool = False  # one end is the good one; else the metric only describes, as length does
    corpus: Corpus | None = None
    signature: str = ""  # of a corpus score, once it has been computed
    error_factor: float = 1  # on standard errors, where the scores are not independent

    def parts(self, scores: pd.DataFrame) -> Floats:
        """A row for each response, of the numbers that are summed over responses."""
        if self.corpus:
            return np.array(scores["counts"].tolist(), dtype=float)
        return np.asarray(scores[["top", "bottom"]], dtype=float)

    def value(self, sums: Floats) -> Floats:
        """The score for each row of summed `parts`."""
        if self.corpus:
            return self.corpus.formula(sums)
        ratio = divide(sums[..., 0], sums[..., 1])
        return np.exp(ratio) if self.logarithmic else ratio


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    title: str  # it may hold {source}
    description: str  # for the report; it may hold an {option}
    function: Callable[[Options, list[Answer]], list[Ratio]]
    version: int = 1  # raise it when the function's results change, and stored scores are computed anew
    options: tuple[str, ...] = ()  # that its results depend on
    libraries: tuple[str, ...] = ()  # whose versions are recorded
    needs: Need | None = None
    model: Model = Model.NONE
    check: Callable[[Options], None] | None = None  # raises UserError if this machine lacks something
    objection: Callable[[Options, Sequence[str]], str | None] | None = None  # to these references
    check_contexts: Callable[[Sequence[Item]], str | None] | None = None  # why these will not do
    suits_dialogue: bool = True  # else it is no default where there is a history, which allows many good replies
    corpus: Corpus | None = None
    is_default: Callable[[], bool] | None = None  # where that takes more than its needs and its model
    is_rate: bool = False
    pooled: bool = False
    across_runs: bool = False
    across_contexts: bool = False  # a score depends on its system's first run in every context
    error_factor: float = 1
    logarithmic: bool = False
    has_direction: bool = False
    lower_is_better: bool = False
    low: float = 0
    high: float = 1

    def scale(self, tokenizers: dict[str, str] | None = None, source: str = "source") -> MetricScale:
        """A system's own model scores the human response, in units of its own tokens."""
        own = self.model is Model.OWN
        return MetricScale(
            name=self.name,
            title=self.title.format(source=source),
            is_rate=self.is_rate,
            pooled=self.pooled,
            across_runs=self.across_runs,
            logarithmic=self.logarithmic,
            lower_is_better=self.lower_is_better,
            low=self.low,
            high=self.high,
            kinds=tokenizers if own and tokenizers else {},
            of_response=not own,
            has_direction=self.has_direction,
            corpus=self.corpus,
            error_factor=self.error_factor,
        )

    def cache_key(self, options: Options) -> str:
        """Scores that were computed under an equal key still hold."""
        return json.dumps([self.version, *(getattr(options, name) for name in self.options)])

    def describe(self, options: Options) -> str:
        return self.description.format(**dict(options))


def best_of(score: Callable[[str, str], float], targets: Sequence[str], text: str) -> Ratio:
    """The highest `score(target, text)`."""
    return (max(score(target, text) for target in targets), 1) if targets else None


def spread_over(pairs: Sequence[Pair], score: Callable[[Sequence[Pair]], list[Ratio]]) -> list[Ratio]:
    """`score` gets only the responses that have something to be compared with. The others have no score."""
    present = [(text, targets) for text, targets in pairs if targets]
    scores = iter(score(present) if present else [])
    return [next(scores) if targets else None for _, targets in pairs]


def require_model(metric: str, model: str) -> None:
    try:
        pin(model)
    except UserError as error:
        raise UserError(f"{metric} needs a model, which `hf download {model}` fetches. {error}") from None
