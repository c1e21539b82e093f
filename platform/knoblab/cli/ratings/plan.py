from argparse import ArgumentParser, Namespace
from pathlib import Path
from textwrap import fill

import tomli_w

from knoblab.api.analysis import read_sources
from knoblab.cli.ratings.options import add_options, given_options
from knoblab_analysis import planner
from knoblab_analysis.ratings.judged import MARGIN
from knoblab_analysis.ratings.options import Options
from knoblab_analysis.stats.power import Components
from knoblab_core.errors import UserError

ROW = "{:32}{:>9}{:>8}{:>9}{:>12}{:>7}{:>16}"
WIDTH = 93  # of a row
HEADINGS = ("Contexts", "Raters", "Ratings", "Difference", "Power", "Cost")
EXPECTED_ROW = "{:49}{:>9}{:>35}"
SHARED = [name for name in planner.Question.model_fields if name in Options.model_fields]  # --raters and --systems


def add_arguments(parser: ArgumentParser) -> None:
    for name, field in planner.Question.model_fields.items():
        flag = f"--{name.replace('_', '-')}"
        meaning = f"{field.description}" if field.default is None else f"{field.description} (default: {field.default})"
        if name in SHARED:
            meaning += f"; or, in the pilot, {Options.model_fields[name].description}"
            parser.add_argument(flag, action="append", metavar="NUMBER|COLUMNS", help=meaning)
        else:
            parser.add_argument(flag, help=meaning)
    parser.add_argument("--pilot", nargs="+", type=Path, metavar="FILE", help="ratings to estimate the variances from")
    parser.add_argument("--on", metavar="CRITERION", help="the criterion to plan for, in the pilot and in the study")
    parser.add_argument("--check-judge", action="store_true", help="give only the cost of checking a judge")
    add_options(parser, "how to read the pilot", without=SHARED)


def run(args: Namespace) -> None:
    question, options = _parse(args)
    margin = MARGIN if options.judge_margin is None else options.judge_margin
    on_judges = fill(planner.describe_check(question, margin), WIDTH)
    if args.check_judge:
        if args.pilot:
            raise UserError("The cost of checking a judge does not rest on a pilot. Leave out --pilot.")
        print(on_judges)
        return
    parts = planner.DEFAULTS
    if args.pilot:
        parts = _read_pilot(args.pilot, options, args.on)
    elif options != Options(judge_margin=options.judge_margin):
        raise UserError("Some of these options say how to read a pilot, and there is none. Give it with --pilot FILE.")
    comparison = planner.compare(question, parts)
    print(planner.describe(parts), end="\n\n")
    _print_fixed(comparison)
    _print_looks(comparison)
    print(f"\n{on_judges}")
    if comparison.best:
        _print_block(comparison.best, args.on)


def _print_fixed(comparison: planner.Comparison) -> None:
    print(ROW.format("Raters for each context", *HEADINGS))
    for plan in comparison.fixed:
        print(_row(plan, comparison))
    if comparison.shortfall:
        print(f"\n{comparison.shortfall}")


def _print_looks(comparison: planner.Comparison) -> None:
    question = comparison.question
    if comparison.with_looks:
        print("\n" + ROW.format("Stopping early, at most", *HEADINGS))
    for plan in comparison.with_looks:
        print(_row(plan.most, comparison))
        for case, expected in [("no difference", plan.if_equal), ("that difference", plan.if_different)]:
            print(
                EXPECTED_ROW.format(f"  expected with {case}", f"{expected.ratings:,}", question.money(expected.cost))
            )
    print(f"\n{fill(comparison.about_looks, WIDTH)}")


def _print_block(choice: planner.Choice, criterion: str | None) -> None:
    named = [criterion] if criterion else []
    unnamed = [f"CRITERION_{place + 1}" for place in range(len(named), choice.question.criteria)]
    print("\n# The recommended design. It replaces your [rating], whose other keys go right under this heading.")
    if choice.stops_early and unnamed:
        print(f"# Replace {', '.join(unnamed)} with what decides in your rubric.")
    if choice.per_context == 1 and choice.question.overlap is None:
        print("# This overlap measures agreement only roughly. For a narrower interval, plan a larger --overlap.")
    if choice.question.raters:
        print(f"# It takes {choice.question.raters} raters, who share the pages evenly from the start.")
    print(tomli_w.dumps({"rating": choice.terms(named + unnamed)}), end="")


def _parse(args: Namespace) -> tuple[planner.Question, Options]:
    """With a pilot, `--systems 3` is still the size of the study, and `--systems base,new` are the pilot's columns."""
    asked = {name: getattr(args, name) for name in planner.Question.model_fields}
    columns = {}
    for name in SHARED:
        entries = asked[name] or []
        columns[name] = [entry for entry in entries if args.pilot and not entry.isdigit()]
        sizes = [entry for entry in entries if entry not in columns[name]]
        asked[name] = sizes[-1] if sizes else None
    kind = planner.CheckQuestion if args.check_judge else planner.Question
    question = kind.from_dict({name: value for name, value in asked.items() if value is not None}, "")
    return question, given_options(Namespace(**(vars(args) | columns)))


def _read_pilot(files: list[Path], options: Options, criterion: str | None) -> Components:
    ratings = read_sources(files, options)
    for line in [*ratings.reading, *ratings.notes]:
        print(line)
    return planner.pilot_components(ratings.answers, criterion, ratings.options, ratings.known)


def _row(plan: planner.Plan, comparison: planner.Comparison) -> str:
    row = ROW.format(
        plan.design,
        f"{plan.contexts:,}",
        f"{plan.raters:,}",
        f"{plan.ratings:,}",
        f"{plan.difference:.3g}",
        f"{plan.percent}%",
        comparison.question.money(plan.cost),
    )
    return f"{row}  {comparison.remark(plan)}".rstrip()
