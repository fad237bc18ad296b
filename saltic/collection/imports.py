"""`collection.imports`: importing files that are sent as bytes, in the background.

This is how a server imports, since whoever sends the files must not be able to name its own.
"""

from __future__ import annotations

import builtins
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Literal
from urllib.parse import unquote

import msgspec

from saltic.errors import InputError, NotFoundError, SalticError
from saltic.importer import incoming
from saltic.importer.summary import Conflict, ImportSummary
from saltic.index.catalog import upload_imports
from saltic.index.catalog.schema import Row
from saltic.jobs.job import Attempt, Choices, Job
from saltic.jobs.runner import Runner
from saltic.lazy_imports import import_lock
from saltic.records import Failure, Step
from saltic.roster import Choice, as_text
from saltic.search.results import DEFAULT_LIMIT

if TYPE_CHECKING:
    from saltic.collection.core import Collection

__all__ = ["MAX_IMPORT_BYTES", "MAX_IMPORT_FILES", "Imports", "UploadImport"]

MAX_IMPORT_BYTES = 20_000_000_000
MAX_IMPORT_FILES = 100_000

_KIND = "import"  # as in `jobs.kinds_of_job`
_ABANDONED_AFTER = timedelta(days=2)


@dataclass(frozen=True, slots=True)
class UploadImport:
    """One upload. Once it is finished, it has the values of an `ImportSummary`."""

    id: int
    name: str
    """That of the first file or folder."""
    created: datetime
    state: Literal["receiving", "importing", "finished", "failed", "cancelled"]
    files: int
    bytes: int
    error: str
    step: Step | None
    new: int = 0
    known: int = 0
    unchanged_files: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    failed: dict[str, int] = field(default_factory=dict)
    first_failures: list[Failure] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    private_archives: dict[str, str] = field(default_factory=dict)
    caption_tables: list[str] = field(default_factory=list)


