import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

lazy from django.db import OperationalError

from knoblab.cli.commands import COMMANDS
from knoblab_core.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="knoblab", description="Steer text generators, have people rate them blind, and report sound statistics."
    )
    parser.add_argument("--version", action="version", version=f"knoblab {version('knoblab')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in arguments[:1]:
            module = import_module(f"{__name__}.{module_name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack a name's letters, or the minus sign
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parser.parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped worker hands its job back
    try:
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # its reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would fail too
        return 128 + 13  # as if by SIGPIPE
    except KeyboardInterrupt:
        print("\nStopped. Finished work is kept, and the same command goes on from there.", file=sys.stderr)
        return 130
    except Exception as error:
        if not (message := _explain(error)):
            raise
        print(f"knoblab: {message}", file=sys.stderr)
        return 1
    return 0


def _explain(error: Exception) -> str | None:
    """A message for what a user can mend, and none for a bug."""
    if isinstance(error, OperationalError):
        return f"The database refused: {str(error).strip()}"
    if isinstance(error, OSError):
        return ": ".join(filter(None, [str(error.filename or ""), error.strerror or str(error)]))
    return str(error) if isinstance(error, UserError) else None
