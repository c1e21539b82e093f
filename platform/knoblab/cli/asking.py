"""Asking for consent in a terminal."""

import sys


def agrees(question: str) -> bool:
    """A script, which cannot be asked, does not."""
    if not sys.stdin.isatty():
        return False
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
