"""The files that one element's attributes name, and the part that each of them plays."""

import re
from dataclasses import dataclass, field, replace
from itertools import islice

from saltic.crawler.extraction.css import image_set, read_css
from saltic.crawler.extraction.markup import Element
from saltic.crawler.extraction.renditions import named_size_px, size_rank
from saltic.crawler.extraction.sizes import Candidate
from saltic.crawler.extraction.srcset import parse_srcset
from saltic.crawler.extraction.urls import (
    IMAGE_SUFFIXES,
    is_data,
    names_other_file,
    names_picture,
    resolve,
)

IMAGE_TAGS = frozenset({"img", "amp-img", "amp-anim", "image"})

# Lazy loaders each name their attributes differently, so these go by the words in a name.
_REPLACES_SRC = re.compile(
    r"(?=.*lazy).*|data-(?:(?:original-|real-|img-|cf)?src|original|echo)|file|original"
)
_SOURCE = re.compile(r"(?:src|original|lazy|img|image|url)$")
_BACKGROUND = re.compile(r"\b(?:bg|background|poster)(?:-(?:image|img|src|url|hidpi)){0,3}$")
_FULL = re.compile(
    r"full|large|zoom|orig-|hi-?res|high-?res|big|download|pswp-src|mfp-src|^(?:rel|longdesc)$"
)
# Before there were `data-` attributes, scripts made up names or borrowed `rel` and `longdesc`. So
# on an image, any attribute is read but those that hold text, style or code.
_NO_FILE = re.compile(r"alt|title|name|id|class|style|usemap|caption|aria-.*|on.*|.*[^\w-].*")
_DENSE = re.compile(r"hidpi|retina|2x")
_STAND_IN = re.compile(r"placeholder|lqip|\blow|blur|fallback|error|loading|default")
_SIDES = re.compile(r"\s*+(\d{1,6})(?:\.\d*)?(?:px)?\s*+(?:[x,-]\s*+(\d{1,6}))?")
_FULL_SIDES = (
    *("data-file-width", "data-file-height", "data-pswp-width", "data-pswp-height", "data-size"),
    *("data-lg-size", "data-orig-size", "data-large_image_width", "data-large_image_height"),
    *("data-original-width", "data-original-height"),
)
_SMALL = re.compile(r"thumb|small|medium|preview")
_ADDRESS = re.compile(r"\.{0,2}/|https?:|[\w./-]+\?")
_LIST_SEPARATOR = re.compile("[,;|]")
_MAX_THUMBNAIL_PX = 400
_MAX_ATTRIBUTES = 100
_SHOPIFY_WIDTHS = "2048 1024"


@dataclass(slots=True)
class Named:
    """An element's files: those loaded at once, those loaded later, and those for zooming."""

    eager: list[Candidate] = field(default_factory=list)
    lazy: list[Candidate] = field(default_factory=list)
    larger: list[Candidate] = field(default_factory=list)
    others: list[list[Candidate]] = field(default_factory=list)
    """Perhaps further pictures, each in its sizes."""


def declared_px(element: Element, name: str) -> int | None:
    """The longer side in an attribute such as `width="640"` or `sizes="640x480"`."""
    sides = _SIDES.fullmatch(element.get(name))
    return max(int(side) for side in sides.groups() if side) if sides else None


def read_attributes(base: str, element: Element, shown_as: Element | None = None) -> Named:
    """Sort out an element's attributes. `shown_as` is the image whose sources they are."""
    named = Named()
    layers: list[list[Candidate]] = []
    for name, value in islice(element.attributes.items(), _MAX_ATTRIBUTES):
        if shown_as and name == "srcset":
            named.eager += _set(base, value, shown_as)
        elif shown_as and name in ("src", "href", "xlink:href"):
            named.eager[:0] = _single(base, element, value, shown_as)
        elif not _may_name_file(element, name, value):
            continue
        elif name.endswith("set") and value.lstrip().startswith("url("):
            layers += filter(None, (list(image_set(e, base)) for e in value.split("|")))
        elif name.endswith(("srcset", "bgset")):
            named.lazy += _set(base, value, shown_as)
        elif "url(" in value and not is_data(value):
            _merge_layers(layers, read_css(value, base).pictures, _density(name))
        elif listed := _listed(value):
            named.others += filter(None, (_single(base, element, each, None) for each in listed))
        elif files := _single(base, element, value, shown_as, _density(name)):
            _file_under(named, element, name, files)
    named.others += layers
    return named


