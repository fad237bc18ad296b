"""Importing web archives: their records go through the workers and into the catalog, in order."""

from collections.abc import Iterator
from dataclasses import replace

from saltic.importer.archive_records import Record
from saltic.importer.archives import BrokenArchiveError, read_archive
from saltic.importer.folders import File
from saltic.importer.logins import LoginDetector
from saltic.importer.readers import UNREADABLE, Reading
from saltic.importer.recorder import Recorder, Source
from saltic.index.catalog.imports import Imported
from saltic.jobs.worker_process import FatalPictureError
from saltic.jobs.workers import Workers
from saltic.records import Failure, Progress, Step

_SMALL_RECORD_BYTES = 500_000


class ArchiveImport:
    """The archives of one import, which are gathered while its other files are read.

    An archive that shows a login is kept from the public, unless `private` says what it is.
    """

    def __init__(self, recorder: Recorder, progress: Progress, private: bool | None) -> None:
        self.waiting: list[tuple[File, Imported]] = []
        """Each archive, and how far an earlier import came with it."""
        self._recorder = recorder
        self._progress = progress
        self._private = private
        self._done_bytes = 0

    def read(self, workers: Workers[Record, Reading]) -> Iterator[tuple[str, str]]:
        """Import them all, and yield the URL of each private one with the reason."""
        total_bytes = sum(file.size_bytes for file, _ in self.waiting)
        for file, state in self.waiting:
            if reason := self._read_one(workers, file, state, total_bytes):
                yield file.url, reason
            self._done_bytes += file.size_bytes

    def _read_one(
        self, workers: Workers[Record, Reading], file: File, state: Imported, total_bytes: int
    ) -> str:
        """Returns why the archive is private, or "" if it is not."""
        recorder, logins, skip = self._recorder, LoginDetector(), state.records
        breaks: list[Failure] = []
        held_back = False  # so that the next import starts at the first record that killed a worker

        def records() -> Iterator[Record]:
            try:
                yield from read_archive(file.path, skip, logins)
            except BrokenArchiveError as error:
                breaks.append(Failure(file.url, "broken archive", str(error)))
            except OSError as error:
                breaks.append(Failure(file.url, UNREADABLE, error.strerror or ""))

        recorder.set_private(file.url, True)  # until the last record has shown no login
        for record, future in workers.map(records(), weight=_weight):
            if reading := recorder.result(future, Source(record.url, file.url, record.captured)):
                recorder.add_record(file.url, record, reading)
            held_back |= isinstance(future.exception(), FatalPictureError)
            state = state if held_back else replace(state, records=record.number)
            recorder.advance(state)
            done_bytes = self._done_bytes + record.read_bytes
            self._progress(Step("Reading archives", done_bytes, total_bytes, "bytes"))
        recorder.flush()
        is_private = bool(logins.evidence) if self._private is None else self._private
        recorder.set_private(file.url, is_private)
        recorder.advance(replace(state, finished=not (breaks or held_back)))
        for failure in breaks:
            recorder.fail(failure)
        recorder.flush()
        return (logins.evidence or "you asked for that") if is_private else ""


def _weight(record: Record) -> int:
    """Small records go to the workers many at a time, but few large ones may wait in memory."""
    return 1 if len(record.body) <= _SMALL_RECORD_BYTES else 4
