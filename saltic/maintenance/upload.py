"""Copying a collection from its folder to the servers that its settings name.

The folder is only read. The copy's mark records how far the upload has come, and keeps every
other command away from the copy until all of it has been verified.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import get_args

from saltic.errors import CollectionError, InputError
from saltic.index import folders
from saltic.index.catalog import blocks, changes, images, schema_version, transfer, trash
from saltic.index.catalog.database import Database
from saltic.index.catalog.sqlite import Sqlite
from saltic.index.files import Files, Kind, marks
from saltic.index.files.local import LocalFiles
from saltic.index.files.marks import Mark
from saltic.index.outages import retry_on_outage
from saltic.index.store import CATALOG_FILE, open_catalog, open_files
from saltic.records import Progress, Step, silent
from saltic.settings import Settings

BATCH_IMAGES = 256
_THREADS = 16  # a request to S3 is mostly waiting


@dataclass(slots=True)
class UploadSummary:
    """The numbers of rows and files that this run verified: none, if an earlier one finished."""

    rows: int = 0
    files: int = 0
    missing_files: int = 0
    """The files that the catalog names but the folder lacks."""


def upload(folder: Path | str, progress: Progress = silent) -> UploadSummary:
    """Copy the catalog, the files or both, or continue doing so. No collection is overwritten."""
    folder = Path(folder).expanduser().absolute()
    settings, local = Settings.load(folder), LocalFiles(folder)
    if not (settings.catalog_url or settings.files_url):
        raise InputError("say where to: set catalog_url, files_url or both in saltic.toml")
    if not ((folder / CATALOG_FILE).is_file() or marks.read(local)):
        raise CollectionError(f"{folder} holds no catalog or files to upload")
    files, summary = open_files(folder, settings), UploadSummary()
    with ExitStack() as stack:
        stack.enter_context(folders.alone(folder, "upload", "an upload is running already"))
        source = target = stack.enter_context(closing(open_catalog(folder, settings)))
        identity = schema_version.prepare(target)
        if settings.catalog_url and not _is_in_use(local, identity):
            if not (folder / CATALOG_FILE).is_file():
                raise marks.foreign(local)
            source = stack.enter_context(closing(Sqlite(folder / CATALOG_FILE)))
        finished, held = Mark(identity, schema_version.prepare(source)), marks.read(files)
        with source.reading() as tx:
            finished = replace(finished, position=changes.head(tx))
        if held and source is target and _is_in_use(files, identity):
            if settings.files_url:
                summary.files = _copy_stragglers(source, local, files, held.position)
                marks.write(files, replace(held, position=finished.position))
            return summary
        if held and held == finished:
            if held.position != finished.position:
                raise CollectionError(
                    f"{folder / CATALOG_FILE} has changed since it was uploaded, by a command that "
                    "lacked these settings; keep it, or upload it to a new database and bucket"
                )
            return summary
        after_row = _starting_row(held, finished, files, None if source is target else target)
        marks.write(files, replace(finished, uploaded_row=after_row))
        if source is not target:
            with source.reading() as snapshot:
                summary.rows = transfer.copy(snapshot, target, progress)
        if settings.files_url:  # second, so that no image in the copy is left without its files
            for row in _copy_files(source, local, files, after_row, summary, progress):
                marks.write(files, replace(finished, uploaded_row=row))
            summary.files += _copy_trash(source, local, files)
            if held:
                _delete_removed(source, files)
        if source is not target:
            transfer.verify(source, target, progress)
        marks.write(files, finished)
    return summary


def _is_in_use(files: Files, identity: str) -> bool:
    mark = marks.read(files)
    return bool(mark and mark.catalog == identity and mark.uploaded_row is None)


def _starting_row(held: Mark | None, finished: Mark, files: Files, target: Database | None) -> int:
    """Return the image row after which copying files resumes.

    Raises if the destination belongs to another collection.
    """
    if held and replace(held, uploaded_row=None) == finished:
        return held.uploaded_row or 0
    if held and held.catalog not in (finished.catalog, finished.source):
        raise marks.foreign(files)
    if target:
        with target.reading() as tx:
            if not transfer.is_empty(tx):
                raise CollectionError("catalog_url names a collection already; use a new database")
    has_its_files = held and held.catalog == finished.source and held.uploaded_row is None
    return sys.maxsize if has_its_files else 0


def _delete_removed(source: Database, remote: Files) -> None:
    """Delete the remote files of pictures that were removed after an earlier run copied them."""
    with source.reading() as tx:
        removed = {block.id for block in blocks.load(tx)} - trash.all_ids(tx)
    for id_, kind in product(removed, get_args(Kind)):
        remote.delete(kind, id_)


def _copy_trash(source: Database, local: Files, remote: Files) -> int:
    """The files of removed pictures, which have to be there if one is restored."""
    with source.reading() as tx:
        files = product(get_args(Kind), trash.all_ids(tx))
    with ThreadPoolExecutor(_THREADS, "saltic-upload") as threads:
        return sum(threads.map(lambda file: _copy_file(local, remote, *file), files))


def _copy_files(
    source: Database,
    local: Files,
    remote: Files,
    after_row: int,
    summary: UploadSummary,
    progress: Progress,
) -> Iterator[int]:
    """Yields, after each batch, the row up to which all files have been verified."""

    @retry_on_outage
    def next_batch() -> dict[int, str]:
        with source.reading() as tx:
            return images.ids_after(tx, after_row, BATCH_IMAGES)

    with source.reading() as tx:
        done, total = 0, images.count(tx, after_row)
    with ThreadPoolExecutor(_THREADS, "saltic-upload") as threads:
        while batch := next_batch():
            for kind in get_args(Kind):
                found = sum(threads.map(partial(_copy_file, local, remote, kind), batch.values()))
                summary.files += found
                summary.missing_files += len(batch) - found
            after_row, done = max(batch), done + len(batch)
            yield after_row
            progress(Step("Copying files", done, max(done, total)))


def _copy_stragglers(source: Database, local: Files, remote: Files, position: int) -> int:
    """Copy the files that a command without `files_url` has stored locally since the upload."""
    with source.reading() as tx:
        later = images.load(tx, changes.since(tx, position)[changes.Part.PICTURE]).values()
    files = product(get_args(Kind), (image.id for image in later))
    return sum(_copy_file(local, remote, kind, id_) for kind, id_ in files)


def _copy_file(local: Files, remote: Files, kind: Kind, id_: str) -> bool:
    """Write one file and read it back. Returns whether there was such a file."""
    try:
        data = local.read(kind, id_)
    except FileNotFoundError:
        return False
    remote.write(kind, id_, data)
    with suppress(FileNotFoundError):
        if remote.read(kind, id_) == data:
            return True
    raise CollectionError(f"{remote} did not keep {id_} among the {kind}; upload again")
