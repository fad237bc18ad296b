"""Originals and thumbnails on a disk, in the collection's folder."""

# For a small picture, pathlib's parsing of its paths would take longer than writing it.
# ruff: noqa: PTH103, PTH105, PTH108, PTH120, PTH123, PTH202, PTH204

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from saltic.errors import CollectionError
from saltic.index.files import MARK_NAME, Kind, name_of


@dataclass(frozen=True, slots=True)
class LocalFiles:
    """Files in the collection's folder."""

    folder: Path

    def __str__(self) -> str:
        return str(self.folder)

    def write(self, kind: Kind, id_: str, data: bytes) -> None:
        path = self._path(kind, id_)
        # Until the next flush, a new file would be less safe than the one that it replaced.
        with suppress(OSError):
            if os.path.getsize(path) == len(data) and self.read(kind, id_) == data:
                os.utime(path)
                return
        write_whole(path, data)

    def flush(self) -> None:
        # Once for a batch, since an fsync of each file takes longer than decoding it.
        if sys.platform == "win32":  # it has no such call, so `write_whole` has synced each file
            return
        if sys.platform != "linux":
            os.sync()
            return
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
                cause = os.strerror(ctypes.get_errno())
                raise CollectionError(f"cannot write in {self.folder}: {cause}")
        finally:
            os.close(descriptor)

    def read(self, kind: Kind, id_: str) -> bytes:
        with open(self._path(kind, id_), "rb", buffering=0) as file:
            return file.read()

    def written(self, kind: Kind, id_: str) -> datetime:
        return datetime.fromtimestamp(os.path.getmtime(self._path(kind, id_)), UTC)

    def delete(self, kind: Kind, id_: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path(kind, id_))

    def ids(self, kind: Kind) -> Iterator[str]:
        return (path.name for path in self.folder.glob(f"{kind}/??/[0-9a-f]*"))

    def read_mark(self) -> bytes | None:
        path = self.folder / MARK_NAME
        return path.read_bytes() if path.is_file() else None

    def write_mark(self, mark: bytes) -> None:
        write_whole(self.folder / MARK_NAME, mark)
        self.flush()

    def _path(self, kind: Kind, id_: str) -> str:
        return f"{self.folder}/{name_of(kind, id_)}"


def _created(path: str) -> BinaryIO:
    try:
        return open(path, "wb")
    except FileNotFoundError:  # which is rare, so the folder is not checked first
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return open(path, "wb")


def write_whole(path: Path | str, data: bytes | memoryview) -> None:
    """Write under a temporary name and rename, so that no reader sees half a file."""
    folder = os.path.dirname(path) or os.curdir
    temporary = f"{folder}/.{os.urandom(16).hex()}.partial"
    try:
        try:
            with _created(temporary) as file:
                file.write(data)
                if sys.platform == "win32":
                    file.flush()
                    os.fsync(file.fileno())
            os.replace(temporary, path)
        except BaseException:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
            raise
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise CollectionError(f"cannot write in {folder}: {cause}") from error
