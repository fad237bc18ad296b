"""Scoring pictures by their blobs as well as their vectors.

Reading a picture's blobs costs several times what its vector does. So every picture is first
scored by its vector alone, and only those within `BLOB_REACH` of the cut-off need their blobs read.
"""

import numpy as np

from saltic.annotator.embedding import blob_codes
from saltic.index.search_index.shards import Array, Mask
from saltic.index.search_index.vector_search import (
    EXACT_UP_TO_ROWS,
    SHORTLIST,
    Blobs,
    Scores,
    Space,
    calibrated,
)
from saltic.records import BLOB_REACH, BlobProbe, Probe

_ALWAYS_READ = 1_000  # as many as the longest page of results


def search(space: Space, blobs: Blobs | None, probe: Probe, among: Mask, *, exact: bool) -> Scores:
    """The log-odds of every match among these rows, and of some pictures that do not match.

    Unless `exact`, a word that thousands of pictures come near has its lesser matches estimated.
    """
    joint = probe.with_blobs
    if not (blobs and joint and joint.ranks):
        return space.search(probe, among, exact=exact)
    first = space.candidates(probe, among, -BLOB_REACH, exact=exact)
    rows, whole = first.rows, first.log_odds

    def with_blobs(chosen: Array) -> Array:
        best = of_blobs(space, blobs, joint, rows[chosen]).max(axis=1)
        return np.asarray(np.minimum(best, whole[chosen] + BLOB_REACH))

    read = np.flatnonzero(blobs.present[rows])
    # The best are read even if they are out of reach, so that weak matches are in good order.
    read, rest = read[_best(whole[read], _ALWAYS_READ) | (whole[read] > -BLOB_REACH)], read[:0]
    if len(read) > EXACT_UP_TO_ROWS and not exact:
        listed = _best(whole[read], SHORTLIST)
        read, rest = read[listed], read[~listed]
    log_odds = whole.copy()
    log_odds[read] = with_blobs(read)
    if len(rest):
        log_odds[rest] = calibrated(whole[rest], lambda sample: with_blobs(rest[sample]))
    return Scores(rows, log_odds, -BLOB_REACH if len(rest) else first.others_below)


def of_blobs(space: Space, blobs: Blobs, probe: BlobProbe, rows: Array) -> Array:
    """The log-odds that each blob of these pictures gives, of shape (rows, blobs)."""
    shared = space.log_odds(Probe(probe.vector, probe.bias), rows)
    return blob_codes.scores(records(blobs), rows, probe.blob_vector) + shared[:, None]


def records(blobs: Blobs) -> blob_codes.Records:
    return blobs.data.view(blob_codes.RECORD)[:, 0]


def _best(values: Array, count: int) -> Mask:
    """Flag the `count` highest values, or all if they are no more."""
    flags = np.full(len(values), len(values) <= count)
    if len(values) > count:
        flags[np.argpartition(values, -count)[-count:]] = True
    return flags
