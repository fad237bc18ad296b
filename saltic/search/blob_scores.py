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
    rest = read[:0]
    if len(read) > SHORTLIST:
        # The shortlist is read even if it is out of reach, so that weak matches are in good order.
        listed = np.zeros(len(read), bool)
        listed[np.argpartition(whole[read], -SHORTLIST)[-SHORTLIST:]] = True
        wanted = listed | (whole[read] > -BLOB_REACH)
        if exact or np.count_nonzero(wanted) <= EXACT_UP_TO_ROWS:
            read = read[wanted]
        else:
            read, rest = read[listed], read[wanted & ~listed]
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
