"""The pictures that a page's elements offer: through sources, lazy-loading attributes and CSS."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from saltic.crawler.extraction.css import image_set, read_css
from saltic.crawler.extraction.markup import Element
from saltic.crawler.extraction.renditions import (
    IIIF_IMAGE,
    named_size_px,
    proxied_original,
    same_picture,
)
from saltic.crawler.extraction.sizes import Candidate
from saltic.crawler.extraction.srcset import parse_srcset
from saltic.crawler.extraction.urls import is_data, names_other_file, names_picture, resolve
from saltic.records import Context

IMAGE_TAGS = frozenset({"img", "amp-img", "amp-anim", "image"})

# Lazy loaders each name their attributes differently, so these go by the words in a name.
_REPLACES_SRC = re.compile(r"(?=.*lazy).*|data-(?:(?:original-|real-|img-|cf)?src|original|echo)")
_SOURCE = re.compile(r"(?:src|original|lazy|img|image|url)$")
_BACKGROUND = re.compile(r"\b(?:bg|background|poster)(?:-(?:image|img|src|url|hidpi)){0,3}$")
_FULL = re.compile(r"full|large|zoom|orig-|hi-?res|high-?res|big|download|pswp-src|mfp-src")
_DENSE = re.compile(r"hidpi|retina|2x")
_STAND_IN = re.compile(r"placeholder|lqip|\blow|blur|fallback|error|loading|default")
_SIDES = re.compile(r"\s*+(\d{1,6})(?:\.\d*)?(?:px)?\s*+(?:[x,-]\s*+(\d{1,6}))?")
_FULL_SIDES = (
    *("data-file-width", "data-file-height", "data-pswp-width", "data-pswp-height", "data-size"),
    *("data-lg-size", "data-orig-size", "data-large_image_width", "data-large_image_height"),
)
_SCREEN = re.compile(r"(?:(min-width\s*:|width\s*>=?)|max-width\s*:|width\s*<=?)\s*(\d{1,5})")
_MAX_ATTRIBUTES = 100
_SHOPIFY_WIDTHS = "2048 1024"


@dataclass(slots=True, eq=False)
class Offer:
    """One element's reference to one picture. The file that the page shows is the first."""

    element: Element
    kind: str
    candidates: list[Candidate]
    stated: Context | None = None
    """What structured data says about it."""


@dataclass(slots=True)
class _Attributes:
    """The files that an element's attributes name, by the part that they play."""

    eager: list[Candidate] = field(default_factory=list)
    lazy: list[Candidate] = field(default_factory=list)
    larger: list[Candidate] = field(default_factory=list)
    others: list[list[Candidate]] = field(default_factory=list)


def declared_px(element: Element, name: str) -> int | None:
    sides = _SIDES.fullmatch(element.get(name))
    return int(sides[1]) if sides else None


