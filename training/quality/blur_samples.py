"""The samples for blur, each made again from its number.

Strengths are in pixels of the picture as it is judged. Between the sharp samples and the blurred
ones lies a gap, in which people would disagree.
"""

from functools import lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from saltic.annotator.quality import Sharpness
from training.blobs.drawings import Artist
from training.quality import pictures
from training.quality.graphics import Designer
from training.quality.lettering import Lettering
from training.quality.pictures import Sample
from training.quality.watermarks import Watermarker

SIDE_PX = Sharpness.side_px
SHARP = {"plain": 19, "soft": 4, "bokeh": 10, "fog": 4, "sky": 2, "thumbnail": 3, "graphic": 12}
BLURS = {"gaussian": 12, "defocus": 7, "motion": 10, "shake": 5, "enlarged": 9, "box": 3}
"""How many in a hundred are of each style."""

_FILTERS = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS


class BlurSamples:
    def __init__(self, data: Path, fonts: Path) -> None:
        self._photos, self._web = pictures.photos(data), pictures.web_graphics(data)
        self._large = sorted([*(data / pictures.GALLERY).iterdir(), *(data / "camera").iterdir()])
        self._outdoors = [each for each in self._photos if "nature" in each.parts]
        self._lettering = Lettering(fonts)

    def make(self, number: int) -> Sample:
        chance = Random(number)
        (style,) = chance.choices([*SHARP, *BLURS], [*SHARP.values(), *BLURS.values()])
        if style == "graphic" or (style in BLURS and chance.random() < 0.05):
            picture, source = self._graphic(number, chance, drawn=style == "graphic")
        else:
            picture, source = self._photo(style, chance)
        picture = (
            _blurred(picture, style, chance) if style in BLURS else _sharp(picture, style, chance)
        )
        if chance.random() < 0.2 and style != "graphic":
            picture = _grainy(picture, chance)
        if chance.random() < 0.04:
            picture = Watermarker(picture, self._lettering, chance).marked("corner")
        lossless = 0.7 if style == "graphic" else 0.15
        file = pictures.saved(pictures.retouched(picture, chance), chance, lossless)
        return Sample(file, "blurry" if style in BLURS else "sharp", source, style)

    def _photo(self, style: str, chance: Random) -> tuple[Image.Image, str]:
        if style == "sky" or chance.random() < 0.85:
            path = chance.choice(self._outdoors if style == "sky" else self._photos)
            return pictures.opened(path, SIDE_PX), path.name
        path = chance.choice(self._large)
        photo = _large_photo(path, chance.choice([SIDE_PX, 640]))
        left, top = (chance.randint(0, max(side - SIDE_PX, 0)) for side in photo.size)
        right, bottom = min(left + 3 * SIDE_PX // 2, photo.width), min(top + SIDE_PX, photo.height)
        return photo.crop((left, top, right, bottom)), path.name

    def _graphic(self, number: int, chance: Random, *, drawn: bool) -> tuple[Image.Image, str]:
        designer = Designer(self._lettering, chance)
        if drawn and chance.random() < 0.25:
            return Image.fromarray(Artist(number).picture()), f"drawing {number}"
        if chance.random() < 0.7:
            return pictures.reduced(designer.emblem(), SIDE_PX), f"emblem {number}"
        path = chance.choice(self._web)
        return pictures.opened(path, SIDE_PX), path.name


_large_photo = lru_cache(None)(pictures.opened)


def _sharp(picture: Image.Image, style: str, chance: Random) -> Image.Image:
    """A picture with little detail, or with little of it in most places, that is not blurry."""
    match style:
        case "soft" if chance.random() < 0.5:
            return picture.filter(ImageFilter.GaussianBlur(chance.uniform(0.3, 0.55)))
        case "soft":
            return _enlarged(picture, chance.uniform(1.05, 1.4), chance)
        case "bokeh":
            behind = _blurred(picture, chance.choice(["gaussian", "defocus", "motion"]), chance)
            return Image.composite(picture, behind, _subject(picture, chance))
        case "fog":
            thickest, thinnest = chance.randint(215, 255), chance.randint(120, 215)
            depth = Image.fromarray(np.uint8([[thickest], [thinnest]])).resize(picture.size)
            fog = Image.new("RGB", picture.size, (chance.choice([15, 170, 200, 230]),) * 3)
            return Image.composite(fog, picture, depth)
        case "sky":
            return picture.crop((0, 0, picture.width, picture.height // 3))
        case "thumbnail":
            return ImageOps.contain(
                picture, (chance.randint(56, 160),) * 2, chance.choice(_FILTERS)
            )
    return picture


def _subject(picture: Image.Image, chance: Random) -> Image.Image:
    """The mask of a patch that has something in it, and takes 3% to 40% of the picture."""
    edges = picture.convert("L").filter(ImageFilter.FIND_EDGES).resize((8, 8), Image.Resampling.BOX)
    inner = np.asarray(edges, float)[1:-1, 1:-1]
    (cell,) = chance.choices(range(inner.size), inner.ravel() ** 3 + 1e-6)
    center = (np.array(divmod(cell, len(inner))[::-1]) + 1.5) / 8 * picture.size
    radii = np.multiply(picture.size, [chance.uniform(0.09, 0.35) for _ in "xy"])
    mask = Image.new("L", picture.size)
    ImageDraw.Draw(mask).ellipse([*(center - radii), *(center + radii)], 255)
    return mask.filter(ImageFilter.BoxBlur(chance.uniform(0, 8)))


def _blurred(picture: Image.Image, style: str, chance: Random) -> Image.Image:
    strength = 7 ** (chance.random() ** 1.4)
    match style:
        case "gaussian":
            return picture.filter(ImageFilter.GaussianBlur(1.15 * strength))
        case "box":
            return picture.filter(ImageFilter.BoxBlur(1.6 * strength))
        case "enlarged":
            return _enlarged(picture, 2.6 * strength**0.8, chance)
    kernel = _kernel(style, strength, chance)
    return Image.fromarray(cv2.filter2D(np.asarray(picture), -1, kernel / kernel.sum()))


def _kernel(style: str, strength: float, chance: Random) -> np.ndarray:
    """What a point of light becomes: a disc, a line, or the wandering path of a shaking hand."""
    if style == "defocus":
        radius = 2.2 * strength
        across, down = np.ogrid[(slice(-int(radius) - 1, int(radius) + 2),) * 2]
        return np.clip(radius + 0.5 - np.hypot(across, down), 0, 1)
    length = (6.5 if style == "motion" else 9) * strength**0.9
    heading = chance.choice([0, np.pi / 2, np.pi / 4, *(chance.uniform(0, np.pi) for _ in "abc")])
    turns = np.cumsum([chance.gauss(0, 0.15 * (style == "shake")) for _ in range(120)])
    path = np.cumsum(np.exp(1j * (heading + turns))) * length / len(turns)
    path -= path.mean()
    limits = np.arange(-int(np.abs(path).max()) - 1.5, int(np.abs(path).max()) + 2)
    return np.histogram2d(path.imag, path.real, (limits, limits))[0]


def _enlarged(picture: Image.Image, factor: float, chance: Random) -> Image.Image:
    small = picture.resize(
        [max(round(side / factor), 4) for side in picture.size], chance.choice(_FILTERS)
    )
    if chance.random() < 0.4:
        small = pictures.decoded(pictures.saved(small, chance))
    return small.resize(picture.size, chance.choice(_FILTERS))


def _grainy(picture: Image.Image, chance: Random) -> Image.Image:
    """With a sensor's noise, which comes after the blur of the lens."""
    noise = np.random.default_rng(chance.getrandbits(32)).standard_normal(
        picture.size[::-1], np.float32
    )
    grain = noise[..., None] * np.float32(0.7 * 9 ** chance.random())
    return Image.fromarray((np.asarray(picture) + grain + 0.5).clip(0, 255).astype(np.uint8))
