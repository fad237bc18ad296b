"""The files that describe a picture from beside it: XMP sidecars, and Google Takeout's JSON."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import msgspec
from lxml import etree

from saltic.imaging.metadata import Entries, metadata_from, xmp_entries
from saltic.records import Metadata

T = TypeVar("T")

MAX_BYTES = 16 * 2**20
"""Lightroom keeps its brush strokes in the sidecar, which can make it a few megabytes."""

_SUFFIXES = (".xmp", ".json")
_TAKEOUT_STEM_CHARACTERS = 46
_TAKEOUT_NAME = re.compile(r"(?P<stem>.*?)(?:-edited)?(?P<count>\(\d+\))?(?P<suffix>\.[^.]*)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Time(msgspec.Struct):
    timestamp: int | None = None


class _Person(msgspec.Struct):
    name: str | None = None


class _TakeoutRecord(msgspec.Struct, rename="camel"):
    """Google Takeout's JSON for one photo. Its `title` is left out, being only the file's name."""

    photo_taken_time: _Time | None = None
    description: str | None = None
    people: list[_Person] | None = None


def possible_names(picture: str) -> list[str]:
    """The names that a picture's sidecars may have, the most specific first."""
    if not (parts := _TAKEOUT_NAME.fullmatch(picture)):
        return []
    # Takeout gives the JSON of "a(1).jpg" the name "a.jpg(1).json", and cuts long names short.
    originals = [(picture, ""), (parts["stem"] + parts["suffix"], parts["count"] or "")]
    takeout = [
        f"{(name + ending)[:_TAKEOUT_STEM_CHARACTERS]}{count}.json"
        for name, count in originals
        for ending in (".supplemental-metadata", "")
    ]
    stems = picture, picture.rpartition(".")[0]
    return list(dict.fromkeys([*(f"{e}.{xmp}" for e in stems for xmp in ("xmp", "XMP")), *takeout]))


def by_name(files: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Those of one folder's files, each given with its name, that may be sidecars."""
    named = ((name.lower(), each) for name, each in files)
    return {name: each for name, each in named if name.endswith(_SUFFIXES)}


def among(index: Mapping[str, T], picture: str) -> list[T]:
    """The sidecars of a picture, given the result of `by_name` for its folder."""
    if not index or picture.lower() in index:
        return []
    names = dict.fromkeys(map(str.lower, possible_names(picture)))
    return [index[name] for name in names if name in index]


def read_sidecars(contents: Iterable[bytes]) -> Metadata:
    """What these files say together. One that is neither XMP nor Takeout's says nothing."""
    return metadata_from(
        entries for data in contents for entries in (xmp_entries(data), _takeout_entries(data))
    )


def is_damaged(name: str, data: bytes) -> bool:
    """Whether a sidecar says nothing because it is not well formed, as when it was cut short."""
    try:
        if name.lower().endswith(".json"):
            msgspec.json.decode(data.decode("utf-8-sig"))
        else:
            etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    except (ValueError, RecursionError, etree.XMLSyntaxError):
        return read_sidecars([data]) == Metadata()
    return False


def _takeout_entries(data: bytes) -> Entries:
    record = msgspec.json.decode(data.decode("utf-8-sig"), type=_TakeoutRecord, strict=False)
    yield "caption", record.description
    yield from (("keywords", person.name) for person in record.people or ())
    if record.photo_taken_time and record.photo_taken_time.timestamp:
        yield "taken", (_EPOCH + timedelta(seconds=record.photo_taken_time.timestamp)).isoformat()
