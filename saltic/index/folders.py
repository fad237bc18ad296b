"""Checks and locks for a folder that Saltic is about to write in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from saltic.errors import InputError

LOCKS = ".locks"


def contents(folder: Path) -> set[str]:
    """Return the names in a folder, apart from hidden ones and a new disk's lost+found."""
    return {path.name for path in folder.iterdir() if path.name[0] != "."} - {"lost+found"}


def lock(folder: Path, name: str) -> filelock.BaseFileLock:
    """A lock in a collection's folder, which one thread may take and another release."""
    return filelock.FileLock(folder / LOCKS / name, thread_local=False)


@contextmanager
def alone(folder: Path, job: str, refusal: str) -> Iterator[None]:
    """Lock a folder for `job` during the block, or raise `InputError(refusal)` if it is locked."""
    try:
        with lock(folder, job).acquire(blocking=False):
            yield
    except filelock.Timeout:
        raise InputError(refusal) from None
