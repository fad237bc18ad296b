"""What the formats share: the site's name, its list of records, absolute URLs, and XML."""

import re
from dataclasses import dataclass
from typing import Any

from flask import Response, request, url_for
from lxml import etree
from lxml.builder import ElementMaker

from saltic import Hit, PublishedRecords
from saltic.webui.arguments import Count, from_query
from saltic.webui.files import shown_url
from saltic.webui.site import per_snapshot, site

UNTITLED = "Untitled picture"

_NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class _PartQuery:
    part: Count = 0


def requested_part() -> int:
    """Which part of a long list is asked for, counted from 1, or 0 for the list itself."""
    return from_query(_PartQuery).part


def site_title() -> str:
    return site.access.title or "Saltic"


@per_snapshot
def records() -> PublishedRecords:
    # Harvesters know a site by its address, and must hear of what a new `--only` withdraws.
    return site.view.records(site.access.url.rstrip("/") or site.access.only or "")


def absolute(path: str) -> str:
    """The address that the outside world uses for a path from `url_for`."""
    root = site.access.url or request.url_root
    return root.rstrip("/") + path.removeprefix(request.script_root)


def link(endpoint: str, **values: Any) -> str:
    return absolute(url_for(endpoint, **values))


def page_url(id_: str) -> str:
    return link("picture.show", id=id_)


def image_url(hit: Hit) -> str:
    return absolute(shown_url(hit.image))


def xml_text(text: str) -> str:
    """Text from pages and files may hold control characters, which XML has no way to write."""
    return _NOT_IN_XML.sub("\ufffd", text)


def elements(namespace: str, **prefixes: str) -> Any:
    """A factory for the elements of one namespace, as in `E.title("text")`."""
    declared: Any = prefixes or {None: namespace}
    return ElementMaker(namespace=namespace, nsmap=declared)


def xml_response(root: etree._Element) -> Response:
    body = etree.tostring(root, encoding="UTF-8", xml_declaration=True)
    return Response(body, mimetype="text/xml")
