"""Opening a collection's folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from saltic import settings as settings_file
from saltic.errors import CollectionError
from saltic.index.catalog import versioning
from saltic.index.catalog.database import Database
from saltic.index.files import Files, LocalFiles
from saltic.settings import Settings

CATALOG_FILE = "catalog.sqlite"


@dataclass(frozen=True, slots=True)
class Store:
    """What a collection keeps for good. Another process opens its own, from `folder`."""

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
        if not cls.exists(folder):
            _claim(folder, create=create)
        url = settings.catalog_url or sa.URL.create("sqlite", database=str(folder / CATALOG_FILE))
        catalog = Database(url)
        return cls(folder, settings, catalog, LocalFiles(folder), versioning.prepare(catalog))

    @staticmethod
    def exists(folder: Path) -> bool:
        folder = folder.expanduser()
        return (folder / CATALOG_FILE).is_file() or bool(Settings.load(folder).catalog_url)

    def close(self) -> None:
        self.catalog.close()


def _claim(folder: Path, *, create: bool) -> None:
    """Make sure that a folder without a catalog file is ours to write in."""
    if not create:
        raise CollectionError(f"{folder} is not a collection; crawl or import to start one")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    except OSError as error:
        raise CollectionError(f"cannot use {folder} as a collection: {error.strerror}") from None
    # The catalog file is there after all if another process has just started the collection.
    if names - {settings_file.FILE_NAME, "lost+found"} and CATALOG_FILE not in names:
        raise CollectionError(
            f"{folder} is not a collection, and holds other files; name a new one"
        )
