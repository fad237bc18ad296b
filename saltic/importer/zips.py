"""ZIP files of pictures, which are read like folders without being unpacked."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from saltic.errors import PictureError
from saltic.hidden_files import is_hidden
from saltic.imaging.limits import DAMAGED, ENCRYPTED, TOO_LARGE

SUFFIXES = (".zip", ".cbz")
"""Office documents and many other formats are ZIP files too, so the name decides."""

MAX_MEMBERS = 500_000
MAX_EXPANSION = 200
"""How many times its own size a ZIP may unpack to. Uncompressed scans of print reach about 50."""

DAMAGE = (
    *(zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError),
    *(NotImplementedError, UnicodeDecodeError, OverflowError),  # a version, a name, an offset
)
"""What `zipfile` raises for a file that is damaged."""

_ALWAYS_ALLOWED_BYTES = 2**30
_IS_ENCRYPTED = 0x1


def members(path: Path) -> list[zipfile.ZipInfo]:
    """The files in a ZIP that are not hidden. Raises `PictureError` if it is past a limit."""
    with _errors(), _open(path) as package:
        listed = package.infolist()
    if len(listed) > MAX_MEMBERS:
        raise PictureError(TOO_LARGE, f"a ZIP of over {MAX_MEMBERS:,} files")
    unpacked = sum(each.file_size for each in listed)
    if unpacked > max(MAX_EXPANSION * path.stat().st_size, _ALWAYS_ALLOWED_BYTES):
        raise PictureError(TOO_LARGE, f"it unpacks to over {MAX_EXPANSION} times its size")
    files = (each for each in listed if not each.filename.endswith("/"))
    return [each for each in files if not any(map(is_hidden, parts_of(each)))]


def member_at(path: Path, name: str) -> zipfile.ZipInfo | None:
    """The member of this name, if the ZIP has one."""
    return _kept_open(path, path.stat().st_mtime_ns).NameToInfo.get(name)


def parts_of(member: zipfile.ZipInfo) -> list[str]:
    """The member's folders and its name. Old Windows programs separate them with backslashes."""
    parts = member.filename.replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".", "..")] or ["_"]


@contextmanager
def opened(path: Path, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & _IS_ENCRYPTED:
        raise PictureError(ENCRYPTED, "the ZIP needs a password")
    with _errors(), _kept_open(path, path.stat().st_mtime_ns).open(member) as file:
        yield file


def close() -> None:
    """Let go of the ZIP that was read last."""
    _kept_open.cache_clear()


@lru_cache(maxsize=1)
def _kept_open(path: Path, modified_ns: int) -> zipfile.ZipFile:
    """Opening a ZIP reads its whole directory, which for each member would take quadratic time."""
    return _open(path)


def _open(path: Path) -> zipfile.ZipFile:
    try:  # macOS and Linux write names in UTF-8 without saying so.
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, ValueError) as error:
        raise PictureError(DAMAGED, f"zip: {error}") from None
