"""Originals and thumbnails, kept under the id of their image."""

import os
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from saltic.errors import CollectionError

Kind: TypeAlias = Literal["originals", "thumbnails"]


class Files(Protocol):
    """A file store. It can be pickled, so that worker processes read and write it themselves."""

    def write(self, kind: Kind, id_: str, data: bytes) -> None:
        """Store a file whole or not at all."""

    def read(self, kind: Kind, id_: str) -> bytes:
        """Raises `FileNotFoundError` if there is no such file."""

    def delete(self, kind: Kind, id_: str) -> None: ...

    def ids(self, kind: Kind) -> Iterator[str]: ...


@dataclass(frozen=True, slots=True)
class LocalFiles:
    """Files in the collection's folder, spread over subfolders by the start of their id."""

    folder: Path

    def write(self, kind: Kind, id_: str, data: bytes) -> None:
        # What is derived can be made again after a power cut; an original may be gone by then.
        write_whole(self._path(kind, id_), data, sync=kind == "originals")

    def read(self, kind: Kind, id_: str) -> bytes:
        return self._path(kind, id_).read_bytes()

    def delete(self, kind: Kind, id_: str) -> None:
        self._path(kind, id_).unlink(missing_ok=True)

    def ids(self, kind: Kind) -> Iterator[str]:
        return (path.name for path in self.folder.glob(f"{kind}/??/[0-9a-f]*"))

    def _path(self, kind: Kind, id_: str) -> Path:
        return self.folder / f"{kind}/{id_[:2]}/{id_}"


def write_whole(path: Path, data: bytes | memoryview, *, sync: bool = False) -> None:
    """Write under a temporary name and rename, so that no reader sees half a file."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                file.write(data)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            temporary.replace(path)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise CollectionError(f"cannot write in {path.parent}: {cause}") from error
