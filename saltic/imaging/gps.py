"""Finding GPS positions in a file, and taking them out without touching anything else.

Every container holds EXIF as a small TIFF file and XMP as text, so both are found by their
signatures and overwritten where they lie. No offset changes, and the search also reaches the
pictures inside a picture: previews, depth maps, pages and the video of a motion photo. Only what
a container compresses or encodes needs code for that container.
"""

import base64
import binascii
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_to_bytes

import imagecodecs
from PIL.ExifTags import GPS, IFD
from PIL.ExifTags import Base as Tag

from saltic.errors import PictureError
from saltic.imaging.boxes import boxes
from saltic.imaging.decoder import decode
from saltic.imaging.encoder import encode
from saltic.imaging.formats import sniff
from saltic.imaging.readers import opened

# Olympus and Panasonic raw files are TIFF with a signature of their own.
_TIFF_HEADER = re.compile(rb"II[*+]\0|MM\0[*+]|\A(?:IIR[OS]|MMOR|IIU\0)")
_CANON_GPS_BOX = b"CMT4"  # in CR3, a TIFF structure that is nothing but the GPS directory
_ORIGINAL_RAW_FILE = 0xC68C  # a DNG may hold the file that it was made from, compressed
_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8), 1))
_SUBDIRECTORIES = (IFD.Exif, Tag.SubIFDs)

