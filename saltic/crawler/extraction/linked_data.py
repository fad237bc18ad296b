"""JSON-LD: values of any shape, and what schema.org says of pictures and pages."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from saltic import dates
from saltic.crawler.extraction.markup import plain
from saltic.crawler.extraction.rights import spdx
from saltic.records import Context

Node: TypeAlias = dict[str, Any]

_PICTURE_KEYS = ("image", "logo", "photo", "thumbnail", "thumbnailUrl", "primaryImageOfPage")
_PICTORIAL_WORKS = frozenset({"Photograph", "VisualArtwork", "Painting", "Drawing", "Poster"})
_DATE_KEYS = ("dateCreated", "datePublished", "uploadDate")
_TEXT_KEYS = ("@value", "name", "value", "url", "@id", "id")
# A string, which is kept, or else a comment or a trailing comma. Unclosed ones run to the end.
_HAND_WRITTEN = re.compile(
    r"""("(?:[^"\\]++|\\.)*+"?)|//[^\n]*+|/\*.*?(?:\*/|\Z)|,(?=\s*+[]}])""", re.DOTALL
)


def load(source: str) -> Any:
    """The value of a JSON text, or None if it is broken.

    People write JSON-LD and `tdmrep.json` by hand, so raw line breaks, comments and trailing
    commas are forgiven.
    """
    with suppress(ValueError, RecursionError):
        try:
            return json.loads(source, strict=False)
        except ValueError:
            return json.loads(_HAND_WRITTEN.sub(r"\1", source), strict=False)
    return None


def several(value: Any) -> list[Any]:
    """A value as a list. JSON-LD writes a list of one as the value itself."""
    return value if isinstance(value, list) else [] if value is None else [value]


def nodes(value: Any) -> list[Node]:
    return [each for each in several(value) if isinstance(each, dict)]


def strings(value: Any) -> Iterator[str]:
    """Each value's text, where it is given bare or as a node."""
    for each in several(value):
        if isinstance(each, dict):
            each = next((each[key] for key in _TEXT_KEYS if key in each), None)
        if isinstance(each, str):
            yield each


def schema_pictures(document: Any) -> Iterator[tuple[str, Context]]:
    """Each reference to a picture, with what is stated about it."""
    pending = nodes(document)[::-1]
    while pending:
        node = pending.pop()
        if _is_picture(node):
            if reference := next(strings(node.get("contentUrl") or node.get("url")), ""):
                yield reference, _stated(node)
            node = {key: value for key, value in node.items() if not key.startswith("thumbnail")}
        for key, value in reversed(node.items()):
            if key not in _PICTURE_KEYS:
                pending += nodes(value)[::-1]
                continue
            pending += [each | {"@type": "ImageObject"} for each in reversed(nodes(value))]
            # The image of a photograph is that photograph. That of an article only illustrates it.
            is_the_work = key == "image" and _PICTORIAL_WORKS & {*strings(node.get("@type"))}
            stated = _stated(node) if is_the_work else Context()
            yield from ((each, stated) for each in several(value) if isinstance(each, str))


def schema_license(document: Any) -> str:
    """The licence of the work that the page is about."""
    return next(filter(None, map(_license, _works(document))), "")


def schema_date(document: Any) -> str:
    """When the work that the page is about was made or published."""
    return next(filter(None, map(_date, _works(document))), "")


def _works(document: Any) -> list[Node]:
    tops = (node for top in nodes(document) for node in nodes(top.get("@graph", top)))
    return [node for node in tops if not _is_picture(node)]


def _date(node: Node) -> str:
    stated = (each for key in _DATE_KEYS for each in strings(node.get(key)))
    return next(filter(None, map(dates.parse, stated)), "")


def _is_picture(node: Node) -> bool:
    return any(each.endswith("ImageObject") for each in strings(node.get("@type")))


def _license(node: Node) -> str:
    return spdx(str(node.get("license", ""))[:1000])


def _stated(node: Node) -> Context:
    def text(*keys: str) -> str:
        values = (each for key in keys for each in strings(node.get(key)))
        return plain(next((each for each in values if "://" not in each), ""))

    return Context(
        title=text("name"),
        caption=text("caption", "description"),
        license=_license(node),
        date=_date(node),
        creator=text("creator", "author", "creditText", "copyrightHolder"),
    )
