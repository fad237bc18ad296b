"""A collection with a row in every table that only a backup could bring back."""

from datetime import UTC, datetime

from saltic import Collection
from saltic.index.catalog import (
    annotations,
    captures,
    images,
    later_pages,
    opt_outs,
    outcomes,
    transfer,
)
from saltic.records import Annotation, TextLine
from tests.loopback import photo
from tests.migrations import sample
from tests.stocking import stocked


def curated(folder):
    """The collection of release 0.1.0, after a day's work with all that has come since."""
    collection = Collection(sample.unpacked(folder, sample.RELEASES / "0.1.0.zip"))
    kept, twin, removed, scan, page = stocked(collection, *map(photo, range(5)))
    (ocr,) = collection.roster.chosen("ocr")
    with collection.store.catalog.writing() as tx:
        rows = images.rows_of(tx, [kept, scan, page])
        read = Annotation(text=(TextLine("Harbovr", 0.9, ()),))
        annotations.save(tx, ocr.name, ocr.version, {rows[kept]: read})
        later_pages.add(tx, [(rows[page], rows[scan], 2)])
        opt_outs.put(tx, "site", {1: opt_outs.Stated({"noai"}, datetime.now(UTC))})
        captures.set_private(tx, "file:///members.warc", True)
        outcomes.record(tx, [outcomes.Outcome("file:///notes.txt", "skipped", "not a picture")])
    collection.correct_text(kept, "Harbour")
    collection.fields.edit([kept, removed], title="Łódź, 1911", date="1911")
    collection.sets.add("Quays", [kept, removed])
    collection.copies.join([kept, twin])
    collection.saved_searches.add("set:Quays")
    collection.schedules.add_import(folder, "7d", annotators="none")
    collection.imports.create()
    collection.view(public=True).records()
    collection.remove(removed)
    return collection


def rows_by_table(collection):
    with collection.store.catalog.reading() as tx:
        return {
            table.name: sorted(map(repr, map(tuple, tx.execute(table.select()))))
            for table in transfer.tables()
        }
