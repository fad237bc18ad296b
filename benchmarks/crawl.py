"""Harvest rate against Scrapy's ImagesPipeline and, if it is on PATH, img2dataset.

    python -m benchmarks.crawl DATA_DIR

Each tool is timed from launch to exit, with 16 requests at once to nginx on loopback. Saltic's time
includes thumbnails, catalog, finding copies and the search index. The web-size photos take the best
of three runs, in which the tools take turns.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.crawl_site import build_gallery, served
from benchmarks.measuring import SALTIC
from benchmarks.report import data_folder, heading, row

CONCURRENCY = 16
WEB_SETS = ("flickr8k", "nature", "regions", "ten-classes")
WEB_COUNT = 3000
CAMERA_COUNT = 220


def web_photos(data):
    files = sorted(path for name in WEB_SETS for path in (data / name).rglob("*.jpg"))
    return [path.read_bytes() for path in files[:WEB_COUNT]]


def camera_photos(data):
    return [path.read_bytes() for path in sorted((data / "camera").glob("*.jpg"))]


def saltic_command(url, out, annotators="none"):
    options = ["-c", out, "--annotators", annotators, "--concurrency", CONCURRENCY]
    return [*SALTIC, "crawl", url, *options]


def tools(url, url_list):
    """For each tool, its command for an output folder, and the pattern of the pictures it keeps."""
    peer = [sys.executable, "-m", "benchmarks.crawl_peer", url]
    found = {
        "ImagesPipeline": (lambda out: [*peer, out, CONCURRENCY], "thumbs/small/*.jpg"),
        "Saltic": (lambda out: saltic_command(url, out), "thumbnails/*/*"),
    }
    if shutil.which("img2dataset"):
        cores = len(os.sched_getaffinity(0))
        shard = -(-len(url_list.read_text().split()) // cores)
        options = [
            *("--processes_count", cores, "--thread_count", max(1, CONCURRENCY // cores)),
            *("--number_sample_per_shard", shard, "--resize_mode", "keep_ratio"),
        ]
        found["img2dataset"] = (
            lambda out: ["img2dataset", url_list, "--output_folder", out, *options],
            "*/*.jpg",
        )
    return found


def run(command, pattern, count, check=None):
    """Seconds on the clock, and of CPU where the tool waits for its own processes.

    `check` is given the tool's folder afterwards.
    """
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out"
        os.sync()
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run([*map(str, command(out))], check=True, capture_output=True)
        seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        kept = len(list(out.glob(pattern)))
        assert kept == count, f"{command(out)} kept {kept} of {count}"
        if check:
            check(out)
    return seconds, sum(after[:2]) - sum(before[:2])


def compare(photos, count, rounds):
    """For each tool, its best time on a gallery of `count` photos."""
    with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as url:
        paths = build_gallery(Path(folder), photos, count)
        url_list = Path(folder) / "urls.txt"
        url_list.write_text("".join(f"{url}{path}\n" for path in paths))
        rivals = tools(url, url_list)
        turns = [{tool: run(*rivals[tool], count) for tool in rivals} for _ in range(rounds)]
        return {tool: min(turn[tool] for turn in turns) for tool in rivals}


def main(data):
    os.environ.update(NO_ALBUMENTATIONS_UPDATE="1", WANDB_MODE="disabled")
    # An installed tool has its bytecode, so the first of two tiny runs may write it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    web, camera = web_photos(data), camera_photos(data)
    start_up = compare(web, 4, rounds=2)
    heading("Photos", "Tool", "Pictures/s", "Against ImagesPipeline", "Less start-up", "CPU s")
    for name, photos, count in (("web-size", web, WEB_COUNT), ("camera", camera, CAMERA_COUNT)):
        times = compare(photos, count, rounds=3 if photos is web else 1)
        for tool, (seconds, cpu_s) in times.items():
            rate, ratio = f"{count / seconds:.1f}", f"{times['ImagesPipeline'][0] / seconds:.2f}x"
            steady = count / (seconds - start_up[tool][0])
            row(f"{count:,} {name}", tool, rate, ratio, f"{steady:.1f}", f"{cpu_s:.1f}")


if __name__ == "__main__":
    main(data_folder())
