"""How long a collection of release 0.1.0 takes to give its first results in this release.

    python -m benchmarks.upgrade DATA_DIR

The old catalog has that release's schema, and the rows of the synthetic collection of 100,000 as
far as that schema has room for them. One command then keeps a copy of the catalog, migrates it,
reads the files of those copies that might have several frames, builds the index and searches.
"""

import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from alembic import command
from PIL import Image
from simplemma.strategies import DefaultDictionaryFactory

from benchmarks import flickr, synthetic
from benchmarks.measuring import SALTIC, times_ms
from benchmarks.report import data_folder, heading, row
from saltic import migrations
from saltic.index.catalog.schema import all_tables
from saltic.index.store import CATALOG_FILE

PICTURES = 100_000
TABLES = (
    *("identity", "images", "sightings", "vectors", "annotations", "labels"),
    *("copy_links", "copy_progress", "changes"),
)


def write_old_catalog(path, source):
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)))
    with engine.begin() as tx:
        command.upgrade(migrations.config(tx, all_tables()), "0001")
    engine.dispose()
    with closing(sqlite3.connect(path)) as catalog:
        catalog.execute("ATTACH ? AS new", [str(source)])
        for table in TABLES:
            names = ", ".join(
                f'"{e[1]}"' for e in catalog.execute(f"PRAGMA main.table_info({table})")
            )
            catalog.execute(
                f"INSERT OR IGNORE INTO main.{table} ({names}) SELECT {names} FROM new.{table}"
            )
        catalog.execute("DELETE FROM main.changes WHERE part > 3")  # later kinds of change
        catalog.commit()


def write_german_text(path):
    """Give each sighting the text of a wordy page, from 50,000 words of falling frequency."""
    rng = np.random.default_rng(0)
    words = rng.choice(sorted(DefaultDictionaryFactory().get_dictionary("de")), 50_000).tolist()
    ranks = iter((len(words) ** rng.random(80 * 2 * PICTURES)).astype(int).tolist())
    with closing(sqlite3.connect(path)) as catalog:
        catalog.create_function("german", 1, lambda n: " ".join(words[e] for e in islice(ranks, n)))
        catalog.execute(
            "UPDATE sightings SET alt = german(6), caption = german(12), page_title = german(6), "
            "heading = german(4), nearby = german(45)"
        )
        catalog.commit()


def link_files_of_copies(folder, photo):
    with closing(sqlite3.connect(folder / CATALOG_FILE)) as catalog:
        linked = "SELECT id FROM images JOIN copy_links ON row IN (image_row, better_row)"
        for (id_,) in catalog.execute(linked):
            path = folder / "originals" / id_[:2] / id_
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(photo)


def time_upgrade(data, source, expected, *, german):
    """The seconds that the first search takes, and the next."""
    with tempfile.TemporaryDirectory() as work:
        folder, totals = Path(work), []
        write_old_catalog(folder / CATALOG_FILE, source)
        if german:
            write_german_text(folder / CATALOG_FILE)
        Image.open(flickr.photos(data)[0]).save(folder / "photo.png")
        link_files_of_copies(folder, folder / "photo.png")

        def search(query):
            words = [*SALTIC, "search", query, "--json", "-c", folder]
            printed = subprocess.run(words, check=True, capture_output=True).stdout
            totals.append(json.loads(printed)["total"])

        times = times_ms(search, ["width:>800", "dog"])
    assert totals[0] == expected and totals[1], totals
    return (f"{each / 1000:.1f}" for each in times)


def main(data):
    with synthetic.collection(data, PICTURES) as collection:
        source = collection.store.folder / CATALOG_FILE
        expected = collection.search("width:>800").total
    heading(f"{PICTURES:,} pictures from 0.1.0", "Seconds for the first search", "for the next")
    row("With English captions", *time_upgrade(data, source, expected, german=False))
    row("With 73 German words each", *time_upgrade(data, source, expected, german=True))


if __name__ == "__main__":
    main(data_folder())
