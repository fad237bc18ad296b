"""The files of a ZIP export: the originals, with a manifest."""

from collections.abc import Callable, Iterable, Iterator
from tempfile import TemporaryFile

import msgspec

from saltic.export import imagefolder, tables
from saltic.export.containers import Member
from saltic.export.pictures import Pictures
from saltic.export.records import Record

PICTURES_FOLDER, MANIFEST_FILE, TABLE_FILE = "images", "manifest.jsonl", "manifest.csv"

_FOR_LOADERS = ("jpeg", "png", "gif", "webp", "avif", "bmp", "ico", "tiff", "jp2")  # Pillow's own


def originals(
    pictures: Pictures,
    records: Iterable[Record],
    rows: Callable[[Iterable[Record]], Iterable[Record]],
    extra_columns: tuple[str, ...],
) -> Iterator[Member]:
    """Yield each original, then the manifest as JSON Lines and as CSV, then the labels as
    Hugging Face `datasets` reads them.

    `rows` turns the records into the manifest's rows.
    """
    with TemporaryFile() as jsonl, TemporaryFile() as csv, TemporaryFile() as metadata:
        for record in records:
            picture = pictures.original(record)
            name = f"{PICTURES_FOLDER}/{record['id']}{picture.extension}"
            yield Member.of(name, picture.data)
            described = record | {"file": name, "file_is_original": picture.is_original}
            jsonl.writelines(tables.as_jsonl(rows([described])))
            if record["format"] in _FOR_LOADERS:
                split = {"split": record["split"]} if "split" in record else {}
                line = imagefolder.described(record, name, picture) | split
                metadata.writelines(tables.as_jsonl([line]))
        yield Member(MANIFEST_FILE, jsonl)
        jsonl.seek(0)
        csv.writelines(tables.as_csv(map(msgspec.json.decode, jsonl), (*extra_columns, "file")))
        yield Member(TABLE_FILE, csv)
        yield Member(imagefolder.METADATA_FILE, metadata)