class Offers:
    """Collects offers from a page's elements, which must be shown to it in document order."""

    def __init__(self, base: str, max_size_px: int) -> None:
        self.found: list[Offer] = []
        self.stand_ins = 0
        """How many sources only hold the place of one that is loaded later."""
        self._base = base
        self._max_size_px = max_size_px
        self._icon: Offer | None = None
        self._sources: list[Element] = []
        self._of_wrapper: dict[Element, list[Offer]] = {}

    def add(self, element: Element, kind: str, *candidates: Candidate) -> None:
        if candidates:
            offer = Offer(element, kind, list(candidates))
            self.found.append(offer)
            if kind in ("link", "lazy"):
                self._of_wrapper.setdefault(element, []).append(offer)

    def add_url(
        self, element: Element, kind: str, reference: str, stated: Context | None = None
    ) -> None:
        if (url := resolve(self._base, reference)) and not names_other_file(url):
            self.found.append(Offer(element, kind, [Candidate(url, named_size_px(url))], stated))

    def add_icon(self, link: Element, url: str) -> None:
        """A page's icons are all sizes of one picture."""
        if not url:
            return
        if not self._icon:
            self._icon = Offer(link, "icon", [])
            self.found.append(self._icon)
        sides = _SIDES.match(link.get("sizes"))
        self._icon.candidates.append(Candidate(url, int(sides[1]) if sides else None))

    def add_link(self, element: Element, url: str) -> None:
        """Take a link to a picture. A IIIF server is asked for less than its master."""
        candidates = [_as_full(element, url)]
        if (iiif := IIIF_IMAGE.search(url)) and iiif["size"] in ("full", "max"):
            box = f"!{self._max_size_px},{self._max_size_px}"
            bounded = url[: iiif.start("size")] + box + url[iiif.end("size") :]
            candidates.append(Candidate(bounded, self._max_size_px))
        self.add(element, "link", *candidates)

    def read(self, element: Element) -> None:
        """Take what the attributes of any element offer."""
        if element.tag == "source":
            self._sources.append(element)
        elif element.tag in IMAGE_TAGS:
            self._read_image(element)
        elif any(name.startswith("data-") for name in element.attributes):
            named = self._named(element)
            self._add_with_others(element, "lazy", named.lazy + named.larger, named.others)
        if "(" in (style := element.get("style")):
            for sizes in read_css(style, self._base).pictures:
                if element.tag in IMAGE_TAGS and is_data(sizes[0].url):
                    self.stand_ins += 1
                else:
                    self.add(element, "css", *sizes)

    def _read_image(self, image: Element) -> None:
        named = self._named(image, shown_as=image)
        candidates = self._current(named) + named.larger
        for source in self._take_sources(image):
            sizes = self._current(self._named(source, shown_as=image))
            if not sizes:
                continue
            if candidates and is_data(candidates[0].url):
                self.stand_ins += 1
                candidates = []
            if screen := _SCREEN.search(source.get("media")):
                breadth = 1 + int(screen[2]) / 100_000 - (0 if screen[1] else 0.1)
                sizes = [replace(each, weight=each.weight * breadth) for each in sizes]
            art_directed = "media" in source.attributes and candidates
            if art_directed and not same_picture(sizes[0].url, candidates[0].url):
                self.add(image, "img", *sizes)
            else:
                candidates += sizes
        if candidates and (original := proxied_original(candidates[0].url)):
            candidates.append(Candidate(original, full=True))
        candidates += list(self._from_wrappers(image, candidates))
        self._add_with_others(image, "img", candidates, named.others)

    def _take_sources(self, image: Element) -> list[Element]:
        """The `source` elements of the `picture` around `image`. libxml2 nests them."""
        sources, self._sources = self._sources, []
        picture = next((e for e in image.ancestors(len(sources) + 2) if e.tag == "picture"), None)
        return [source for source in sources if picture and picture.contains(source)]

    def _current(self, named: _Attributes) -> list[Candidate]:
        """The files that a browser ends up choosing from, once lazy loading has run."""
        real = [each for each in named.eager if not is_data(each.url)]
        if named.lazy:
            urls = {each.url for each in named.lazy}
            kept = [e for e in real if e.url in urls or same_picture(e.url, named.lazy[0].url)]
            self.stand_ins += len(kept) < len(named.eager)
            return named.lazy + [Candidate(each.url, weight=0) for each in kept]
        self.stand_ins += 0 < len(real) < len(named.eager)
        return real or named.eager

    def _from_wrappers(self, image: Element, own: list[Candidate]) -> Iterator[Candidate]:
        """The large versions that a link or a lightbox item around a thumbnail points to."""
        if not own or not self._of_wrapper:
            return
        for wrapper in image.ancestors(6):
            for offer in self._of_wrapper.get(wrapper, [])[:2]:
                target = offer.candidates[0]
                if same_picture(own[0].url, target.url):
                    size_px = target.size_px or _full_size_px(image)
                    yield replace(target, size_px=size_px, full=True)
                    yield from offer.candidates[1:]

    def _add_with_others(
        self, element: Element, kind: str, own: list[Candidate], others: list[list[Candidate]]
    ) -> None:
        """Offer an element's own picture, then its other files, unless they are sizes of it."""
        different = []
        for sizes in others:
            if own and same_picture(own[0].url, sizes[0].url):
                own += [Candidate(each.url, weight=0) for each in sizes]
            else:
                different.append(sizes)
        self.add(element, kind, *own)
        for sizes in different:
            self.add(element, "lazy" if own else kind, *sizes)

    def _named(self, element: Element, shown_as: Element | None = None) -> _Attributes:
        """Sort out an element's attributes. `shown_as` is the image whose sources they are."""
        named = _Attributes()
        layers: list[list[Candidate]] = []
        for name, value in islice(element.attributes.items(), _MAX_ATTRIBUTES):
            if shown_as and name == "srcset":
                named.eager += self._set(value, shown_as)
            elif shown_as and name in ("src", "href", "xlink:href"):
                named.eager[:0] = self._single(element, value, shown_as)
            elif not name.startswith(("data-", "lazy")) or not _may_name_file(name, value):
                continue
            elif name.endswith("set") and value.lstrip().startswith("url("):
                layers += filter(None, (list(image_set(e, self._base)) for e in value.split("|")))
            elif name.endswith(("srcset", "bgset")):
                named.lazy += self._set(value, shown_as)
            elif "url(" in value and not is_data(value):
                _merge_layers(layers, read_css(value, self._base).pictures, _density(name))
            elif files := self._single(element, value, shown_as, _density(name)):
                _file_under(named, element, name, files)
        named.others += layers
        return named

    def _single(
        self, element: Element, value: str, shown_as: Element | None, density: float = 1.0
    ) -> list[Candidate]:
        if "{width}" in value:
            widths = re.findall(r"\d{2,5}", element.get("data-widths") or _SHOPIFY_WIDTHS)[:20]
            srcset = ", ".join(f"{value.replace('{width}', each)} {each}w" for each in widths)
            return self._set(srcset, shown_as)
        url = resolve(self._base, value)
        if not url or names_other_file(url):
            return []
        return [Candidate(url, _estimate_px(url, shown_as, density), weight=density)]

    def _set(self, value: str, shown_as: Element | None) -> list[Candidate]:
        width, height = _shown_px(shown_as)
        tallness = max(1, height / width) if width else 1
        return [
            Candidate(url, source.width_px * tallness)
            if source.width_px
            else Candidate(url, _estimate_px(url, shown_as, source.density), weight=source.density)
            for source in parse_srcset(value)
            if (url := resolve(self._base, source.url))
        ]


