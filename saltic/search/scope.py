"""`Scope`, which a query is evaluated over, and `Match`, which it evaluates to."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from saltic.annotator.base import Annotator, Output, Ranking
from saltic.annotator.protocols import Embedder
from saltic.index.catalog.database import Database
from saltic.index.search_index import tables
from saltic.index.search_index.shards import Array, Mask
from saltic.index.search_index.snapshot import Snapshot
from saltic.index.search_index.text import Visible, visible_rows, visible_to
from saltic.index.search_index.text_query import Field, TextQuery, outside, with_word_forms
from saltic.index.search_index.vector_search import Blobs, Space
from saltic.search.label_names import LabelNames


@dataclass(frozen=True, slots=True)
class Match:
    """The images for which some part of a query holds."""

    images: Mask
    sightings: Mask | None = None
    """The sightings on which it holds, if it is about sightings at all."""
    evidence: Array | None = None
    """Log-odds to rank by, if it ranks at all."""
    described: bool = False
    """The evidence is for a description or an example, and so outranks that for a filter."""
    mentions: Array | None = None
    """How well each sighting's text fits the description, so that the best is shown first."""
    explain: Callable[[int], list[str]] | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Scope:
    """What a query is evaluated over: the index at one moment, the annotators, the audience."""

    snapshot: Snapshot
    annotators: Sequence[Annotator]
    expected: Sequence[Annotator]
    """The default annotators. A picture is pending until each of them has seen it."""
    embedder: Embedder
    public: bool
    catalog: Database
    """For the little that the index does not hold."""
    published: Mask | None = None
    """The images that the owner chose for the public, if there is such a choice."""

    @cached_property
    def images(self) -> Mask:
        pictures = self.snapshot.pictures
        if self.published is not None:
            return pictures.images_with(self.sightings)
        return pictures.public if self.public else pictures.exists

    @cached_property
    def sightings(self) -> Mask:
        pictures = self.snapshot.pictures
        if self.published is not None:
            chosen: Mask = self.published.take(pictures.owner)
            return chosen & pictures.sighting("publishable")
        return pictures.sighting("public") if self.public else np.ones(len(pictures.owner), bool)

    @cached_property
    def visible_text(self) -> Visible:
        """The sightings whose words may be offered as completions and corrections."""
        if self.published is None:
            return visible_to(public=self.public)
        return visible_rows(self.snapshot.pictures.sighting("row").compress(self.sightings))

    @property
    def space(self) -> Space | None:
        """The vectors of the model in the settings, if there are any."""
        spaces = self.snapshot.spaces
        return spaces.get(self.embedder.model) if spaces else None

    @property
    def blobs(self) -> Blobs | None:
        """The blobs that go with those vectors, if there are any."""
        blobs = self.snapshot.blobs
        return blobs.get(self.embedder.blob_model) if blobs else None

    @cached_property
    def label_names(self) -> LabelNames:
        return LabelNames(self.snapshot, self.annotators)

    @cached_property
    def awaiting(self) -> dict[str, Mask]:
        """The images that each of the expected annotators has yet to see."""
        seen = {each.name: self.snapshot.mask(self._results(each)) for each in self.expected}
        return {name: self.images & ~mask for name, mask in seen.items()}

    @cached_property
    def pending(self) -> int:
        return int(np.count_nonzero(np.logical_or.reduce([*self.awaiting.values()])))

    def told(self, message: str) -> str:
        """A message for this audience. Its cause, after the colon, may name a local path."""
        return message.partition(":")[0] if self.public else message

    def giving(self, output: Output) -> list[Annotator]:
        """The annotators whose results include this kind of output."""
        return [each for each in self.annotators if output in each.outputs]

    def ranked_as(self, ranking: Ranking) -> list[int]:
        """The index's codes for the annotators whose labels play this part in ranking."""
        code = self.snapshot.names.code
        return [code(each.name) for each in self.annotators if each.ranking == ranking]

    def failures(self, annotator: Annotator) -> Array:
        return self._results(annotator)[self._results(annotator, "failed")]

    def unexamined(self, able: Iterable[Annotator]) -> Mask:
        """Flag the images that none of these annotators has labelled; none if `able` is empty."""
        images = self.snapshot.mask(np.zeros(0, int))
        if able := list(able):
            images |= self.images
        for annotator in able:
            images[self._results(annotator)[~self._results(annotator, "failed")]] = False
        return images

    def on_sightings(self, sightings: Mask) -> Match:
        sightings = sightings & self.sightings
        return Match(self.snapshot.pictures.images_with(sightings), sightings)

    def with_text(self, query: TextQuery) -> Match:
        places = self.places_with_text(query)
        sightings = np.zeros_like(self.sightings)
        sightings[places] = True
        return Match(self.snapshot.mask(self.snapshot.pictures.owner.take(places)), sightings)

    def places_with_text(self, query: TextQuery) -> Array:
        """The positions of the visible sightings that match."""
        query = with_word_forms(query, self.snapshot.text.languages)
        query = outside(Field.OWNER_ONLY, query) if self.public else query
        places = self.snapshot.pictures.places(self.snapshot.phrase_cache.sightings(query))
        return places.compress(self.sightings.take(places)) if self.public else places

    def _results(self, annotator: Annotator, column: str = "image") -> Array:
        edition = self.snapshot.names.code(tables.edition(annotator.name, annotator.version))
        return self.snapshot.examined.column(edition, column)


def log_odds(confidence: Array) -> Array:
    """Turn confidences into log-odds, bounded so that a certain label cannot swamp all else."""
    bounded = np.clip(confidence, 1e-5, 1 - 1e-5)
    return np.asarray(np.log(bounded / (1 - bounded)), np.float32)
