"""Writing a folder that is never seen half-written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A temporary folder within this one, so that its files can be moved there whole."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as scratch:
        yield Path(scratch)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move to `folder` once all of them are written."""
    with scratch_in(folder) as scratch:
        yield scratch
        for path in scratch.iterdir():
            path.replace(folder / path.name)
