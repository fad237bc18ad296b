"""The file that says which index files belong together, and how far they follow the log."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from saltic.index.catalog.changes import Point
from saltic.index.files.local import write_whole

FORMAT = 14
"""Raise this when the files or the analysis of text change: older indexes then rebuild."""

_FILE = "manifest.json"


class DamagedIndex(Exception):
    """A file of the index is missing or unreadable. Rebuilding mends it."""


@dataclass(slots=True)
class Manifest:
    identity: str
    """The identity of the catalog that this is an index of."""
    generation: str
    """The folder that holds the files. A rebuild fills a new one."""
    position: int = 0
    stamp: int = 0
    """What the log had at that position, which tells its history from a restored one."""
    format: int = FORMAT
    names: list[str] = field(default_factory=lambda: [""])
    """Every label, site, format and the like. Columns hold positions in this list."""
    shards: dict[str, str] = field(default_factory=dict)
    """The current file of each shard."""
    shapes: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The rows and dimensions in the file of each model's vectors."""
    blob_shapes: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The rows, and the bytes in each, in the file of each model's blobs."""
    codes: dict[int, str] = field(default_factory=dict)
    """The current file of compressed vectors, for each model that has enough to need one."""
    common: str | None = None
    """The current file of the commonest phrases' matches, if there is enough text to need one."""
    common_position: int = 0
    """How far that file follows the log."""
    lacks_word_forms: bool = False
    """It was built in a hurry, and some text in other languages matches only as it is written."""

    @property
    def point(self) -> Point:
        return Point(self.position, self.stamp)

    @property
    def files(self) -> list[str]:
        """Return the files that are never changed, only replaced by new ones."""
        return [*self.shards.values(), *self.codes.values(), *filter(None, [self.common])]


def read(folder: Path, identity: str) -> Manifest | None:
    """The published manifest, unless there is none that suits this release and this catalog."""
    try:
        manifest = msgspec.json.decode((folder / _FILE).read_bytes(), type=Manifest)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    return manifest if (manifest.format, manifest.identity) == (FORMAT, identity) else None


def publish(folder: Path, manifest: Manifest) -> None:
    write_whole(folder / _FILE, msgspec.json.encode(manifest))


class Names:
    """Gives each string a number, its position in a list that only grows."""

    def __init__(self, names: list[str]) -> None:
        self.listed = names
        self._codes = {name: code for code, name in enumerate(names)}

    def code(self, name: str) -> int:
        """The number of `name`, or -1, which no column holds."""
        return self._codes.get(name, -1)

    def add(self, name: str) -> int:
        code = self._codes.setdefault(name, len(self.listed))
        if code == len(self.listed):
            self.listed.append(name)
        return code
