"""Finding each of many vectors' nearest neighbours, in time that grows as n log n.

The vectors are filed in cells, under the nearest of some centres, which one step of k-means places.
A query reads only the cells of its nearest centres, which are found in the same way if they are
many. So each level costs a fixed number of comparisons, and has 1/256 of the vectors of the last.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from saltic.records import Vectors
from saltic.unit_vectors import unit

Rows: TypeAlias = NDArray[np.intp]
UnitVectors: TypeAlias = Callable[[Rows], Vectors]
"""Gives the vectors of some rows, so that they need not all be in memory."""

_CELL_ROWS = 256
_PROBES = 24
_EXACT_UP_TO_ROWS = _CELL_ROWS * _PROBES
_EXACT_UP_TO_QUERIES = 1_024  # filing the pool would take longer than these do
# Equal vectors all fall into one cell. Those that it has no room for still find the others.
_MAX_CELL_ROWS = 16 * _CELL_ROWS
_BLOCK_ROWS = 2_048


class Neighbors:
    """Searches among the rows of `pool`, for about `query_count` queries in all."""

    def __init__(self, vectors: UnitVectors, pool: Rows, query_count: int) -> None:
        self._vectors, self._pool = vectors, pool
        self._centres: Neighbors | None = None
        if len(pool) > _EXACT_UP_TO_ROWS and query_count > _EXACT_UP_TO_QUERIES:
            drawn = np.random.default_rng(0).choice(pool, len(pool) // _CELL_ROWS, replace=False)
            cells = Neighbors(vectors, drawn, len(pool))._filed(vectors, pool).values()
            means = unit(np.array([vectors(cell[:_MAX_CELL_ROWS]).sum(axis=0) for cell in cells]))
            self._centres = Neighbors(means.__getitem__, np.arange(len(means)), len(pool))
            self._cells = self._centres._filed(vectors, pool)

    def nearest(self, queries: Rows, count: int) -> tuple[Rows, Vectors]:
        """The `count` nearest rows to each query, the nearest first, and their cosines.

        A query that is in the pool finds itself. Where too few are found, the rest are -1.
        """
        return self._search(self._vectors(queries), count)

    def _filed(self, vectors: UnitVectors, rows: Rows) -> dict[int, Rows]:
        """Some other vectors' rows, under the row of the pool that is nearest to each."""
        nearest = [self._search(vectors(block), 1)[0][:, 0] for block in _blocks(rows)]
        return _grouped(np.concatenate(nearest), rows)

    def _search(self, queries: Vectors, count: int) -> tuple[Rows, Vectors]:
        rows = np.full((len(queries), count), -1)
        cosines = np.full(rows.shape, -1, np.float32)
        for asking, members in self._comparisons(queries):
            for theirs in _blocks(members):
                vectors = self._vectors(theirs).T
                for ours in _blocks(asking):
                    both = np.hstack([cosines[ours], queries[ours] @ vectors])
                    best = np.argpartition(both, -count)[:, -count:]
                    kept = np.take_along_axis(rows[ours], np.minimum(best, count - 1), 1)
                    rows[ours] = np.where(best < count, kept, theirs[np.maximum(best - count, 0)])
                    cosines[ours] = np.take_along_axis(both, best, 1)
        order = np.lexsort((rows, -cosines))
        return np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1)

    def _comparisons(self, queries: Vectors) -> list[tuple[Rows, Rows]]:
        """Positions in `queries`, with the rows that those are to be compared with."""
        positions = np.arange(len(queries))
        if not self._centres:
            return [(positions, self._pool)]
        probed = self._centres._search(queries, _PROBES)[0]
        asking = _grouped(probed.ravel(), positions.repeat(_PROBES))
        return [(asking[e], self._cells[e][:_MAX_CELL_ROWS]) for e in asking if e in self._cells]


def _grouped(keys: Rows, values: Rows) -> dict[int, Rows]:
    order = keys.argsort(kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(values[order], starts[1:]), strict=True))


def _blocks(rows: Rows) -> list[Rows]:
    return [rows[start : start + _BLOCK_ROWS] for start in range(0, len(rows), _BLOCK_ROWS)]
