"""How the results were found, as a paragraph for a paper."""

from knoblab_analysis.report import stopping
from knoblab_analysis.report.formatting import counted, listing
from knoblab_analysis.report.judges import wording as judges
from knoblab_analysis.report.measures import Measure, measures
from knoblab_analysis.report.raters import tested_with_few, wholly_excluded
from knoblab_analysis.report.setups import closed_short
from knoblab_analysis.results.analysis import Results
from knoblab_analysis.stats.jackknife import MIN_RATERS


def methods(results: Results, rated: list[Measure]) -> str:
    sentences = []
    if rated:
        sentences += _design(results, rated)
        sentences += _planned_looks(results)
        sentences += _tests(results, rated)
    if "excluded" in results.raters:
        reasons = results.raters.loc[results.raters["excluded"], "reason"]
        if len(reasons):
            sentences.append(f"Excluded: {counted(len(reasons), 'rater')} ({'; '.join(sorted(set(reasons)))}).")
    if gone := wholly_excluded(results):
        sentences.append(gone)
    if not results.about.interim and (lapsed := stopping.lapsed(results)):
        sentences.append(lapsed)
    if results.shortfall:
        sentences.append(closed_short(results.shortfall))
    if rated and results.about.looks:
        times = counted(results.about.looks, "time")
        besides = ", besides the planned looks" if results.about.stop_early else ""
        sentences.append(f"Systems' ratings were looked at {times} while rating was open{besides}.")
    if results.about.amendments:
        corrections = counted(len(results.about.amendments), "correction")
        sentences.append(f"The wording of the rubric had {corrections} after rating began.")
    sentences += judges.methods(results)
    if results.metrics:
        sentences.append(
            "Automatic metrics were averaged over runs, or pooled where they are ratios, "
            "and compared by paired t-tests over contexts (over groups of contexts where given), "
            "with Holm's adjustment."
        )
    for measure in measures(results):
        if measure.chosen:
            sentences.append(
                f"The metric '{measure.title}', or its model, was also used to choose the responses of "
                f"{listing(measure.chosen)} among several samples, so it is no independent evidence there."
            )
    if signatures := [metric.signature for metric in results.metrics if metric.signature]:
        sentences.append(
            "Corpus scores are sacreBLEU's, divided by 100, and the errors of their differences come from a "
            f"jackknife over the same contexts or groups ({'; '.join(signatures)})."
        )
    return " ".join(sentences)


def _design(results: Results, rated: list[Measure]) -> list[str]:
    counts = results.counts
    raters = counted(counts.raters, "rater") if counts.raters else "Unidentified raters"
    ratings = counted(counts.ratings, "rating")
    systems = counted(len({system for measure in rated for system in measure.systems["system"]}), "system")
    contexts = counted(counts.contexts, "context")
    criteria = listing([f"{scale.name} ({scale})" for scale in results.about.criteria])
    return [
        f"{raters} gave {ratings} to the responses of {systems} in {contexts}, on {criteria}.",
        "Ratings were averaged within each response and then over contexts.",
    ]


def _planned_looks(results: Results) -> list[str]:
    plan = results.about.stop_early
    if not plan:
        return []
    return [*stopping.design(plan), stopping.course(results, plan), *stopping.short_looks(results)]


def _tests(results: Results, rated: list[Measure]) -> list[str]:
    groups = results.counts.groups
    contexts = f"{counted(groups, 'group')} of contexts" if groups else "contexts"
    tests = {test for measure in rated for test in measure.primary["test"]}
    sentences = []
    if "clustered" in tests:
        sentences.append(
            f"Differences were tested with a jackknife over {contexts} and over raters, "
            "with Satterthwaite's degrees of freedom."
        )
    if few := tested_with_few(rated):
        which = f", as for {few}" if results.counts.raters >= MIN_RATERS else ""
        sentences.append(
            f"Where fewer than {MIN_RATERS} raters were identified{which}, "
            f"differences were tested with a t-test over {contexts}, which holds for these raters only."
        )
    if any((measure.primary["p"].notna() & measure.primary["df"].isna()).any() for measure in rated):
        sentences.append("A difference that was the same in every context was tested with an exact sign test.")
    if results.about.stop_early:
        sentences += stopping.inference(results.about.stop_early, rated)
    else:
        sentences.append(
            "p-values were adjusted by Holm's method over all pairs of systems within a criterion; "
            "intervals are 95% and not adjusted."
        )
    if any(measure.primary["margin"].notna().any() for measure in rated):
        sentences.append("Equivalence was tested with two one-sided tests.")
    if len(results.strengths):
        sentences.append("A/B choices were also fitted with a Bradley-Terry model, with a tie as half a win.")
    sentences.append("Agreement is Krippendorff's alpha over distinct texts, with intervals from the same jackknife.")
    if (results.agreement["scale"] == "words").any():
        sentences.append("Word agreement is nominal alpha on whether a rater's spans touch each word.")
    return sentences
