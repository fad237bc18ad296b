"""Collecting offers from a page's sources, lazy-loading attributes, links and CSS.

An offer is one element's reference to one picture, in all the sizes that the element names.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from saltic.crawler.extraction.attributes import (
    IMAGE_TAGS,
    Named,
    as_full,
    declared_px,
    full_size_px,
    read_attributes,
)
from saltic.crawler.extraction.css import read_css
from saltic.crawler.extraction.markup import Element
from saltic.crawler.extraction.renditions import (
    IIIF_IMAGE,
    embedded_original,
    named_size_px,
    same_picture,
    same_service,
    seems_larger,
    tell_sizes_apart,
)
from saltic.crawler.extraction.scripts import Listed
from saltic.crawler.extraction.sizes import Candidate
from saltic.crawler.extraction.urls import is_data, names_other_file, names_picture, resolve
from saltic.records import Context

LIGHTBOX_ATTRIBUTES = frozenset(
    {"data-lightbox", "data-lightbox-gallery", "data-pswp-width", "data-pswp-src", "data-fancybox"}
)
"""Each marks a link that opens the large version of the thumbnail inside it."""

_BLOGGER_VIEWER = re.compile(r"(?<=/s\d{4})-h(?=/)")  # which asks for a page around the picture
_WRAPPER_LEVELS = 6
_SCREEN = re.compile(r"(?:(min-width\s*:|width\s*>=?)|max-width\s*:|width\s*<=?)\s*(\d{1,5})")


@dataclass(slots=True, eq=False)
class Offer:
    """One element's reference to one picture. The file that the page shows is the first."""

    element: Element
    kind: str
    candidates: list[Candidate]
    stated: Context | None = None
    """What structured data says about it."""


