"""Whether `saltic export` streams: time and peak memory for ten times the pictures.

The collection is synthetic. Its records, each with two sightings, take their files, labels and
regions from 200 Corel photos in turn. The baseline gathers the same records before it writes them.
"""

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

from benchmarks.measuring import memory_mb
from benchmarks.report import data_folder, heading, row
from saltic import Collection, imaging
from saltic.annotator.blobs import Blobs
from saltic.export import PACKAGINGS, masks
from saltic.index.catalog import annotations, images, sightings
from saltic.index.catalog.schema import batches
from saltic.records import Context, Sighting

PHOTOS = 200
FEW, MANY = 10_000, 100_000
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
                    (image, Sighting(f"https://example.org/{image}.jpg", on_page(page), now, now))
                    for image in rows.values()
                    for page in (image, image // 20)
                ]
                sightings.record(tx, places)
                found = {image: made[id_][2] for id_, image in rows.items()}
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
    peak_mb = 0
    while process.poll() is None:
        peak_mb = max(peak_mb, memory_mb(process.pid))
        time.sleep(0.02)
    assert process.returncode == 0, arguments
    return time.perf_counter() - started, peak_mb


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


def main(data):
    paths = sorted((data / "corel5k/test").resolve().rglob("*.jp*g"))[:PHOTOS]
    blobs = Blobs()
    samples = [
        (path, imaging.inspect(file, 1).image, blobs.annotate(imaging.decode(file, blobs.side_px)))
        for path, file in zip(paths, map(Path.read_bytes, paths), strict=True)
    ]
    heading("Export", "Pictures/s", f"Peak MB at {FEW:,}", f"at {MANY:,}", "Growth")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        Collection(folder).close()
        fill(folder, samples, MANY)
        export = ("-m", "saltic", "export", "-c", folder, "-o", "-", "--format")
        commands = {each: (*export, each, "--limit") for each in PACKAGINGS}
        commands["jsonl, gathered first"] = ("-c", GATHERING, folder)
        for name, command in commands.items():
            (_, small), (seconds, large) = measured(*command, FEW), measured(*command, MANY)
            peaks = f"{small:.0f}", f"{large:.0f}", f"{large / small:.2f}x"
            row(name, f"{MANY / seconds:,.0f}", *peaks)
    outlines = [region.outline for _, _, found in samples for region in found.regions]
    ours, theirs = (masks_a_second(make, outlines) for make in (masks.mask, drawn_mask))
    print(f"\nCOCO masks a second at {MASK_SIZE[0]}x{MASK_SIZE[1]}: {ours:,.0f}, against")
    print(f"{theirs:,.0f} by OpenCV and pycocotools ({ours / theirs:.1f}x).")


if __name__ == "__main__":
    main(data_folder())
