"""Pictures in a folder for each split and class, with a metadata file for each split."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO

from saltic.export import tables
from saltic.export.containers import Member
from saltic.export.pictures import Exported, Pictures
from saltic.export.records import Record
from saltic.records import FLAWS

METADATA_FILE = "metadata.jsonl"

# Loaders guess each column's type from each split's values, and refuse splits that disagree. So
# there are no nulls, no lists and no dates, which would be timestamps in one split only.
_TEXTS = (
    *("id", "labels", "person_labels", "model_labels", "text", "url", "page_url", "page_title"),
    *("license", "creator", "rights", "opt_outs", "copy_group", "family"),
)


def members(pictures: Pictures, records: Iterable[Record]) -> Iterator[Member]:
    with ExitStack() as stack:
        metadata: dict[PurePosixPath, IO[bytes]] = {}
        for record in records:
            picture, split = pictures.plain(record), PurePosixPath(record.get("split", ""))
            name = f"{record.get('class', 'images')}/{record['id']}{picture.extension}"
            yield Member.of(str(split / name), picture.data)
            if split not in metadata:
                metadata[split] = stack.enter_context(tempfile.TemporaryFile())
            metadata[split].writelines(tables.as_jsonl([described(record, name, picture)]))
        for split, file in metadata.items():
            yield Member(str(split / METADATA_FILE), file)


def described(record: Record, name: str, picture: Exported) -> Record:
    """A line of the metadata file, for the picture with this file name."""
    row = tables.row(record)
    return {
        "file_name": name,
        **({"label": record["class"]} if "class" in record else {}),
        **({"note": record["note"]} if "note" in record else {}),
        "caption": tables.caption(record),
        **{column: row[column] or "" for column in _TEXTS},
        "flaws": "; ".join(flaw for flaw in FLAWS if row[flaw]),
        "width": picture.width,
        "height": picture.height,
        "file_is_original": picture.is_original,
    }
