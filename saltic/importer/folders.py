"""Walking folders and ZIP files."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TypeAlias
from urllib.parse import quote
from zipfile import ZipInfo

from saltic.errors import PictureError
from saltic.hidden_files import is_hidden
from saltic.importer import sidecars, zips

Unreadable: TypeAlias = Callable[[str, OSError | PictureError], None]
"""What is called with the URL of a file or folder that cannot be read, and the cause."""


@dataclass(frozen=True, slots=True)
class File:
    """A file to import: the one at `path`, or a `member` of the ZIP there."""

    path: Path
    url: str
    stamp: str
    size_bytes: int
    member: ZipInfo | None = None
    folders: tuple[str, ...] = ()
    """The names of those that lead to it, from the folder or the ZIP that is being imported."""
    sidecars: tuple["File", ...] = ()

    @classmethod
    def at(cls, path: Path, folders: tuple[str, ...] = ()) -> "File":
        status = path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns}"
        return cls(path, path.as_uri(), stamp, status.st_size, folders=folders)

    @property
    def name(self) -> str:
        return zips.parts_of(self.member)[-1] if self.member else self.path.name

    @property
    def version(self) -> str:
        """Changes whenever the file or one of its sidecars does."""
        return " ".join(each.stamp for each in (self, *self.sidecars))

    def read(self, limit: int = -1) -> bytes:
        with self.opened() as file:
            return file.read(limit)

    def opened(self) -> AbstractContextManager[IO[bytes]]:
        """Raises `OSError`, or `PictureError` for a member that is damaged or encrypted."""
        return zips.opened(self.path, self.member) if self.member else self.path.open("rb")

    def beside(self, *steps: str) -> "File | None":
        """The file that these steps lead to from this one's folder, if there is one."""
        if not self.member:
            path = Path(os.path.normpath(self.path.parent.joinpath(*steps)))
            return File.at(path) if path.is_file() else None
        name = posixpath.normpath("/".join([*zips.parts_of(self.member)[:-1], *steps]))
        member = zips.member_at(self.path, name)
        return _member(File.at(self.path), member) if member else None


def walk(root: Path, is_excluded: Callable[[Path], bool], unreadable: Unreadable) -> Iterator[File]:
    """The file at `root` or those under it, but for hidden ones and those of excluded folders.

    A ZIP counts as a folder. Links to folders are not followed: they may loop, or lead out of what
    was asked for.
    """
    if not root.is_dir():
        beside = map(root.with_name, sidecars.possible_names(root.name))
        yield from _files([root], list(filter(os.path.isfile, beside)), (), unreadable)
        return
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            if is_excluded(folder):
                continue
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not is_hidden(entry.name)]
        except OSError as error:
            unreadable(folder.as_uri(), error)
            continue
        paths: list[Path] = []
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            (folders if is_folder else paths).append(folder / entry.name)
        names = folder.relative_to(root.parent).parts
        yield from _files(paths, paths, names, unreadable)


def _files(
    paths: list[Path], beside: list[Path], folders: tuple[str, ...], unreadable: Unreadable
) -> Iterator[File]:
    """The regular files among the `paths` of one folder, each with its sidecars from `beside`."""
    index = sidecars.by_name((each.name, each) for each in beside)
    for path in paths:
        try:
            if not path.is_file() and path.exists():  # A broken link is reported.
                continue
            if path.suffix.lower() in zips.SUFFIXES:
                yield from _members(File.at(path, folders))
            else:
                found = (each for each in sidecars.among(index, path.name) if each.is_file())
                yield replace(File.at(path, folders), sidecars=tuple(map(File.at, found)))
        except (OSError, PictureError) as error:
            unreadable(path.as_uri(), error)


def _members(package: File) -> Iterator[File]:
    by_folder: dict[tuple[str, ...], list[File]] = defaultdict(list)
    for member in zips.members(package.path):
        file = _member(package, member)
        by_folder[file.folders].append(file)
    for files in by_folder.values():
        index = sidecars.by_name((each.name, each) for each in files)
        yield from (replace(e, sidecars=tuple(sidecars.among(index, e.name))) for e in files)


def _member(package: File, member: ZipInfo) -> File:
    parts = zips.parts_of(member)
    folders = (*package.folders, package.path.stem, *parts[:-1])
    url, stamp = f"{package.url}/{quote('/'.join(parts))}", f"{member.file_size} {member.CRC}"
    return File(package.path, url, stamp, member.file_size, member, folders)
