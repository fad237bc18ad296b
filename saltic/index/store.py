"""Opening a collection: its folder, and the catalog and files that its settings name."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from saltic import settings as settings_file
from saltic.errors import CollectionError
from saltic.index import folders, reserve
from saltic.index.catalog import schema_version
from saltic.index.catalog.database import Database
from saltic.index.catalog.postgres import Postgres
from saltic.index.catalog.sqlite import Sqlite
from saltic.index.files import Files, marks
from saltic.index.files.local import LocalFiles
from saltic.lazy_imports import import_lock, require
from saltic.settings import Settings

CATALOG_FILE = "catalog.sqlite"
_CLAIM_FILE = ".saltic"  # shows that a folder is ours, where there is no catalog file to do so


@dataclass(frozen=True, slots=True)
class Store:
    """A collection's settings, catalog and files: everything but the search index.

    It cannot be sent to another process, which opens its own from `folder`.
    """

    folder: Path
    settings: Settings
    catalog: Database
    files: Files
    identity: str

    @classmethod
    def open(cls, folder: Path, *, create: bool = True) -> Self:
        """Open a collection or, if `create`, start one in a new or empty folder."""
        folder = folder.expanduser().absolute()
        settings = Settings.load(folder)
        catalog, files = open_catalog(folder, settings), open_files(folder, settings)
        has_own = (folder / CATALOG_FILE).is_file()
        if not has_own and not (create or settings.catalog_url):
            raise CollectionError(f"{folder} is not a collection; crawl or import to start one")
        if not has_own:
            _claim(folder, lasting=bool(settings.catalog_url))
        with ExitStack() as on_failure:
            on_failure.callback(catalog.close)
            reserve.draw(folder, reserve.OPENING_BYTES)
            identity = schema_version.prepare(catalog)
            if settings.catalog_url or settings.files_url:
                left_behind = has_own and bool(settings.catalog_url)
                marks.check(files, catalog, identity, awaits_upload=left_behind)
            on_failure.pop_all()
        if not catalog.read_only:
            reserve.fill(folder)
        return cls(folder, settings, catalog, files, identity)

    @staticmethod
    def exists(folder: Path) -> bool:
        folder = folder.expanduser()
        return (folder / CATALOG_FILE).is_file() or bool(Settings.load(folder).catalog_url)

    @property
    def strays(self) -> Path:
        """Where `saltic check` puts originals without a row: it may be the row that is lost."""
        return self.folder / "strays"

    @property
    def incoming(self) -> Path:
        """Where the files of each upload wait to be imported, in a folder named by its id."""
        return self.folder.resolve() / "incoming"

    def close(self) -> None:
        self.catalog.close()


def open_catalog(folder: Path, settings: Settings) -> Database:
    """This and `open_files` only check the URL. They connect to nothing and create nothing."""
    return Postgres(settings.catalog_url) if settings.catalog_url else Sqlite(folder / CATALOG_FILE)


def open_files(folder: Path, settings: Settings) -> Files:
    if not settings.files_url:
        return LocalFiles(folder)
    require("obstore", "files_url", extra="cluster")
    with import_lock:
        from saltic.index.files.s3 import S3Files

    return S3Files(settings.files_url)


def _claim(folder: Path, *, lasting: bool) -> None:
    """Make sure that a folder without a catalog file is ours to write in."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = folders.contents(folder)
        # The catalog file is there after all if another process has just started the collection.
        if CATALOG_FILE in names or (lasting and (folder / _CLAIM_FILE).exists()):
            return
        if names - {settings_file.FILE_NAME}:
            raise CollectionError(
                f"{folder} is not a collection, and holds other files; name a new one"
            )
        if lasting:
            (folder / _CLAIM_FILE).touch()
    except OSError as error:
        raise CollectionError(f"cannot use {folder} as a collection: {error.strerror}") from None
