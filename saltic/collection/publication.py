"""The list of what a site publishes, with the time at which each picture changed or was withdrawn.

What is published is the result of a query, so no single write says that it has changed. The list is
therefore compared with the stored one when someone reads it, and a difference is dated then. That
is never earlier than a harvester's previous visit, so an incremental harvest misses nothing.

Any visitor can ask for that comparison after every change to the collection. So the list is held
in an array, and only what is new is read from the catalog or written to it.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self, overload

import numpy as np

from saltic.index.catalog import publications
from saltic.index.catalog.database import Database
from saltic.index.catalog.publications import Entry
from saltic.index.catalog.schema import Transaction, batches
from saltic.index.search_index.manifest import Names
from saltic.index.search_index.shards import Array, Mask
from saltic.index.search_index.snapshot import Snapshot
from saltic.search import result_order
from saltic.search.scope import Scope

__all__ = ["PublishedRecord", "PublishedRecords"]

# `sets` is a code from `Names`, and `changed` counts seconds since 1970.
_ENTRY = np.dtype([("digest", "S32"), ("version", "i8"), ("sets", "i4"), ("changed", "i8")])
_WITHDRAWN = -1  # as a version


@dataclass(frozen=True, slots=True)
class PublishedRecord:
    """A picture that a site publishes, or once did. Its copies have no records of their own."""

    id: str
    changed: datetime
    """In whole seconds."""
    deleted: bool
    sets: tuple[str, ...]
    """The sets that it is in, or was in when it was withdrawn."""


class PublishedRecords(Sequence[PublishedRecord]):
    """Records in the order of their ids. Each is made only when it is read."""

    def __init__(self, entries: Array, set_lists: Sequence[str]) -> None:
        self._entries, self._set_lists = entries, set_lists

    def __len__(self) -> int:
        return len(self._entries)

    @overload
    def __getitem__(self, index: int) -> PublishedRecord: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> PublishedRecord | Self:
        if isinstance(index, slice):
            return self._among(index)
        digest, version, sets, changed = self._entries[index].item()
        listed = tuple(self._set_lists[sets].splitlines())
        return PublishedRecord(_id(digest), _moment(changed), version == _WITHDRAWN, listed)

    @property
    def earliest(self) -> datetime | None:
        """The oldest time of change, if there are any records."""
        return _moment(int(self._entries["changed"].min())) if len(self) else None

    def shown(self) -> Self:
        """Those that are not deleted."""
        return self._among(self._entries["version"] != _WITHDRAWN)

    def changed_when(self, test: Callable[[datetime], bool]) -> Self:
        """Those whose time of change passes a test."""
        return self._passing("changed", lambda seconds: test(_moment(seconds)))

    def in_set(self, test: Callable[[str], bool]) -> Self:
        """Those that are in a set whose name passes a test."""
        return self._passing(
            "sets", lambda code: any(map(test, self._set_lists[code].splitlines()))
        )

    def _passing(self, name: str, test: Callable[[int], bool]) -> Self:
        column = self._entries[name]
        return self._among(np.isin(column, [*filter(test, np.unique(column).tolist())]))

    def _among(self, chosen: Mask | slice) -> Self:
        is_all = not isinstance(chosen, slice) and chosen.all()
        return self if is_all else type(self)(self._entries[chosen], self._set_lists)


class Publication:
    """One site's list, kept in step with the catalog and with what the site shows."""

    def __init__(self, catalog: Database, site: str) -> None:
        self._catalog, self._site = catalog, site
        self._lock = threading.Lock()  # visitors who come together would write the same changes
        self._set_lists = Names([""])
        self._start_over("")

    def records(self, scope: Scope) -> PublishedRecords:
        """Bring the stored list up to date with what `scope` shows, and return it."""
        with self._lock:
            if (generation := scope.snapshot.manifest.generation) != self._generation:
                self._start_over(generation)  # the catalog may have been restored from a backup
            with self._catalog.reading() as tx:
                self._read_stored(tx)
                self._read_versions(tx, scope.snapshot)
            if len(changed := _differences(self._stored, self._shown(scope))):
                changed["changed"] = datetime.now(UTC).timestamp()
                self._save(changed)
            return PublishedRecords(self._stored, self._set_lists.listed)

    def _start_over(self, generation: str) -> None:
        self._generation, self._position = generation, 0
        self._stored: Array = np.zeros(0, _ENTRY)
        self._versions: Array = np.zeros(0, np.int64)

    def _read_stored(self, tx: Transaction) -> None:
        """Read the entries that are newer than any held: at first all, and then other servers'."""
        latest = _moment(int(self._stored["changed"].max(initial=0)))
        found = publications.load(tx, self._site, after=latest)
        if len(newer := np.fromiter(map(self._packed, found), _ENTRY)):
            self._stored = _merged(newer, self._stored)

    def _read_versions(self, tx: Transaction, snapshot: Snapshot) -> None:
        lacking = max(0, snapshot.pictures.size - len(self._versions))
        self._versions = np.pad(self._versions, (0, lacking))
        found = publications.versions(tx, after=self._position, until=snapshot.position)
        rows, versions = np.fromiter(map(tuple, found), np.dtype((np.int64, 2))).T
        stored = rows < len(self._versions)  # the log remembers removed images too
        self._versions[rows[stored]] = versions[stored]
        self._position = max(self._position, snapshot.position)

    def _shown(self, scope: Scope) -> Array:
        """An undated entry for each visible picture, under the id of its best visible copy."""
        pictures, visible = scope.snapshot.pictures, np.flatnonzero(scope.images)
        groups = pictures.image("group")
        of_groups = np.zeros(groups.max() + 1, np.int64)
        np.add.at(of_groups, groups[visible], self._versions[visible])
        best = result_order.collapsed(pictures, scope.images, None, copies=False).rows
        best = best[np.argsort(pictures.id_order[best])]  # which makes merging quick
        shown = np.zeros(len(best), _ENTRY)
        shown["digest"] = pictures.image("digest").view(_ENTRY["digest"])[best]
        shown["version"] = of_groups[groups[best]]
        shown["sets"] = self._set_codes(scope.snapshot)[best]
        return shown

    def _set_codes(self, snapshot: Snapshot) -> Array:
        """For each image, the code of the sorted list of its sets."""
        codes, lists = np.zeros(snapshot.pictures.size, np.int32), self._set_lists
        for name in sorted(snapshot.names.listed[code] for code in snapshot.sets.names()):
            rows = snapshot.sets.rows(snapshot.names.code(name))
            distinct, places = np.unique(codes[rows], return_inverse=True)
            longer = [lists.add(f"{lists.listed[e]}\n{name}".lstrip("\n")) for e in distinct]
            codes[rows] = np.take(longer, places)
        return codes

    def _save(self, changed: Array) -> None:
        with self._catalog.writing_durably() as tx:
            for batch in batches(range(len(changed))):
                publications.save(tx, self._site, self._unpacked(changed[batch]))
        self._stored = _merged(changed, self._stored)

    def _packed(self, entry: Entry) -> tuple[bytes, int, int, int]:
        id_, version, sets, changed = entry
        version = _WITHDRAWN if version is None else version
        return bytes.fromhex(id_), version, self._set_lists.add(sets), int(changed.timestamp())

    def _unpacked(self, entries: Array) -> Iterable[Entry]:
        for digest, version, sets, changed in entries.tolist():
            version = None if version == _WITHDRAWN else version
            yield Entry(_id(digest), version, self._set_lists.listed[sets], _moment(changed))


def _differences(stored: Array, shown: Array) -> Array:
    """The entries that are new or changed in `shown`, and those that it withdraws."""
    withdrawn = stored.copy()
    withdrawn["version"] = _WITHDRAWN
    wanted = _merged(shown, withdrawn)
    places = wanted["digest"].searchsorted(stored["digest"])
    differs = np.ones(len(wanted), bool)
    differs[places] = (wanted["version"][places] != stored["version"]) | (
        wanted["sets"][places] != stored["sets"]
    )
    return wanted[differs]


def _merged(newer: Array, older: Array) -> Array:
    """The entries of both in the order of their ids, and of two for one id the newer."""
    both = np.concatenate([newer, older])
    return np.asarray(both[np.unique(both["digest"], return_index=True)[1]])


def _id(digest: bytes) -> str:
    return digest.hex().ljust(64, "0")  # NumPy drops the zero bytes at the end


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
