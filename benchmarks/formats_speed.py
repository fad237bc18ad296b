"""The CPU time of `inspect`, beside the picture work of Scrapy's ImagesPipeline with one thumbnail.

python -m benchmarks.formats_speed DATA_DIR
"""

import io
import tempfile
import time
from collections.abc import Callable

from PIL import Image
from scrapy.http import Request, Response
from scrapy.pipelines.images import ImagesPipeline
from scrapy.utils.test import get_crawler

from benchmarks.report import data_folder, heading, row
from saltic.imaging import inspect

_ROUNDS = 3


def milliseconds(work: Callable[[bytes], object], files: list[bytes]) -> float:
    """Per file, in the fastest round."""
    rounds = []
    for _ in range(_ROUNDS):
        started = time.process_time()
        for data in files:
            work(data)
        rounds.append(time.process_time() - started)
    return min(rounds) / len(files) * 1000


def _images_pipeline(folder: str) -> Callable[[bytes], object]:
    settings = {"IMAGES_STORE": folder, "IMAGES_THUMBS": {"grid": (400, 300)}}
    settings |= {"TWISTED_REACTOR_ENABLED": False}
    pipeline = ImagesPipeline.from_crawler(get_crawler(settings_dict=settings))
    request = Request("http://localhost/a.jpg")
    return lambda data: list(pipeline.get_images(Response(request.url, body=data), request, None))


def _at_width(data: bytes, width: int) -> bytes:
    picture, file = Image.open(io.BytesIO(data)), io.BytesIO()
    picture.resize((width, width * picture.height // picture.width)).save(file, "JPEG", quality=85)
    return file.getvalue()


def main() -> None:
    data = data_folder()
    camera = [path.read_bytes() for path in sorted(data.glob("camera/*.jpg"))]
    sets = {
        "400 px wide": [path.read_bytes() for path in data.glob("regions/coco-stuff/images/*")],
        "1,024 px wide": [_at_width(each, 1024) for each in camera],
        "Camera": camera,
    }
    heading("Photos", "Saltic, ms", "ImagesPipeline, ms", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        pipeline = _images_pipeline(folder)
        for name, files in sets.items():
            ours, theirs = milliseconds(inspect, files), milliseconds(pipeline, files)
            row(name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")


if __name__ == "__main__":
    main()
