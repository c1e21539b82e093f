from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy import tomli_w

lazy from knoblab.experiments import tuning
lazy from knoblab.experiments.file import ExperimentFile
lazy from knoblab_analysis.report import plots
lazy from knoblab_analysis.report.files import write_table
lazy from knoblab_analysis.report.formatting import p_clause
lazy from knoblab_core.files.manifest import TUNING, exporting, require_room
lazy from knoblab_core.files.text import decode, read_file

TABLE = "search.csv"
PLOT = "trade-off.svg"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.toml", help="gives the data, the model and the baseline")
    parser.add_argument("--knob", default="bias.knowledge", help="the setting to vary (default: %(default)s)")
    parser.add_argument("--maximize", default="rouge_k", metavar="METRIC", help="default: %(default)s")
    parser.add_argument("--limit", default="ppl_r=5%", help="how much worse another may get (default: %(default)s)")
    parser.add_argument("--values", type=float, nargs="+", default=[], help="to try first (default: a usual range)")
    parser.add_argument("--system", help="the system that gets the knob, and gives its other keys (default: the first)")
    parser.add_argument("--out", type=Path, default=Path("tuning"), metavar="DIR", help="default: %(default)s")


def run(args: Namespace) -> None:
    spec = ExperimentFile.from_toml(decode(read_file(args.file), str(args.file)), str(args.file))
    limit = tuning.Limit.parse(args.limit)
    require_room(args.out, TUNING, [TABLE, PLOT])
    tuned = tuning.tune(spec, args.file.parent, args.knob, args.maximize, limit, args.values, args.system)
    points = tuned.search[[args.maximize, limit.metric]].rename(lambda value: f"{value:g}".replace("nan", "baseline"))
    with exporting(args.out, TUNING) as scratch:
        write_table(scratch / TABLE, tuned.search.rename_axis(args.knob).reset_index())
        sweep = {label: label for label in points.index if label != "baseline"}
        (scratch / PLOT).write_bytes(plots.trade_off(points[[limit.metric, args.maximize]], sweep).svg)
    found = tuned.confirmation
    print(points.rename_axis(columns=args.knob, index=None).round(3), end="\n\n")
    print(
        f"{'Confirmed' if tuned.confirmed else 'NOT confirmed'} on contexts that the search did not see: at "
        f"{tuned.value:g}, {args.maximize} gains {found['gain']:.3f} ({p_clause(found['gain_p'])}), and {limit.metric} "
        f"is worse by {found['loss']:.3f} ± {found['loss_margin']:.3f}, where {found['allowed']:.3f} is allowed."
    )
    for note in tuned.notes:
        print(note)
    print(f"The trade-off is in {args.out / PLOT}.\n\n[[systems]]")
    print(tomli_w.dumps({"systems": tuned.entry}).removeprefix("[systems]\n"), end="")
