"""JPEG XL, by libjxl. Its bindings do not say what the pixels mean, so the header is read."""

from dataclasses import dataclass

import pylibjxl
from PIL import Image

from saltic.imaging.boxes import BARE_JPEG_XL, boxes
from saltic.imaging.hdr import HdrSignal
from saltic.imaging.limits import check_size
from saltic.imaging.source import Source, Upright

_HEADER_BYTES = 16_384
_ALPHA, _SPOT_COLOR, _FILTER_ARRAY = 0, 2, 5
_RGB, _D65 = 0, 1
_PRIMARIES = {1: 1, 9: 9, 11: 12}  # sRGB, BT.2020 and P3, by their codes here and in ITU-T H.273


@dataclass(frozen=True, slots=True)
class _Coding:
    is_xyb: bool = True
    """Lossy files hold their colours in this space, whatever profile the original had."""
    is_premultiplied: bool = False
    hdr: HdrSignal | None = None


def open_jpeg_xl(data: bytes) -> Source:
    header = pylibjxl.probe(data)
    check_size(header["width"], header["height"])
    pixels, tags = pylibjxl.decode(data, metadata=True)
    coding, picture = _coding(_Bits(_codestream(data))), Image.fromarray(pixels)
    if coding.is_premultiplied and picture.mode in ("LA", "RGBA"):
        premultiplied = picture.mode.replace("A", "a")
        picture = Image.frombytes(premultiplied, picture.size, pixels).convert(picture.mode)
    picture.info.update(tags, hdr=coding.hdr)
    if coding.is_xyb and picture.info.pop("icc_profile", None):
        # libjxl does not convert back to an ICC profile unless asked, and gives linear sRGB.
        picture.info["gamma"] = 1
    return Upright(picture)


def _codestream(data: bytes) -> bytes:
    """Return the start of the codestream, after its signature. A container may split it."""
    if data.startswith(BARE_JPEG_XL):
        return data[len(BARE_JPEG_XL) : _HEADER_BYTES]
    found = b""
    for kind, _, body, end in boxes(data):
        if kind in (b"jxlc", b"jxlp"):
            found += data[body + 4 * (kind == b"jxlp") : min(end, body + _HEADER_BYTES)]
        if len(found) >= _HEADER_BYTES:
            break
    return found.removeprefix(BARE_JPEG_XL)


class _Bits:
    """The fields of ISO/IEC 18181-1, least significant bit first."""

    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        value, self._rest = self._rest & ((1 << count) - 1), self._rest >> count
        return value

    def field(self, *counts: int, offsets: tuple[int, ...] = (0, 0, 0, 0)) -> int:
        """Two bits choose among four lengths, each with a number to add."""
        choice = self.take(2)
        return self.take(counts[choice]) + offsets[choice]

    def choice(self) -> int:
        """A value of an enumeration."""
        return self.field(0, 0, 4, 6, offsets=(0, 1, 2, 18))

    def skip_size(
        self, coarse: tuple[int, ...] = (), fine: tuple[int, ...] = (9, 13, 18, 30)
    ) -> None:
        """A height, then an aspect ratio or a width."""
        counts = coarse if self.take() else fine
        for is_height in (True, False):
            if counts:
                self.field(*counts)
            else:
                self.take(5)
            if is_height and self.take(3):
                break

    def skip_depth(self) -> None:
        is_float = self.take()
        self.field(0, 0, 0, 6)
        self.take(4 * is_float)


def _coding(bits: _Bits) -> _Coding:
    bits.skip_size()
    if bits.take():
        return _Coding()
    if bits.take():
        _skip_presentation(bits)
    bits.skip_depth()
    bits.take()  # whether 16-bit buffers are enough
    channels = range(bits.field(0, 0, 4, 12, offsets=(0, 1, 2, 1)))
    alphas = [each for each in (_is_premultiplied(bits) for _ in channels) if each is not None]
    return _Coding(bool(bits.take()), any(alphas[:1]), _hdr_signal(bits))


def _hdr_signal(bits: _Bits) -> HdrSignal | None:
    """Read the colour encoding, as far as it is that of an HDR picture."""
    is_srgb, has_profile = bits.take(), bits.take()
    if is_srgb or has_profile or (bits.choice(), bits.choice()) != (_RGB, _D65):
        return None
    primaries = _PRIMARIES.get(bits.choice())
    has_gamma = bits.take()
    return HdrSignal.stated(primaries, bits.choice()) if primaries and not has_gamma else None


def _skip_presentation(bits: _Bits) -> None:
    """The orientation, and the intrinsic size, preview and animation where there are any."""
    bits.take(3)
    if bits.take():
        bits.skip_size()
    if bits.take():
        bits.skip_size((0, 0, 5, 9), (6, 8, 10, 12))
    if bits.take():
        for counts in ((0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32)):
            bits.field(*counts)
        bits.take()


def _is_premultiplied(bits: _Bits) -> bool | None:
    """Read the description of an extra channel. None if it is not alpha."""
    if bits.take():
        return False
    kind = bits.choice()
    bits.skip_depth()
    bits.field(0, 0, 0, 3)  # its reduction
    bits.take(8 * bits.field(0, 4, 5, 10, offsets=(0, 0, 16, 48)))  # its name
    if kind == _SPOT_COLOR:
        bits.take(64)
    elif kind == _FILTER_ARRAY:
        bits.field(0, 2, 4, 8)
    return bool(bits.take()) if kind == _ALPHA else None