def _may_name_file(name: str, value: str) -> bool:
    return ("." in value or "/" in value) and value[0] not in "[{<" and not _STAND_IN.search(name)


def _density(name: str) -> float:
    return 2.0 if _DENSE.search(name) else 1.0


def _file_under(named: _Attributes, element: Element, name: str, files: list[Candidate]) -> None:
    """Decide from an attribute's name what part its file plays, if any."""
    url = files[0].url
    is_picture, is_path = names_picture(url), "/" in element.get(name)
    is_image = element.tag in IMAGE_TAGS or element.tag == "source"
    if is_picture and _DENSE.search(name):
        named.larger += files
    elif is_picture and _FULL.search(name):
        named.larger.append(_as_full(element, url))
    elif is_image and _REPLACES_SRC.fullmatch(name):
        named.lazy[:0] = files if is_picture or is_path or "?" in url else []
    elif not is_image and (_BACKGROUND.search(name) or (is_picture and name == "data-src")):
        named.lazy[:0] = files if is_picture or is_path else []
    elif is_picture and (is_path or _SOURCE.search(name)):
        named.others.append(files)


def _as_full(element: Element, url: str) -> Candidate:
    return Candidate(url, named_size_px(url) or _full_size_px(element), full=True)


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
    return named_size_px(url) or max(_shown_px(shown_as)) * density or None


def _full_size_px(element: Element) -> int | None:
    """The size of the original, where a wiki or a lightbox notes it."""
    stated = (_SIDES.fullmatch(element.get(name)) for name in _FULL_SIDES if element.get(name))
    sides = [int(side) for each in stated if each for side in each.groups() if side]
    return max(sides, default=0) or None
