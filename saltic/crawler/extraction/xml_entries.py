"""Reading the entries of sitemaps and feeds, which are often cut off or badly escaped."""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import TypeAlias

from lxml import etree
from w3lib.encoding import html_to_unicode, read_bom

XmlElement: TypeAlias = etree._Element

# An ampersand that begins none of XML's own references, outside CDATA.
_RAW_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x\w{1,6});)", re.DOTALL
)
_CHARACTER = re.compile(rb"&#(?:(\d{1,7})|x([0-9a-fA-F]{1,6}));")
_SURROGATES = range(0xD800, 0xE000)


def entries(body: bytes, *names: str) -> Iterator[XmlElement]:
    """Yield the elements with these names, in any namespace, as far as they can be made out."""
    encoding, _ = read_bom(body)
    if encoding:  # the patterns need ASCII to be ASCII
        body, encoding = html_to_unicode("", body)[1].encode(), "utf-8"
    # After one raw "&", libxml2's recovery drops every later "&amp;" too, which changes URLs.
    escaped = _RAW_AMPERSAND.sub(lambda found: found[1] or b"&amp;", body.lstrip())
    parsed = etree.iterparse(
        BytesIO(_CHARACTER.sub(_unless_surrogate, escaped)),
        tag=[f"{{*}}{name}" for name in names],
        encoding=encoding,
        recover=True,
        resolve_entities=False,
    )
    with suppress(etree.XMLSyntaxError):
        for _, entry in parsed:
            yield entry
            entry.clear()


def local_name(element: XmlElement) -> str:
    """An element's name without its namespace or prefix."""
    return re.split("[}:]", str(element.tag))[-1]


def _unless_surrogate(reference: re.Match[bytes]) -> bytes:
    """Some programs write an emoji as two halves, of which libxml2 would make invalid UTF-8."""
    number = int(reference[1]) if reference[1] else int(reference[2], 16)
    return b"" if number in _SURROGATES else reference[0]
