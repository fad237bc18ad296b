"""Compressed vectors (faiss), which find a shortlist among many without reading them all."""

from pathlib import Path

import faiss
import numpy as np

from saltic.errors import CollectionError
from saltic.index.derived.manifest import DamagedIndex
from saltic.index.derived.shards import Array, Mask
from saltic.records import Vectors

# A random rotation, then one bit a dimension for each vector's offset from its cluster's centre.
# Every cluster is always scanned: descriptions lie too far from pictures to choose among them.
_CLUSTERS = 256
_RECIPE = f"RR,IVF{_CLUSTERS},RaBitQfs"
_TRAINING_VECTORS = 40 * _CLUSTERS
_BATCH_VECTORS = 32_768


class Codes:
    """Estimates of inner products, for the image `rows` that have been coded."""

    def __init__(self, path: Path) -> None:
        self._index = _read(path, faiss.IO_FLAG_MMAP_IFC | faiss.IO_FLAG_READ_ONLY)
        self.rows = rows_in(path)

    def best(self, query: Vectors, among: Mask, count: int) -> Array:
        """The rows with the highest estimates, best first."""
        _, rows = self._index.search(query[None], count, params=_limited_to(among))
        return np.asarray(rows[rows >= 0])

    def above(self, query: Vectors, among: Mask, floor: float) -> tuple[Array, Array]:
        """The rows with an estimate above `floor`, and those estimates."""
        _, products, rows = self._index.range_search(query[None], floor, params=_limited_to(among))
        return rows, products


def rows_in(path: Path) -> Array:
    try:
        return np.asarray(np.load(path.with_suffix(".rows.npy"), mmap_mode="r"))
    except (FileNotFoundError, ValueError, EOFError) as error:
        raise DamagedIndex(f"{path.name}: {error}") from error


def extend(old: Path | None, new: Path, vectors: Vectors, rows: Array) -> None:
    """Write `new` with the codes in `old`, if any, and those of `rows`."""
    if old:
        index, coded = _read(old, 0), rows_in(old)
    else:
        index = faiss.index_factory(vectors.shape[1], _RECIPE, faiss.METRIC_INNER_PRODUCT)
        index.train(vectors[rows[:: max(1, len(rows) // _TRAINING_VECTORS)]])
        coded = rows[:0]
    for start in range(0, len(rows), _BATCH_VECTORS):
        batch = rows[start : start + _BATCH_VECTORS]
        index.add_with_ids(vectors[batch], batch.astype(np.int64))
    try:
        faiss.write_index(index, str(new))
    except RuntimeError as error:
        raise CollectionError(f"cannot write {new}; is the disk full?") from error
    np.save(new.with_suffix(".rows.npy"), np.concatenate([coded, rows]))


def _read(path: Path, flags: int) -> faiss.Index:
    try:
        return faiss.read_index(str(path), flags)
    except RuntimeError as error:
        raise DamagedIndex(f"{path.name}: {error}") from error


def _limited_to(rows: Mask) -> faiss.SearchParameters:
    selector = faiss.IDSelectorBitmap(np.packbits(rows, bitorder="little"))
    return faiss.SearchParametersIVF(sel=selector, nprobe=_CLUSTERS)
