"""What kind of link an element holds: a download, a "load more" control, a feed or a manifest."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from saltic.crawler.extraction.markup import Element
from saltic.crawler.extraction.urls import IMAGE_SUFFIXES, names_picture, resolve, suffix

MORE_WORDS = (
    r"\b(?:load|show|view|see)[-_ ]?more|^more\b|older|mehr|weitere|(?:voir|charger|afficher) plus"
    r"|(?:ver|cargar|carregar|mostrar) m[aá]i?s|carica altr|meer laden|więcej|ещ[её]|もっと|更多"
)
"""How a "load more" control is labelled. It is valid in Python and in JavaScript."""

FRAGMENT_TAGS = ("turbo-frame", "include-fragment")
"""Elements that fill themselves from their `src`."""

_MORE = re.compile(rf"{MORE_WORDS}|(?<![a-z])(?:more|next|infinite|pagina)", re.IGNORECASE)
_URL_ATTRIBUTE = re.compile(
    r"data-(?:\w+-){0,2}(?:url|uri|href|link|endpoint|path|src|source|remote|ajax|api)"
)
_PAGED = re.compile(r"[?&](?:paged?|offset|cursor)=\w|/page/\d")
_ADDRESS = r"""(?:https?:|[/?]|[\w./-]+\.(?:json|html?|php)\b)[^\s"']*+"""
_CALLED_WITH = re.compile(rf"""\(\s*+(["'])({_ADDRESS})\1\s*+[,)]""")
_JSON_FILE = re.compile(r"[\w:./-]+\.json(?:\?\S*)?")
# Narrower than `MORE_WORDS`, since "Show more" mostly unfolds a text.
_LOADS_MORE = re.compile(
    r"load[-_ ]?more|more (?:photo|picture|image)s|mehr laden|charger plus|car(?:re)?gar m[aá]i?s"
    r"|carica altr|meer laden",
    re.IGNORECASE,
)
_NEXT_ATTRIBUTE = re.compile(r"(?:data-)?hx-get|data-(?:\w+-){0,2}(?:next|(?:load)?more)(?:-\w+)*")
_PAGE_NUMBER = re.compile(
    r"([?&](?:paged?|pg|p)=)(\d{1,4})(?=&|$)|(/[a-z_-]*)(\d{1,4})(?=(?:\.\w+|/)?$)"
)
_DOWNLOAD = re.compile(
    r"[/=_?&.-](?:(?:download|bitstreams?|datastreams?|attachment|getfile)(?![a-z])|dl=1)"
)
_PICTURE_FILE = re.compile(rf"\w\.(?:{'|'.join(sorted(IMAGE_SUFFIXES))})\b", re.IGNORECASE)
_MANIFEST = re.compile(r"/manifest(?:\.json(?:ld)?)?/?$|^(?=.*iiif).*(?:/collection|\.json)$", re.I)
_MANIFEST_IN_QUERY = re.compile(r"[?&#](?:manifest(?:Id|Uri)?|iiif-content|iiifManifestId)=([^&]+)")
_LABEL_CHARS = 40
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")


def load_more_reference(element: Element, label: Callable[[Element], str]) -> str:
    """The address that a "load more" control fetches, or "". `label` gives an element's text."""
    if element.tag in FRAGMENT_TAGS:
        return element.get("src")
    for name, value in element.attributes.items():
        if name == "onclick":
            value = (
                call[2] if (call := _CALLED_WITH.search(value)) and "confirm" not in value else ""
            )
        if not any(mark in value for mark in "/.?") or " " in value.strip():
            continue  # a page number or a selector
        if _NEXT_ATTRIBUTE.fullmatch(name) and not value.startswith((".", "#")):
            return value
        if name.startswith("data-") and _JSON_FILE.fullmatch(value):
            return value
        is_url = (
            name == "onclick"
            or _URL_ATTRIBUTE.fullmatch(name)
            or (element.tag == "button" and name != "formaction" and re.fullmatch(_ADDRESS, value))
        )
        if is_url and asks_for_more(element, label(element), value):
            return value
    return ""


def is_load_more(control: Element, label: str) -> bool:
    """Whether a button is plainly one that adds to a list, with or without an address."""
    return bool(_LOADS_MORE.search(f"{label[:_LABEL_CHARS]} {control.get('class')}"))


def asks_for_more(control: Element, label: str, reference: str) -> bool:
    names = (label[:_LABEL_CHARS], *map(control.get, ("class", "id", "aria-label")))
    # A page number tells what a button does, whatever language its label is in.
    is_paged = control.tag in ("button", "input") and _PAGED.search(reference)
    return bool(is_paged) or any(map(_MORE.search, names))


def next_page(url: str) -> str:
    """`url` with its page number raised by one, or "" if it has none."""
    if not (found := _PAGE_NUMBER.search(url, url.find("/", len("https://")))):
        return ""
    prefix, number = filter(None, found.groups())
    return f"{url[: found.start()]}{prefix}{int(number) + 1:0{len(number)}}{url[found.end() :]}"


def is_download(anchor: Element, url: str) -> bool:
    """Whether a link seems to fetch a file, as the links of repositories and forums do."""
    return "download" in anchor.attributes or bool(
        _DOWNLOAD.search(url.lower(), url.find("/", len("https://")))
    )


def names_picture_file(anchor: Element, label: str) -> bool:
    """Whether a link's text or attributes give a picture's file name, such as "scan.jpg (1 MB)"."""
    return any(map(_PICTURE_FILE.search, (label, anchor.get("download"), anchor.get("title"))))


def is_manifest(url: str) -> bool:
    return _MANIFEST.search(url) is not None


def viewer_manifest(reference: str) -> str:
    """The manifest that a link to a IIIF viewer tells it to open, or ""."""
    found = _MANIFEST_IN_QUERY.search(reference)
    return unquote(found[1]) if found else ""


def viewer_picture(url: str) -> str:
    """The picture that a pop-up is told to show, as in `popup.html?big/mill.jpg`, or ""."""
    path, _, query = url.partition("?")
    # Only a static page must take the name as a URL. A script on the server may look anywhere.
    if not query or suffix(path) not in ("htm", "html"):
        return ""
    named = (resolve(url, unquote(pair.rpartition("=")[2])) for pair in query.split("&"))
    return next(filter(names_picture, named), "")


def is_feed(link: Element) -> bool:
    """Whether a `link` element names a feed. Blogs add one for each post's comments: not those."""
    about = f"{link.get('title')} {link.get('href')}".lower()
    return link.get("type").lower() in _FEED_TYPES and not re.search("comment|kommentar", about)