# XMP's own names start with GPS. Drones and the W3C's vocabulary have their own, in many spellings.
_NAME = rb"[\w.-]{1,40}:(?:[\w.-]{0,40}(?:gps|latitude|longt?itude)[\w.-]{0,40}|lat|long?)"
_PROPERTY = re.compile(
    rb"""<(%b)(?=[\s>/])(?:[^<>]*/>|.*?</\1\s*>) | \s%b\s*=\s*(?:"[^"<]*"|'[^'<]*')"""
    % (_NAME, _NAME),
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_COORDINATE = re.compile(rb"(?:lat|long?)(?:t?itude)?\b[^<]*[1-9]", re.IGNORECASE)
_ISO_6709 = re.compile(rb"[+-]\d\d\.\d{2,}[+-]\d{2,3}\.\d{2,}(?:[+-][\d.]+)?/")  # as in videos
_EXTENDED_XMP = re.compile(rb"\xff\xe1(..)http://ns.adobe.com/xmp/extension/\0.{40}", re.DOTALL)
_PNG_SIGNATURE = re.compile(rb"\x89PNG\r\n\x1a\n")
_DATA_URL = re.compile(rb"""(data:[^,"'<>]*;base64,)([^"')<>]+)""", re.IGNORECASE)
_CHARACTER_REFERENCE = re.compile(rb"&#?\w+;")


def without_gps(data: bytes) -> bytes:
    """The file with no GPS position in it. A file that holds none is returned as it is."""
    cleaned = _cleaned(data)
    return encode(decode(data), "png") if _still_reports_gps(cleaned) else cleaned


def has_position(data: bytes) -> bool:
    """Whether a file says where it was taken.

    A camera with no fix writes a GPS directory that is empty or all zeros, which does not count.
    """
    file, has_fields = bytearray(data), False
    for header in _TIFF_HEADER.finditer(data):
        tiff = _Tiff(file, header.start())
        for start in tiff.gps_directories():
            has_fields = True
            for tag, value, end in tiff.entries(start):
                # A coordinate is three fractions, each of two numbers of four bytes.
                numerators = (data[at : at + 4] for at in range(value, min(end, value + 24), 8))
                if tag in (GPS.GPSLatitude, GPS.GPSLongitude) and any(b"".join(numerators)):
                    return True
    properties = [found[0] for found in _PROPERTY.finditer(data)] if b"xmlns:" in data else []
    if any(map(_COORDINATE.search, properties)) or _ISO_6709.search(data):
        return True
    may_be_encoded = sniff(data) in ("png", "jxl", "svg") and not (has_fields or properties)
    return may_be_encoded and _cleaned(data) != data


def _cleaned(data: bytes) -> bytes:
    kind = sniff(data)
    file = bytearray(_DATA_URL.sub(_cleaned_data_url, data) if kind == "svg" else data)
    if kind == "jxl":
        _free_compressed_boxes(file)
    _clear_extended_xmp(file)
    for header in _TIFF_HEADER.finditer(bytes(file)):
        _clear_exif(file, header.start())
    if b"xmlns:" in file:
        for found in _PROPERTY.finditer(bytes(file)):
            _overwrite(file, *found.span(), b" ")
    for found in _ISO_6709.finditer(bytes(file)):
        _overwrite(file, *found.span(), b" ")
    for signature in _PNG_SIGNATURE.finditer(data if kind != "svg" else b""):
        _clear_png_text(file, signature.end(), data)
    return bytes(file)


def _still_reports_gps(data: bytes) -> bool:
    """Whether a decoder finds a position in a place that was not cleaned, like compressed XMP."""
    with suppress(PictureError), opened(data) as (_, source):
        xmp = source.picture.info.get("xmp") or b""
        if _PROPERTY.search(xmp.encode() if isinstance(xmp, str) else xmp):
            return True
        return bool(source.exif.get_ifd(IFD.GPSInfo))
    return False


def _overwrite(file: bytearray, start: int, end: int, filler: bytes = b"\0") -> None:
    file[start:end] = filler * len(file[start:end])


class _Tiff:
    """The directories of a TIFF structure that starts at `base` in a file."""

    def __init__(self, file: bytearray, base: int) -> None:
        self._file, self._base = file, base
        self._order = "<" if file[base : base + 2] == b"II" else ">"
        is_big = b"+" in file[base + 2 : base + 4]
        self._count, self._offset = "QQ" if is_big else "HI"
        self._offset_bytes = 8 if is_big else 4
        self._entry_bytes = 4 + 2 * self._offset_bytes

    def directories(self) -> Iterator[int]:
        """Where each directory starts: those of the pages, and those that they point to."""
        waiting, seen = [self._base + self._offset_bytes], {self._base}
        while waiting:
            with suppress(struct.error, OverflowError):  # a pointer out of the file
                if (start := self.follow(waiting.pop())) in seen:
                    continue
                seen.add(start)
                waiting.append(self.end_of(start))
                for tag, value, end in self.entries(start):
                    if tag in _SUBDIRECTORIES:
                        waiting += range(value, min(end, len(self._file)), self._offset_bytes)
                yield start

    def gps_directories(self) -> Iterator[int]:
        """Where each GPS directory starts."""
        entries = (entry for start in self.directories() for entry in self.entries(start))
        pointers = [pointer for tag, pointer, _ in entries if tag == IFD.GPSInfo]
        if self._file[max(self._base - 4, 0) : self._base] == _CANON_GPS_BOX:
            pointers.append(self._base + 4)
        for pointer in pointers:
            with suppress(struct.error, OverflowError):  # a pointer out of the file
                if (start := self.follow(pointer)) != self._base and self.end_of(start):
                    yield start

    def entries(self, directory: int) -> Iterator[tuple[int, int, int]]:
        """Each entry's tag, and where its value starts and ends."""
        first = directory + struct.calcsize(self._count)
        for at in range(first, min(self.end_of(directory), len(self._file)), self._entry_bytes):
            with suppress(struct.error):  # the file ends within the entry
                tag, kind, count = self._read(f"HH{self._offset}", at)
                if kind not in _TYPE_BYTES:
                    continue
                size, value = count * _TYPE_BYTES[kind], at + 4 + self._offset_bytes
                value = self.follow(value) if size > self._offset_bytes else value
                yield tag, value, value + size

    def end_of(self, directory: int) -> int:
        (count,) = self._read(self._count, directory)
        return directory + struct.calcsize(self._count) + count * self._entry_bytes

    def follow(self, pointer: int) -> int:
        return self._base + self._read(self._offset, pointer)[0]

    def _read(self, layout: str, at: int) -> tuple[int, ...]:
        return struct.unpack_from(self._order + layout, self._file, at)


def _clear_exif(file: bytearray, base: int) -> None:
    """Empty each GPS directory, and what may repeat the position in a form that cannot be read."""
    tiff = _Tiff(file, base)
    entries = [entry for start in tiff.directories() for entry in tiff.entries(start)]
    tables = [(start, tiff.end_of(start)) for start in tiff.gps_directories()]
    values = [(value, end) for start, _ in tables for _, value, end in tiff.entries(start)]
    if len(values) > 1:  # one entry is only the directory's version
        # A raw file, which is itself the TIFF, cannot be developed without its maker note.
        opaque = IFD.MakerNote if base else _ORIGINAL_RAW_FILE
        values += [(value, end) for tag, value, end in entries if tag == opaque]
    for start, end in values + tables:
        if end <= len(file):
            _overwrite(file, start, end)


def _clear_extended_xmp(file: bytearray) -> None:
    """JPEG cuts long XMP into segments, perhaps in the middle of a property."""
    found = _EXTENDED_XMP.finditer(bytes(file))
    parts = [(each.end(), each.start(1) + int.from_bytes(each[1])) for each in found]
    if _PROPERTY.search(b"".join(file[start:end] for start, end in parts)):
        for start, end in parts:
            _overwrite(file, start, end, b" ")


def _clear_png_text(file: bytearray, at: int, before: bytes) -> None:
    """Blank the text chunks that hold a position, and renew the checksums of changed chunks."""
    while (end := at + 8 + int.from_bytes(file[at : at + 4])) + 4 <= len(file):
        kind = bytes(file[at + 4 : at + 8])
        if kind in (b"tEXt", b"zTXt", b"iTXt", b"zxIf") and _has_gps(kind, file[at + 8 : end]):
            file[at + 4 : end] = b"skIp".ljust(end - at - 4, b"\0")  # a private, optional chunk
        if file[at:end] != before[at:end]:
            file[end : end + 4] = zlib.crc32(file[at + 4 : end]).to_bytes(4)
        if kind == b"IEND":
            return
        at = end + 4


def _has_gps(kind: bytes, body: bytearray) -> bool:
    keyword, _, text = bytes(body).partition(b"\0")
    try:
        if kind == b"zTXt":
            text = zlib.decompress(text[1:])
        elif kind == b"iTXt" and text.startswith(b"\1"):
            text = zlib.decompress(text[2:].split(b"\0", 2)[-1])
        if keyword.startswith(b"Raw profile type"):  # ImageMagick: a name, a length, then hex
            text = bytes.fromhex(text.split(None, 2)[-1].decode())
    except (zlib.error, ValueError, IndexError):
        return True  # what cannot be read cannot be shown to hold none
    return kind == b"zxIf" or b"gps" in keyword.lower() or _cleaned(text) != text


def _free_compressed_boxes(file: bytearray) -> None:
    """Blank those of JPEG XL's compressed boxes that hold a position."""
    for kind, start, body, end in boxes(file):
        if kind == b"brob" and _compressed_box_has_gps(file[body + 4 : end]):
            file[start + 4 : start + 8] = b"free"
            _overwrite(file, body, end)


def _compressed_box_has_gps(body: bytearray) -> bool:
    try:
        content = bytes(imagecodecs.brotli_decode(body))
    except RuntimeError:
        return True
    return _cleaned(content) != content


def _cleaned_data_url(url: re.Match[bytes]) -> bytes:
    """A picture that a drawing embeds. Editors break its lines with character references."""
    try:
        data = base64.b64decode(unquote_to_bytes(_CHARACTER_REFERENCE.sub(b"", url[2])) + b"==")
    except binascii.Error:
        return url[0]
    cleaned = _cleaned(data)
    return url[0] if cleaned == data else url[1] + base64.b64encode(cleaned)
