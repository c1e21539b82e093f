from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

from knoblab.cli.options import add_fields
from knoblab_core.files.text import read_file
from knoblab_generation.backends.resolver import locate
from knoblab_generation.settings import Training
from knoblab_generation.training import finetuning


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("train", help="contexts with a history, knowledge and a human response")
    parser.add_argument("--out", required=True, type=Path, help="the new model's folder")
    parser.add_argument("--valid", help="validation contexts (default: 5%% of the training file)")
    parser.add_argument("--model", default="facebook/bart-base", help="hub name or folder (default: %(default)s)")
    parser.add_argument("--max-examples", type=int, help="train on a sample of this size")
    parser.add_argument("--max-valid", type=int, default=1000, help="validate on this many (default: %(default)s)")
    parser.add_argument("--device", default="auto", help="cpu, cuda or mps (default: the best there is)")
    add_fields(parser, Training)
    files = parser.add_argument_group("reading the files")
    files.add_argument("--id", metavar="COLUMN", help="default: id or item_id, or else the rows are numbered")
    for name in ("history", "knowledge", "response"):
        files.add_argument(f"--{name}", default=name, metavar="COLUMN", help="default: %(default)s")
    files.add_argument("--no-quotes", dest="quotes", action="store_false", help="read quotation marks as text")


def _read(path: str) -> bytes:
    return read_file(Path(path))


def run(args: Namespace) -> None:
    given = vars(args) | {"model": locate(args.model, beside=Path.cwd())}
    given["training"] = {name: given[name] for name in Training.model_fields}
    given["columns"] = {name: given[name] for name in finetuning.TrainingColumns.model_fields}
    plan = finetuning.Finetuning.from_dict({name: given[name] for name in finetuning.Finetuning.model_fields}, "")
    with tqdm(desc="Training", unit=" steps", mininterval=1) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        record = finetuning.run(plan, _read, args.out.resolve(), args.device, show)
    for note in finetuning.notes(plan, _read, record):
        print(note)
    print(f"Validation perplexity {record.results['perplexity']:.2f} after {record.results['steps']:.0f} steps.")
    print(f'Use it in an experiment file with:\n[model]\nname = "{args.out.resolve()}"')
