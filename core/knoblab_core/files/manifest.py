"""Writing into a folder that may hold a user's own files. A list of checksums tells ours from theirs."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from knoblab_core.errors import UserError
from knoblab_core.files.staging import scratch_in

MANIFEST = "export.sha256"  # as `sha256sum` writes it, below a comment that names the owner
HEADING = re.compile(r"# knoblab (export|analysis|tuning) ?(\w*)")
LINE = re.compile(r"([0-9a-f]{64})  (.+)")
NAMES_SHOWN = 5

Digests = dict[str, str]  # by a file's path within the folder


@dataclass(frozen=True)
class Owner:
    """Whose files a folder holds. Nobody else may replace them."""

    kind: str  # "export", "analysis" or "tuning"
    identity: str = ""  # of an export's experiment, in letters and digits

    @property
    def heading(self) -> str:
        return f"# knoblab {self.kind} {self.identity}".rstrip()


ANALYSIS = Owner("analysis")  # any analysis may replace another, since its ratings are kept elsewhere
TUNING = Owner("tuning")


@contextmanager
def exporting(
    folder: Path, owner: Owner, unwanted: Collection[str] = (), unlisted: Collection[str] = ()
) -> Iterator[Path]:
    """A scratch folder whose files replace those that `owner` last wrote to `folder`, once all of them are written.

    A file that it did not write, or that was edited since, is never changed. If one is in the way or has an `unwanted`
    name, or the folder has another owner, nothing is. `unlisted` files stay off the list.
    """
    with scratch_in(folder) as scratch:
        yield scratch
        _publish(scratch, folder, owner, unwanted, unlisted)


def require_room(folder: Path, owner: Owner, names: Collection[str]) -> None:
    """Refuse at once what `exporting` would refuse only after long work, for files of these names."""
    if in_the_way := [name for name in set(names) - _unedited(folder, owner) if _is_taken(folder, name)]:
        raise _refusal(folder, in_the_way, owner)


def _unedited(folder: Path, owner: Owner) -> set[str]:
    return {name for name, digest in _listed(folder, owner).items() if _holds(folder / name, digest)}


def _publish(scratch: Path, folder: Path, owner: Owner, unwanted: Collection[str], unlisted: Collection[str]) -> None:
    written = {path.relative_to(scratch).as_posix(): _digest(path) for path in scratch.rglob("*") if path.is_file()}
    ours = _unedited(folder, owner)
    theirs = {name for name in {*written, *unwanted} - ours if _is_taken(folder, name)}
    in_the_way = [name for name in theirs if not _holds(folder / name, written.get(name))]
    if in_the_way:
        raise _refusal(folder, in_the_way, owner)

    # A file of theirs that has the right content already stays off the list, so that no later export removes it.
    moving = {name: digest for name, digest in sorted(written.items()) if name not in theirs}
    for name in ours - set(moving):
        _remove(folder, name)
    for name in moving:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).replace(folder / name)
    lines = [f"{digest}  {name}\n" for name, digest in moving.items() if name not in unlisted]
    (scratch / MANIFEST).write_text(f"{owner.heading}\n" + "".join(lines), encoding="utf-8", newline="")
    (scratch / MANIFEST).replace(folder / MANIFEST)


def _listed(folder: Path, owner: Owner) -> Digests:
    """What `owner` last wrote."""
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return {}
    if not path.is_file():
        raise _refusal(folder, [MANIFEST], owner)
    lines = (line.decode(errors="replace") for line in path.read_bytes().splitlines())
    heading = HEADING.fullmatch(next(lines, ""))
    if not heading:
        raise _refusal(folder, [MANIFEST], owner)
    writer = Owner(kind=heading[1], identity=heading[2])
    if writer != owner:
        raise _other_owner(folder, writer, owner)
    found = {}
    for line in lines:
        entry = LINE.fullmatch(line)
        if not entry or not _is_inside(entry[2]):
            raise _refusal(folder, [MANIFEST], owner)
        found[entry[2]] = entry[1]
    return found


def _is_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts


def _is_taken(folder: Path, name: str) -> bool:
    """Whether something has this name, or a file stands where it needs a folder."""
    above = [folder / parent for parent in PurePosixPath(name).parents]
    return os.path.lexists(folder / name) or any(os.path.lexists(path) and not path.is_dir() for path in above)


def _holds(path: Path, digest: str | None) -> bool:
    return path.is_file() and _digest(path) == digest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _remove(folder: Path, name: str) -> None:
    """With the folders that this leaves empty."""
    (folder / name).unlink()
    for parent in PurePosixPath(name).parents[:-1]:
        with suppress(OSError):  # it holds more
            (folder / parent).rmdir()


def _refusal(folder: Path, names: list[str], owner: Owner) -> UserError:
    shown = ", ".join(sorted(names)[:NAMES_SHOWN])
    if len(names) > NAMES_SHOWN:
        shown += f" and {len(names) - NAMES_SHOWN} more"
    message = (
        f"{folder.resolve()}: in the way of the {owner.kind}: {shown}. knoblab replaces only unedited files "
        f"that {MANIFEST} lists, so nothing was changed. Choose another folder, or move or rename what is in the way."
    )
    if "report.html" in names and not os.path.lexists(folder / MANIFEST):
        message += (
            " Results of an earlier release of knoblab have no such list: move them away once, "
            "or delete them if you no longer need them, and the same command works from then on."
        )
    return UserError(message)


def _other_owner(folder: Path, found: Owner, owner: Owner) -> UserError:
    if found.kind == "analysis":
        held = "the results of an analysis"
    elif found.kind == "tuning":
        held = "the results of `knoblab tune`"
    elif owner.kind != "export":
        held = "an experiment's export"
    else:
        held = "the export of another experiment (one that is run again from an export is a new one, whatever its name)"
    return UserError(
        f"{folder.resolve()} holds {held}. This {owner.kind} would replace its files, which may be the only copy, "
        "so nothing was changed. Choose another folder."
    )
