"""One export: the set that a query matches, as a stream of bytes or at a path."""

from __future__ import annotations

import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import msgspec

from saltic.errors import InputError
from saltic.export import (
    PACKAGINGS,
    ExportSummary,
    Format,
    Per,
    containers,
    destinations,
    embeddings,
    pending_families,
    records,
    sets,
    splits,
    tables,
)
from saltic.export.classes import definitions
from saltic.export.containers import Member
from saltic.export.contents import Contents
from saltic.export.records import Record
from saltic.index.store import CATALOG_FILE, Store
from saltic.lazy_imports import import_lock, require
from saltic.records import Progress, Step, silent
from saltic.search.query import Example
from saltic.search.results import SORTS, Copies, Sort
from saltic.search.searcher import Searcher

if TYPE_CHECKING:  # Tables are exported without them, and so without the decoders.
    from saltic.export.data_sets import DataSet
    from saltic.export.pictures import Pictures

_DATA_SETS = ("webdataset", "coco", "parquet", "imagefolder")
# Text or a tar that stops between two entries would read as a smaller one. ZIP and Parquet do not.
_OPEN_QUOTE = b'"This export broke off here, and is incomplete.'
_SPOILERS = {"csv": _OPEN_QUOTE, "jsonl": _OPEN_QUOTE, "webdataset": containers.BROKEN_TAR_END}


