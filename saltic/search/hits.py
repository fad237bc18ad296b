"""Turning the image rows that the index chose into hits, with their facts from the catalog."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from saltic.dates import Dated
from saltic.index import visibility
from saltic.index.catalog import (
    annotations,
    corrections,
    edits,
    images,
    later_pages,
    printed_text,
    sets,
    sightings,
)
from saltic.index.catalog.schema import Transaction
from saltic.index.search_index import tables
from saltic.index.search_index.shards import Array
from saltic.records import CatalogueFields, Sighting
from saltic.search import quality, relatives
from saltic.search.printed_lines import standing_lines
from saltic.search.results import Details, Hit
from saltic.search.scope import Match, Scope

MAX_SIGHTINGS_IN_DETAILS = 1_000

_HAS_ALT = tables.ALT_STATES.index("present")


@dataclass(frozen=True, slots=True)
class Reader:
    scope: Scope
    match: Match
    copies: bool
    """Whether each copy is a result of its own, and so lists only its own sightings."""

    def read(
        self,
        tx: Transaction,
        scores: Mapping[int, float],
        *,
        weak: bool = False,
        most_sightings: int | None = None,
        text: bool = False,
        regions: bool = False,
    ) -> list[Hit]:
        """A hit for each row, but for any that has been removed since the snapshot."""
        pictures, rows = self.scope.snapshot.pictures, list(scores)
        groups = {row: self.group(row) for row in rows}
        ranked = {row: self._sightings([row] if self.copies else groups[row]) for row in rows}
        shown = {row: numbers[:most_sightings].tolist() for row, (numbers, _) in ranked.items()}
        seen = sightings.load(tx, (number for numbers in shown.values() for number in numbers))
        if self.scope.public:  # the catalog may know of a change that the snapshot does not
            is_shown = (
                visibility.is_public if self.scope.published is None else visibility.is_publishable
            )
            seen = {row: _without_paths(each) for row, each in seen.items() if is_shown(each)}
        stored = images.load(tx, rows)
        labels = corrections.standing_labels(tx, rows)
        outlined = corrections.standing_regions(tx, rows) if regions else {}
        printed = standing_lines(tx, rows) if text else {}
        fields, in_sets = edits.standing(tx, rows), sets.of_images(tx, rows)
        dated = {
            row: Dated.from_code(code) for row in rows if (code := int(pictures.date_code[row]))
        }
        return [
            Hit(
                image=stored[row],
                score=score,
                weak=weak,
                labels=labels.get(row, []),
                sightings=[seen[number] for number in shown[row] if number in seen],
                sighting_count=len(ranked[row][0]),
                matching_count=ranked[row][1],
                copy_group=pictures.id(groups[row][0]),
                copy_count=len(groups[row]) - 1,
                regions=outlined.get(row, []),
                text=printed.get(row, []),
                date=dated[row].value if row in dated else "",
                date_source=dated[row].source if row in dated else None,
                fields=CatalogueFields.of(fields[row]),
                sets=list(in_sets[row]),
                quality=quality.of_image(self.scope, row if self.copies else groups[row][0]),
            )
            for row, score in scores.items()
            if row in stored
        ]

    def in_full(self, tx: Transaction, rows: Iterable[int]) -> list[Hit]:
        """Hits as a picture's own page shows them, with regions and many sightings."""
        scores = dict.fromkeys(rows, 1.0)
        return self.read(
            tx, scores, most_sightings=MAX_SIGHTINGS_IN_DETAILS, text=True, regions=True
        )

    def details(self, tx: Transaction, row: int) -> Details | None:
        if not (found := self.in_full(tx, [row])):
            return None
        others = [member for member in self.group(row) if member != row]
        copies = images.load(tx, others)
        outcomes = sorted(annotations.outcomes(tx, [row]), key=lambda each: each.annotator)
        ruled = corrections.verdicts(tx, [row])[row]
        family, related = relatives.family_of(self.scope, tx, row)
        return Details(
            hit=found[0],
            colors=list(dict.fromkeys(color for each in outcomes for color in each.colors.split())),
            rejected=sorted(name for name, accepted in ruled.items() if not accepted),
            copies=[copies[member] for member in others if member in copies],
            pending=[name for name, waiting in self.scope.awaiting.items() if waiting[row]],
            errors={e.annotator: self.scope.told(e.error) for e in outcomes if e.error is not None},
            text_corrected=bool(printed_text.corrections(tx, [row])),
            pages=self._pages(tx, row),
            note="" if self.scope.public else edits.standing(tx, [row])[row].get("note", ""),
            family=family,
            relatives=related,
        )

    def group(self, row: int) -> list[int]:
        """The image and its visible copies, best first."""
        members = self.scope.snapshot.pictures.copies_of(row)
        return [member for member in members.tolist() if self.scope.images[member]]

    def _pages(self, tx: Transaction, row: int) -> list[str]:
        file_row = later_pages.files(tx, [row]).get(row, row)
        later = later_pages.of_files(tx, [file_row])[file_row]
        rows = [file_row, *sorted(later, key=later.__getitem__)] if later else []
        indexed = [each for each in rows if each < len(self.scope.images)]
        return [self.scope.snapshot.pictures.id(e) for e in indexed if self.scope.images[e]]

    def _sightings(self, members: list[int]) -> tuple[Array, int]:
        """Return the rows of these images' sightings, best first, and how many of them match."""
        pictures, match = self.scope.snapshot.pictures, self.match
        spans = map(pictures.sightings_of, members)
        places = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        places = places[self.scope.sightings[places]]
        numbers = pictures.sighting("row")[places]
        if len(places) == 1:
            return numbers, 1
        owners = pictures.owner[places]
        matching = match.images[owners]
        if match.sightings is not None:
            matching &= match.sightings[places]
        worst_first = (
            -numbers,
            pictures.sighting("alt")[places] == _HAS_ALT,
            -np.cumsum(np.diff(owners, prepend=0) != 0),  # the best copy's come first
            ~pictures.sighting("gone")[places],
            matching if match.mentions is None else match.mentions[places],
            matching,
        )
        return numbers[np.lexsort(worst_first)[::-1]], int(matching.sum())


def _without_paths(sighting: Sighting) -> Sighting:
    if not visibility.is_local(sighting):
        return sighting
    context = replace(sighting.context, page_url="", embedded_url="", folders="")
    return replace(sighting, url="", context=context)
