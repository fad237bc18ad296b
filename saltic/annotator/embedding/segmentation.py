"""Dividing a picture into blobs: groups of the image tower's tokens, with pixel-level outlines.

A blob need not be in one piece. Two sheep in a field are usually one blob, and `places` tells
them apart.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from saltic.annotator.embedding.blob_codes import BLOBS, MAP_SIDE, BlobMap
from saltic.annotator.embedding.encoders import BlobEncoder, ImageEncoder
from saltic.records import Pixels, Vectors
from saltic.unit_vectors import unit

# Chosen on the masks of COCO-Stuff, MSRC and Stanford, where this filter fitted objects better
# than a watershed or a joint bilateral filter did.
SPREAD_CELLS = 12
"""How far a blob's claim spreads over even colour."""
EDGE_CONTRAST = 20
"""A step in colour of this size, in 8-bit Lab, weakens the claim as much as that distance does."""

_ALIKE = 1e-6  # the rounding error of a cosine


@dataclass(frozen=True, slots=True)
class Clusters:
    members: Vectors
    """Of shape (BLOBS, tokens), and 1 where a blob has a token."""
    means: Vectors
    """Each blob's mean token."""


@dataclass(frozen=True, slots=True)
class Segmented:
    """What the model makes of one picture, before anything is compressed."""

    vector: Vectors
    blobs: Vectors
    """A unit vector for each blob."""
    blob_map: BlobMap


def segment(pixels: Pixels, image_encoder: ImageEncoder, blob_encoder: BlobEncoder) -> Segmented:
    """Embed a picture and its blobs, with one pass through the image tower."""
    outputs = image_encoder.results(pixels)
    clusters = cluster(outputs["tokens"])
    cells = blob_map(clusters.members @ outputs["members"], pixels)
    return Segmented(outputs["vector"].ravel(), blob_encoder(clusters.means), cells)


def cluster(tokens: Vectors) -> Clusters:
    """Group tokens into `BLOBS` blobs by Ward's method.

    If there are too few distinct tokens, the blobs left over repeat the first. They never win a
    cell of the map from it, and never change a picture's best score.
    """
    directions = unit(tokens)
    groups = _ward(1 - directions @ directions.T, BLOBS)
    numbers = np.unique(groups)
    numbers = np.pad(numbers, (0, BLOBS - len(numbers)), constant_values=numbers[0])
    weights = (groups == numbers[:, None]).astype(np.float32)
    return Clusters(weights, weights @ tokens / weights.sum(axis=1, keepdims=True))


def _ward(squared_distances: Vectors, count: int) -> NDArray[np.intp]:
    """Each point's group, once the closest have been joined until at most `count` are left.

    This is the recurrence of Lance and Williams (1967). SciPy's takes as long to import as three
    pictures take to embed.
    """
    costs = squared_distances.astype(np.float64)
    np.fill_diagonal(costs, np.inf)
    groups, sizes = np.arange(len(costs)), np.ones(len(costs))
    for left in range(len(costs), 1, -1):
        kept, joining = divmod(int(costs.argmin()), len(costs))
        least = costs[kept, joining]
        if left <= count and least > _ALIKE:
            break
        with_kept, with_joining = sizes + sizes[kept], sizes + sizes[joining]
        joined = with_kept * costs[kept] + with_joining * costs[joining] - least * sizes
        costs[kept] = costs[:, kept] = joined / (with_kept + sizes[joining])
        costs[joining] = costs[:, joining] = np.inf
        sizes[kept] += sizes[joining]
        groups[groups == joining] = kept
    return groups


def blob_map(patches: Vectors, pixels: Pixels) -> BlobMap:
    """Give each cell of a fine grid to a blob, so that borders follow the picture's edges.

    `patches`, of shape (BLOBS, patches), is 1 where a blob has a patch. Each blob's mask is
    smoothed with the recursive domain transform of Gastal and Oliveira (2011), which does not
    cross edges, and each cell goes to the blob that is then strongest there.
    """
    across, size = math.isqrt(patches.shape[1]), (MAP_SIDE, MAP_SIDE)
    claims: NDArray[np.float32] = np.asarray(
        cv2.resize(patches.T.reshape(across, across, -1), size)
    )
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    colors = cv2.cvtColor(small, cv2.COLOR_RGB2Lab).astype(np.float32)
    for _ in ("down the columns", "along the rows"):
        steps = np.linalg.norm(np.diff(colors, axis=0), axis=-1, keepdims=True)
        carried = np.exp(-1 / SPREAD_CELLS - steps / EDGE_CONTRAST)
        # Whole lines of one shape, since broadcasting would take longer than the arithmetic.
        lines, shares = list(claims), list(carried.repeat(len(patches), axis=-1))
        for sweep in (slice(None), slice(None, None, -1)):
            for (last, line), share in zip(pairwise(lines[sweep]), shares[sweep], strict=True):
                line += share * (last - line)
        claims, colors = claims.swapaxes(0, 1).copy(), colors.swapaxes(0, 1)
    return np.asarray(claims.argmax(axis=-1), np.uint8)
