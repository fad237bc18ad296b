"""Memory and time of a crawl at one size and at ten times that size. Needs Linux.

    python -m benchmarks.crawl_scale DATA_DIR

Memory is the private (not file-backed) memory of the command and all its processes. On camera
photos the peak is a moment when several workers decode large files.
"""

import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.crawl import camera_photos, saltic_command
from benchmarks.crawl_site import PER_PAGE, build_gallery, served
from benchmarks.measuring import memory_mb
from benchmarks.report import data_folder, heading, row
from tests.loopback import photo
from tests.processes import children


def family_mb(pid):
    """Of a process and of all its descendants."""
    with suppress(OSError):
        return memory_mb(pid) + sum(map(family_mb, children(pid)))
    return 0


def measure(photos, count, per_page, annotators):
    """Seconds, and the peak and the median of memory."""
    with tempfile.TemporaryDirectory() as folder:
        site, out = Path(folder) / "site", Path(folder) / "out"
        build_gallery(site, photos, count, per_page)
        with served(site) as url:
            command = [*map(str, saltic_command(url, out, annotators))]
            started, samples = time.perf_counter(), []
            with subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as process:
                while process.poll() is None:
                    samples.append(family_mb(process.pid))
                    time.sleep(0.1)
            seconds = time.perf_counter() - started
        assert len(list(out.glob("originals/*/*"))) == count
    return seconds, max(samples), statistics.median(samples)


def main(data):
    heading("Crawl", "Pictures", "Seconds", "Peak MB", "Median MB")
    for name, count, per_page, annotators in (
        ("small photos", 10_000, PER_PAGE, "none"),
        ("all on one page", 1000, 10_000, "none"),
        ("camera photos, annotated", 30, PER_PAGE, "blobs,embedding"),
    ):
        for size in (count, 10 * count):
            photos = camera_photos(data) if "camera" in name else small_photos(size)
            seconds, peak_mb, median_mb = measure(photos, size, per_page, annotators)
            row(name, f"{size:,}", f"{seconds:.1f}", f"{peak_mb:.0f}", f"{median_mb:.0f}")


def small_photos(count):
    """All unlike each other, so that the work of joining copies is no part of what is measured."""
    return map(photo, range(count))


if __name__ == "__main__":
    main(data_folder())