class Offers:
    """Collects offers from a page's elements, which must be shown to it in document order."""

    def __init__(self, base: str, max_size_px: int) -> None:
        self.found: list[Offer] = []
        self.stand_ins: list[str] = []
        """The sources that only hold the place of one that is loaded later."""
        self.served: set[str] = set()
        """Links that look like pages, but go to the service that made their thumbnails."""
        self._base = base
        self._max_size_px = max_size_px
        self._icon: Offer | None = None
        self._sources: list[Element] = []
        self._of_wrapper: dict[Element, list[Offer]] = {}

    def add(self, element: Element, kind: str, *candidates: Candidate) -> None:
        if candidates:
            offer = Offer(element, kind, list(candidates))
            if kind != "link" and (original := embedded_original(candidates[0].url)):
                offer.candidates.append(Candidate(original, full=True))
            self.found.append(offer)
            if kind in ("link", "lazy"):
                self._of_wrapper.setdefault(element, []).append(offer)

    def add_url(
        self, element: Element, kind: str, reference: str, stated: Context | None = None
    ) -> None:
        if (url := resolve(self._base, reference)) and not names_other_file(url):
            self.found.append(Offer(element, kind, [Candidate(url, named_size_px(url))], stated))

    def add_listed(self, element: Element, picture: Listed) -> None:
        """Add a picture from the data in a script or an attribute."""
        self.found.append(Offer(element, "script", picture.candidates, picture.context))

    def add_icon(self, link: Element, url: str) -> None:
        """Add one of the page's icons, which all count as sizes of one picture."""
        if not url:
            return
        if not self._icon:
            self._icon = Offer(link, "icon", [])
            self.found.append(self._icon)
        self._icon.candidates.append(Candidate(url, declared_px(link, "sizes")))

    def add_link(self, element: Element, url: str) -> None:
        """Add a link to a picture. For a IIIF master, a size within the limit is added too."""
        candidates = [as_full(element, _BLOGGER_VIEWER.sub("", url))]
        if (iiif := IIIF_IMAGE.search(url)) and iiif["size"] in ("full", "max"):
            box = f"!{self._max_size_px},{self._max_size_px}"
            bounded = url[: iiif.start("size")] + box + url[iiif.end("size") :]
            candidates.append(Candidate(bounded, self._max_size_px))
        self.add(element, "link", *candidates)

    def read(self, element: Element) -> None:
        """Add the pictures that an element's attributes name."""
        if element.tag == "source":
            self._sources.append(element)
        elif element.tag in IMAGE_TAGS:
            self._read_image(element)
        elif "." in element.get("rel") or any(e.startswith("data-") for e in element.attributes):
            named = read_attributes(self._base, element)
            self._add_with_others(element, "lazy", named.lazy + named.larger, named.others)
        if "(" in (style := element.get("style")):
            for sizes in read_css(style, self._base).pictures:
                if element.tag in IMAGE_TAGS and is_data(sizes[0].url):
                    self.stand_ins.append(sizes[0].url)
                else:
                    self.add(element, "css", *sizes)

    def _read_image(self, image: Element) -> None:
        named = read_attributes(self._base, image, shown_as=image)
        candidates = self._current(named) + named.larger
        for source in self._take_sources(image):
            sizes = self._current(read_attributes(self._base, source, shown_as=image))
            if not sizes:
                continue
            if candidates and is_data(candidates[0].url):
                self.stand_ins.append(candidates[0].url)
                candidates = []
            if screen := _SCREEN.search(source.get("media")):
                breadth = 1 + int(screen[2]) / 100_000 - (0 if screen[1] else 0.1)
                sizes = [replace(each, weight=each.weight * breadth) for each in sizes]
            art_directed = "media" in source.attributes and candidates
            if art_directed and not same_picture(sizes[0].url, candidates[0].url):
                self.add(image, "img", *sizes)
            else:
                candidates += sizes
        candidates += list(self._from_wrappers(image, candidates))
        self._add_with_others(image, "img", candidates, named.others)

    def _take_sources(self, image: Element) -> list[Element]:
        """The `source` elements of the `picture` around `image`. libxml2 nests them."""
        sources, self._sources = self._sources, []
        picture = next((e for e in image.ancestors(len(sources) + 2) if e.tag == "picture"), None)
        return [source for source in sources if picture and picture.contains(source)]

    def _current(self, named: Named) -> list[Candidate]:
        """The files that a browser ends up choosing from, once lazy loading has run."""
        real = [each for each in named.eager if not is_data(each.url)]
        if named.lazy:
            urls = {each.url for each in named.lazy}
            kept = [e for e in real if e.url in urls or same_picture(e.url, named.lazy[0].url)]
            self.stand_ins += [each.url for each in named.eager if each not in kept]
            # A stand-in's size must not outrank a lazy file whose size is not known.
            sizes = (named.lazy[0].size_px and named_size_px(each.url) for each in kept)
            return named.lazy + [
                Candidate(e.url, px, weight=0) for e, px in zip(kept, sizes, strict=True)
            ]
        self.stand_ins += [each.url for each in named.eager if real and is_data(each.url)]
        return real or named.eager

    def _from_wrappers(self, image: Element, own: list[Candidate]) -> Iterator[Candidate]:
        """The large versions that a link or a lightbox item around a thumbnail points to."""
        for wrapper in (image, *image.ancestors(_WRAPPER_LEVELS)) if own else ():
            is_lightbox = wrapper.last == image.index and not LIGHTBOX_ATTRIBUTES.isdisjoint(
                wrapper.attributes
            )
            for offer in self._of_wrapper.get(wrapper, [])[:2]:
                target = offer.candidates[0]
                if not (is_lightbox and offer.kind == "link") and not same_picture(
                    own[0].url, target.url
                ):
                    continue
                if target.weight:  # else it is itself a thumbnail
                    target = replace(
                        target, size_px=target.size_px or full_size_px(image), full=True
                    )
                yield from (target, *offer.candidates[1:])
            if wrapper.tag == "a" and not names_picture(own[0].url):
                url = resolve(self._base, wrapper.get("href"))
                if same_service(own[0].url, url):
                    self.served.add(url)
                    yield as_full(wrapper, url)

    def _add_with_others(
        self, element: Element, kind: str, own: list[Candidate], others: list[list[Candidate]]
    ) -> None:
        """Offer an element's own picture, then its other files, unless they are sizes of it."""
        different = []
        for sizes in others:
            pair = (own[0].url, sizes[0].url) if own else None
            if pair and same_picture(*pair) and (tell_sizes_apart(*pair) or not sizes[0].weight):
                own += [
                    as_full(element, each.url)
                    if each.weight and all(seems_larger(each.url, known.url) for known in own)
                    else Candidate(each.url, weight=0)
                    for each in sizes
                ]
            else:
                different.append(sizes)
        self.add(element, kind, *own)
        for sizes in different:
            self.add(element, "lazy" if own else kind, *sizes)
