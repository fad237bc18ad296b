"""Speed and memory of the embedding, beside the same model in float32 on ONNX Runtime.

    python -m benchmarks.embedding DATA_DIR

Saltic's rate is that of the whole `saltic annotate` command, from start to exit. The baseline is
given its pictures ready decoded and its model loaded, and keeps its best thread setting. The two
take three turns each, so that a machine whose speed drifts favours neither.
"""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import flickr
from benchmarks.measuring import SALTIC, memory_mb, times_ms
from benchmarks.report import data_folder, heading, row
from benchmarks.server import served
from saltic import Collection
from saltic.annotator.embedding import Siglip
from saltic.annotator.embedding.encoders import ImageEncoder, TextEncoder
from saltic.annotator.embedding.phrases import phrases
from saltic.imaging import decode
from saltic.jobs.workers import core_count
from saltic.settings import Settings

BASELINE_PHOTOS_PER_CORE = 50
TURNS = 3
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
    return statistics.median(times_ms(encode, TEXTS))


def server_peak_mb(folder: Path, photos: Sequence[Path]) -> float:
    """The most that was resident, mapped files included, over text and example searches."""
    with served(folder) as connect:
        client = connect()
        for text, photo in zip(TEXTS, photos, strict=False):
            best = json.loads(client.search(text, weak=1))["results"][0]
            client.search(f"like:{best['id']}")
            uploaded = json.loads(client.upload("/api/examples", photo.read_bytes()))
            client.search("", example=uploaded["example"])
        return memory_mb(client.server_pid, "VmHWM")


def main(data: Path) -> None:
    photos = flickr.photos(data)
    fast, exact = Siglip(Settings()), Siglip(Settings(precision="float32"))
    fast.prepare()
    exact.prepare()

    slow_ms = min(median_ms(TextEncoder(exact.folder, threads)) for threads in thread_settings())
    new_ms, repeated_ms = median_ms(fast.describe), median_ms(fast.describe)
    rates, slow_rates = [], {threads: [] for threads in thread_settings()}
    with tempfile.TemporaryDirectory() as scratch:
        for turn in range(TURNS):
            for threads, measured in slow_rates.items():
                measured.append(baseline_rate(exact, photos, threads))
            rates.append(saltic_rate(Path(scratch, str(turn)), photos))
        peak_mb = server_peak_mb(Path(scratch, "0"), photos)
    rate = statistics.harmonic_mean(rates)
    slow_rate = max(map(statistics.harmonic_mean, slow_rates.values()))

    heading(f"On {core_count()} cores", "Saltic", "float32", "Times as fast")
    row("Pictures a second", f"{rate:.1f}", f"{slow_rate:.1f}", f"{rate / slow_rate:.1f}")
    row("New description, ms", f"{new_ms:.1f}", f"{slow_ms:.1f}", f"{slow_ms / new_ms:.1f}")
    row("Repeated description, ms", f"{repeated_ms:.3f}", "", "")
    row("Server's peak resident memory, MB", f"{peak_mb:.0f}", "", "")


if __name__ == "__main__":
    main(data_folder())
