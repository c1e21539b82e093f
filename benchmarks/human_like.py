"""Whether human_like's intervals and p-values hold, on systems whose responses are other people's.

Each study draws contexts from a file of human responses, and gives two simulated systems other responses from it.
A share of those is spoilt in the same way, so the two never truly differ. With none spoilt, both are at chance.
With --borrowed, they draw from the study's own human responses, with repeats, as a random baseline does.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from knoblab_analysis.metrics.base import Options
from knoblab_analysis.metrics.human_like import HUMAN_LIKE
from knoblab_analysis.metrics.scorer import Scorer, score_table
from knoblab_analysis.ratings.answers import categories
from knoblab_analysis.results.comparisons import compare_metric
from knoblab_generation.data.contexts import Item
from knoblab_generation.pipeline import ResponseKey

SYSTEMS = ["a", "b"]


def study(texts: list[str], contexts: int, spoilt: float, borrowed: bool, random: np.random.Generator) -> pd.DataFrame:
    """Its scores, as `compare_metric` takes them."""
    drawn = iter(random.choice(len(texts), 3 * contexts, replace=False))
    items = [Item(str(number), {"source": str(number)}, texts[next(drawn)]) for number in range(contexts)]
    responses = {}
    for item in items:
        for system in SYSTEMS:
            text = items[random.integers(contexts)].reference if borrowed else texts[next(drawn)]
            responses[ResponseKey(item.item_id, system, 1)] = f"Well, {text}" if random.random() < spoilt else text
    scores = Scorer(items, responses, Options(), lambda *_: {}).score(HUMAN_LIKE, list(responses))
    keys = pd.DataFrame(list(responses)).astype(str).assign(group="")
    return pd.DataFrame({name: categories(keys[name]) for name in keys}).join(score_table(scores), how="inner")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="JSON Lines with the key `response`")
    parser.add_argument("--contexts", type=int, default=100)
    parser.add_argument("--spoilt", type=float, default=0)
    parser.add_argument("--borrowed", action="store_true")
    parser.add_argument("--studies", type=int, default=200)
    args = parser.parse_args()
    texts = [json.loads(line)["response"] for line in args.file.read_text(encoding="utf-8").splitlines()]
    random = np.random.default_rng(0)
    studies = [study(texts, args.contexts, args.spoilt, args.borrowed, random) for _ in range(args.studies)]
    mean = float(np.mean([scores["top"].mean() for scores in studies]))
    truth = mean if args.spoilt else 0.5
    print(f"{args.contexts} contexts, {args.spoilt:.0%} spoilt, {args.studies} studies: mean score {mean:.3f}")
    for factor in (1, HUMAN_LIKE.error_factor):
        results = [
            compare_metric(scores, replace(HUMAN_LIKE.scale(), error_factor=factor), SYSTEMS) for scores in studies
        ]
        covered = np.mean([row.ci_low <= truth <= row.ci_high for result in results for row in result.systems])
        found = np.mean([row.p < 0.05 for result in results for row in result.comparisons if row.primary])
        print(f"  errors x {factor}: intervals cover {covered:.1%}, false differences {found:.1%}")


if __name__ == "__main__":
    main()
