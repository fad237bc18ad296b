"""The public pictures to fit on, and the everyday changes that alter no verdict."""

import io
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image, ImageEnhance, ImageOps

from benchmarks.edits import held_out_photos
from saltic.imaging import decode

GALLERY = "sites/thumbsup-gallery/cards/media/large"
_PHOTOS = {
    "flickr8k-train/images": 1500,
    "regions/stanford/images": 520,
    "regions/msrc/images": 400,
    "regions/coco-stuff/images": 234,
    "nature/images": 525,
    "ten-classes": 450,
    "corel5k/train": 250,
    GALLERY: 70,
}


@dataclass(frozen=True, slots=True)
class Sample:
    file: bytes
    kind: str
    source: str
    """Samples of one source stay on one side of every split."""
    style: str = ""
    font_family: str = ""


def photos(data: Path) -> list[Path]:
    """Photos in a seeded order, without those that the benchmarks hold out."""
    held_out = {path.name for path in held_out_photos(data)}
    chosen = []
    for folder, count in _PHOTOS.items():
        files = sorted((data / folder).rglob("*.jp*g"))
        chosen += [
            each
            for each in Random(0).sample(files, min(count, len(files)))
            if each.name not in held_out
        ]
    return Random(0).sample(chosen, len(chosen))


def web_graphics(data: Path) -> list[Path]:
    """Every second banner, button and advert. The benchmark has the others."""
    return sorted((data / "web-text/images").iterdir())[::2]


def opened(path: Path, side_px: int | None = None) -> Image.Image:
    return decoded(path.read_bytes(), side_px)


def decoded(file: bytes, side_px: int | None = None) -> Image.Image:
    return Image.fromarray(decode(file, side_px))


def reduced(picture: Image.Image, side_px: int) -> Image.Image:
    """As the decoder would give it."""
    scale = min(side_px / min(picture.size), 1)
    return picture.resize([round(scale * side) for side in picture.size], Image.Resampling.BILINEAR)


def retouched(picture: Image.Image, chance: Random) -> Image.Image:
    """The picture as it is, or else gray, faded, darkened or framed."""
    match chance.randrange(24):
        case 0:
            return picture.convert("L").convert("RGB")
        case 1:
            return ImageOps.colorize(picture.convert("L"), "#302010", "#f8ecd8")
        case 2 | 3:
            return ImageEnhance.Contrast(picture).enhance(chance.uniform(0.35, 1.4))
        case 4:
            return ImageEnhance.Brightness(picture).enhance(chance.uniform(0.35, 1.3))
        case 5 | 6:
            across, down = (round(min(picture.size) * chance.uniform(0.01, 0.12)) for _ in "xy")
            border = chance.choice([(down, down), (down, down), (0, down), (across, 0)])
            return ImageOps.expand(picture, border, chance.choice(["black", "white", "tan"]))
    return picture


def saved(picture: Image.Image, chance: Random, lossless: float = 0.15) -> bytes:
    """The picture as a file, `lossless` that often, or else a JPEG of a usual quality."""
    file = io.BytesIO()
    if chance.random() < lossless:
        picture.save(file, "BMP")
    else:
        picture.save(file, "JPEG", quality=round(chance.triangular(40, 98, 85)))
    return file.getvalue()
