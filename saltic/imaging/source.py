"""An opened picture file. Its size and tags are read at once, and its pixels only on demand."""

import contextlib
from collections.abc import Hashable
from typing import TypeAlias

from PIL import ExifTags, Image

from saltic.imaging.color import to_8_bits, to_srgb
from saltic.imaging.limits import check_size

Size: TypeAlias = tuple[int, int]
Extent: TypeAlias = tuple[float, float]
"""The width and height that a picture covers after a reduction that rounded its sides up."""

UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Source:
    """A picture that Pillow has opened. Formats with ways of their own override `load`.

    It can be loaded once, and so rendered only at the scales that `can_render` allows.
    """

    def __init__(self, picture: Image.Image) -> None:
        check_size(*picture.size)
        self.picture = picture
        self.stored_size = picture.size
        self.exif = _exif(picture)
        self.orientation = self.read_orientation()
        self._loaded: tuple[Hashable, Image.Image, Extent] | None = None

    @property
    def size(self) -> Size:
        """The upright picture's width and height."""
        width, height = self.stored_size
        return (height, width) if self.orientation >= 5 else (width, height)

    def read_orientation(self) -> int:
        """Return the turn or flip that the loaded pixels still need, as an EXIF orientation."""
        with contextlib.suppress(Exception):
            if (orientation := self.exif.get(ExifTags.Base.Orientation)) in UPRIGHT:
                return int(orientation)
        return 1

    def load(self, size: Size) -> tuple[Image.Image, Extent]:
        """The stored pixels, at whichever scale is cheapest without falling under `size`."""
        self.picture.load()
        return self.picture, self.picture.size

    def resolution(self, size: Size) -> Hashable:
        """A value that is the same for all the sizes for which `load` gives the same pixels."""
        return None

    def can_render(self, scale: float) -> bool:
        return not self._loaded or self._loaded[0] == self.resolution(self.scaled(scale))

    def as_plain_jpeg(self) -> bytes | None:
        """Return the file without its metadata, if it is an upright sRGB JPEG that any browser
        shows."""
        return None

    def render(self, scale: float) -> Image.Image:
        """Upright sRGB at exactly this scale, or whole if `scale` is over 1."""
        size = self.scaled(scale)
        if not self._loaded:
            picture, extent = self.load(size)
            self._loaded = self.resolution(size), to_8_bits(picture), extent
        _, picture, extent = self._loaded
        if picture.size != size:
            picture = picture.resize(size, Image.Resampling.BILINEAR, (0, 0, *extent), 3)
        return self._finished(picture)

    def sketch(self, scale: float) -> tuple[Image.Image, Extent]:
        """Like `render`, but quicker, since any scale up to twice `scale` will do."""
        size = self.scaled(scale)
        picture, (width, height) = self.load(size)
        picture = to_8_bits(picture)
        factor = max(picture.size) // max(size)
        if factor > 1:
            picture, width, height = picture.reduce(factor), width / factor, height / factor
        extent = (height, width) if self.orientation >= 5 else (width, height)
        return self._finished(picture), extent

    def scaled(self, scale: float) -> Size:
        width, height = self.stored_size
        scale = self.limited(scale)
        return max(1, round(width * scale)), max(1, round(height * scale))

    def limited(self, scale: float) -> float:
        return min(scale, 1)

    def _finished(self, picture: Image.Image) -> Image.Image:
        picture = to_srgb(picture, self.picture.info)
        return picture.transpose(UPRIGHT[self.orientation]) if self.orientation > 1 else picture


class Upright(Source):
    """A picture that its decoder turns, so that its orientation must not be applied again."""

    def read_orientation(self) -> int:
        return 1


def _exif(picture: Image.Image) -> Image.Exif:
    try:
        # Not the PNG plugin's override, which decodes every pixel to look for tags behind them.
        return Image.Image.getexif(picture)
    except Exception:  # Broken tags never lose the picture, and Pillow raises anything on them.
        return Image.Exif()
