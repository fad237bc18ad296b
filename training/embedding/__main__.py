"""Refit the default model's calibration on corel5k/train, and write it into the package.

    python -m training.embedding DATA_DIR [--vectors FILE.npy]

Run it after changing the vocabulary, the phrases or the default model.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from rich.progress import track

from saltic.annotator.embedding import Siglip
from saltic.annotator.embedding.cache import Facts
from saltic.annotator.embedding.calibration import SHIPPED, Calibration, apply
from saltic.annotator.embedding.encoders import TextEncoder
from saltic.annotator.embedding.survey import Encode, survey
from saltic.imaging import decode
from saltic.records import Vectors
from saltic.settings import Settings
from training.embedding import corel, fitting

QUERY_PHOTOS = 15
"""A tag with fewer photos than this says too little about where its cut-off belongs."""

COLLECTION_PHOTOS = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--vectors", type=Path, help="keep the embeddings here between runs")
    arguments = parser.parse_args()

    embedder = Siglip(Settings())
    embedder.prepare()
    tags = corel.tags(arguments.data, "train")
    pictures = _embed(embedder, [*tags], arguments.vectors)
    examples = fitting.Examples(pictures, corel.answers([*tags.values()], QUERY_PHOTOS))
    encode = _encoding(cache(TextEncoder(embedder.folder)))

    facts = Facts.load(embedder.folder)
    calibration = survey(facts.fingerprint, facts.scale, pictures, encode, np.zeros(3, np.float32))
    _report("flat", calibration, examples, encode)
    calibration = fitting.with_cut_off(calibration, examples, encode)
    calibration = fitting.with_anchors(calibration, examples, encode)
    calibration = fitting.with_confidence(calibration, examples)
    _report("fitted", calibration, examples, encode)
    calibration.save(SHIPPED)
    print(f"cut-off {calibration.cut_off}, confidence {calibration.confidence}: wrote {SHIPPED}")


def _embed(embedder: Siglip, paths: Sequence[Path], kept: Path | None) -> Vectors:
    if kept and kept.exists():
        return np.load(kept)
    pixels = (decode(path.read_bytes(), embedder.side_px) for path in track(paths, "Embedding"))
    vectors = np.array([*map(embedder.embed, pixels)])
    if kept:
        np.save(kept, vectors)
    return vectors


def _encoding(encode_one: Callable[[str], Vectors]) -> Encode:
    return lambda texts: np.array([*map(encode_one, texts)])


def _report(
    name: str, calibration: Calibration, examples: fitting.Examples, encode: Encode
) -> None:
    def found(queries: Sequence[str]) -> np.ndarray:
        return apply(calibration.probes(encode(queries)), examples.pictures) > 0

    present, truth = found([*examples.answers]), np.column_stack([*examples.answers.values()])
    f1 = np.mean(2 * (present & truth).sum(axis=0) / (present.sum(axis=0) + truth.sum(axis=0)))
    collections = np.array_split(found(corel.QUERIES["absent"]), len(truth) // COLLECTION_PHOTOS)
    empty = np.mean([~each.any(axis=0) for each in collections])
    print(f"{name}: macro F1 {f1:.3f}; {empty:.0%} of searches for absent things find nothing")


if __name__ == "__main__":
    main()
