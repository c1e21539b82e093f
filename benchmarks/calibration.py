"""Error rates, coverage and power of the statistics, on simulated ordinal ratings.

    python benchmarks/calibration.py [--studies 2000]

A rating is a normal sum of context, response, rater, rater-by-system and noise effects, cut into 2 or 5 levels.
"""

import argparse
import os
from multiprocessing import Pool

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from knoblab_analysis import planner
from knoblab_analysis.stats.alpha import Coincidences
from knoblab_analysis.stats.classic import Samples
from knoblab_analysis.stats.jackknife import Ratings
from knoblab_analysis.stats.means import Means
from knoblab_analysis.stats.power import components

VARIANCES = {"context": 0.25, "response": 0.25, "rater": 0.1, "taste": 0.02, "noise": 0.38}
CUTS = {5: [-1.3, -0.5, 0.2, 1.0], 2: [-0.6]}
CASES = {
    "5 raters": {"raters": 5},
    "10 raters": {"raters": 10},
    "40 raters": {"raters": 40},
    "10 raters, uneven": {"raters": 10, "uneven": True},
    "40 raters, uneven": {"raters": 40, "uneven": True},
    "10 raters, 20% missing": {"raters": 10, "missing": 0.2},
    "5 raters, yes/no": {"raters": 5, "levels": 2},
    "10 raters, yes/no": {"raters": 10, "levels": 2},
    "40 raters, uneven, yes/no": {"raters": 40, "levels": 2, "uneven": True},
    "1 + overlap, 100 raters": {"raters": 100, "contexts": 300, "each": 1},
}


def simulate(seed, raters, contexts=200, each=3, systems=3, levels=5, uneven=False, missing=0.0, effect=0.0):
    rng = np.random.default_rng(seed)
    quotas = np.where((np.arange(contexts) < 50) & (each == 1), 3, each)
    context = np.repeat(np.arange(contexts), quotas)
    if uneven:  # the chance to get a page falls as 1 / rank
        order = np.argsort(rng.exponential(size=(contexts, raters)) * np.arange(1, raters + 1))
        rater = order[:, : quotas.max()][np.arange(quotas.max()) < quotas[:, None]]
    else:  # equal shares, and distinct raters within a context
        loads, rater = np.zeros(raters), []
        for quota, ties in zip(quotas, rng.random((contexts, raters)), strict=True):
            rater += list(chosen := np.argpartition(loads + ties, quota - 1)[:quota])
            loads[chosen] += 0.5
    context, rater, system = (
        np.repeat(context, systems),
        np.repeat(rater, systems),
        np.tile(np.arange(systems), len(context)),
    )
    codes = [context, context * systems + system, rater, rater * systems + system, np.arange(len(context))]
    latent = sum(rng.normal(0, v**0.5, c.max() + 1)[c] for v, c in zip(VARIANCES.values(), codes, strict=True))
    score = np.digitize(latent + effect * (system == 1), CUTS[levels]).astype(float)
    return Ratings(score, context, context, rater, system, codes[1], codes[1]).where(rng.random(len(score)) >= missing)


def true_alpha(levels):
    """Of all possible texts and raters: a million texts, each with two raters of its own."""
    rng, shared = np.random.default_rng(0), VARIANCES["context"] + VARIANCES["response"]
    unit = np.repeat(np.arange(10**6), 2)
    latent = rng.normal(0, shared**0.5, 10**6)[unit] + rng.normal(0, (1 - shared) ** 0.5, len(unit))
    return Coincidences(Ratings(np.digitize(latent, CUTS[levels]).astype(float), *[unit] * 6)).alpha("ordinal")


def null_study(task):
    seed, case, truth = task
    ratings = simulate(seed, **case)
    samples = Samples([ratings.score[ratings.system == system] for system in range(3)])
    level = "ordinal" if case.get("levels", 5) == 5 else "nominal"
    low, high = Coincidences(ratings).left_out([level], raters=True)[level].over_both().interval()
    tukey = min(samples.tukey(a, b)[3] for a, b in [(0, 1), (0, 2), (1, 2)])
    return [p < 0.05 for p in (Means(ratings).difference(0, 1).over_both().p, tukey, samples.student(0, 1).p)] + [
        low <= truth <= high
    ]


def powered_study(task):
    seed, case = task
    return Means(simulate(seed, systems=2, **case)).difference(0, 1).over_both().p < 0.05


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=2000)
    studies = range(parser.parse_args().studies)
    truths, pool = {levels: true_alpha(levels) for levels in CUTS}, Pool()
    print(
        f"True alpha: {truths}. Monte Carlo standard error at 5%: {100 * (0.0475 / len(studies)) ** 0.5:.1f} points.\n"
    )
    print("| Design | Primary test | Tukey, any pair | t-test | Alpha's coverage |\n|---|---|---|---|---|")
    for name, case in CASES.items():
        rates = np.mean(pool.map(null_study, [(seed, case, truths[case.get("levels", 5)]) for seed in studies]), 0)
        print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)

    effect = 0.16
    large = simulate(0, raters=2000, contexts=40_000, systems=2, effect=effect)
    parts = components(large)
    latent = np.random.default_rng(0).normal(size=4 * 10**6)
    difference = float(np.mean(np.digitize(latent + effect, CUTS[5]) - np.digitize(latent, CUTS[5])))
    print(f"\nDifference {difference:.3f}; {parts}\n")
    print(
        "| Raters | For each context | Contexts | Ratings | Planned power | Simulated power "
        "|\n|---|---|---|---|---|---|"
    )
    for raters in (None, 40, 20):
        for plan in planner.plan(planner.Question(difference=difference, raters=raters), parts):
            if (each := int(plan.design[0])) in (1, 3):
                case = {"raters": plan.raters, "contexts": plan.contexts, "each": each, "effect": effect}
                found = np.mean(pool.map(powered_study, [(seed, case) for seed in studies]))
                design = plan.design + " (recommended)" * plan.recommended
                print(
                    f"| {plan.raters} | {design} | {plan.contexts} | {plan.ratings} | {plan.power:.1%} | {found:.1%} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
