"""Time the blob annotators against the plain scikit-image version, from pixels to labels.

    python -m benchmarks.blobs DATA_DIR

Everything runs on one thread. The contenders take turns, and each one's best round counts.
"""

import time
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.report import data_folder, heading, row
from saltic.annotator.blobs import Blobs, Blobs1996
from saltic.imaging import decode
from tests.annotator.blobs.plain import PlainBlobs

PICTURES = 100
ROUNDS = 3


def main(data: Path) -> None:
    paths = sorted((data / "corel5k" / "test").iterdir())[::5][:PICTURES]
    pictures = [decode(path.read_bytes(), Blobs.side_px) for path in paths]
    contenders = {"plain scikit-image": PlainBlobs(), "blobs": Blobs(), "blobs-1996": Blobs1996()}
    best_s = dict.fromkeys(contenders, float("inf"))
    for _ in range(ROUNDS):
        for name, annotator in contenders.items():
            annotator.annotate(pictures[0])
            start = time.process_time()
            for pixels in pictures:
                annotator.annotate(pixels)
            best_s[name] = min(best_s[name], (time.process_time() - start) / len(pictures))

    heading("Pixels to labels", "CPU ms a picture", "Pictures/s a core", "Speed against plain")
    for name, seconds in best_s.items():
        ratio = best_s["plain scikit-image"] / seconds
        row(name, f"{seconds * 1000:.1f}", f"{1 / seconds:.0f}", f"{ratio:.1f}x")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main(data_folder())
