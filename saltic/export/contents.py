"""Which pictures an export holds, and the family, the class and the split of each."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from saltic.errors import InputError
from saltic.export import ExportSummary, splits
from saltic.export.classes import Classes
from saltic.export.records import Record
from saltic.index.search_index.pictures import Pictures
from saltic.index.search_index.shards import Array, Mask
from saltic.records import SHORT_ID_DIGITS
from saltic.search import relatives
from saltic.search.results import Hit, Sort
from saltic.search.searcher import Searcher
from saltic.search.selection import Selection

_ID = re.compile(f"[0-9a-fA-F]{{{SHORT_ID_DIGITS},64}}")


class Contents:
    """A query's matches, less those that an export's choices leave out."""

    def __init__(
        self,
        searcher: Searcher,
        matches: Selection,
        *,
        sort: Sort,
        limit: int | None,
        ids: Sequence[str] | None,
        for_training: bool,
        best_of_family: bool,
        classes: Mapping[str, str],
        shares: Mapping[str, Fraction],
        seed: int,
    ) -> None:
        self._pictures = pictures = matches.pictures
        self._sort, self._class_names, self._split_names = sort, list(classes), list(shares)
        if ids is not None:
            matches = matches.among(_with_ids(pictures, ids))
        matches = matches.with_whole_files()
        self._classes = fitting = Classes(searcher, pictures, classes)
        classified = matches.among(fitting.counts > 0) if classes else matches
        allowed = classified.for_training() if for_training else classified
        eligible = kept = allowed.among(fitting.counts == 1) if classes else allowed
        scope, families = matches.scope, matches.scope.snapshot.families
        if best_of_family:
            kept = eligible.among(families.best(eligible.rows(sort)))
        self._selection, self._families = kept, families.oldest(scope.images)
        self._rows = rows = kept.rows(sort, limit)
        if shares:
            self._splits = splits.assign(scope.snapshot, rows, fitting.numbers, shares, seed)
        self.summary = ExportSummary(
            pictures=len(rows),
            pending=kept.pending,
            opted_out=classified.available - allowed.available,
            unclassified=matches.available - classified.available,
            overlaps=fitting.overlaps(allowed.rows(sort)) if classes else (),
            classes=_counts(self._class_names, fitting.numbers[rows]) if classes else {},
            splits=_counts(self._split_names, self._splits[rows]) if shares else {},
            lesser_relatives=eligible.available - kept.available,
            families_pending=int(np.count_nonzero(relatives.pending(scope)[rows])),
        )

    def hits(self, *, regions: bool) -> Iterator[Hit]:
        return self._selection.stream(self._sort, len(self._rows), regions=regions)

    def labelled(self, records: Iterable[Record]) -> Iterator[Record]:
        """Add `family` to the records of `hits()`, and `class` and `split` if they are wanted."""
        rows = map(int, self._rows)
        for record in records:
            # A picture that was removed meanwhile has a row but no record.
            row = next(each for each in rows if self._pictures.id(each) == record["id"])
            record["family"] = self._pictures.id(self._families[row])
            if self._class_names:
                record["class"] = self._class_names[self._classes.numbers[row]]
            if self._split_names:
                record["split"] = self._split_names[self._splits[row]]
            yield record


def _counts(names: Sequence[str], numbers: Array) -> dict[str, int]:
    return dict(zip(names, np.bincount(numbers, minlength=len(names)).tolist(), strict=True))


def _with_ids(pictures: Pictures, ids: Sequence[str]) -> Mask:
    if not all(map(_ID.fullmatch, ids)):
        raise InputError(f"ids is a list of ids of {SHORT_ID_DIGITS} to 64 hexadecimal digits")
    wanted = np.array([int(each[:SHORT_ID_DIGITS], 16) for each in ids], np.uint64)
    return np.isin(pictures.id_order >> np.uint64(64 - 4 * SHORT_ID_DIGITS), wanted)