class Imports:
    """An upload is created, given its files, and then started."""

    def __init__(self, collection: Collection, runner: Runner) -> None:
        self._collection, self._store, self._runner = collection, collection.store, runner
        self._receiving = threading.Lock()

    def create(self) -> UploadImport:
        """Begin an upload, and cancel any that was begun two days ago but never started."""
        with self._store.catalog.writing() as tx:
            begun = upload_imports.unfinished(tx)
            id_ = upload_imports.add(tx)
        self._files(id_).delete()  # a catalog that was restored gives out its ids again
        for each, created in begun.items():
            is_old = datetime.now(UTC) - created > _ABANDONED_AFTER
            if is_old and self.get(each).state != "importing":
                self.cancel(each)
        return self.get(id_)

    def add_file(self, id_: int, name: str, data: bytes, *, offset: int = 0) -> UploadImport:
        """Store a file such as "scans/a.jpg", or the part of it that begins at `offset`."""
        files = self._files(id_)
        with self._receiving:
            upload, held = self._still_receiving(id_), files.size_of(name)
            if not 0 <= offset <= (held or 0):
                raise InputError(f"{held or 0} bytes of that file have arrived; go on from there")
            count = upload.files + (held is None)
            size = upload.bytes - (held or 0) + offset + len(data)
            if count > MAX_IMPORT_FILES or size > MAX_IMPORT_BYTES:
                limit = f"{MAX_IMPORT_FILES:,} files and {MAX_IMPORT_BYTES / 1e9:g} GB"
                raise InputError(f"one upload may have {limit}; send the rest in another")
            files.write(name, data, offset)
            self._update(id_, files=count, bytes=size, name=upload.name or name.partition("/")[0])
        return self.get(id_)

    def start(
        self,
        id_: int,
        *,
        annotators: Choice = None,
        min_size: int = 50,
        private: bool | None = None,
    ) -> UploadImport:
        """Import the files as a background job. The options are those of `Collection.import_`."""
        chosen = as_text(annotators)
        self._collection.roster.chosen(chosen)  # a mistyped name starts nothing
        options = {"annotators": chosen, "min_size_px": min_size, "private": private}
        with self._receiving:
            if not self._still_receiving(id_).files:
                raise InputError("this upload has no files yet")
            self._files(id_).flush()
            self._runner.submit(_KIND, _key(id_), lambda _: {"id": id_, "options": options})
        return self.get(id_)

    def cancel(self, id_: int) -> None:
        """Stop an upload or its import, and delete its files. What was imported stays."""
        with self._receiving:
            if self.get(id_).state in ("receiving", "importing"):
                self._runner.request_stop(_key(id_))
                self._end(id_, state="cancelled")

    def get(self, id_: int) -> UploadImport:
        jobs = self._runner.jobs()  # first, since a job stores its result before it ends
        with self._store.catalog.reading() as tx:
            if not (row := upload_imports.get(tx, id_)):
                raise NotFoundError(f"there is no import {id_}")
        return _described(row, jobs.get(_key(id_)))

    def list(self, *, limit: int = DEFAULT_LIMIT, offset: int = 0) -> builtins.list[UploadImport]:
        """The uploads, the newest first."""
        jobs = self._runner.jobs()
        with self._store.catalog.reading() as tx:
            rows = upload_imports.latest(tx, limit, offset)
        return [_described(row, jobs.get(_key(row.id))) for row in rows]

    def _has_files(self, choices: Choices) -> bool:
        return self._files(choices["id"]).folder.is_dir()

    def _work(self, attempt: Attempt) -> None:
        with import_lock:
            from saltic.importer.dispatch import import_paths

        id_, options = attempt.choices["id"], attempt.choices["options"]
        if self.get(id_).state != "importing":  # the process died just after the import ended
            return
        self._collection.annotation.start(self._collection.roster.existing(options["annotators"]))
        try:
            if not (paths := self._files(id_).paths()):
                raise InputError("its files are all hidden, or are not on this machine")
            with suppress(KeyboardInterrupt):
                summary = import_paths(self._store, paths, progress=attempt.checkpoint, **options)
                self._collection.index.catch_up()
                self._end(id_, state="finished", summary=self._stored(id_, summary))
        except (SalticError, OSError) as error:
            if not attempt.stop.is_set():
                self._end(id_, state="failed", error=str(error))

    def _stored(self, id_: int, summary: ImportSummary) -> dict[str, object]:
        """The summary as JSON values, in which files have the names that the sender gave."""
        folder = self._files(id_).folder

        def own(url: str) -> str:
            name = url.removeprefix(f"{folder.as_uri()}/")
            return url if name == url else unquote(name)

        values: dict[str, object] = msgspec.to_builtins(summary)
        return values | {
            "first_failures": [
                {"url": own(each.url), "reason": each.reason, "detail": each.detail}
                for each in summary.first_failures
            ],
            "private_archives": {own(url): why for url, why in summary.private_archives.items()},
            "caption_tables": [e.removeprefix(str(folder))[1:] for e in summary.caption_tables],
        }

    def _still_receiving(self, id_: int) -> UploadImport:
        if (upload := self.get(id_)).state != "receiving":
            raise InputError(f"import {id_} is {upload.state} already; begin another")
        if upload.files and not self._files(id_).folder.is_dir():  # as behind a load balancer
            raise InputError(
                f"the files of import {id_} are not on this server; send all of an upload to one"
            )
        return upload

    def _end(self, id_: int, **values: object) -> None:
        with self._store.catalog.writing_durably() as tx:
            upload_imports.update(tx, id_, **values)
        self._files(id_).delete()

    def _update(self, id_: int, **values: object) -> None:
        with self._store.catalog.writing() as tx:
            upload_imports.update(tx, id_, **values)

    def _files(self, id_: int) -> incoming.Incoming:
        return incoming.Incoming(self._store.incoming / str(id_))


def _key(id_: int) -> str:
    return f"{_KIND}-{id_}"


def _described(row: Row, job: Job | None) -> UploadImport:
    """A row stays "receiving" until its end, so having a job is what makes it "importing"."""
    values = row.summary | {str(name): value for name, value in row._asdict().items()}
    values["step"] = job and job.step
    if job and row.state == "receiving":
        values |= {"state": "failed" if job.error else "importing", "error": job.error}
    return msgspec.convert(values, UploadImport, from_attributes=True)
