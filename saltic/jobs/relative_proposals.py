"""Which pictures are worth comparing as relatives: the few that stand out among the nearest.

The embedding finds crops and framed versions. Blur and new colours move it far, but hardly change a
picture's fingerprint, so that is searched too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from saltic.index.components import lowest_connected
from saltic.index.neighbors import Neighbors, Rows, UnitVectors
from saltic.index.search_index.pictures import Pictures
from saltic.jobs.relative_verification import Candidate, Proposal

_NEAREST = 16
_MOST_STANDING_OUT = 4
# Lowe's test: a candidate's distance, as a share of that of the last of the nearest.
_RATIO = 0.7
# In a crowd nothing stands out. It is a large family, which these ranks hold together, or a series
# of look-alikes, which costs one comparison.
_RANKS_IN_A_CROWD = [0, 1, 3, 7, 15]


@dataclass(frozen=True, slots=True)
class Limits:
    """Cosines, which were set on the tuning photos of `benchmarks/edits.py`."""

    least: float
    in_a_crowd: float


EMBEDDING = Limits(0.55, 0.85)
FINGERPRINT = Limits(0.85, 0.95)


class Proposer:
    """Proposes relatives among the images of `pool`, for `count` of them in all."""

    def __init__(
        self,
        pictures: Pictures,
        embeddings: UnitVectors,
        fingerprints: UnitVectors,
        pool: Rows,
        count: int,
    ) -> None:
        self._pictures = pictures
        self._by_embedding = Neighbors(embeddings, pool, count)
        self._by_fingerprint = Neighbors(fingerprints, pool, count)

    def proposals(self, rows: Rows) -> list[Proposal]:
        """One for each image, with those that share candidates together, for the workers' caches.

        A pair that each of two images proposes is left to the first.
        """
        alike = list(_runs(self._by_fingerprint, rows, FINGERPRINT))
        near = list(_runs(self._by_embedding, rows, EMBEDDING))
        proposals, proposed = [], set()
        for row, by_fingerprint, by_embedding in zip(rows.tolist(), alike, near, strict=True):
            in_place = {other for run in by_fingerprint for other in run}
            runs = []
            for run in dict.fromkeys(by_fingerprint + by_embedding):
                if len(run) > 1 or (run[0], row, run[0] in in_place) not in proposed:
                    proposed.add((row, run[0], run[0] in in_place))
                    runs.append([Candidate(e, self._pictures.id(e), e in in_place) for e in run])
            proposals.append(Proposal(row, self._pictures.id(row), runs))
        pairs = [(each.row, run[0].row) for each in proposals for run in each.runs]
        clusters = lowest_connected(self._pictures.size, pairs)
        return sorted(proposals, key=lambda each: clusters[each.row])


def _runs(neighbors: Neighbors, rows: Rows, limits: Limits) -> Iterator[list[tuple[int, ...]]]:
    """For each image, its candidates, in the runs that `Proposal` describes."""
    for row, found, cosines in zip(rows, *neighbors.nearest(rows, _NEAREST + 1), strict=True):
        others = np.flatnonzero(found != row)[:_NEAREST]
        found, cosines = found[others], cosines[others]
        least = max(limits.least, 1 - _RATIO * (1 - cosines[-1]))
        standing_out = found[cosines > least][:_MOST_STANDING_OUT].tolist()
        runs: list[tuple[int, ...]] = [(other,) for other in standing_out]
        if cosines[len(runs)] >= limits.in_a_crowd:
            crowd = found[_RANKS_IN_A_CROWD][cosines[_RANKS_IN_A_CROWD] >= limits.in_a_crowd]
            runs.append(tuple(crowd.tolist()))
        yield runs
