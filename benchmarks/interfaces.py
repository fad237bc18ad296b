"""Calls through the command line, HTTP and Python, on collections of three sizes.

    python -m benchmarks.interfaces DATA_DIR

Each collection has a real crawl of 100 photos, and the larger two have synthetic pictures as well.
A command is timed from launch to exit, so it includes start-up. A figure is a median of five, or
of three for a command, with a different argument each time. BENCH_SIZES, such as 0,100000, chooses
the numbers of synthetic pictures.
"""

import os
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import crawl_site, synthetic
from benchmarks.interfaces_features import Bench, features, tidy_up
from benchmarks.measuring import SALTIC, times_ms
from benchmarks.report import data_folder, heading, row
from benchmarks.server import served

SIZES = [int(each) for each in os.environ.get("BENCH_SIZES", "0,100000,1000000").split(",")]
PHOTOS = 100
COMMAND_RUNS = 3


def command(*words):
    subprocess.run([*SALTIC, *map(str, words)], check=True, capture_output=True)


def median_ms(call, arguments, prepare=None):
    times = []
    for argument in arguments:
        if prepare:
            prepare(argument)
        times += times_ms(call, [argument])
    return f"{np.median(times):,.0f}"


def measure(feature, folder):
    """Its times through each interface, or dashes where it has none."""
    arguments, words, request, call, prepare = feature
    runs = (
        (words and (lambda each: command(*words(each), "-c", folder)), arguments[:COMMAND_RUNS]),
        (request, arguments),
        (call, arguments),
    )
    return " / ".join(median_ms(run, given, prepare) if run else "-" for run, given in runs)


@contextmanager
def bench_of(data, size, photos):
    """A collection with the crawled photos, and its servers."""
    with ExitStack() as stack:
        collection = stack.enter_context(synthetic.collection(data, size))
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if not any(crawl.sites for crawl in collection.crawls.list()):
            crawl_site.build_gallery(scratch / "site", map(Path.read_bytes, photos), PHOTOS)
            with crawl_site.served(scratch / "site") as url:
                collection.crawl(url)
        tidy_up(collection)
        stack.callback(tidy_up, collection)

        def serve(*options):
            return stack.enter_context(served(collection.store.folder, *options))()

        yield Bench(collection, serve, photos[:5], scratch)


def main(data):
    photos = sorted((data / "regions/stanford/images").iterdir())[:PHOTOS]
    heading("Command", "ms")
    row("`--help`", median_ms(command, ["--help"] * 5))
    for annotators in ("blobs", "blobs,embedding"):
        label = partial(command, "label", "--annotators", annotators)
        row(f"`label` on one photo, with {annotators}", median_ms(label, photos[:5]))
    cells = defaultdict(dict)
    for size in SIZES:
        with bench_of(data, size, photos) as bench:
            for name, feature in features(bench):
                cells[name][size] = measure(feature, bench.collection.store.folder)
    heading("Command / HTTP / Python, in ms", *(f"{size or PHOTOS:,} pictures" for size in SIZES))
    for name, by_size in cells.items():
        row(name, *(by_size.get(size, "") for size in SIZES))


if __name__ == "__main__":
    main(data_folder())
