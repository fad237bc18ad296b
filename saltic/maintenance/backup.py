"""Copying a collection that is in use to a folder, which is then a collection of its own.

The catalog is read in one snapshot. Files come before their rows and never change, so every image
in the snapshot has its files. The copy's catalog is put in place last: until then the folder holds
the previous backup, whole, or no collection at all.
"""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import get_args

import msgspec

from saltic import settings
from saltic.curation import removal
from saltic.errors import InputError, PictureError
from saltic.index import folders
from saltic.index.catalog import blocks, images, schema_version, transfer, trash
from saltic.index.catalog.database import Database
from saltic.index.catalog.schema import Transaction, batches
from saltic.index.catalog.sqlite import Sqlite
from saltic.index.files import Files, Kind
from saltic.index.files.local import LocalFiles, write_whole
from saltic.index.store import CATALOG_FILE, Store
from saltic.maintenance.check.pictures import read_verified
from saltic.records import Progress, Step, silent

SETTINGS_COPIED = ("model", "model_revision", "precision", "ocr_model", "contact")
"""The other settings are secrets, or only make sense on this machine."""

_NOTE_FILE = ".backup"
_DRAFT_FILE = ".draft.sqlite"
_BATCH_IMAGES = 256
_THREADS = 8


@dataclass(slots=True)
class BackupSummary:
    images: int = 0
    copied: int = 0
    """The originals that the folder did not hold already."""
    lost: list[str] = field(default_factory=list)
    """The ids of those that are missing or damaged, both in the collection and in the folder."""


@dataclass(frozen=True, slots=True)
class _Note:
    """The marker of a backup folder: whose backup it is, and how to tell that it is unchanged."""

    source: str
    catalogs: tuple[str, ...]
    """The hashes that its catalog file may have."""


def back_up(store: Store, folder: Path, progress: Progress = silent) -> BackupSummary:
    """Fill a new folder, or bring an earlier backup up to date."""
    folder = folder.expanduser().resolve()
    if folder.is_relative_to(store.folder.resolve()):
        raise InputError("a backup must be outside the collection's own folder")
    _claim(folder, store.identity)
    with folders.alone(folder, "backup", f"a backup to {folder} is running already"):
        return _back_up(store, folder, progress)


def _back_up(store: Store, folder: Path, progress: Progress) -> BackupSummary:
    files, draft = LocalFiles(folder), folder / _DRAFT_FILE
    for stale in folder.glob(f"{_DRAFT_FILE}*"):
        stale.unlink()
    removal.delete_expired(store)
    with closing(Sqlite(draft, alone=True)) as catalog:
        # With an identity of its own, so that no index mistakes it for the catalog it follows.
        schema_version.prepare(catalog)
        with store.catalog.reading() as snapshot, catalog.writing() as tx:
            transfer.fill(snapshot, tx, progress)
        summary = _copy_files(catalog, store.files, files, progress)
        _carry_over_removals(store, catalog, summary)
        with catalog.reading() as tx:
            unwanted = _without_rows(tx, files)
    _copy_settings(store, folder)
    _write_note(folder, store.identity, _hash(folder / CATALOG_FILE), _hash(draft))
    files.flush()
    draft.replace(folder / CATALOG_FILE)
    for kind, id_ in unwanted:
        files.delete(kind, id_)
    shutil.rmtree(folder / "index", ignore_errors=True)  # from a search in the earlier backup
    files.flush()
    return summary


def _claim(folder: Path, identity: str) -> None:
    if not (folder / _NOTE_FILE).is_file():
        if folder.exists() and folders.contents(folder):
            raise InputError(f"{folder} is not a backup, and holds other files; name a new folder")
        _write_note(folder, identity, "")
    try:
        note = msgspec.json.decode((folder / _NOTE_FILE).read_bytes(), type=_Note)
    except msgspec.DecodeError:
        note = _Note("", ())
    if note.source != identity:
        raise InputError(f"{folder} is the backup of another collection; name a new folder")
    in_use = (folder / f"{CATALOG_FILE}-wal").exists()
    if in_use or _hash(folder / CATALOG_FILE) not in note.catalogs:
        raise InputError(f"{folder} is in use or was changed after its backup; name a new folder")


def _write_note(folder: Path, identity: str, *catalogs: str) -> None:
    write_whole(folder / _NOTE_FILE, msgspec.json.encode(_Note(identity, catalogs)))


def _hash(path: Path) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _copy_files(
    catalog: Database, source: Files, target: Files, progress: Progress
) -> BackupSummary:
    summary, after_row = BackupSummary(), 0
    with catalog.reading() as tx, ThreadPoolExecutor(_THREADS, "saltic-backup") as threads:
        total = images.count(tx)
        while batch := images.ids_after(tx, after_row, _BATCH_IMAGES):
            ids = list(batch.values())
            for id_, copied in zip(
                ids, threads.map(partial(_copy, source, target), ids), strict=True
            ):
                summary.copied += bool(copied)
                summary.lost += [id_] * (copied is None)
            after_row, summary.images = max(batch), summary.images + len(batch)
            progress(Step("Copying files", summary.images, total))
        trashed = [each.id for each in trash.listed(tx)]
        summary.copied += sum(map(bool, threads.map(partial(_copy, source, target), trashed)))
    return summary


def _copy(source: Files, target: Files, id_: str) -> bool | None:
    """Copy an original if need be, and return whether it was. None means that it is lost."""
    with suppress(PictureError):
        read_verified(target, id_)
        return False
    with suppress(FileNotFoundError):  # `check` makes it again
        target.write("thumbnails", id_, source.read("thumbnails", id_))
    with suppress(PictureError):
        target.write("originals", id_, read_verified(source, id_))
        return True
    return None


def _carry_over_removals(store: Store, catalog: Database, summary: BackupSummary) -> None:
    """Remove from the copy what has been removed from the collection since the snapshot."""
    with store.catalog.reading() as source, catalog.writing() as tx:
        standing, trashed = blocks.load(source), trash.listed(source)
        summary.images -= len(trash.put(tx, standing, datetime.now(UTC) + removal.KEPT_FOR))
        blocks.add(tx, standing)
        missing = trash.all_ids(tx) - {each.id for each in trashed}
        trash.delete(tx, missing - images.rows_of(source, missing).keys())
    removed = {block.id for block in standing}
    summary.lost = [id_ for id_ in summary.lost if id_ not in removed]


def _without_rows(tx: Transaction, files: Files) -> list[tuple[Kind, str]]:
    """The files of an earlier backup that are neither in the catalog nor in its trash."""
    return [
        (kind, id_)
        for kind in get_args(Kind)
        for ids in batches(files.ids(kind))
        for id_ in set(ids) - images.rows_of(tx, ids).keys() - trash.among(tx, ids)
    ]


def _copy_settings(store: Store, folder: Path) -> None:
    values = (
        (name, msgspec.json.encode(getattr(store.settings, name))) for name in SETTINGS_COPIED
    )
    lines = (b"%s = %s\n" % (name.encode(), value) for name, value in values)
    write_whole(folder / settings.FILE_NAME, b"".join(lines))
