"""The plain build of Saltic's design: ImagesPipeline, then scikit-image blobs, then Whoosh.

    python -m benchmarks.whole_job_peer URL FOLDER CONCURRENCY PROCESSES

It uses the same trained trees, and labels in as many processes as it is told.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from whoosh import fields, index, query

from tests.annotator.blobs.plain import PlainBlobs

annotator = cache(PlainBlobs)


def labels(path):
    side = annotator().side_px
    pixels = np.asarray(ImageOps.cover(Image.open(path).convert("RGB"), (side, side)))
    return " ".join(label.name for label in annotator().annotate(pixels).labels)


def main(url, folder, concurrency, processes):
    from benchmarks import crawl_peer

    crawl_peer.main(url, folder, concurrency)
    paths = sorted(Path(folder, "full").iterdir())
    words = index.create_in(folder, fields.Schema(path=fields.STORED, labels=fields.TEXT))
    with (
        ProcessPoolExecutor(int(processes), get_context("spawn")) as pool,
        words.writer() as writer,
    ):
        for path, found in zip(paths, pool.map(labels, paths, chunksize=8), strict=True):
            writer.add_document(path=path.name, labels=found)
    with words.searcher() as searcher:
        assert len(searcher.search(query.Term("labels", "sky")))


if __name__ == "__main__":
    main(*sys.argv[1:])
