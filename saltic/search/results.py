"""What a search gives, and the JSON that the command line and the API print for it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import msgspec

from saltic.records import (
    CatalogueFields,
    DateSource,
    Image,
    Label,
    Quality,
    Region,
    Sighting,
    TextLine,
)

Sort: TypeAlias = Literal["relevance", "date", "newest", "size", "bytes"]
SORTS: tuple[Sort, ...] = get_args(Sort)
Copies: TypeAlias = Literal["best", "all"]

DEFAULT_LIMIT = 50
MAX_LIMIT = 1_000
SIGHTINGS_SHOWN = 10

_FILE_NAME = re.compile(r"\S+\.(?:jpe?g|png|gif|webp|avif|svg|tiff?)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Hit:
    """One result: an image, which stands for its copies too unless they are listed separately."""

    image: Image
    score: float
    weak: bool
    labels: Sequence[Label]
    sightings: Sequence[Sighting]
    """The best first, so those that match the query come before the others."""
    sighting_count: int
    matching_count: int
    """How many of its sightings are of a copy that matches, and pass the query's filters."""
    copy_group: str
    """The id of the best of its copies, which may be its own."""
    copy_count: int
    """The number of its copies besides itself."""
    regions: Sequence[Region] = ()
    date: str = ""
    """The best date that is known for it: "2023-09-08", "2023-09" or "2023"."""
    date_source: DateSource | None = None
    text: Sequence[TextLine] = ()
    """What is printed in it. Like `regions`, it is given in details and exports only."""
    fields: CatalogueFields = field(default_factory=CatalogueFields)
    """What people typed about it, which outranks what its file and its pages say."""
    sets: Sequence[str] = ()
    quality: Quality = field(default_factory=Quality)
    """That of the best of its copies, unless they are listed separately."""

    @property
    def id(self) -> str:
        return self.image.id

    @property
    def title(self) -> str:
        """The title that a person typed or, failing that, one from a page or the file, or ""."""
        contexts, stated = [each.context for each in self.sightings], self.image.metadata
        texts = [getattr(each, name) for name in ("caption", "alt", "title") for each in contexts]
        given = filter(None, (*texts, stated.title, stated.caption))
        telling = (text for text in given if text.strip() and not _FILE_NAME.fullmatch(text))
        return self.fields.title or next(telling, "")

    def to_json(self) -> dict[str, Any]:
        values: dict[str, Any] = msgspec.to_builtins(self)
        for sighting in values["sightings"]:
            sighting |= sighting.pop("context")
        return values.pop("image") | values  # type: ignore[no-any-return]


@dataclass(frozen=True, slots=True)
class Details:
    """All that is known of one image."""

    hit: Hit
    colors: Sequence[str]
    rejected: Sequence[str]
    """The labels that a person ruled out."""
    copies: Sequence[Image]
    """Its copies besides itself, best first."""
    pending: Sequence[str]
    """The annotators that have yet to see it."""
    errors: Mapping[str, str]
    """Why an annotator failed on it."""
    text_corrected: bool = False
    """Whether `hit.text` is what a person typed."""
    pages: Sequence[str] = ()
    """If it is a page of a multi-page file, the ids of all the pages. The first is the file."""
    note: str = ""
    """The private note, which is empty in a public view."""
    family: str = ""
    """The id of the oldest file among its copies, its relatives and theirs."""
    relatives: Sequence[Image] = ()
    """The other pictures of its family, such as crops and watermarked versions, best first."""

    def to_json(self) -> dict[str, Any]:
        values: dict[str, Any] = msgspec.to_builtins(self)
        del values["hit"]
        return self.hit.to_json() | values


@dataclass(frozen=True, slots=True)
class FacetValue:
    value: str
    count: int
    query: str
    """A filter that gives `count` results when it is added to the query."""


@dataclass(frozen=True, slots=True)
class Reading:
    """How a query was read, where it had a plain negation or a mistyped filter."""

    meaning: str
    """The query in explicit syntax: `beach -dogs` for "beach with no dogs"."""
    literal: str
    """A query that takes the words as they were typed."""
    corrected: str
    """What was typed, with only its filters mended."""


@dataclass(frozen=True, slots=True)
class Results:
    """One page of a search. Iterating over it gives its hits."""

    total: int
    """The number of confident matches."""
    hits: Sequence[Hit]
    available: int
    """The number of results that paging can reach, with weak matches if they were asked for."""
    estimated: bool = False
    """The total and the facets are estimates, as they may be in a very large collection."""
    pending: int = 0
    """The number of pictures that await annotation, and so may be missed."""
    facets: Mapping[str, Sequence[FacetValue]] = field(default_factory=dict)
    did_you_mean: str | None = None
    notices: Sequence[str] = ()
    reading: Reading | None = None

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, position: int) -> Hit:
        return self.hits[position]

    def to_json(self) -> dict[str, Any]:
        rest = ("available", "estimated", "pending", "facets", "did_you_mean", "notices", "reading")
        values = {name: msgspec.to_builtins(getattr(self, name)) for name in rest}
        return {"total": self.total, "results": [hit.to_json() for hit in self.hits], **values}
