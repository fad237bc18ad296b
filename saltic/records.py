"""The values that cross between Saltic's parts.

Positions are in 0..1 coordinates of the upright picture, from its top left corner.
Times are timezone-aware, in UTC.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING, Literal, Self, TypeAlias, get_args

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Pixels: TypeAlias = "NDArray[np.uint8]"
"""An upright sRGB picture of shape (height, width, 3)."""

Vectors: TypeAlias = "NDArray[np.float32]"
"""One vector of shape (dimensions,), or several of shape (count, dimensions)."""

Ring: TypeAlias = tuple[tuple[float, float], ...]
Features: TypeAlias = Literal["embedding", "surf", "blobs"]
DateSource: TypeAlias = Literal[
    "person",
    "file metadata",
    "structured data",
    "section",
    "page",
    "upload path",
    "Last-Modified",
    "capture",
    "first seen",
]
"""Where a picture's date came from, the most trusted first."""

SHORT_ID_DIGITS = 12

PERSON = "person"
"""The `annotator` of a label that someone added by hand."""

COLORS = (
    *("red", "orange", "yellow", "green", "teal", "blue", "purple", "pink"),
    *("gray", "black", "white"),
)

Flaw: TypeAlias = Literal["blurry", "watermarked", "placeholder", "flat"]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)
CORRECTABLE_FLAWS: tuple[Flaw, ...] = ("blurry", "watermarked", "placeholder")
"""Those that follow a label which a person adds or rejects. The label "flat" may mean a home."""
FLAW_CUT_OFF = 0.5
"""A picture has a flaw if the probability is above this."""


@dataclass(frozen=True, slots=True)
class Quality:
    """Whether a picture has each of the `FLAWS`, or None where that has not been judged."""

    blurry: bool | None = None
    watermarked: bool | None = None
    placeholder: bool | None = None
    flat: bool | None = None

    @property
    def flaws(self) -> list[Flaw]:
        return [flaw for flaw in FLAWS if getattr(self, flaw)]

    @property
    def is_judged(self) -> bool:
        return all(getattr(self, flaw) is not None for flaw in FLAWS)


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a file says of itself in EXIF, IPTC or XMP."""

    title: str = ""
    caption: str = ""
    keywords: tuple[str, ...] = ()
    creator: str = ""
    rights: str = ""
    taken: date | None = None


FIELD_NAMES = ("title", "description", "date", "creator", "rights", "note")
"""The catalogue fields, which people edit."""


@dataclass(frozen=True, slots=True)
class CatalogueFields:
    """What people typed about a picture. It lacks the private note, so all may be shown."""

    title: str = ""
    description: str = ""
    date: str = ""
    """As it was typed, such as "about 1923"."""
    creator: str = ""
    rights: str = ""

    @classmethod
    def of(cls, values: Mapping[str, str]) -> Self:
        return cls(**{name: value for name, value in values.items() if name != "note"})


@dataclass(frozen=True, slots=True)
class Image:
    """A file, named by the SHA-256 of its bytes. Its sides are those of the upright picture."""

    id: str
    format: str
    width: int
    height: int
    bytes: int
    metadata: Metadata = Metadata()


@dataclass(frozen=True, slots=True)
class Context:
    """What a page says about one of its pictures."""

    page_url: str = ""
    page_title: str = ""
    element: str = ""
    """How the page refers to it: "img" for an `img` element, else "css", "link", "meta"..."""
    alt: str | None = None
    """None when the attribute is missing, which is not the same as empty."""
    title: str = ""
    caption: str = ""
    heading: str = ""
    nearby: str = ""
    license: str = ""
    """An SPDX identifier."""
    license_scope: Literal["picture", "page", ""] = ""
    creator: str = ""
    embedded_url: str = ""
    """The file that the page itself shows, which may be a thumbnail of the one that is stored."""
    embedded_bytes: int | None = None
    date: str = ""
    """The best date that the page or the server gives: "2023-09-08", "2023-09" or "2023"."""
    date_source: DateSource | None = None
    page_number: int | None = None
    """Its page in a PDF or a multi-page TIFF, counted from 1."""
    folders: str = ""
    """For an imported file, its folders from the imported one down, with slashes between them."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """One place where an image was found: its own URL, on one page."""

    url: str
    context: Context
    first_seen: datetime
    last_seen: datetime
    gone: bool = False
    private: bool = False
    """Fetched with credentials, so never shown to the public."""
    opt_outs: tuple[str, ...] = ()
    """What its page or its file asks not to be used for, in the names of `saltic.opt_outs`."""


def short_id(id_: str) -> str:
    """The start of an image's id, which names it in tables, messages and queries."""
    return id_[:SHORT_ID_DIGITS]


