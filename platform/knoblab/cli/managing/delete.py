from argparse import ArgumentParser, Namespace

from knoblab.cli.asking import agrees
from knoblab.server import boot
from knoblab_core.errors import UserError
lazy from knoblab.experiments import lifecycle
lazy from knoblab.experiments.managing import deleting


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the experiment")
    parser.add_argument("--yes", action="store_true", help="delete without asking")


def run(args: Namespace) -> None:
    boot.setup()
    experiment = lifecycle.find(args.name)
    loss = deleting.loss(experiment)
    print(" ".join(loss.sentences), flush=True)
    if args.yes:
        deleting.delete(experiment)
    elif agrees("Delete it?"):
        deleting.delete(experiment, loss.ratings)
    else:
        raise UserError("Nothing was deleted. To delete it without being asked, pass --yes.")
    print(f"Deleted '{experiment.name}'.")
