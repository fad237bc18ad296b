"""Finding the imported pictures that a table of captions names by their files."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from saltic.index.catalog import file_sightings, images, later_pages
from saltic.index.catalog.schema import Transaction


def ids_of(tx: Transaction, names: Iterable[str], folder: Path) -> dict[str, str]:
    """The id of the picture for each name that fits just one.

    A name may have folders before it, and may lack its suffix. If pictures were imported from
    `folder`, where the table is, no others count: cameras give many files the same name.
    """
    known = [each for each in file_sightings.imported(tx) if not each.gone]
    in_files = later_pages.files(tx, {each.image_row for each in known})
    prefix = folder.as_uri().removesuffix("/") + "/"
    known = [each for each in known if each.url.startswith(prefix)] or known
    by_name: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for each in known:
        if in_files.get(each.image_row, each.image_row) == each.image_row:
            path = _folded(unquote(each.url))
            for form in (path, path.rpartition(".")[0]):
                by_name[form.rpartition("/")[2]].append((form, each.image_row))
    base, rows = _folded(unquote(prefix)), {}
    for name in names:
        wanted = _folded(name).replace("\\", "/").removeprefix("./").lstrip("/")
        alike = by_name.get(wanted.rpartition("/")[2], [])
        exact = {row for path, row in alike if path == base + wanted}
        fitting = exact or {row for path, row in alike if path.endswith(f"/{wanted}")}
        if wanted and len(fitting) == 1:
            rows[name] = fitting.pop()
    stored = images.load(tx, rows.values())
    return {name: stored[row].id for name, row in rows.items()}


def _folded(text: str) -> str:
    """macOS stores an accent apart from its letter, and people are free with capitals."""
    return unicodedata.normalize("NFC", text).casefold()