def page_url(document_url: str, number: int) -> str:
    """The link that opens a document at one of its pages."""
    return f"{document_url}#page={number}"


def shortened(url: str) -> str:
    """A URL as it is stored and shown: a data URL is a whole file, so it gives way to a digest."""
    if not url.startswith("data:"):
        return url
    media_type = re.split("[;,]", url[:60])[0]
    return f"{media_type};sha256,{hashlib.sha256(url.encode(errors='replace')).hexdigest()}"


@dataclass(frozen=True, slots=True)
class Failure:
    """A picture, page or file that could not be had."""

    url: str
    reason: str
    detail: str = ""
    page_url: str = ""


@dataclass(frozen=True, slots=True)
class Label:
    """Something that a picture shows. Annotators that know where give its share and its centre."""

    name: str
    confidence: float
    annotator: str
    area: float | None = None
    x: float | None = None
    y: float | None = None


@dataclass(frozen=True, slots=True)
class Region:
    """A labelled part of a picture. The outline's rings are filled even-odd."""

    name: str
    confidence: float
    annotator: str
    outline: tuple[Ring, ...]
    rule: str = ""
    """Why it got its name, in words, where the annotator can say."""


@dataclass(frozen=True, slots=True)
class TextLine:
    """A line of text that is printed or written in a picture, outlined as a `Region` is."""

    text: str
    confidence: float
    outline: tuple[Ring, ...]
    """It is empty for a line that a person added."""
    spaces: tuple[float, ...] = ()
    """Where each space lies along the line, from 0 to 1, if that is known. The outline is then
    four corners, clockwise from the top left of the first letter."""


@dataclass(frozen=True, slots=True)
class Annotation:
    """One annotator's result for one picture. It holds only what the annotator is confident of.

    A label's name may occur several times, once for each place where the thing is seen.
    """

    labels: tuple[Label, ...] = ()
    regions: tuple[Region, ...] = ()
    colors: tuple[str, ...] = ()
    """Those of `COLORS` that are prominent, the largest first."""
    text: tuple[TextLine, ...] = ()
    """In reading order."""
    overrules: tuple[str, ...] = ()
    """The labels of the `blobs` annotator that this result contradicts, or has another name for."""
    flaws: Mapping[Flaw, float] = field(default_factory=dict)
    """The probability of each flaw that it looked for, however low."""


@dataclass(frozen=True, slots=True)
class Embedding:
    """What the embedding model makes of a picture. Older pictures may lack the blobs."""

    vector: Vectors
    blobs: bytes = field(default=b"", repr=False)
    """The blobs' compressed vectors and rough places, of the same length for every picture."""
    blob_map: bytes = field(default=b"", repr=False)
    """The blobs' exact shapes, from which outlines are drawn."""


BLOB_REACH = 4.5
"""Blobs cannot make a match of a picture whose own log-odds are further below zero than this.

That spares reading the blobs of most pictures, and no picture's fate depends on the others.
"""


@dataclass(frozen=True, slots=True)
class BlobProbe:
    """The log-odds of a match are `embedding @ vector + max(blobs @ blob_vector) + bias`."""

    vector: Vectors
    blob_vector: Vectors
    bias: float
    ranks: bool = True
    """If not, it only says where the words fit best, and pictures are scored without it."""


@dataclass(frozen=True, slots=True)
class Probe:
    """A description or an example, in the form in which it is compared with stored embeddings.

    `embeddings @ vector + bias` is the calibrated log-odds of a match, so zero is the cut-off.
    """

    vector: Vectors
    bias: float
    with_blobs: BlobProbe | None = None
    """A better score, for the pictures whose blobs have been computed."""


@dataclass(frozen=True, slots=True)
class Taught:
    """An annotator that a user trained, as the collection stores it."""

    name: str
    features: Features
    version: str
    classes: tuple[str, ...]
    model: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Step:
    """How far one named piece of long work has come."""

    task: str
    done: int
    total: int | None = None
    unit: str = "pictures"


Progress: TypeAlias = Callable[[Step], None]


def silent(step: Step) -> None:
    """The `Progress` of a caller who does not watch."""
