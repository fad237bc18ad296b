"""Sixteen clients searching one server for a minute, while another process crawls and annotates.

python -m benchmarks.search_load DATA_DIR
"""

import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, takewhile
from pathlib import Path

import numpy as np

from benchmarks import crawl, crawl_site
from benchmarks.measuring import times_ms
from benchmarks.report import data_folder, heading, row
from benchmarks.server import served

CLIENTS, SECONDS = 16, 60
QUERIES = ("", "label:sky", "a dog", "plate -label:water", 'layout:"sky above lawn"', "width:>300")


def main(data):
    with tempfile.TemporaryDirectory() as work, crawl_site.served(Path(work)) as url:
        crawl_site.build_gallery(Path(work), crawl.web_photos(data), crawl.WEB_COUNT)
        folder = Path(work, "collection")
        command = [*crawl.saltic_command(url, folder, "blobs,embedding"), "--delay", 0.03]
        with (
            served(folder) as connect,
            subprocess.Popen([*map(str, command)], stderr=subprocess.DEVNULL) as crawling,
        ):
            deadline = time.monotonic() + SECONDS

            def client(_number):
                asked = takewhile(lambda _: time.monotonic() < deadline, cycle(QUERIES))
                return times_ms(connect().search, asked)  # which raises on any error

            with ThreadPoolExecutor(CLIENTS) as threads:
                times = np.concatenate(list(threads.map(client, range(CLIENTS))))
            assert crawling.poll() is None, "the crawl ended before the searches did"
            seen = json.loads(connect().search(""))["total"]
            crawling.kill()
    heading("Requests", "Errors", "Median", "p95", "Pictures found by the end")
    median, p95 = np.percentile(times, [50, 95])
    row(f"{len(times):,}", 0, f"{median:.0f} ms", f"{p95:.0f} ms", f"{seen:,}")


if __name__ == "__main__":
    main(data_folder())
