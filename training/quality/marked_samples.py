"""The samples for watermarks and placeholders, each made again from its number."""

from pathlib import Path
from random import Random

from PIL import Image, ImageFilter, ImageOps

from training.blobs.drawings import Artist
from training.quality import pictures
from training.quality.graphics import Designer
from training.quality.lettering import Lettering
from training.quality.pictures import Sample
from training.quality.watermarks import STYLES, Watermarker

_KINDS = {
    "photo": 37,
    "watermarked": 37,
    "sign": 3,
    "banner": 3,
    "dated": 1,
    "drawing": 4,
    "web": 2,
    "watermarked graphic": 1,
    "graphic": 6,
    "placeholder": 6,
}
"""How many in a hundred are of each kind."""


class MarkedSamples:
    def __init__(self, data: Path, fonts: Path) -> None:
        self._photos, self._web = pictures.photos(data), pictures.web_graphics(data)
        self._lettering = Lettering(fonts)
        self._kinds = [kind for kind, count in _KINDS.items() for _ in range(count)]

    def make(self, number: int) -> Sample:
        chance, (hundreds, place) = Random(number), divmod(number, len(self._kinds))
        kind = self._kinds[place]
        # The nth plain photo and the nth watermarked one are the same, so only the mark differs.
        nth = hundreds * _KINDS[kind] + place - self._kinds.index(kind)
        picture, source = self._unmarked(kind, nth, chance)
        if not kind.startswith("watermarked"):
            return Sample(pictures.saved(picture, chance), kind, source)
        (style,) = chance.choices([*STYLES], [*STYLES.values()])
        if kind == "watermarked graphic":
            style = chance.choice(["tiled", "diagonal"])
        marker = Watermarker(picture, self._lettering, chance)
        file = pictures.saved(marker.marked(style), chance)
        return Sample(file, kind, source, style, marker.family)

    def make_emblem(self, number: int) -> Sample:
        """A logo that fills its picture, which the other samples have only as a watermark."""
        chance = Random(number)
        file = pictures.saved(Designer(self._lettering, chance).emblem(), chance)
        return Sample(file, "emblem", f"emblem {number}")

    def _unmarked(self, kind: str, nth: int, chance: Random) -> tuple[Image.Image, str]:
        designer = Designer(self._lettering, chance)
        if kind in ("placeholder", "graphic"):
            return getattr(designer, kind)(), f"{kind} {nth}"
        if kind == "drawing":
            return Image.fromarray(Artist(nth).picture()), f"{kind} {nth}"
        if kind in ("web", "watermarked graphic"):
            path = self._web[nth % len(self._web)]
            picture = pictures.opened(path, 480)
            return (picture if kind == "web" else _resized(picture, chance)), path.name
        paired = kind in ("photo", "watermarked")
        path = self._photos[nth % len(self._photos)] if paired else chance.choice(self._photos)
        photo = _resized(pictures.opened(path, 480), chance)
        if chance.random() < 0.05:
            photo = photo.filter(ImageFilter.GaussianBlur(chance.uniform(1, 4)))
        if not paired:
            photo = getattr(designer, kind)(photo)
        return pictures.retouched(photo, chance), path.name


def _resized(picture: Image.Image, chance: Random) -> Image.Image:
    """Often at the size of a photo on a page, since that is where marks are put on."""
    if chance.random() < 0.3:
        return picture
    if picture.width == picture.height:  # Flickr8k's were squeezed to a square.
        return picture.resize(chance.choice([(600, 450), (600, 400), (420, 560)]))
    return ImageOps.contain(picture, (chance.randint(480, 720),) * 2)