class Export:
    """An export that is ready to be written or streamed.

    The query is evaluated when this is made, so a bad one is refused before anything is written.
    """

    def __init__(
        self,
        store: Store,
        searcher: Searcher,
        query: str,
        format: Format,
        pictures: Pictures | None = None,
        *,
        sort: Sort = "relevance",
        weak: bool = False,
        copies: Copies = "best",
        limit: int | None = None,
        per: Per = "picture",
        image: Example | None = None,
        page_license: bool = False,
        ignore_opt_outs: bool = False,
        notes: bool = False,
        best_of_family: bool = False,
        ids: Sequence[str] | None = None,
        classes: Mapping[str, str] | Iterable[str] = (),
        split: str | Sequence[float] | None = None,
        seed: int = 0,
    ) -> None:
        _check(format, sort, limit, per)
        self._store, self._query, self._format = store, query, format
        self._per, public = per, searcher.scope().public
        self._given_pictures = pictures
        if notes and public:
            raise InputError("private notes are not exported to the public")
        self._page_license, self._notes, self._searcher = page_license, notes, searcher
        queries = definitions(classes, public=public)
        shares = {} if split is None else splits.shares(split)
        asked_for = {"note": notes, "class": queries, "split": shares}
        self._extra_columns = tuple(name for name, wanted in asked_for.items() if wanted)
        self._contents = Contents(
            searcher,
            searcher.select(query, weak=weak, copies=copies, image=image),
            sort=sort,
            limit=limit,
            ids=ids,
            for_training=format in _DATA_SETS and not ignore_opt_outs,
            best_of_family=best_of_family,
            classes=queries,
            shares=shares,
            seed=seed,
        )
        self._scope = scope = searcher.scope()
        self.summary = self._contents.summary
        self.warning = None
        """Why near-duplicates may slip through, though the options ask to deal with them."""
        if shares or best_of_family:
            self.warning = pending_families(self.summary.families_pending)
        self._about = {
            "description": "Pictures exported by Saltic",
            "version": _version(),
            "date_created": datetime.now(UTC).isoformat(timespec="seconds"),
            "query": query,
            "by_example": image is not None,
            "sort": sort,
            "weak": weak,
            "copies": copies,
            "limit": limit,
            "per": per,
            "page_license": page_license,
            "ignore_opt_outs": ignore_opt_outs,
            "notes": notes,
            "best_of_family": best_of_family,
            "selected": ids is not None,
            "class_queries": queries,
            "split": "/".join(f"{float(each) * 100:g}" for each in shares.values()) or None,
            "seed": seed if shares else None,
            **msgspec.to_builtins(self.summary),
            "models": {each.name: each.version for each in scope.annotators},
            "embedding_model": scope.embedder.model,
        }

    def chunks(self, progress: Progress = silent) -> Iterator[bytes]:
        """The export as the one file that `PACKAGINGS` describes.

        If an error follows the first chunk, the file is given an end that no reader accepts.
        """
        found = self._reporter(progress)(self._records())
        match self._format:
            case "csv":
                pieces = tables.as_csv(self._rows(found), self._extra_columns)
            case "jsonl":
                pieces = tables.as_jsonl(self._rows(found))
            case "zip":
                pieces = containers.as_zip(self._originals(found))
            case _:
                pieces = self._data_set(progress).pieces()
        return _gathered(pieces, _SPOILERS.get(self._format, b""))

    def rows(self) -> Iterator[Record]:
        """The rows of a table, with lists, dates and times as Python's own types."""
        return (tables.typed_row(each, self._extra_columns) for each in self._rows(self._records()))

    def write(self, path: Path, progress: Progress = silent) -> ExportSummary:
        """Write it whole or not at all. A data set is a folder unless the suffix names a file."""
        path = path.expanduser()
        if path.suffix.lower() != PACKAGINGS[self._format].suffix and self._is_kept(path):
            raise InputError(f"{path} belongs to a collection; name another file")
        if self._format in _DATA_SETS:
            destinations.write_data_set(self._data_set(progress), path)
        else:
            destinations.write_file(self.chunks(progress), path)
        return self.summary

    @cached_property
    def _pictures(self) -> Pictures:
        with import_lock:
            from saltic.export.pictures import Pictures

        pictures = self._given_pictures or Pictures(self._store.files)
        return replace(pictures, public=self._scope.public)

    def _is_kept(self, path: Path) -> bool:
        """Whether it is an existing file of this collection, or of another."""
        own, folders = self._store.folder.resolve(), path.resolve().parents
        return path.is_file() and any(at == own or (at / CATALOG_FILE).exists() for at in folders)

    def _records(self) -> Iterator[Record]:
        found = records.of_pictures(
            self._store,
            self._contents.hits(regions=self._format != "csv"),  # which has no column for them
            self._query,
            self._scope,
            page_license=self._page_license,
            notes=self._notes,
        )
        return self._contents.labelled(found)

    def _reporter(self, progress: Progress) -> Callable[[Iterable[Record]], Iterator[Record]]:
        """A function that passes records through, and counts them over all its calls."""
        total, numbers = self.summary.pictures, itertools.count(1)

        def reporting(found: Iterable[Record]) -> Iterator[Record]:
            for record, done in zip(found, numbers, strict=False):
                yield record
                if done % 100 == 0 or done == total:
                    progress(Step("Exporting", done, total))

        return reporting

    def _rows(self, found: Iterable[Record]) -> Iterable[Record]:
        if self._per == "picture":
            return found
        return records.of_sightings(found, page_license=self._page_license)

    def _originals(self, found: Iterable[Record]) -> Iterator[Member]:
        with import_lock:
            from saltic.export import zip_export
            from saltic.export.data_sets import about_file

        gatherer = sets.SetGatherer(self._store, self._searcher)
        yield about_file(self._about)
        yield from zip_export.originals(
            self._pictures, gatherer.watching(found), self._rows, self._extra_columns
        )
        if gathered := list(gatherer.sets()):
            yield Member.of(sets.FILE, msgspec.json.format(msgspec.json.encode(gathered)))

    def _data_set(self, progress: Progress) -> DataSet:
        with import_lock:
            from saltic.export.card import Card
            from saltic.export.data_sets import DataSet

        placing = self._scope.giving("places")
        return DataSet(
            format=self._format,
            pictures=self._pictures,
            found=self._records(),
            reporting=self._reporter(progress),
            about=self._about,
            card=Card(self._about),
            extra_columns=self._extra_columns,
            embed=partial(embeddings.of_pictures, self._store, self._scope.embedder.model),
            region_names=list(dict.fromkeys(name for each in placing for name in each.classes)),
        )


@cache  # looking it up reads the folders of all installed packages
def _version() -> str:
    return metadata.version("saltic")


def _check(format: str, sort: str, limit: int | None, per: str) -> None:
    for name, value, known in (
        ("format", format, tuple(PACKAGINGS)),
        ("sort", sort, SORTS),
        ("per", per, get_args(Per)),
    ):
        if value not in known:
            raise InputError(f"{name} cannot be {value!r}; use {', '.join(known)}")
    if limit is not None and limit < 0:
        raise InputError("limit goes from 0 up")
    if per == "sighting" and format in _DATA_SETS:
        raise InputError(
            f"{format} has one entry a picture; per sighting is for csv, jsonl and zip"
        )
    if format == "parquet":
        require("pyarrow", "Writing Parquet", extra="parquet")


def _gathered(pieces: Iterable[bytes], spoiler: bytes) -> Iterator[bytes]:
    """Small pieces joined, since each costs a write to a socket."""
    buffer, begun = io.BytesIO(), False
    try:
        for piece in pieces:
            buffer.write(piece)
            if buffer.tell() >= containers.CHUNK_BYTES:
                yield buffer.getvalue()
                buffer, begun = io.BytesIO(), True
    except Exception:
        if begun:
            yield buffer.getvalue() + spoiler
        raise
    yield buffer.getvalue()
