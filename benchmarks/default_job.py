"""From a site's address to searchable labels, regions and text, against the usual build of that.

    python -m benchmarks.default_job DATA_DIR

The site has as many photos as web graphics. Both are timed from launch to exit, on all the cores,
with 16 requests at once to nginx on loopback and their models already cached. Saltic runs before
and after the other, to even out a machine's drift.
"""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from PIL import Image

from benchmarks.crawl import CONCURRENCY, run
from benchmarks.crawl_site import build_gallery, served
from benchmarks.measuring import SALTIC
from benchmarks.report import data_folder, heading, row
from saltic import Collection
from saltic.annotator.embedding import Siglip
from saltic.crawler.options import CrawlOptions
from saltic.jobs.workers import core_count
from saltic.settings import Settings


def mixed(data):
    """COCO's photos in turn with ICDAR's banners, buttons and adverts."""
    least_px = CrawlOptions().min_size  # Saltic would be spared the smaller ones.
    photos, graphics = (sorted((data / each / "images").iterdir()) for each in ("coco", "web-text"))
    graphics = [path for path in graphics if min(Image.open(path).size) >= least_px]
    return [path.read_bytes() for pair in zip(photos, graphics, strict=False) for path in pair]


@contextmanager
def gallery(pictures):
    with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as url:
        build_gallery(Path(folder), pictures, len(pictures))
        yield url


def require_finished(folder):
    with Collection(folder) as collection:
        assert not collection.search().pending
        for query in ("label:people", 'layout:"people at center"', "ocr:the"):
            assert collection.search(query).total, query


def saltic_s(url, count, check=None):
    """Seconds on the clock, and of processor time."""
    crawl = [*SALTIC, "crawl", url, "--concurrency", CONCURRENCY, "-c"]
    return run(lambda out: [*crawl, out], "thumbnails/*/*", count, check)


def usual_s(url, count, model):
    peer = [sys.executable, "-m", "benchmarks.default_job_peer", url]
    return run(lambda out: [*peer, out, CONCURRENCY, model], "thumbs/small/*.jpg", count)


def main(data):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed tool has its bytecode.
    exact, pictures = Siglip(Settings(precision="float32")), mixed(data)
    exact.prepare()
    with gallery(pictures[:2]) as url:
        saltic_s(url, 2)
        usual_s(url, 2, exact.folder)
    with gallery(pictures) as url:
        count = len(pictures)
        before = saltic_s(url, count, require_finished)
        usual = usual_s(url, count, exact.folder)
        ours = before, saltic_s(url, count, require_finished)

    heading(f"{count} pictures, on {core_count()} cores", "Saltic", "Usual", "Times as fast")
    for name, theirs, *runs in zip(("Seconds", "Processor seconds"), usual, *ours, strict=True):
        both = " and ".join(f"{each:.1f}" for each in runs)
        row(name, both, f"{theirs:.1f}", f"{theirs / mean(runs):.1f}")


if __name__ == "__main__":
    main(data_folder())
