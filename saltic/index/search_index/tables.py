"""What the index's columns hold, and how each is worked out from the catalog.

A `name` is a number from `Names`. A day is a date's ordinal, in UTC.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from saltic import alt_text, dates
from saltic.index import periods, visibility
from saltic.index.catalog import annotations, corrections, families, flaws, sets
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import Transaction
from saltic.index.search_index.manifest import Names
from saltic.index.search_index.shards import Shard, Table
from saltic.opt_outs import AGAINST_SEARCH, AGAINST_TRAINING
from saltic.records import FLAWS, Image, Sighting

ALT_STATES = ("", "missing", "empty", "useless", "present")
"""The first is for whatever is not an `img` element on a page today."""

IMAGES = Table(
    "images",
    {
        "image": "i4",
        "digest": "V32",
        "group": "i4",
        "format": "i4",
        "width": "i4",
        "height": "i4",
        "bytes": "i8",
        "taken": "i4",  # the first and the last day on which it may have been, or 0
        "taken_until": "i4",
        "first_seen": "f8",  # seconds since 1970
        "last_seen": "f8",
    },
)
SIGHTINGS = Table(
    "sightings",
    {
        "image": "i4",
        "row": "i8",
        "site": "i4",
        "port": "u2",
        "license": "i4",
        "license_is_own": "?",  # stated for the picture, and not only for its page
        "date": "i4",  # a `Dated.code`
        "alt": "u1",
        "embedded_bytes": "i8",  # or -1
        "gone": "?",
        "vanished": "?",  # gone, like all the image's other sightings on this site
        "boilerplate": "?",
        "public": "?",
        "publishable": "?",
        "local": "?",
        "no_search": "?",  # its site has opted it out
        "no_training": "?",
    },
    order=("image", "site", "row"),
)
_BY_NAME = ("name", "image")
LABELS = Table(
    "labels",
    {
        "image": "i4",
        "name": "i4",
        "annotator": "i4",
        "confidence": "f4",
        "area": "f4",  # these three are NaN where the annotator does not know
        "x": "f4",
        "y": "f4",
    },
    order=(*_BY_NAME, "confidence"),
)
COLORS = Table("colors", {"image": "i4", "name": "i4"}, _BY_NAME)
REJECTED = Table("rejected", {"image": "i4", "name": "i4"}, _BY_NAME)
EXAMINED = Table("examined", {"image": "i4", "name": "i4", "failed": "?"}, _BY_NAME)
"""Its names are from `edition`."""
QUALITY = Table("quality", {"image": "i4", **dict.fromkeys(FLAWS, "f4")})
"""The probability of each flaw, or NaN where it has not been judged."""
EMBEDDED = Table("embedded", {"image": "i4", "name": "i4"}, _BY_NAME)
"""Its names are those of models."""
SETS = Table("sets", {"image": "i4", "name": "i4", "position": "i4"}, _BY_NAME)
RELATIVES = Table("relatives", {"image": "i4", "relative": "i4", "is_lesser": "?"})
SEARCHED = Table("searched", {"image": "i4", "name": "i4"})
"""The images whose relatives have been looked for. Its names are from `families.edition`."""

OF_PART = {
    Part.PICTURE: (IMAGES, SIGHTINGS),
    Part.LABELS: (LABELS, COLORS, REJECTED, EXAMINED, QUALITY),
    Part.VECTOR: (EMBEDDED,),
    Part.SETS: (SETS,),
    Part.FAMILY: (RELATIVES, SEARCHED),
}

Site: TypeAlias = tuple[str, int]


class Picture(NamedTuple):
    row: int
    image: Image
    group: int
    seen: Mapping[int, Sighting]
    """Sightings by their own rows."""
    boilerplate_sites: Set[Site]
    """The sites on which it is boilerplate."""
    printed: str
    """The text that is printed in it."""
    fields: Mapping[str, str]
    """Its catalogue fields, with the note."""


def edition(annotator: str, version: str) -> str:
    return f"{annotator}@{version}"


def site_of(sighting: Sighting) -> Site:
    """The host, without "www.", and the port of the page or, lacking one, of the picture."""
    scheme, _, rest = (sighting.context.page_url or sighting.url).partition("://")
    return _host_and_port(scheme, rest.partition("/")[0])


def from_pictures(pictures: Sequence[Picture], names: Names) -> Shard:
    image_entries = []
    sighting_entries: list[tuple[Any, ...]] = []
    for picture in pictures:
        row, image, group, seen, *_ = picture
        image_entries.append(
            (
                row,
                bytes.fromhex(image.id),
                group,
                names.add(image.format),
                image.width,
                image.height,
                image.bytes,
                *_days_taken(picture),
                min((each.first_seen.timestamp() for each in seen.values()), default=0),
                max((each.last_seen.timestamp() for each in seen.values()), default=0),
            )
        )
        sighting_entries.extend(_sighting_entries(picture, names))
    return {IMAGES.name: IMAGES.of(image_entries), SIGHTINGS.name: SIGHTINGS.of(sighting_entries)}


def from_labels(tx: Transaction, rows: list[int], names: Names) -> Shard:
    add = names.add
    labels = [
        (row, add(each.name), add(each.annotator), each.confidence, each.area, each.x, each.y)
        for row, standing in corrections.standing_labels(tx, rows).items()
        for each in standing
    ]
    verdicts = corrections.verdicts(tx, rows)
    rejected = [
        (row, add(name))
        for row, ruled in verdicts.items()
        for name, accepted in ruled.items()
        if not accepted
    ]
    judged = [
        (row, *map(probabilities.get, FLAWS))
        for row, probabilities in flaws.standing(tx, rows, verdicts).items()
    ]
    colors: list[tuple[int, int]] = []
    examined = []
    for row, annotator, version, error, found in annotations.outcomes(tx, rows):
        examined.append((row, add(edition(annotator, version)), error is not None))
        colors += [(row, add(color)) for color in found.split()]
    return {
        LABELS.name: LABELS.of(labels),
        COLORS.name: COLORS.of(colors),
        REJECTED.name: REJECTED.of(rejected),
        EXAMINED.name: EXAMINED.of(examined),
        QUALITY.name: QUALITY.of(judged),
    }


def from_sets(tx: Transaction, rows: list[int], names: Names) -> Shard:
    entries = [
        (row, names.add(name), position)
        for row, positions in sets.of_images(tx, rows).items()
        for name, position in positions.items()
    ]
    return {SETS.name: SETS.of(entries)}


def from_families(tx: Transaction, rows: list[int], names: Names) -> Shard:
    links = [tuple(each) for each in families.links_of(tx, rows)]
    searched = [(row, names.add(name)) for row, name in families.editions(tx, rows).items()]
    return {RELATIVES.name: RELATIVES.of(links), SEARCHED.name: SEARCHED.of(searched)}


def _days_taken(picture: Picture) -> tuple[int, int]:
    if typed := picture.fields.get("date"):
        period = periods.parse(typed)
        return period.first.toordinal(), period.last.toordinal()
    day = taken.toordinal() if (taken := picture.image.metadata.taken) else 0
    return day, day


def _sighting_entries(picture: Picture, names: Names) -> Iterator[tuple[Any, ...]]:
    seen = picture.seen
    sites = {row: site_of(sighting) for row, sighting in seen.items()}
    still_on = {sites[row] for row, sighting in seen.items() if not sighting.gone}
    typed = picture.fields.get("date")
    by_person = dates.Dated(periods.parse(typed).value, "person") if typed else None
    for row, sighting in seen.items():
        context = sighting.context
        host, port = sites[row]
        yield (
            picture.row,
            row,
            names.add(host),
            port,
            names.add(context.license),
            context.license_scope == "picture",
            (by_person or dates.best(picture.image.metadata, sighting)).code,
            ALT_STATES.index(_alt_state(sighting)),
            -1 if context.embedded_bytes is None else context.embedded_bytes,
            sighting.gone,
            sites[row] not in still_on,
            sites[row] in picture.boilerplate_sites,
            visibility.is_public(sighting),
            visibility.is_publishable(sighting),
            visibility.is_local(sighting),
            not AGAINST_SEARCH.isdisjoint(sighting.opt_outs),
            not AGAINST_TRAINING.isdisjoint(sighting.opt_outs),
        )


def _alt_state(sighting: Sighting) -> str:
    alt = sighting.context.alt
    if sighting.context.element != "img" or sighting.gone:
        return ""
    if not (alt and alt.strip()):
        return "missing" if alt is None else "empty"
    return "useless" if alt_text.fault_of(alt) else "present"


@lru_cache(4096)
def _host_and_port(scheme: str, authority: str) -> Site:
    if scheme not in ("http", "https"):
        return "", 0
    try:
        parts = urlsplit(f"//{authority}")
        port = parts.port or (443 if scheme == "https" else 80)
    except ValueError:
        return "", 0
    return (parts.hostname or "").removeprefix("www."), port
