"""Everyday calls through the command line, HTTP and Python, on a small and a large collection.

    python -m benchmarks.interfaces DATA_DIR

A command is timed from launch to exit, so it includes start-up. Each figure is a median of five,
with a different argument each time.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import synthetic
from benchmarks.measuring import SALTIC, times_ms
from benchmarks.report import data_folder, heading, row
from benchmarks.server import served
from saltic import Collection

WORDS = ("beach", "street", "child", "grass", "snow")


def command(*words):
    subprocess.run([*SALTIC, *map(str, words)], check=True, capture_output=True)


def features(collection, client, photos, out):
    """For each: its arguments, then its command, its request and its call."""
    sentences = [f"an old photo of a {word} at dawn" for word in WORDS]
    keywords = [f"text:{word}" for word in WORDS]
    first_200 = ("--format", "csv", "--limit", 200)
    searching = (lambda query: ["search", query], client.search, collection.search)
    return {
        "status": (
            WORDS,
            lambda _: ["status"],
            lambda _: client.get("/api/status"),
            lambda _: collection.status(),
        ),
        "keyword search": (keywords, *searching),
        "new description": (sentences, *searching),
        "search by example": (
            photos,
            lambda photo: ["search", "--image", photo],
            None,
            lambda photo: collection.search(image=photo),
        ),
        "export of 200 rows": (
            [f"width:>{number}" for number in range(5)],
            lambda query: ["export", query, *first_200, "-o", out / f"{query}.csv"],
            lambda query: client.get("/api/export", q=query, format="csv", limit=200),
            lambda query: collection.export(query, "csv", out / f"{query}-2.csv", limit=200),
        ),
    }


def median_ms(call, arguments):
    return f"{np.median(times_ms(call, arguments)):,.0f}" if call else ""


def main(data):
    photos = sorted((data / "regions/stanford/images").iterdir())[:100]
    heading("In ms", "Pictures", "Command", "HTTP", "Python")
    row("`--help`", "", median_ms(command, ["--help"] * 5), "", "")
    for annotators in ("blobs", "blobs,embedding"):
        took = median_ms(
            lambda photo, chosen=annotators: command("label", photo, "--annotators", chosen),
            photos[:5],
        )
        row(f"`label` with {annotators}", 1, took, "", "")
    with tempfile.TemporaryDirectory() as work:
        small = Collection(Path(work, "small"))
        small.import_(photos[5:] + photos[:5])
        for collection in (small, synthetic.collection(data, 1_000_000)):
            folder, size = collection.store.folder, collection.status().images
            with collection, served(folder) as connect, tempfile.TemporaryDirectory() as out:
                for name, (arguments, words, *calls) in features(
                    collection, connect(), photos[:5], Path(out)
                ).items():
                    calls.insert(
                        0, lambda each, words=words, at=folder: command(*words(each), "-c", at)
                    )
                    row(name, f"{size:,}", *(median_ms(call, arguments) for call in calls))


if __name__ == "__main__":
    main(data_folder())
