"""What each network sees of its samples. That takes most of the time, so it is kept on disk."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from rich.progress import track

from saltic.annotator.embedding import Siglip
from saltic.annotator.quality import Sharpness, detail
from saltic.imaging import decode
from training.quality.pictures import Sample

Columns = dict[str, np.ndarray]

_SHARD = 100


def detail_of(file: bytes) -> np.ndarray | None:
    pixels = decode(file, Sharpness.side_px)
    return detail.features(pixels) if min(pixels.shape[:2]) >= detail.TILE_PX else None


def embedding_of(embedder: Siglip, file: bytes) -> np.ndarray:
    return embedder.embed(decode(file, embedder.side_px)).astype(np.float16)


def measured(
    sample: Callable[[int], Sample],
    count: int,
    measure: Callable[[bytes], np.ndarray | None],
    folder: Path,
) -> Columns:
    """The `vector` and the other facts of each of the first `count` samples that has a vector."""
    folder.mkdir(parents=True, exist_ok=True)
    shards = []
    for start in track(range(0, count, _SHARD), f"Measuring {folder.name}"):
        path = folder / f"{start:05}.npz"
        if not path.exists():
            rows = [
                (vector, each.kind, each.source, each.style, each.font_family)
                for each in map(sample, range(start, start + _SHARD))
                if (vector := measure(each.file)) is not None
            ]
            names = "vector", "kind", "source", "style", "font_family"
            np.savez(path, **dict(zip(names, zip(*rows, strict=True), strict=True)))
        with np.load(path) as file:
            shards.append(dict(file))
    return joined(shards)


def joined(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
