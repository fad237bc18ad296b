"""A picture in a few hundred bytes, from which its likely copies are found."""

from PIL import Image

from saltic.imaging.source import Extent

_GRAY_PX = 24
_COLOR_PX = 4
FINGERPRINT_SOURCE_PX = 2 * _GRAY_PX
"""The shorter side from which a larger source no longer changes the fingerprint much."""


def fingerprint(picture: Image.Image, extent: Extent) -> bytes:
    """Brightness on a 24x24 grid, then red, green and blue on a 4x4 grid."""
    grid = picture.resize((_GRAY_PX, _GRAY_PX), Image.Resampling.BILINEAR, (0, 0, *extent), 2)
    return grid.convert("L").tobytes() + grid.reduce(_GRAY_PX // _COLOR_PX).tobytes()
