"""How a picture's blobs are stored, and how they are scored without unpacking them.

Each blob's vector is reduced to `BITS` signs. A picture's record holds the signs of all its blobs
and a coarse grid of where they lie, and has a fixed size so that the index can keep it in an
array. The finer map, which only outlines need, is compressed and stays in the catalog.
"""

import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from saltic.records import Vectors

# On COCO-Stuff, 32 blobs of 384 bits rank within 0.01 of mean AP of 32 uncompressed vectors, and
# better than fewer blobs with more bits each.
BLOBS = 32
BITS = 384
MAP_SIDE = 56
GRID_SIDE = 14

RECORD = np.dtype([("signs", "<u8", (BITS // 64, BLOBS)), ("grid", "u1", (GRID_SIDE, GRID_SIDE))])
"""The blobs are the inner axis of `signs`, so that counting bits sums whole rows."""

Records: TypeAlias = NDArray[np.void]
BlobMap: TypeAlias = NDArray[np.uint8]
"""The number of the blob that each cell of a square grid over the picture belongs to."""

_TEXT_SHARE = 0.2
"""The directions that are kept must suit descriptions as well as blobs."""
_WHITENING = 0.25
_VARIANCE_FLOOR = 0.3
_WEIGHT_BITS = 4
"""Rounding a query's weights to this many bits adds about 2% to the error of the signs."""
_BLOCK_RECORDS = 384  # intermediate arrays stay in the processor's cache


@dataclass(frozen=True, slots=True)
class BlobCodec:
    """Converts between blobs' vectors and signs. Both matrices have the shape (width, BITS)."""

    centre: Vectors
    """The average blob."""
    to_signs: Vectors
    from_signs: Vectors
    """`centre + from_signs @ signs` estimates a blob's vector."""

    @classmethod
    def fit(cls, blobs: Vectors, texts: Vectors) -> Self:
        """Keep the main axes of these blobs and texts, partly whitened and then rotated."""
        of_blobs, of_texts = (each / np.trace(each) for each in (np.cov(blobs.T), np.cov(texts.T)))
        variances, axes = np.linalg.eigh((1 - _TEXT_SHARE) * of_blobs + _TEXT_SHARE * of_texts)
        spread = (variances[-BITS:] / variances.mean() + _VARIANCE_FLOOR) ** _WHITENING
        return cls._rotated(blobs, axes[:, -BITS:] / spread, axes[:, -BITS:] * spread)

    @classmethod
    def unfitted(cls, blobs: Vectors) -> Self:
        """A codec that depends on little but the width, and so is alike on every machine."""
        identity = np.eye(blobs.shape[1])
        return cls._rotated(blobs, identity, identity)

    @classmethod
    def _rotated(
        cls, blobs: Vectors, inward: NDArray[np.floating], outward: NDArray[np.floating]
    ) -> Self:
        # A random rotation gives every sign an equal share of the variance.
        axes, centre = inward.shape[1], blobs.mean(axis=0)
        square = np.random.RandomState(0).standard_normal((max(axes, BITS),) * 2)
        rotation = np.linalg.qr(square)[0][:axes, :BITS]
        to_signs, from_signs = inward @ rotation, outward @ rotation
        # For normally distributed values, this size of step leaves inner products unbiased.
        step = np.abs((blobs - centre) @ to_signs).mean() * np.pi / 2
        return cls(centre, to_signs.astype(np.float32), (step * from_signs).astype(np.float32))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            return cls(**{name: array.astype(np.float32) for name, array in file.items()})

    def save(self, path: Path) -> None:
        np.savez(path, **{name: array.astype(np.float16) for name, array in asdict(self).items()})

    def encode(self, blobs: Vectors, blob_map: BlobMap) -> bytes:
        """The record of one picture, from its blobs' vectors and its fine map."""
        words = np.packbits((blobs - self.centre) @ self.to_signs > 0, axis=1).view("<u8")
        stride = MAP_SIDE // GRID_SIDE
        grid = blob_map[stride // 2 :: stride, stride // 2 :: stride]
        return np.array((words.T, grid), RECORD).tobytes()


def signs(records: Records) -> Vectors:
    """The signs as -1 and 1, of shape (records, BLOBS, BITS)."""
    words = np.ascontiguousarray(records["signs"].swapaxes(-1, -2))
    return np.unpackbits(words.view(np.uint8), axis=-1) * np.float32(2) - 1


def scores(records: Records, rows: NDArray[np.integer], weights: Vectors) -> Vectors:
    """`signs(records[rows]) @ weights`, very nearly, and many times faster.

    The weights are rounded to a sum of a few vectors of signs, each twice as heavy as the last.
    The product of two vectors of signs follows from the number of bits in which they differ.
    """
    top = 2**_WEIGHT_BITS - 1
    step = np.abs(weights).max() / top
    if not step:
        return np.zeros((len(rows), BLOBS), np.float32)
    levels = np.rint((weights / step + top) / 2).astype(np.uint8)
    planes = [np.packbits(levels >> bit & 1).view("<u8")[:, None] for bit in range(_WEIGHT_BITS)]
    differing = np.empty((len(rows), BLOBS), np.float32)
    for start in range(0, len(rows), _BLOCK_RECORDS):
        block = slice(start, start + _BLOCK_RECORDS)
        # One long row for each of a blob's words, which NumPy goes through fastest.
        words = records["signs"][rows[block]].swapaxes(0, 1).reshape(BITS // 64, -1)
        ones, twos, fours, eights = (np.bitwise_count(words ^ plane) for plane in planes)
        # Three times 64 still fits in a byte.
        low, high = ((a + b + b).sum(0, np.uint16) for a, b in ((ones, twos), (fours, eights)))
        differing[block] = (low + 4 * high).reshape(-1, BLOBS)
    return np.asarray(step * (top * BITS - 2 * differing))


def compress_map(blob_map: BlobMap) -> bytes:
    return zlib.compress(blob_map.tobytes())


def expand_map(compressed: bytes) -> BlobMap:
    return np.frombuffer(zlib.decompress(compressed), np.uint8).reshape(MAP_SIDE, MAP_SIDE)
