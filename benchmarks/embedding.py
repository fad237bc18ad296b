"""Speed and memory of the embedding, beside the same model in float32 on ONNX Runtime.

    python -m benchmarks.embedding DATA_DIR

Saltic's rate is that of the whole `saltic annotate` command, from start to exit. The baseline is
given its pictures ready decoded and its model loaded, and keeps its best thread setting.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from saltic import Collection
from saltic.annotator.embedding import Siglip
from saltic.annotator.embedding.encoders import ImageEncoder, TextEncoder
from saltic.annotator.embedding.phrases import phrases
from saltic.imaging import decode
from saltic.jobs.workers import core_count
from saltic.settings import Settings

SALTIC = (sys.executable, "-m", "saltic")
BASELINE_PHOTOS_PER_CORE = 20
TEXTS = phrases().descriptions[:40]


def thread_settings() -> list[int]:
    """Threads for each call: the cores may be split among calls in any even way."""
    return [threads for threads in range(1, core_count() + 1) if core_count() % threads == 0]


def baseline_rate(exact: Siglip, photos: Sequence[Path], threads: int) -> float:
    calls = core_count() // threads
    encoders = [ImageEncoder(exact.folder, threads) for _ in range(calls)]
    chosen = photos[: BASELINE_PHOTOS_PER_CORE * core_count()]
    pictures = [decode(photo.read_bytes(), exact.side_px) for photo in chosen]
    for encoder in encoders:
        encoder(pictures[0])
    with ThreadPoolExecutor(calls) as pool:
        started = time.perf_counter()
        list(pool.map(lambda call: [*map(encoders[call], pictures[call::calls])], range(calls)))
        return len(pictures) / (time.perf_counter() - started)


def saltic_rate(folder: Path, photos: Sequence[Path]) -> float:
    with Collection(folder) as collection:
        collection.import_(photos, annotators="none")
        count = collection.search("", copies="all").total
    started = time.perf_counter()
    command = [*SALTIC, "annotate", "-c", folder, "--annotators", "embedding"]
    subprocess.run(command, check=True, capture_output=True)
    return count / (time.perf_counter() - started)


def median_ms(encode: Callable[[str], object]) -> float:
    def seconds(text: str) -> float:
        started = time.perf_counter()
        encode(text)
        return time.perf_counter() - started

    return 1000 * statistics.median(map(seconds, TEXTS))


def server_peak_mb(folder: Path, photos: Sequence[Path]) -> float:
    """The most that was resident, mapped files included, over text and example searches."""
    command = [*SALTIC, "serve", "-c", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(m for line in server.stderr if (m := re.search(r"http://[\d.:]+", line)))

            def call(path: str, body: bytes | None = None, **query: str) -> dict:
                url = f"{address[0]}/api/{path}?{urlencode(query)}"
                with urlopen(Request(url, body, {"Content-Type": "image/jpeg"})) as response:
                    return json.load(response)

            for text, photo in zip(TEXTS, photos, strict=False):
                best = call("search", q=text, weak="1")["results"][0]
                call("search", q=f"like:{best['id']}")
                call("search", example=call("examples", photo.read_bytes())["example"])
            status = Path(f"/proc/{server.pid}/status").read_text()
            return int(status.partition("VmHWM:")[2].split()[0]) / 1024
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--photos", type=int, default=1000, help="how many Saltic embeds")
    arguments = parser.parse_args()
    photos = sorted((arguments.data / "flickr8k/images").iterdir())[: arguments.photos]
    fast, exact = Siglip(Settings()), Siglip(Settings(precision="float32"))
    fast.prepare()
    exact.prepare()

    slow_rate = max(baseline_rate(exact, photos, threads) for threads in thread_settings())
    slow_ms = min(median_ms(TextEncoder(exact.folder, threads)) for threads in thread_settings())
    new_ms, repeated_ms = median_ms(fast.describe), median_ms(fast.describe)
    with tempfile.TemporaryDirectory() as scratch:
        rate = saltic_rate(Path(scratch), photos)
        peak_mb = server_peak_mb(Path(scratch), photos)

    print(f"| On {core_count()} cores | Saltic | float32 | Times as fast |")
    print("| --- | --- | --- | --- |")
    print(f"| Pictures a second | {rate:.1f} | {slow_rate:.1f} | {rate / slow_rate:.1f} |")
    print(f"| New description, ms | {new_ms:.1f} | {slow_ms:.1f} | {slow_ms / new_ms:.1f} |")
    print(f"| Repeated description, ms | {repeated_ms:.3f} | | |")
    print(f"| Server's peak resident memory, MB | {peak_mb:.0f} | | |")


if __name__ == "__main__":
    main()
