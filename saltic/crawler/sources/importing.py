"""`saltic import`: each path goes to the reader that its content calls for."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from saltic.crawler.extraction import Picture
from saltic.crawler.reasons import BAD_URL
from saltic.crawler.sources.archives import BrokenArchiveError, Record, read_archive
from saltic.crawler.sources.files import Content, File, content_of, walk
from saltic.crawler.sources.joining import join
from saltic.crawler.sources.reading import UNREADABLE, FileReader, Reading, RecordReader
from saltic.crawler.sources.storing import Recorder
from saltic.crawler.sources.summary import MAX_LISTED_FAILURES, ImportSummary
from saltic.crawler.sources.url_lists import read_url_list
from saltic.errors import InputError, PictureError, SalticError
from saltic.imaging.limits import NOT_A_PICTURE, TOO_SMALL
from saltic.index.catalog import captures, failures, imports
from saltic.index.catalog.imports import Imported
from saltic.index.catalog.schema import batches
from saltic.index.store import CATALOG_FILE, Store
from saltic.jobs.keeping import Keeper
from saltic.jobs.workers import Workers
from saltic.records import Context, Failure, Progress, Step, silent

_LOOKUP_BATCH = 500
_ADVICE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "save the spreadsheet as CSV"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".gz", ".7z", ".zst"), "unpack it first"),
}


def import_paths(
    store: Store, paths: Sequence[Path | str], min_size_px: int = 50, progress: Progress = silent
) -> ImportSummary:
    """Store the pictures of image files, folders, web archives and URL lists.

    A missing path or an ambiguous list raises `InputError` before anything is stored. Whatever
    else cannot be read is recorded as a failure.
    """
    local, lists = check_paths(paths)
    summary = ImportSummary()
    job = _Import(store, min_size_px, summary, progress)
    job.read(local)
    join(store, progress)
    for path in lists:
        job.fetch(path)
    return summary


def check_paths(paths: Sequence[Path | str]) -> tuple[list[Path], list[Path]]:
    """Part the URL lists, which come second, from the rest. Each list is read through once."""
    local, lists = [], []
    for given in paths:
        path = Path(given).expanduser()
        if not str(given) or not path.exists():
            is_url = str(given).startswith(("http:/", "https:/"))
            advice = "; to fetch a URL, crawl it or put it in a list" if is_url else ""
            raise InputError(f"{str(given)!r}: no such file or folder{advice}")
        if not path.is_dir() and not path.is_file():
            raise InputError(f"{given} is neither a regular file nor a folder")
        if path.is_file() and _is_list(path):
            for _ in read_url_list(path, rejected=lambda line, cause: None):
                pass
            lists.append(path.resolve())
        else:
            local.append(path.resolve())
    return list(dict.fromkeys(local)), list(dict.fromkeys(lists))


def _is_list(path: Path) -> bool:
    try:
        return content_of(path) is Content.TEXT
    except OSError:
        return False


class _Import:
    def __init__(
        self,
        store: Store,
        min_size_px: int,
        summary: ImportSummary,
        progress: Progress,
    ) -> None:
        self._store = store
        self._min_size_px = min_size_px
        self._summary = summary
        self._progress = progress
        self._recorder = Recorder(store, summary)
        self._archives: list[tuple[File, int]] = []
        self._files_seen = 0

    def read(self, paths: list[Path]) -> None:
        keep, count = Keeper(self._store.files, self._min_size_px), self._store.settings.workers
        try:
            with Workers(FileReader(keep), count) as file_readers:
                self._read_pictures(file_readers, self._changed(self._files(paths), set(paths)))
            with Workers(RecordReader(keep), count) as record_readers:
                for file, records_done in self._archives:
                    self._read_archive(record_readers, file, records_done)
        except KeyboardInterrupt:
            self._recorder.flush()
            raise
        self._recorder.flush()

    def fetch(self, path: Path) -> None:
        from saltic.crawler.options import CrawlOptions
        from saltic.crawler.running import fetch_pictures

        def reject(line: int, cause: str) -> None:
            self._recorder.fail(Failure(f"{path.as_uri()}#line={line}", BAD_URL, cause))

        pictures = (
            Picture((each.url,), Context(element="list", caption=each.caption))
            for each in read_url_list(path, reject)
        )
        options = CrawlOptions(min_size=self._min_size_px)
        fetched = fetch_pictures(self._store, str(path), pictures, options, self._progress)
        self._recorder.flush()
        for site in fetched.sites:
            self._summary.new += site.new + site.changed
            self._summary.known += site.unchanged
            self._summary.skipped.update(site.skipped)
            self._summary.failed.update(site.failed)
        room = MAX_LISTED_FAILURES - len(self._summary.first_failures)
        with self._store.catalog.reading() as tx:
            self._summary.first_failures += failures.listing(tx, fetched.id, limit=room)
        if fetched.state != "finished":
            raise SalticError(f"fetching {path} {fetched.state}: {fetched.message}")

    def _files(self, paths: list[Path]) -> Iterator[File]:
        for path in paths:
            if path.is_dir():
                yield from walk(path, self._is_collection, self._unreadable)
            else:
                yield File.at(path)

    def _is_collection(self, folder: Path) -> bool:
        is_another = (folder / CATALOG_FILE).is_file() and (folder / "originals").is_dir()
        return is_another or folder.samefile(self._store.folder)

    def _changed(self, files: Iterable[File], named: set[Path]) -> Iterator[File]:
        """The picture files that need reading. Archives that do are set aside for later."""
        for batch in batches(files, _LOOKUP_BATCH):
            with self._store.catalog.reading() as tx:
                earlier = imports.load(tx, (file.url for file in batch))
            for file in batch:
                self._files_seen += 1
                self._progress(Step("Importing", self._files_seen, unit="files"))
                done = self._still_valid(file, earlier.get(file.url))
                if done and done.finished:
                    self._summary.unchanged_files += 1
                    continue
                try:
                    content = content_of(file.path)
                except OSError as error:
                    self._unreadable(file.path, error)
                    continue
                if content is Content.PICTURE:
                    yield file
                elif content is Content.ARCHIVE:
                    self._archives.append((file, done.records if done else 0))
                elif file.path in named:
                    advice = _ADVICE.get(file.path.suffix.lower(), "nor an archive or a URL list")
                    self._recorder.fail(Failure(file.url, NOT_A_PICTURE, advice))
                else:
                    self._summary.skipped[NOT_A_PICTURE] += 1

    def _still_valid(self, file: File, done: Imported | None) -> Imported | None:
        if not done or done.version != file.version:
            return None
        if not done.image_id and done.min_size_px > self._min_size_px:
            return None
        if done.records:
            with self._store.catalog.reading() as tx:
                return None if captures.lacks_pictures(tx, file.url) else done
        return done

    def _read_pictures(self, workers: Workers[File, Reading], files: Iterable[File]) -> None:
        for file, future in workers.map(files):
            if reading := self._outcome(future, file.url):
                done = Imported(file.url, file.version, self._min_size_px)
                if kept := reading.picture:
                    self._recorder.add_file(file.url, kept)
                    done = replace(done, image_id=kept.image.id)
                self._recorder.advance(done)

    def _read_archive(
        self, workers: Workers[Record, Reading], file: File, records_done: int
    ) -> None:
        state = Imported(file.url, file.version, self._min_size_px, None, records_done, False)
        breaks: list[Failure] = []

        def records() -> Iterator[Record]:
            try:
                yield from read_archive(file.path, records_done)
            except BrokenArchiveError as error:
                breaks.append(Failure(file.url, "broken archive", str(error)))
            except OSError as error:
                breaks.append(Failure(file.url, UNREADABLE, error.strerror or ""))

        for record, future in workers.map(records(), ahead=4):
            if reading := self._outcome(future, record.url, file.url):
                self._recorder.add_record(file.url, record, reading)
            state = replace(state, records=record.number)
            self._recorder.advance(state)
            self._progress(Step("Reading archives", record.read_bytes, file.size_bytes, "bytes"))
        self._recorder.advance(replace(state, finished=not breaks))
        for failure in breaks:
            self._recorder.fail(failure)
        self._recorder.flush()

    def _outcome(self, future: Future[Reading], url: str, within: str = "") -> Reading | None:
        """None for a failure, which is recorded and tried again by the next import."""
        try:
            return future.result()
        except PictureError as error:
            if error.reason == TOO_SMALL:
                self._summary.skipped[TOO_SMALL] += 1
                return Reading()
            self._recorder.fail(Failure(url, error.reason, error.detail, within))
            return None

    def _unreadable(self, path: Path, error: OSError) -> None:
        self._recorder.fail(Failure(path.as_uri(), UNREADABLE, error.strerror or ""))
