"""Clearing what a killed process left behind.

Files are written before their rows, so only its age tells a leftover from work in progress.
"""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import get_args

from saltic.curation import removal
from saltic.index.catalog import blocks, images, trash, upload_imports
from saltic.index.catalog.schema import batches
from saltic.index.files import Kind
from saltic.index.files.local import LocalFiles, write_whole
from saltic.index.store import Store
from saltic.maintenance.check.report import Problem, Report

GRACE = timedelta(hours=1)
"""A file gets its row within seconds, or within minutes if the picture before it hangs."""


def clear(store: Store, report: Report) -> None:
    cutoff = datetime.now(UTC) - GRACE
    _delete_partial_files(store.folder, cutoff, report)
    _finish_removals(store, report)
    _delete_ended_uploads(store, report)
    for kind in get_args(Kind):
        for id_, blocked in _without_rows(store, kind):
            with suppress(FileNotFoundError):
                if blocked or store.files.written(kind, id_) < cutoff:
                    _clear_stray(store, kind, id_, report, keep=kind == "originals" and not blocked)


def _delete_partial_files(folder: Path, cutoff: datetime, report: Report) -> None:
    for path in folder.rglob(".*.partial"):
        with suppress(FileNotFoundError):
            if path.is_file() and path.stat().st_mtime < cutoff.timestamp():
                path.unlink()
                report.repairable(Problem("leftover", "a half-written file was deleted"))


def _finish_removals(store: Store, report: Report) -> None:
    """An image that is both blocked and stored was being deleted for good by an older release."""
    with store.catalog.reading() as tx:
        standing = blocks.load(tx)
        stored = images.rows_of(tx, (block.id for block in standing))
    finished = [*stored, *removal.delete_expired(store)]
    removal.carry_out(store, [block for block in standing if block.id in stored], for_good=True)
    for id_ in finished:
        report.repairable(Problem("leftover", "an interrupted removal was finished", id_))


def _delete_ended_uploads(store: Store, report: Report) -> None:
    folders = list(store.incoming.glob("*"))  # first, since an upload's row comes before its folder
    with store.catalog.reading() as tx:
        wanted = set(map(str, upload_imports.unfinished(tx)))
    for folder in folders:
        if folder.name.isdigit() and folder.name not in wanted:
            shutil.rmtree(folder, ignore_errors=True)
            report.repairable(Problem("leftover", "the files of an ended upload were deleted"))


def _without_rows(store: Store, kind: Kind) -> Iterator[tuple[str, bool]]:
    """The id of each file that has no row and is not in the trash, and whether it is blocked."""
    for ids in batches(store.files.ids(kind)):
        with store.catalog.reading() as tx:
            unknown = set(ids) - images.rows_of(tx, ids).keys() - trash.among(tx, ids)
            blocked = blocks.among(tx, unknown)
        yield from ((id_, id_ in blocked) for id_ in sorted(unknown))


def _clear_stray(store: Store, kind: Kind, id_: str, report: Report, *, keep: bool) -> None:
    if keep:
        write_whole(store.strays / id_, store.files.read(kind, id_))
        LocalFiles(store.folder).flush()
    store.files.delete(kind, id_)
    fate = f"moved to {store.strays.name}/" if keep else "deleted"
    report.repairable(Problem("leftover", f"a file in {kind}/ without a row was {fate}", id_))
