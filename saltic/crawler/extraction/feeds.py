"""RSS and Atom feeds: each entry's link, its enclosures and media, and the images in its text."""

from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from saltic import dates
from saltic.crawler.extraction.markup import plain
from saltic.crawler.extraction.pages import read_page
from saltic.crawler.extraction.renditions import named_size_px
from saltic.crawler.extraction.results import Document, Link, Picture
from saltic.crawler.extraction.rights import spdx
from saltic.crawler.extraction.sizes import Candidate, best_first
from saltic.crawler.extraction.urls import may_be_document, names_picture, resolve
from saltic.crawler.extraction.xml_entries import XmlElement, entries, is_cut_off, local_name
from saltic.records import Context

_TEXT_ELEMENTS = ("encoded", "content", "description", "summary")
_DATE_ELEMENTS = ("pubDate", "published", "date")
_FILE_ELEMENTS = ("enclosure", "content", "image", "link")


def read_feed(text: str, url: str, max_size_px: int) -> Document:
    """Read a feed. Each picture is placed on the page that its entry links to."""
    pictures: list[Picture] = []
    links: list[Link] = []
    for entry in entries(text, "item", "entry", "channel", "feed"):
        if local_name(entry) in ("channel", "feed"):
            links.append(Link(_link(entry, url, "next"), "sitemap"))
            continue
        base = resolve(url, entry.base or "") or url
        page_url = _link(entry, base, "alternate")
        links.append(Link(page_url))
        title = _text(entry, "title")
        published = dates.parse(max(_text(entry, name) for name in _DATE_ELEMENTS))
        seen: set[str] = set()
        for picture in (
            *_attached(entry, base, max_size_px),
            *_in_text(entry, page_url or base, max_size_px),
        ):
            if seen.isdisjoint(picture.urls):
                context = replace(
                    picture.context, page_url=page_url, page_title=title, element="feed"
                )
                if published:
                    context = replace(context, date=published, date_source="page")
                pictures.append(replace(picture, context=context))
            seen.update(picture.urls)
    links = [link for link in links if may_be_document(link.url)]
    return Document(tuple(pictures), tuple(links), cut_off=is_cut_off(text))


def _link(entry: XmlElement, base: str, relation: str) -> str:
    """The target of a link, which RSS writes as text and Atom as an attribute."""
    targets = (
        resolve(base, link.get("href") or link.text or "")
        for link in entry.iterchildren("{*}link")
        if link.get("rel", "alternate") == relation
    )
    return next(filter(None, targets), "")


def _text(element: XmlElement, name: str) -> str:
    return plain(element.findtext(f"{{*}}{name}") or "")


def _attached(entry: XmlElement, base: str, max_size_px: int) -> Iterator[Picture]:
    """Enclosures and Media RSS. A thumbnail counts only where its entry has no picture file."""
    found = False
    for holder in entry.iterchildren():
        is_group = local_name(holder) == "group"  # whose files are sizes of one picture
        files = holder.iterchildren("{*}content") if is_group else (holder,)
        if sizes := [size for each in files if (size := _file(each, base))]:
            found = True
            license = spdx("".join(e.get("href", "") for e in holder.iterchildren("{*}license")))
            context = Context(
                title=_text(holder, "title"),
                caption=_text(holder, "description"),
                license=license,
                license_scope="picture" if license else "",
                creator=_text(holder, "credit"),
            )
            yield Picture(best_first(sizes, max_size_px), context)
    if not found and "<img" not in _html(entry):
        stills = (_candidate(each, base) for each in entry.iter("{*}thumbnail"))
        if sizes := [each for each in stills if each.url]:
            yield Picture(best_first(sizes, max_size_px), Context())


def _file(element: XmlElement, base: str) -> Candidate | None:
    name = local_name(element)
    if name not in _FILE_ELEMENTS or (name == "link" and element.get("rel") != "enclosure"):
        return None
    file = _candidate(element, base)
    is_picture = element.get("type", "").startswith("image/") or element.get("medium") == "image"
    return file if file.url and (is_picture or names_picture(file.url)) else None


def _candidate(element: XmlElement, base: str) -> Candidate:
    stated = element.get("url") or element.get("href") or element.get("src")
    if not stated and local_name(element) == "image":
        stated = element.findtext("{*}url") or element.text
    url = resolve(base, stated or "")
    sides = (element.get(side, "") for side in ("width", "height"))
    stated_px = max((int(side[:6]) for side in sides if side.isdecimal()), default=None)
    return Candidate(url, stated_px or named_size_px(url))


def _in_text(entry: XmlElement, base: str, max_size_px: int) -> tuple[Picture, ...]:
    html = _html(entry)
    return read_page(html, base, max_size_px).pictures if html else ()


def _html(entry: XmlElement) -> str:
    """The entry's text with the most images, which is escaped HTML or, in Atom, may be XHTML."""
    texts = (
        etree.tostring(each, encoding="unicode") if len(each) else each.text or ""
        for each in entry.iterchildren(*(f"{{*}}{name}" for name in _TEXT_ELEMENTS))
    )
    return max(texts, key=lambda text: (text.count("<img"), len(text)), default="")