def _single(
    base: str, element: Element, value: str, shown_as: Element | None, density: float = 1.0
) -> list[Candidate]:
    if "{width}" in value:
        widths = re.findall(r"\d{2,5}", element.get("data-widths") or _SHOPIFY_WIDTHS)[:20]
        srcset = ", ".join(f"{value.replace('{width}', each)} {each}w" for each in widths)
        return _set(base, srcset, shown_as)
    url = resolve(base, value)
    if not url or names_other_file(url):
        return []
    return [Candidate(url, _estimate_px(url, shown_as, density), weight=density)]


def _set(base: str, value: str, shown_as: Element | None) -> list[Candidate]:
    width, height = _shown_px(shown_as)
    tallness = max(1, height / width) if width else 1
    return [
        Candidate(url, source.width_px * tallness)
        if source.width_px
        else Candidate(url, _estimate_px(url, shown_as, source.density), weight=source.density)
        for source in parse_srcset(value)
        if (url := resolve(base, source.url))
    ]


def _may_name_file(element: Element, name: str, value: str) -> bool:
    if not ("." in value or "/" in value) or value[0] in "[{<" or _STAND_IN.search(name):
        return False
    if name.startswith(("data-", "lazy")):
        return True
    if name == "rel":  # which may also list a script's options
        return ": " not in value
    return element.tag in IMAGE_TAGS and not _NO_FILE.fullmatch(name)


def _density(name: str) -> float:
    return 2.0 if _DENSE.search(name) else 1.0


def _file_under(named: Named, element: Element, name: str, files: list[Candidate]) -> None:
    """Decide from an attribute's name what part its file plays, if any."""
    url = files[0].url
    is_picture, is_path = names_picture(url), "/" in element.get(name)
    is_image = element.tag in IMAGE_TAGS or element.tag == "source"
    if is_picture and _DENSE.search(name):
        named.larger += files
    elif _FULL.search(name) and (is_picture or (is_image and _is_served(name, element.get(name)))):
        named.larger.append(as_full(element, url))
    elif is_image and _REPLACES_SRC.fullmatch(name):
        named.lazy[:0] = files if is_picture or is_path or "?" in url else []
    elif not is_image and (_BACKGROUND.search(name) or (is_picture and name == "data-src")):
        named.lazy[:0] = files if is_picture or is_path else []
    elif is_picture and (is_path or _SOURCE.search(name)):
        named.others.append([replace(files[0], weight=0)] if _SMALL.search(name) else files)


def _is_served(name: str, value: str) -> bool:
    """Whether an attribute holds the address of a route, as in `data-full="/media/7/original"`."""
    return name.startswith("data-") and _ADDRESS.match(value) is not None


def _listed(value: str) -> list[str]:
    """The files in a value such as "a.jpg,b.jpg". A lone URL gives none, whatever its commas."""
    files = [each.strip() for each in _LIST_SEPARATOR.split(value) if each.strip()]
    are_pictures = all(each.rpartition(".")[2].lower() in IMAGE_SUFFIXES for each in files)
    return files if len(files) > 1 and are_pictures else []


def as_full(element: Element, url: str) -> Candidate:
    """A file that an element offers as the large version, with any size that it states."""
    return Candidate(url, named_size_px(url) or full_size_px(element), full=True)


def _merge_layers(
    layers: list[list[Candidate]], more: list[list[Candidate]], density: float
) -> None:
    """Pair the layers of a background with those of its high-density twin."""
    for position, sizes in enumerate(more):
        if density > 1 and position < len(layers):
            layers[position] += [replace(each, weight=density) for each in sizes]
        else:
            layers.append(sizes)


def _shown_px(image: Element | None) -> tuple[int, int]:
    if image is None:
        return 0, 0
    return declared_px(image, "width") or 0, declared_px(image, "height") or 0


def _estimate_px(url: str, shown_as: Element | None, density: float) -> float | None:
    shown_px = max(_shown_px(shown_as)) * density
    # Galleries give a thumbnail the dimensions of its original, only to fix its shape.
    if shown_px > _MAX_THUMBNAIL_PX and (size_rank(url) or 1) < 0.5:
        shown_px = _MAX_THUMBNAIL_PX
    return named_size_px(url) or shown_px or None


def full_size_px(element: Element) -> int | None:
    """The size of the original, where a wiki or a lightbox notes it."""
    stated = (declared_px(element, name) for name in _FULL_SIDES if name in element.attributes)
    return max(filter(None, stated), default=None)
