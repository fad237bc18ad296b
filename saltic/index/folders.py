"""Making sure that a folder is ours to write in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from saltic.errors import InputError


def contents(folder: Path) -> set[str]:
    """The names in a folder, less the hidden ones and the one that a new disk comes with."""
    return {path.name for path in folder.iterdir() if path.name[0] != "."} - {"lost+found"}


@contextmanager
def alone(folder: Path, job: str, refusal: str) -> Iterator[None]:
    """Keep a second run of a job out of a folder while the block runs."""
    try:
        with filelock.FileLock(folder / ".locks" / job, blocking=False):
            yield
    except filelock.Timeout:
        raise InputError(refusal) from None
