"""From a site's address to pictures that blob labels find, against the plain build of the design.

    python -m benchmarks.whole_job DATA_DIR

Both are timed from launch to exit, with 16 requests at once to nginx on loopback. Saltic's
run is too short to even out a machine's drift, so it is repeated around the others.
"""

import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.crawl import CONCURRENCY, run, saltic_command, web_photos
from benchmarks.crawl_site import build_gallery, served
from benchmarks.report import data_folder, heading, row
from saltic.jobs.workers import core_count

COUNT = 3_000


def main(data):
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # a process for each core
    with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as url:
        build_gallery(Path(folder), web_photos(data), COUNT)
        peer = [sys.executable, "-m", "benchmarks.whole_job_peer", url]

        def saltic_s():
            return run(lambda out: saltic_command(url, out, "blobs"), "thumbnails/*/*", COUNT)[0]

        def plain_s(processes):
            thumbnails = "thumbs/small/*.jpg"
            return run(lambda out: [*peer, out, CONCURRENCY, processes], thumbnails, COUNT)[0]

        ours, plain = [saltic_s()], {}
        for processes in sorted({1, core_count()}):
            plain[processes] = plain_s(processes)
            ours += [saltic_s(), saltic_s()]
    heading(f"{COUNT:,} web-size photos", "Seconds", "Saltic's speed against it")
    row("Saltic", f"{median(ours):.1f} ({min(ours):.1f} to {max(ours):.1f})", "")
    for processes, seconds in plain.items():
        name = f"Plain, labelling in processes: {processes}"
        row(name, f"{seconds:.1f}", f"{seconds / median(ours):.1f}x")


if __name__ == "__main__":
    main(data_folder())
