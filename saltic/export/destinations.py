"""Saving an export at a path, whole or not at all."""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from saltic.errors import InputError
from saltic.export import PACKAGINGS, containers
from saltic.export.card import CARD_FILE

if TYPE_CHECKING:
    from saltic.export.data_sets import DataSet


def write_file(pieces: Iterable[bytes], path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    with _replacing(path) as temporary:
        containers.save(pieces, temporary)


def write_data_set(data_set: DataSet, path: Path) -> None:
    """Write a folder, unless the suffix names a file. One that is no ZIP has its card beside it."""
    suffix = path.suffix.lower()
    if suffix == PACKAGINGS[data_set.format].suffix:
        write_file(data_set.pieces(), path)
    elif (data_set.format, suffix) == ("coco", ".json"):
        with _replacing(path) as temporary:
            data_set.write_annotations(temporary)
    elif path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists already; name a new or empty folder")
    else:
        with _replacing(path) as temporary:
            temporary.mkdir()
            data_set.write_folder(temporary)
    if path.is_file() and suffix != ".zip":
        write_file([data_set.card.text().encode()], path.with_name(f"{path.name}.{CARD_FILE}"))


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` if the block raises nothing."""
    if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe or a device
        yield path
        return
    target = path.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        elif temporary.exists():
            temporary.unlink()
