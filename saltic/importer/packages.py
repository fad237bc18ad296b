"""Recognising and reading Saltic's own ZIP exports, whether packed, unpacked or packed anew."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Any

import msgspec

from saltic.curation import typed_text
from saltic.curation.label_corrections import label_name
from saltic.errors import InputError, PictureError, in_plain_words
from saltic.export import sets
from saltic.export.data_sets import ABOUT_FILE
from saltic.export.imagefolder import METADATA_FILE
from saltic.export.sets import ExportedSet
from saltic.export.zip_export import MANIFEST_FILE, PICTURES_FOLDER, TABLE_FILE
from saltic.importer.archive_records import YEARS
from saltic.importer.folders import File
from saltic.records import FIELD_NAMES, PERSON, Context, Failure, Label, Metadata, Sighting

BROKEN = "broken export"

MAX_RECORD_BYTES = 2**28
"""A record lists every page that its picture is on, and a logo may be on 100,000."""

_DESCRIBING_FILES = (ABOUT_FILE, MANIFEST_FILE, TABLE_FILE, METADATA_FILE, sets.FILE)
_PICTURE_NAME = re.compile(r"[0-9a-f]{64}\.\w+")
_DATE = r"^([12][0-9]{3}(-(0[1-9]|1[0-2])(-[0-3][0-9])?)?)?\Z"
_UNREADABLE = (OSError, PictureError, InputError, ValueError, RecursionError, msgspec.MsgspecError)


@dataclass(frozen=True, slots=True)
class Entry:
    """What an export says of one picture, without what the receiver works out for itself."""

    id: str
    file: File
    metadata: Metadata
    sightings: list[Sighting]
    fields: dict[str, str]
    verdicts: dict[str, bool]
    """Whether a person added or rejected each of these labels."""
    text: str | None
    """The text in the picture, if a person corrected it."""


@dataclass(slots=True)
class Package:
    """One export, and those of its pictures' files that are being imported, by name."""

    manifest: File
    files: dict[str, File] = field(default_factory=dict)

    def entries(self, fail: Callable[[Failure], None]) -> Iterator[Entry]:
        """Yield an entry for each picture, also where the manifest has a line per sighting."""
        for _, (first, *others) in groupby(self._lines(fail), attrgetter("id")):
            more = (sighting for each in others for sighting in each.sightings)
            yield replace(first, sightings=[*first.sightings, *more])

    def sets(self, fail: Callable[[Failure], None]) -> list[ExportedSet]:
        if not (file := self.manifest.beside(sets.FILE)):
            return []
        try:
            found = msgspec.json.decode(file.read(MAX_RECORD_BYTES), type=list[ExportedSet])
            return [
                replace(
                    each,
                    name=typed_text.set_name(each.name),
                    description=typed_text.field_value("description", each.description),
                )
                for each in found
            ]
        except _UNREADABLE as error:
            fail(Failure(file.url, BROKEN, in_plain_words(error)))
            return []

    def _lines(self, fail: Callable[[Failure], None]) -> Iterator[Entry]:
        try:
            with self.manifest.opened() as stream:
                lines = iter(lambda: stream.readline(MAX_RECORD_BYTES), b"")
                for number, line in enumerate(lines, 1):
                    try:
                        yield from self._entry(line) if line.strip() else ()
                    except _UNREADABLE as error:
                        where = f"{self.manifest.url}#line={number}"
                        fail(Failure(where, BROKEN, in_plain_words(error)))
        except (OSError, PictureError) as error:
            fail(Failure(self.manifest.url, BROKEN, str(error)))

    def _entry(self, line: bytes) -> Iterator[Entry]:
        record = msgspec.json.decode(line, type=_Record)
        if not _PICTURE_NAME.fullmatch(name := record.file.removeprefix(f"{PICTURES_FOLDER}/")):
            raise InputError(f"{record.file[:100]!r} is not the name of an exported picture")
        if not (file := self.files.get(name)):
            if self.manifest.beside(PICTURES_FOLDER, name):
                return  # only some of the export's files were named
            raise InputError(f"{record.file} is missing")
        typed = {**record.fields, "note": record.note}
        fields = {name: typed_text.field_value(name, typed.get(name, "")) for name in FIELD_NAMES}
        added = (label.name for label in record.labels if label.annotator == PERSON)
        yield Entry(
            record.id,
            file,
            record.metadata,
            [_sighting(each, file) for each in record.sightings],
            {name: value for name, value in fields.items() if value},
            dict.fromkeys(map(label_name, record.rejected), False)
            | dict.fromkeys(map(label_name, added), True),
            "\n".join(each.text for each in record.text) if record.text_corrected else None,
        )


def set_aside(files: Iterable[File], packages: dict[str, Package]) -> Iterator[File]:
    """Yield the files that are part of no export, and add the others to `packages`."""
    manifests: dict[str, File | None] = {}
    for file in files:
        is_picture = bool(_PICTURE_NAME.fullmatch(file.name))
        # A table that is named by itself has no folders, and is meant as a list of URLs.
        if not (is_picture or (file.name in _DESCRIBING_FILES and file.folders)):
            yield file
            continue
        folder = file.url.rpartition("/")[0]
        if folder not in manifests:
            up = ("..",) if is_picture else ()
            manifests[folder] = file.beside(*up, ABOUT_FILE) and file.beside(*up, MANIFEST_FILE)
        if not (manifest := manifests[folder]):
            yield file
            continue
        package = packages.setdefault(manifest.url, Package(manifest))
        if is_picture:  # a new manifest may have new sightings for the same file
            package.files[file.name] = replace(file, stamp=f"{file.stamp} {manifest.stamp}")


class _Line(msgspec.Struct):
    text: str


class _Record(msgspec.Struct):
    """A line of the manifest. Exports from 0.1.0 lack the keys that have defaults."""

    id: str
    file: str
    metadata: Metadata
    sightings: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]
    labels: list[Label]
    rejected: list[str] = []
    text: list[_Line] = []
    text_corrected: bool = False
    fields: dict[str, str] = {}
    note: str = ""


class _Bounds(msgspec.Struct):
    """What the catalog and the index require of a sighting, beyond the types of its values."""

    first_seen: Annotated[datetime, msgspec.Meta(tz=True)]
    last_seen: Annotated[datetime, msgspec.Meta(tz=True)]
    date: Annotated[str, msgspec.Meta(pattern=_DATE)] = ""
    embedded_bytes: Annotated[int, msgspec.Meta(ge=0, le=2**62)] | None = None
    page_number: Annotated[int, msgspec.Meta(ge=0, le=2**30)] | None = None

    def __post_init__(self) -> None:
        if self.first_seen.year not in YEARS or self.last_seen.year not in YEARS:
            raise ValueError("first_seen or last_seen is not a possible time")


def _sighting(values: dict[str, Any], file: File) -> Sighting:
    msgspec.convert(values, _Bounds)
    sighting = msgspec.convert(values | {"context": Context()}, Sighting)
    # A public server's export leaves out the paths of imported files.
    return replace(sighting, url=sighting.url or file.url, context=msgspec.convert(values, Context))
