import shlex
import sys
from argparse import ArgumentParser, Namespace
from functools import cache, partial
from pathlib import Path

lazy from django.contrib.auth.models import User

from knoblab.cli.asking import agrees
from knoblab.server import boot
from knoblab_core.errors import UserError
from knoblab_core.files.text import decode, read_file
lazy from knoblab.cli import waiting
lazy from knoblab.experiments import lifecycle, pricing
lazy from knoblab.experiments.file import ExperimentFile
lazy from knoblab.experiments.inputs import Inputs
lazy from knoblab.server import accounts, links
lazy from knoblab_annotation.models import Study
lazy from knoblab_annotation.study.studies import NeedsWave
lazy from knoblab_core.jobs import queue


class OnlyEstimated(Exception):
    """Ends a launch before it writes anything."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.toml")
    parser.add_argument("--owner", help="the account that a new experiment belongs to (default: admin)")
    parser.add_argument("--yes", action="store_true", help="open a wave, or use hosted models or judges, unasked")
    parser.add_argument("--estimate", action="store_true", help="only show the tokens of hosted models and judges")
    parser.add_argument("--allow-python", action="store_true", help="run the Python functions that the file names")
    parser.add_argument("--no-wait", action="store_true", help="only queue the work, for workers to do")


def run(args: Namespace) -> None:
    text = decode(read_file(args.file), str(args.file))
    boot.setup()
    arguments = (text, str(args.file), Inputs(args.file.parent), _owner(args.owner))
    tell_once = cache(_tell)  # a launch that needs a wave is made twice
    launch = partial(lifecycle.launch, *arguments, tell=tell_once, allow_python=args.allow_python)
    before = pricing.stored_price(ExperimentFile.from_toml(text, str(args.file)).name)
    try:
        experiment = launch(agree=partial(_agree, args))
    except OnlyEstimated:
        return
    except NeedsWave as cost:
        print(cost, file=sys.stderr)
        if not args.yes and not agrees("Open it?"):
            raise UserError("Nothing was changed. To open the wave, run this again with --yes.") from None
        experiment = launch(new_wave=True)
    cost_in_words = pricing.since(before, experiment)
    if cost_in_words:
        print(cost_in_words)
    if not queue.is_pending(experiment.scope):
        print("Nothing to generate or score.")
    elif args.no_wait:
        print("The work is queued.")
        return
    else:
        waiting.wait(experiment)
    name = shlex.quote(experiment.name)
    print(waiting.summary(experiment))
    study = Study.objects.filter(experiment=experiment).first()  # a wave may have opened meanwhile
    if study and not study.is_closed:
        design = study.design
        count = design.overlap.raters if design.overlap else design.raters_per_response
        print(f"Rating is open: knoblab invite {name} --count {count}, then knoblab serve")
    print(f"For the results: knoblab export {name} --out results")


def _agree(args: Namespace, expected: list[str]) -> None:
    """A script is not asked."""
    for sentence in expected:
        print(sentence, flush=True)
    if args.estimate:
        if not expected:
            print("No hosted model would be asked anything.")
        raise OnlyEstimated
    if expected and not args.yes and sys.stdin.isatty() and not agrees("Go on?"):
        raise UserError("Nothing was changed, and no model was asked.")


def _tell(note: str) -> None:
    print(note, file=sys.stderr)


def _owner(name: str | None) -> User:
    if name is None:
        return links.account()
    user, is_new = accounts.find_or_make(name)
    if is_new:
        print(f"'{name}' is a new account. For its sign-in link: knoblab account {name}", file=sys.stderr)
    return user
