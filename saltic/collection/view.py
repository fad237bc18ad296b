"""Reading a collection as one audience sees it: its owner, or the public."""

from collections.abc import Iterable, Sequence
from typing import Any

from saltic.annotator.blobs.concepts import CONCEPTS
from saltic.annotator.embedding import categories
from saltic.collection.arguments import check_keywords
from saltic.collection.examples import Examples
from saltic.collection.files import PictureFiles
from saltic.collection.publication import Publication, PublishedRecords
from saltic.export import Format
from saltic.export.exporter import Export
from saltic.export.pictures import Pictures
from saltic.index.store import Store
from saltic.jobs.sandbox import Sandbox
from saltic.jobs.worker_process import Budget
from saltic.maintenance.status import Status, status
from saltic.records import Region, Ring, TextLine
from saltic.search.covers import covers
from saltic.search.results import (
    Details,
    Hit,
)
from saltic.search.searcher import Searcher
from saltic.search.sets import PictureSet

__all__ = ["View"]

# Data sets need a picture at its full size, which may take minutes to encode. So exports have a
# sandbox of their own, where they delay no preview.
_EXPORT_BUDGET = Budget(cpu_s=300, memory_bytes=4_000_000_000)
_MOST_EXPORTS = 16


class View:
    """Searching and looking, from any number of threads, with no file decoded in this process.

    A public view has no local path, no private note, nothing fetched with credentials and, unless
    it is told to keep them, no GPS position in a file. It has the pictures that its owner chose to
    publish or, without such a choice, all that are not gone.
    """

    def __init__(self, store: Store, searcher: Searcher, *, public: bool, keep_gps: bool) -> None:
        self._store, self._searcher = store, searcher
        self.search = searcher.search
        """One page of results, with the `facet_limit` commonest values of each facet."""
        hide_gps = public and not keep_gps
        self.files = PictureFiles(store.files, searcher, hide_gps=hide_gps)
        self.examples = Examples(searcher, public=public)
        self._converter = Sandbox(_EXPORT_BUDGET, _MOST_EXPORTS)
        self._exported = Pictures(store.files, self._converter.run, hide_gps)
        self._publications: dict[str, Publication] = {}

    def details(self, id_: str) -> Details:
        return self._searcher.details(id_)

    def hits(self, ids: Iterable[str]) -> dict[str, Hit]:
        """The hit of `details` for many whole ids at once. Those not in the view are left out."""
        return self._searcher.hits(ids)

    def reasons(self, query: str, id_: str) -> list[str]:
        """Why a picture matches a query, as clauses such as "it is labelled sky"."""
        return self._searcher.reasons(query, id_)

    def where(self, id_: str, words: str) -> list[Region]:
        """The regions of a picture that fit any words, the best first, even below the cut-off."""
        return self._searcher.where(id_, words)

    def matching_regions(self, query: str, id_: str) -> list[Region]:
        """The regions of a picture that confidently show what a query looks for."""
        return self._searcher.matching_regions(query, id_)

    def matching_words(self, query: str, lines: Sequence[TextLine]) -> list[Ring]:
        """The outlines of the words that a query searches for, among a picture's `hit.text`."""
        return self._searcher.matching_words(query, lines)

    def complete(self, typed: str) -> list[str]:
        """Whole queries that finish what has been typed."""
        return self._searcher.complete(typed)

    def covers(self, labels: Iterable[str]) -> dict[str, str]:
        """For each label that is in use, the id of a picture that can stand for it."""
        return covers(self._searcher.scope(), labels)

    def sets(self) -> list[PictureSet]:
        """The named sets, each with the count and the cover of the pictures in this view."""
        return self._searcher.sets()

    def set(self, name: str) -> PictureSet:
        return self._searcher.set(name)

    def records(self, site: str = "") -> PublishedRecords:
        """Every picture that this view shows or once showed, by id, with when it last changed.

        That history is kept in the catalog under the name `site`.
        """
        publication = self._publications.setdefault(site, Publication(self._store.catalog, site))
        return publication.records(self._searcher.scope())

    def placed_labels(self) -> list[str]:
        """The labels that have a position without the embedding, which places any words."""
        placing = (each for each in self._searcher.scope().expected if "places" in each.outputs)
        return sorted({name for e in placing if e.ranking != "redundant" for name in e.classes})

    def label_categories(self) -> dict[str, Sequence[str]]:
        """Every label that Saltic's own annotators can give, by category."""
        return {**categories(), "regions": CONCEPTS}

    def status(self) -> Status:
        return status(self._searcher)

    def export(self, query: str, format: Format, **choices: Any) -> Export:
        """Every match, ready to be read with `chunks()`. `choices` are as for `saltic export`."""
        check_keywords(choices, Export)
        return Export(self._store, self._searcher, query, format, self._exported, **choices)

    def state(self) -> object:
        """An object that stays the same until the collection changes, to key a weak cache by."""
        return self._searcher.scope()

    def close(self) -> None:
        """End the view's processes. Calls that are waiting for one raise `SalticError`."""
        for part in (self.files, self.examples, self._converter):
            part.close()
