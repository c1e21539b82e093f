from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

lazy import tomlkit

from knoblab.cli.server import serve
from knoblab.server import boot
from knoblab_core.errors import UserError
lazy from knoblab.experiments import lifecycle
lazy from knoblab.experiments.inputs import Inputs
lazy from knoblab.server import links, web
lazy from knoblab_annotation.crowd import raters
lazy from knoblab_generation.models import Experiment

EXAMPLES = Path(__file__).parents[2] / "examples"
RATERS = 3


def add_arguments(parser: ArgumentParser) -> None:
    serve.add_arguments(parser)
    parser.add_argument("--model", help="another chat model, such as the smaller HuggingFaceTB/SmolLM2-135M-Instruct")


def run(args: Namespace) -> None:
    boot.setup()
    admin = links.account()
    if experiment := Experiment.objects.filter(name="demo").first():
        stored = experiment.spec.get("model", {}).get("name")
        if args.model not in (None, stored):
            raise UserError(f"The demo began with {stored}. To start it anew, first run `knoblab delete demo`.")
        lifecycle.resume(experiment)
    else:
        experiment = lifecycle.launch(_experiment_file(args.model), "demo.toml", Inputs(EXAMPLES), admin)
    invited = list(experiment.study.raters.order_by("number")[:RATERS]) or raters.invite(experiment.study, RATERS)

    def announce() -> None:
        print("The demo is running. Its first start downloads the model. Stop with Ctrl-C.\n")
        print(f"Admin:   {links.sign_in_link(admin)}?next=/experiments/{experiment.id}/")
        for rater in invited:
            print(f"Rater {rater.number}: {links.rater_link(rater, links.base())}", flush=True)

    web.serve(args.host, args.port, announce)


def _experiment_file(model: str | None) -> str:
    document: Any = tomlkit.parse((EXAMPLES / "demo.toml").read_text())
    if model:
        document["model"]["name"] = model
    return tomlkit.dumps(document)
