"""`saltic import`: each path goes to the reader that its content calls for."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from saltic.errors import InputError, PictureError
from saltic.imaging.limits import NOT_A_PICTURE, TOO_SMALL
from saltic.importer import edited_rows, handover, packages, zips
from saltic.importer.archive_import import ArchiveImport
from saltic.importer.archive_opt_outs import apply_site_rules
from saltic.importer.archive_sightings import join
from saltic.importer.file_kinds import FileKind, kind_of
from saltic.importer.folders import File, walk
from saltic.importer.missing_files import MissingFiles
from saltic.importer.packages import Entry, Package
from saltic.importer.readers import FileReader, Reading, RecordReader
from saltic.importer.recorder import Recorder, Source
from saltic.importer.summary import ImportSummary
from saltic.importer.url_list_crawl import fetch_list
from saltic.index.catalog import captures, imports
from saltic.index.catalog.imports import Imported
from saltic.index.catalog.schema import batches
from saltic.index.outages import retry_on_outage
from saltic.index.store import CATALOG_FILE, Store
from saltic.jobs.copies import join_copies
from saltic.jobs.intake_worker import IntakeWorker
from saltic.jobs.workers import Workers
from saltic.records import Failure, Progress, Step, silent

_LOOKUP_BATCH = 500
_ADVICE = {
    **dict.fromkeys((".xlsx", ".numbers"), "save the spreadsheet as CSV"),
    **dict.fromkeys((".tar", ".tgz", ".gz", ".7z", ".zst"), "unpack it first"),
}


def import_paths(
    store: Store,
    paths: Sequence[Path | str],
    min_size_px: int = 50,
    progress: Progress = silent,
    *,
    private: bool | None = None,
    annotators: str | None = None,
) -> ImportSummary:
    """Store the pictures of files, PDFs, folders, ZIPs, exports, web archives and URL lists.

    A missing path raises `InputError` before anything is stored. Whatever else cannot be read is
    recorded as a failure. An archive that shows a login is kept from the public, unless `private`
    says for certain what the archives are. `annotators` is stored with the crawl of each list.
    """
    checked = check_paths(paths)
    summary = ImportSummary()
    job = _Import(store, min_size_px, summary, progress, private)
    job.read(checked)
    join(store, progress)
    if job.has_archives:
        apply_site_rules(store)
    job.fetch_lists(annotators)
    return summary


def check_paths(paths: Sequence[Path | str]) -> list[Path]:
    """The paths made absolute, once each."""
    checked = []
    for given in map(str, paths):
        path = Path(given).expanduser()
        if not given or not path.exists():
            is_url = given.startswith(("http:/", "https:/"))
            advice = "; to fetch a URL, crawl it or put it in a list" if is_url else ""
            raise InputError(f"{given!r}: no such file or folder{advice}")
        if not path.is_dir() and not path.is_file():
            raise InputError(f"{given} is neither a regular file nor a folder")
        checked.append(path.resolve())
    return list(dict.fromkeys(checked))


class _Import:
    """One run of the command: picture files first, then archives, and lists last."""

    def __init__(
        self,
        store: Store,
        min_size_px: int,
        summary: ImportSummary,
        progress: Progress,
        private: bool | None,
    ) -> None:
        self._store = store
        self._min_size_px = min_size_px
        self._summary = summary
        self._progress = progress
        self._private = private
        self._recorder = Recorder(store, summary)
        self._missing = MissingFiles(store)
        self._archives = ArchiveImport(self._recorder, progress, private)
        self._lists: list[Path] = []
        self._packages: dict[str, Package] = {}
        self._files_seen = 0

    @property
    def has_archives(self) -> bool:
        return bool(self._archives.waiting)

    def read(self, paths: list[Path]) -> None:
        keep = IntakeWorker(self._store.files, self._min_size_px)
        count = self._store.settings.workers
        try:
            with Workers(FileReader(keep), count) as file_readers:
                files = packages.set_aside(self._files(paths), self._packages)
                self._read_pictures(file_readers, self._changed(files, set(paths)))
            for package in self._packages.values():
                self._take_over(package)
            with Workers(RecordReader(keep), count) as record_readers:
                self._summary.private_archives.update(self._archives.read(record_readers))
        except KeyboardInterrupt:
            self._conclude()
            raise
        finally:
            zips.close()
        self._conclude()

    def fetch_lists(self, annotators: str | None) -> None:
        for path in self._lists:
            fetch_list(
                self._store, path, self._min_size_px, annotators, self._summary, self._progress
            )

    def _conclude(self) -> None:
        self._recorder.flush()
        self._summary.moved_files, self._summary.gone_files = self._missing.reconcile()

    def _files(self, paths: list[Path]) -> Iterator[File]:
        for path in paths:
            files = walk(path, self._is_collection, self._recorder.unreadable)
            yield from self._missing.watch(path, files)

    def _is_collection(self, folder: Path) -> bool:
        is_another = (folder / CATALOG_FILE).is_file() and (folder / "originals").is_dir()
        return is_another or folder.samefile(self._store.folder)

    def _changed(self, files: Iterable[File], named: set[Path]) -> Iterator[File]:
        """The picture files that need reading. Archives that do are set aside for later."""
        for batch in batches(files, _LOOKUP_BATCH):
            earlier = self._earlier(batch)
            for file in batch:
                self._files_seen += 1
                self._progress(Step("Importing", self._files_seen, unit="files"))
                done = earlier.get(file.url)
                if done and done.finished:
                    self._summary.unchanged_files += 1
                    continue
                try:
                    kind = kind_of(file)
                except (OSError, PictureError) as error:
                    self._recorder.unreadable(file.url, error)
                    continue
                is_named = file.path in named and not file.member
                if kind is FileKind.PICTURE:
                    yield file
                elif kind is FileKind.ARCHIVE:
                    records = done.records if done else 0
                    state = replace(self._state_of(file), records=records, finished=False)
                    self._archives.waiting.append((file, state))
                elif kind is FileKind.LIST and edited_rows.has_captions(file.path, is_named):
                    self._summary.caption_tables.append(
                        os.fsencode(file.path).decode(errors="replace")
                    )
                    self._recorder.skip(Source(file.url, file.url), NOT_A_PICTURE)
                elif is_named and kind is FileKind.LIST:
                    self._lists.append(file.path)
                elif is_named:
                    advice = _ADVICE.get(file.path.suffix.lower(), "nor an archive or a URL list")
                    self._recorder.fail(Failure(file.url, NOT_A_PICTURE, advice))
                else:
                    self._recorder.skip(Source(file.url, file.url), NOT_A_PICTURE)

    @retry_on_outage
    def _earlier(self, files: list[File]) -> dict[str, Imported]:
        """What earlier imports did with these files, where that still stands."""
        versions = {file.url: file.version for file in files}
        with self._store.catalog.reading() as tx:
            return {
                url: done
                for url, done in imports.load(tx, versions).items()
                if done.version == versions[url]
                and (done.image_id or done.min_size_px <= self._min_size_px)
                and not (done.records and captures.lacks_pictures(tx, url))
                and not (done.records and self._private is not None)
            }

    def _state_of(self, file: File) -> Imported:
        return Imported(file.url, file.version, self._min_size_px)

    def _read_pictures(self, workers: Workers[File, Reading], files: Iterable[File]) -> None:
        for file, future in workers.map(files):
            done = self._state_of(file)
            reading = self._recorder.result(future, Source(file.url, file.url))
            if reading and (kept := reading.picture):
                self._recorder.add_file(file, kept, reading)
                self._recorder.advance(replace(done, image_id=kept.image.id))
            elif reading and reading.pdf:
                self._recorder.add_pdf(file, reading.pdf)
                self._recorder.advance(replace(done, finished=not reading.pdf.failures))
            elif _is_too_small(future):
                self._recorder.advance(done)

    def _take_over(self, package: Package) -> None:
        """Store an export's pictures, however small, and then what people said of them."""
        unread = {file.url: file for file in self._changed(package.files.values(), set())}
        waiting: dict[str, Entry] = {}

        def files() -> Iterator[File]:
            for entry in package.entries(lambda failure: None):  # `merge` reports those
                if unread.pop(entry.file.url, None):
                    waiting[entry.file.url] = entry
                    yield entry.file

        reader = FileReader(IntakeWorker(self._store.files, min_size_px=1))
        with Workers(reader, self._store.settings.workers) as workers:
            for file, future in workers.map(files()):
                entry = waiting.pop(file.url)
                reading = self._recorder.result(future, Source(file.url, file.url))
                if reading and (kept := reading.picture):
                    seen = handover.new_sightings(self._store, kept.image.id, entry.sightings)
                    self._recorder.add_exported(file, kept, entry.metadata, seen)
                    self._recorder.advance(Imported(file.url, file.version, 1, kept.image.id))
        for url in unread:  # without its record, a private picture would become a public one
            self._recorder.fail(Failure(url, packages.BROKEN, "the manifest has no record of it"))
        self._recorder.flush()
        join_copies(self._store, self._progress)
        handover.merge(self._store, package, self._summary, self._recorder.fail)


def _is_too_small(future: Future[Reading]) -> bool:
    error = future.exception()
    return isinstance(error, PictureError) and error.reason == TOO_SMALL
