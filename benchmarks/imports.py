"""How `saltic import` scales: time and peak memory for ten times the files or records.

Each figure is for the whole command, with `--annotators none`: decoding, thumbnails, the catalog,
finding copies and indexing. Memory is that of the largest process.
"""

import io
import os
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

from PIL import Image
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.measuring import SALTIC
from benchmarks.report import data_folder, heading, row

PER_PAGE = 20


def photos(data):
    """Different pictures without end: each is a pair of photos, side by side."""
    halves = []
    for path in sorted((data / "corel5k" / "test").rglob("*.jp*g")):
        with Image.open(path) as photo:
            halves.append(photo.convert("RGB").resize((128, 192)))
    for step in range(1, len(halves)):
        for number, left in enumerate(halves):
            pair, buffer = Image.new("RGB", (256, 192)), io.BytesIO()
            pair.paste(left)
            pair.paste(halves[(number + step) % len(halves)], (128, 0))
            pair.save(buffer, "JPEG")
            yield buffer.getvalue()


def write_folder(path, pictures):
    path.mkdir()
    for number, picture in enumerate(pictures):
        (path / f"{number}.jpg").write_bytes(picture)


def write_warc(path, pictures):
    """Each page follows its pictures, and shows the first picture too, as it would a logo."""
    with path.open("wb") as file:
        writer = WARCWriter(file)

        def respond(name, content_type, body):
            headers = StatusAndHeaders("200 OK", [("Content-Type", content_type)], "HTTP/1.1")
            url, payload = f"http://site.test/{name}", io.BytesIO(body)
            writer.write_record(
                writer.create_warc_record(url, "response", payload, http_headers=headers)
            )

        for count, picture in enumerate(pictures, 1):
            respond(f"{count}.jpg", "image/jpeg", picture)
            if count % PER_PAGE == 0:
                numbers = (1, *range(count - PER_PAGE + 1, count + 1))
                html = "".join(f"<p><img src={n}.jpg alt='Plate {n}'> View {n}" for n in numbers)
                respond(f"{count}.html", "text/html", html.encode())


def run(source, collection):
    """Seconds, and peak resident megabytes."""
    command = [*SALTIC, "import", source, "-c", collection]
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--annotators", "none"], **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"importing {source} failed"
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main(data):
    heading("Source", "Pictures", "Seconds", "Ratio", "Peak MB", "Ratio", "Seconds to repeat")
    for name, write in (("Folder", write_folder), ("WARC", write_warc)):
        first = None
        for count in (1_000, 10_000):
            with tempfile.TemporaryDirectory() as work:
                source, collection = Path(work) / "source", Path(work) / "collection"
                write(source, islice(photos(data), count))
                seconds, peak_mb = run(source, collection)
                repeat_s, _ = run(source, collection)
            first = first or (seconds, peak_mb)
            took = f"{seconds:.1f}", f"{seconds / first[0]:.1f}x"
            peak = f"{peak_mb:.0f}", f"{peak_mb / first[1]:.2f}x"
            row(name, f"{count:,}", *took, *peak, f"{repeat_s:.1f}")


if __name__ == "__main__":
    main(data_folder())
