"""Building a folder once, however many processes want it at the same moment."""

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from saltic.errors import ModelUnavailableError


def build_once(folder: Path, build: Callable[[Path], None]) -> None:
    """Have `build` fill `folder`, which is then either absent or complete.

    The lock goes with the process that holds it, so after a crash the next one starts afresh.
    """
    if folder.is_dir():
        return
    partial = folder.with_name(f"{folder.name}.partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if folder.is_dir():
                return
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                build(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise ModelUnavailableError(
            f"cannot keep the model in {folder.parent}: {error.strerror}; set cache_dir"
        ) from error
