"""Whether `saltic export` streams: time and peak memory for ten times the pictures.

The collection is synthetic. Its records, each with two sightings, take their files, labels and
regions from 200 Corel photos in turn. The baseline gathers the same records before it writes them.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np
from pycocotools import mask as coco

from saltic import Collection, imaging
from saltic.annotator.blobs import Blobs
from saltic.index.catalog import annotations, images, sightings
from saltic.index.catalog.schema import batches
from saltic.jobs.examining import annotate_pixels
from saltic.jobs.export import PACKAGINGS, masks
from saltic.records import Context, Sighting

PHOTOS = 200
MASK_SIZE = (1600, 1200)
GATHERING = """
import json, sys, saltic
hits = list(saltic.Collection(sys.argv[1]).searcher.select().stream(limit=int(sys.argv[2])))
sys.stdout.write("\\n".join(json.dumps(hit.to_json()) for hit in hits))
"""


def fill(folder, samples, count):
    now, blobs = datetime.now(UTC), Blobs()
    for prefix in range(256):
        (folder / f"originals/{prefix:02x}").mkdir(parents=True, exist_ok=True)
    with Collection(folder) as collection:
        for numbers in batches(range(count), 5_000):
            made = {hashlib.sha256(b"%d" % n).hexdigest(): samples[n % PHOTOS] for n in numbers}
            for id_, (path, _, _) in made.items():
                (folder / f"originals/{id_[:2]}/{id_}").symlink_to(path)
            with collection.store.catalog.writing() as tx:
                rows = images.add(tx, {replace(made[id_][1], id=id_): b"" for id_ in made})
                places = [
                    (row, Sighting(f"https://example.org/{row}.jpg", on_page(page), now, now))
                    for row in rows.values()
                    for page in (row, row // 20)
                ]
                sightings.record(tx, places)
                found = {row: made[id_][2] for id_, row in rows.items()}
                annotations.save(tx, blobs.name, blobs.version, found)
        collection.index.catch_up()


def on_page(number):
    url = f"https://example.org/pages/{number}"
    return Context(url, f"Page {number}", "img", f"A view from the hill, number {number}")


def measured(*arguments):
    """The seconds and peak megabytes of a Python process, whose output is thrown away."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *map(str, arguments)], **quiet)
    peak_kb = 0
    # Mapped files are left out: the system takes their pages back whenever it needs them.
    while process.poll() is None:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak_kb = max([peak_kb, *(int(e.split()[1]) for e in lines if e.startswith("RssAnon"))])
        time.sleep(0.02)
    assert process.returncode == 0, arguments
    return time.perf_counter() - started, peak_kb / 1e3


def drawn_mask(outline, width, height):
    """The usual way: fill a bitmap, then have pycocotools encode and measure it."""
    rings = [np.int32(np.multiply(ring, (width, height)))[:, ::-1].copy() for ring in outline]
    runs = coco.encode(cv2.fillPoly(np.zeros((width, height), np.uint8), rings, 1).T)
    return runs, coco.area(runs), coco.toBbox(runs)


def masks_a_second(make, outlines):
    started = time.perf_counter()
    for outline in outlines:
        make(outline, *MASK_SIZE)
    return len(outlines) / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--full", action="store_true", help="the data set formats too")
    given = parser.parse_args()
    paths = sorted((given.data / "corel5k/test").resolve().rglob("*.jp*g"))[:PHOTOS]
    samples = [
        (path, imaging.inspect(data, 1).image, annotate_pixels(Blobs(), data))
        for path, data in zip(paths, map(Path.read_bytes, paths), strict=True)
    ]
    few, many = given.pictures // 10, given.pictures
    print(f"| Export | Pictures/s | Peak MB at {few:,} | at {many:,} | Growth |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        Collection(folder).close()
        fill(folder, samples, many)
        export = ("-m", "saltic", "export", "-c", folder, "-o", "-", "--format")
        formats = list(PACKAGINGS)[: None if given.full else 3]
        commands = {each: (*export, each, "--limit") for each in formats}
        for name, command in (
            commands | {"jsonl, gathered first": ("-c", GATHERING, folder)}
        ).items():
            (_, small), (seconds, large) = measured(*command, few), measured(*command, many)
            cells = (
                f"{many / seconds:,.0f}",
                f"{small:.0f}",
                f"{large:.0f}",
                f"{large / small:.2f}x",
            )
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    outlines = [region.outline for _, _, found in samples for region in found.regions]
    ours, theirs = (masks_a_second(make, outlines) for make in (masks.mask, drawn_mask))
    print(f"\nCOCO masks a second at {MASK_SIZE[0]}x{MASK_SIZE[1]}: {ours:,.0f}, against")
    print(f"{theirs:,.0f} by OpenCV and pycocotools ({ours / theirs:.1f}x).")


if __name__ == "__main__":
    main()
