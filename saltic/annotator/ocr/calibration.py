"""Observing the range of each of a network's values, on pictures with text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import onnx
from PIL import Image, ImageDraw, ImageFont

from saltic.annotator.embedding.model_build import sample_pictures
from saltic.annotator.models import runtime
from saltic.annotator.ocr.network import as_planes
from saltic.records import Vectors

_SAMPLE_PX = 224
_STRIP_PX = 48
_PAPERS_AND_INKS = ("white", "black"), ("black", "white"), ("navy", "red"), ("yellow", "green")


@dataclass(frozen=True, slots=True)
class Range:
    """What was observed of each channel of a feature map."""

    low: Vectors
    high: Vectors
    mean: Vectors


def observe(model: onnx.ModelProto, samples: Iterable[Image.Image]) -> dict[str, Range]:
    """The range of the input and of every feature map, by name."""
    names = [node.output[0] for node in model.graph.node]
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:]
    exposed.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    session = runtime.session(exposed.SerializeToString())
    seen = defaultdict(list)
    for sample in samples:
        values = {model.graph.input[0].name: as_planes(np.asarray(sample))}
        values |= zip(names, session.run(names, values), strict=True)
        for name, value in values.items():
            if value.ndim == 4:
                rows = value.reshape(value.shape[1], -1)
                seen[name].append([rows.min(axis=1), rows.max(axis=1), rows.mean(axis=1)])
    stacked = {name: np.stack(each, axis=1) for name, each in seen.items()}
    return {
        name: Range(low.min(axis=0), high.max(axis=0), mean.mean(axis=0))
        for name, (low, high, mean) in stacked.items()
    }


def pages() -> Iterator[Image.Image]:
    """Text on photos and on plain colours, for the detector."""
    yield from _lettered_photos()
    for number, (paper, ink) in enumerate(_PAPERS_AND_INKS):
        page = Image.new("RGB", (_SAMPLE_PX, _SAMPLE_PX), paper)
        text = "\n".join(["Harbour 1962 QUAY www.x"] * (8, 2, 1, 3)[number])
        ImageDraw.Draw(page).text((8, 8), text, ink, ImageFont.load_default(12 + 10 * number))
        yield page


def _lettered_photos() -> Iterator[Image.Image]:
    for number, pixels in enumerate(sample_pictures(_SAMPLE_PX)):
        photo = Image.fromarray(pixels).resize((_SAMPLE_PX, _SAMPLE_PX))
        font, ink = ImageFont.load_default(10 + 2 * number), ("black", "white")[number % 2]
        ImageDraw.Draw(photo).text((20, 20 + 8 * number), "Harbour 1962\nQUAY", ink, font)
        yield photo


def strips() -> Iterator[Image.Image]:
    """Lines of text on photos and on plain colours, for the recogniser."""
    texts = cycle(["Harbour 1962", "QUAY www.x", "£12,50 gift"])
    colors = cycle(_PAPERS_AND_INKS)
    for number, photo in enumerate(_lettered_photos()):
        top = 10 + 8 * number
        yield photo.crop((0, top, _SAMPLE_PX, top + _STRIP_PX))
        paper, ink = next(colors)
        strip = Image.new("RGB", (_SAMPLE_PX, _STRIP_PX), paper)
        ImageDraw.Draw(strip).text((2, 2), next(texts), ink, ImageFont.load_default(38))
        yield strip
