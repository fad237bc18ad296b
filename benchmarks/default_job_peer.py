"""The usual build of the default job: ImagesPipeline, float32 SigLIP 2, RapidOCR, then Whoosh.

    python -m benchmarks.default_job_peer URL FOLDER CONCURRENCY MODEL_FOLDER

Each core has a process with one thread, which is faster than the libraries' own threads. RapidOCR
otherwise keeps its defaults. A picture is decoded once for both models, and gets no regions.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

LABELS = 5
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


@cache
def models(folder):
    from rapidocr import RapidOCR

    from saltic.annotator.embedding import vocabulary
    from saltic.annotator.embedding.calibration import Calibration
    from saltic.annotator.embedding.encoders import ImageEncoder

    options = {"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
    names, words = np.array([*vocabulary.words()]), Calibration.load().words
    return ImageEncoder(Path(folder)), names, words, RapidOCR(params=options)


def annotated(model_folder, path):
    """The picture's vector, the words that match it best, and its text."""
    embed, names, words, read = models(model_folder)
    picture = Image.open(path).convert("RGB")
    vector = embed(np.asarray(picture))
    labels = names[np.argsort(words @ vector)[-LABELS:]]
    return vector, " ".join(labels), " ".join(read(picture).txts or ())


def main(url, folder, concurrency, model_folder):
    from whoosh import fields, index

    from benchmarks import crawl_peer
    from saltic.jobs.workers import core_count

    crawl_peer.main(url, folder, concurrency)
    os.environ |= dict.fromkeys((*ONE_THREAD, "ORT_DISABLE_TELEMETRY"), "1")
    paths, vectors = sorted(Path(folder, "full").iterdir()), []
    schema = fields.Schema(path=fields.STORED, labels=fields.TEXT, text=fields.TEXT)
    with (
        ProcessPoolExecutor(core_count(), get_context("spawn")) as pool,
        index.create_in(folder, schema).writer() as writer,
    ):
        results = pool.map(partial(annotated, model_folder), paths)
        for path, (vector, labels, text) in zip(paths, results, strict=True):
            writer.add_document(path=path.name, labels=labels, text=text)
            vectors.append(vector)
    np.save(Path(folder, "vectors.npy"), vectors)


if __name__ == "__main__":
    main(*sys.argv[1:])
