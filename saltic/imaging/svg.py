"""SVG, drawn by resvg from the file's own bytes and nothing else."""

import io
import re

import resvg_py
from lxml import etree
from PIL import Image, UnidentifiedImageError
from w3lib.url import parse_data_uri

from saltic.imaging.limits import check_size
from saltic.imaging.source import Extent, Size, Source

# A drawing may state any size at no cost to its author, so none is drawn larger than this.
MAX_SIDE_PX = 4096
_MAX_STATED_PX = 65_535  # nor is any recorded as larger than a JPEG can be

_NAMESPACE = "http://www.w3.org/2000/svg"
_BROWSER_SIZE = (300, 150)
_LENGTH = re.compile(r"\s*\+?(\d*\.?\d+(?:e[+-]?\d+)?)\s*([a-z]*)\s*", re.IGNORECASE)
_UNIT_PX = {
    "": 1,
    "px": 1,
    "in": 96,
    "cm": 96 / 2.54,
    "mm": 96 / 25.4,
    "pt": 96 / 72,
    "pc": 16,
    "em": 16,
    "rem": 16,
    "ex": 8,
}
# Further octaves of noise are finer than 8 bits can show, and each costs as much as the first.
_MAX_OCTAVES = 9


class Svg(Source):
    def __init__(self, data: bytes) -> None:
        parser = etree.XMLParser(resolve_entities="internal", no_network=True)
        self.root = etree.fromstring(data.lstrip(), parser)
        if not self.root.nsmap.get(self.root.prefix):
            self.root.set("xmlns", _NAMESPACE)
        super().__init__(Image.new("RGB", (1, 1)))
        width, height = _natural_size(self.root)
        if "viewBox" not in self.root.attrib:
            self.root.set("viewBox", f"0 0 {width} {height}")
        scale = min(1, _MAX_STATED_PX / max(width, height))
        self.stored_size = max(1, round(width * scale)), max(1, round(height * scale))
        for name, key in (("title", "Title"), ("desc", "Description")):
            self.picture.info[key] = self.root.findtext(f"{{*}}{name}", "")

    def limited(self, scale: float) -> float:
        return min(scale, MAX_SIDE_PX / max(self.stored_size))

    def resolution(self, size: Size) -> Size:
        return size

    def load(self, size: Size) -> tuple[Image.Image, Extent]:
        _confine(self.root)
        self.root.set("width", str(size[0]))
        self.root.set("height", str(size[1]))
        try:
            png = resvg_py.svg_to_bytes(
                etree.tostring(self.root, encoding="unicode"),
                dpi=96,
                skip_system_fonts=self.root.find(".//{*}text") is None,
            )
        except BaseException as error:
            # A Rust panic is not an Exception, and its class cannot be imported.
            if type(error).__name__ == "PanicException":
                raise ValueError(str(error)) from None
            raise
        picture = Image.open(io.BytesIO(png), formats=["PNG"])
        return picture, picture.size


def _natural_size(root: etree._Element) -> Extent:
    """Width and height as stated, with the view box supplying what is missing."""
    width, height = _pixels(root.get("width", "")), _pixels(root.get("height", ""))
    box = [_pixels(number) for number in root.get("viewBox", "").replace(",", " ").split()[2:]]
    if len(box) != 2 or not all(box):
        root.attrib.pop("viewBox", "")
        return width or _BROWSER_SIZE[0], height or _BROWSER_SIZE[1]
    scale = width / box[0] or height / box[1] or 1
    return width or box[0] * scale, height or box[1] * scale


def _pixels(length: str) -> float:
    """Zero for a percentage, and for anything else that states no size."""
    match = _LENGTH.fullmatch(length)
    return float(match[1]) * _UNIT_PX.get(match[2].lower(), 0) if match else 0


def _confine(root: etree._Element) -> None:
    """Drop every reference to a file or a URL, and bound what is embedded."""
    for element in root.iter("{*}image", "{*}feImage"):
        for name, value in element.items():
            is_fragment = value.startswith("#") and etree.QName(element).localname == "feImage"
            if not str(name).endswith("href"):
                continue
            if is_fragment and root.xpath("//*[@id=$id]", id=value[1:]):
                continue
            if not _is_embedded(value):
                del element.attrib[name]
    for noise in root.iter("{*}feTurbulence"):
        noise.set(
            "numOctaves", str(min(_MAX_OCTAVES, round(_pixels(noise.get("numOctaves", "1")))))
        )


def _is_embedded(reference: str) -> bool:
    try:
        data = parse_data_uri(reference.strip()).data
        check_size(*Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"]).size)
    except UnidentifiedImageError:
        pass  # A drawing, in which resvg follows no references.
    except (OSError, ValueError):
        return False
    return True
