"""Reading the entries of sitemaps and feeds, which are often cut off or badly escaped."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import TypeAlias

from lxml import etree

XmlElement: TypeAlias = etree._Element

_CDATA = r"(<!\[CDATA\[.*?(?:\]\]>|\Z))"
_PREFIX = re.compile(rf"{_CDATA}|(?:(?<=<)|(?<=</))[\w-]++:(?=\w)", re.DOTALL)
_SPECIAL = re.compile(
    rf"{_CDATA}|&(?:(amp|lt|gt|quot|apos);|#(\d{{1,7}});|#x([0-9a-fA-F]{{1,6}});)?|<(?![\w/?!])",
    re.DOTALL,
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_ROOT_END = re.compile(r"</(?:\w+:)?(?:urlset|sitemapindex|rss|feed|rdf)\s*>", re.IGNORECASE)


def entries(text: str, *names: str) -> Iterator[XmlElement]:
    """Yield the elements with these names, in any namespace, as far as they can be made out."""
    text = _NOT_XML.sub("", text[: text.rfind(">") + 1].lstrip())  # half a URL is of no use
    text = _PREFIX.sub(r"\1", text)  # since a prefix is often left undeclared
    parsed = etree.iterparse(
        BytesIO(_SPECIAL.sub(_as_number, text).encode()),
        tag=[f"{{*}}{name}" for name in names],
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
    )
    with suppress(etree.XMLSyntaxError):
        for _, entry in parsed:
            yield entry
            entry.clear()


def is_cut_off(text: str) -> bool:
    """Whether a sitemap or feed ends before its root does."""
    is_lone_tag = text.rstrip().endswith("/>") and "</" not in text  # as an empty one may be
    return not (is_lone_tag or _ROOT_END.search(text))


def local_name(element: XmlElement) -> str:
    """An element's name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def _as_number(found: re.Match[str]) -> str:
    """Spell a special character by its number, whether it is escaped or raw.

    After any error, libxml2's recovery drops every later `&amp;`, which would change URLs. It keeps
    numbered references.
    """
    cdata, name, decimal, hexadecimal = found.groups()
    if cdata:
        return cdata
    if not (decimal or hexadecimal):
        return f"&#{ord(_NAMED.get(name, found[0]))};"
    # Some programs write an emoji as two halves, of which libxml2 would make invalid UTF-8.
    number = int(decimal) if decimal else int(hexadecimal, 16)
    return "" if number > sys.maxunicode or _NOT_XML.match(chr(number)) else found[0]
