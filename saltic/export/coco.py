"""COCO: pictures, and their regions as run-length masks."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import msgspec

from saltic.export import masks
from saltic.export.containers import Member, chunks_of
from saltic.export.pictures import Exported, Pictures
from saltic.export.records import Record

ANNOTATIONS_FILE = "annotations.json"

_KEPT = (
    *("labels", "sightings", "license_scope", "copy_group", "models", "score", "weak"),
    *("family", "class", "split", "note"),
)
_NO_LICENSE = "not stated"


class _Array:
    """A JSON array whose items are spooled to disk, so that memory does not grow with them."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.count = file, 0

    def append(self, item: Record) -> None:
        self.file.write(b",\n" * bool(self.count) + msgspec.json.encode(item))
        self.count += 1


class _Numbering(dict[str, int]):
    def __missing__(self, name: str) -> int:
        return self.setdefault(name, len(self) + 1)


class _Document:
    """One file of annotations. Its temporary files are closed with `stack`."""

    def __init__(self, stack: ExitStack, about: Record) -> None:
        self.images = _Array(stack.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        self.annotations = _Array(stack.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        self.images.file.write(b'{"info":%s,\n"images":[\n' % msgspec.json.encode(about))

    def finished(self, categories: _Numbering, licenses: _Numbering) -> IO[bytes]:
        file = self.images.file
        file.write(b'],\n"annotations":[\n')
        file.writelines(chunks_of(self.annotations.file))
        file.write(b'],\n"categories":%s,\n' % _listed(categories, supercategory="region"))
        file.write(b'"licenses":%s}\n' % _listed(licenses, url=""))
        return file


def members(
    pictures: Pictures,
    records: Iterable[Record],
    about: Record,
    region_names: Iterable[str],
    only_file: str | None = None,
) -> Iterator[Member]:
    """Yield the pictures, the annotations of them all and, without `only_file`, of each split.

    `region_names` are numbered before any other name, so that two exports of a collection give
    them the same ids.
    """
    categories = _Numbering({each: number for number, each in enumerate(region_names, 1)})
    licenses = _Numbering({_NO_LICENSE: 1})
    with ExitStack() as stack:
        whole = _Document(stack, about)
        parts = {} if only_file else {split: _Document(stack, about) for split in about["splits"]}
        for record in records:
            picture = pictures.plain(record)
            file_name = f"images/{record['id']}{picture.extension}"
            yield Member.of(file_name, picture.data)
            documents = [whole, parts[record["split"]]] if parts else [whole]
            image = {
                "id": whole.images.count + 1,
                "file_name": file_name,
                "width": picture.width,
                "height": picture.height,
                "license": licenses[record["license"] or _NO_LICENSE],
                "sha256": record["id"],
                "file_is_original": picture.is_original,
                **{key: record[key] for key in _KEPT if key in record},
            }
            for document in documents:
                document.images.append(image)
            for region in record["regions"]:
                if found := _annotation(region, picture):
                    ids = {
                        "id": whole.annotations.count + 1,
                        "image_id": image["id"],
                        "category_id": categories[region["name"]],
                    }
                    for document in documents:
                        document.annotations.append(ids | found)
        yield Member(only_file or ANNOTATIONS_FILE, whole.finished(categories, licenses))
        for split, document in parts.items():
            yield Member(f"{split}.json", document.finished(categories, licenses))


def _annotation(region: Record, picture: Exported) -> Record | None:
    mask = masks.mask(region["outline"], picture.width, picture.height)
    if not mask.area:
        return None
    return {
        "segmentation": {"size": [picture.height, picture.width], "counts": mask.counts},
        "area": mask.area,
        "bbox": mask.box,
        "iscrowd": 0,
        "score": region["confidence"],
        "annotator": region["annotator"],
        "given_by": "model",
    }


def _listed(numbering: _Numbering, **constant: str) -> bytes:
    return msgspec.json.encode(
        [{"id": n, "name": name} | constant for name, n in numbering.items()]
    )
