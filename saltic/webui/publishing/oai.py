"""OAI-PMH 2.0 with Dublin Core, by which library systems harvest a site."""

import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeAlias
from urllib.parse import quote, urlsplit

from flask import Blueprint, Response, request
from lxml import etree

from saltic import DublinCore, Hit, PublishedRecord, PublishedRecords
from saltic.webui.publishing.common import (
    elements,
    image_url,
    link,
    page_url,
    records,
    site_title,
    xml_response,
    xml_text,
)
from saltic.webui.publishing.oai_requests import (
    METADATA_PREFIX,
    TOKEN,
    Listing,
    ProtocolError,
    checked,
    datestamp,
)
from saltic.webui.site import per_snapshot, site

Element: TypeAlias = etree._Element
Arguments: TypeAlias = dict[str, str]

RECORDS_PER_PAGE = 100

_OAI_NAMESPACE = "http://www.openarchives.org/OAI/2.0/"
_OAI_DC_NAMESPACE = f"{_OAI_NAMESPACE}oai_dc/"
_OAI_DC_SCHEMA = f"{_OAI_NAMESPACE}oai_dc.xsd"
_DC_NAMESPACE = "http://purl.org/dc/elements/1.1/"
_SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"
_OAI = elements(_OAI_NAMESPACE)
_OAI_DC = elements(_OAI_DC_NAMESPACE, oai_dc=_OAI_DC_NAMESPACE, dc=_DC_NAMESPACE)
_DC = elements(_DC_NAMESPACE, dc=_DC_NAMESPACE)

blueprint = Blueprint("oai", __name__)


@blueprint.route("/oai", methods=["GET", "POST"])
def respond() -> Response:
    # Taken first, so that whatever this response misses is dated no earlier than it is.
    responded = datestamp(datetime.now(UTC))
    echoed = {name: xml_text(value) for name, value in request.values.items()}
    try:
        verb, arguments = checked(request.values)
        body = _OAI(verb, *_VERBS[verb](arguments))
    except ProtocolError as error:
        body = _OAI.error(xml_text(str(error)), code=error.code)
        if error.code in ("badVerb", "badArgument"):
            echoed = {}  # as the protocol demands
    schema = {_SCHEMA_LOCATION: f"{_OAI_NAMESPACE} {_OAI_NAMESPACE}OAI-PMH.xsd"}
    heading = _OAI.responseDate(responded), _OAI.request(link(".respond"), echoed)
    return xml_response(_OAI("OAI-PMH", schema, *heading, body))


def _identify(arguments: Arguments) -> list[Element]:
    earliest = records().earliest or datetime.now(UTC)
    about = site.access.about
    return [
        _OAI.repositoryName(xml_text(site_title())),
        _OAI.baseURL(link(".respond")),
        _OAI.protocolVersion("2.0"),
        _OAI.adminEmail(xml_text(site.access.admin_email or f"postmaster@{_host()}")),
        _OAI.earliestDatestamp(datestamp(earliest)),
        _OAI.deletedRecord("persistent"),
        _OAI.granularity("YYYY-MM-DDThh:mm:ssZ"),
        *([_OAI.description(_dublin_core(description=[about]))] if about else []),
    ]


def _list_metadata_formats(arguments: Arguments) -> list[Element]:
    if "identifier" in arguments:
        _find(arguments["identifier"])
    return [
        _OAI.metadataFormat(
            _OAI.metadataPrefix(METADATA_PREFIX),
            _OAI.schema(_OAI_DC_SCHEMA),
            _OAI.metadataNamespace(_OAI_DC_NAMESPACE),
        )
    ]


def _list_sets(arguments: Arguments) -> list[Element]:
    if TOKEN in arguments:
        raise ProtocolError("badResumptionToken", "the list of sets comes whole")
    if not (sets := site.view.sets()):
        raise ProtocolError("noSetHierarchy", "this site has no sets")
    listed = []
    for each in sets:
        listed.append(
            _OAI.set(_OAI.setSpec(_set_spec(each.name)), _OAI.setName(xml_text(each.name)))
        )
        if each.description:
            listed[-1].append(_OAI.setDescription(_dublin_core(description=[each.description])))
    return listed


def _page(
    arguments: Arguments, render: Callable[[PublishedRecords], Iterable[Element]]
) -> list[Element]:
    """One page of a list, ending in a token unless the list fits on one page."""
    wanted = Listing.of(arguments)
    matching = _matching(wanted.start, wanted.end, wanted.set_spec)
    cursor = bisect.bisect_right(matching, wanted.after_id, key=lambda each: each.id)
    page = matching[cursor : cursor + RECORDS_PER_PAGE]
    if not page:
        raise ProtocolError("noRecordsMatch", "no record matches")
    listed = [*render(page)]
    token = "" if page[-1] == matching[-1] else wanted.token_after(page[-1].id)
    if token or wanted.after_id:
        sizes = {"completeListSize": str(len(matching)), "cursor": str(cursor)}
        listed.append(_OAI.resumptionToken(token, sizes))
    return listed


@per_snapshot
def _matching(start: str, end: str, set_spec: str) -> PublishedRecords:
    dated = records().changed_when(lambda moment: start <= datestamp(moment) <= end)
    return dated.in_set(lambda name: _set_spec(name) == set_spec) if set_spec else dated


def _find(identifier: str) -> PublishedRecord:
    known = records()
    at = bisect.bisect_left(known, identifier, key=_identifier)
    if at == len(known) or _identifier(known[at]) != identifier:
        raise ProtocolError("idDoesNotExist", "no record has this identifier")
    return known[at]


def _header(record: PublishedRecord) -> Element:
    header: Element = _OAI.header(
        {"status": "deleted"} if record.deleted else {},
        _OAI.identifier(_identifier(record)),
        _OAI.datestamp(datestamp(record.changed)),
        *(_OAI.setSpec(_set_spec(name)) for name in record.sets),
    )
    return header


def _records(listed: Sequence[PublishedRecord]) -> Iterator[Element]:
    hits = site.view.hits(each.id for each in listed if not each.deleted)
    for record in listed:
        if hit := hits.get(record.id):
            yield _OAI.record(_header(record), _OAI.metadata(_description(hit)))
        else:  # it may have been withdrawn while this page was being made
            yield _OAI.record(_header(replace(record, deleted=True)))


def _description(hit: Hit) -> Element:
    about = DublinCore.of(hit)
    return _dublin_core(
        title=[about.title],
        creator=[about.creator],
        subject=[*about.subjects],
        description=[about.description],
        publisher=[site.access.title],
        date=[about.date],
        type=["Image", "StillImage"],
        format=[about.media_type],
        identifier=[page_url(hit.id), image_url(hit)],
        source=[*about.sources],
        relation=[link("iiif.picture_manifest", id=hit.id)],
        rights=[about.rights, about.rights_url],
    )


def _dublin_core(**fields: list[str]) -> Element:
    described: Element = _OAI_DC.dc({_SCHEMA_LOCATION: f"{_OAI_DC_NAMESPACE} {_OAI_DC_SCHEMA}"})
    for name, texts in fields.items():
        described.extend(_DC(name, xml_text(text)) for text in dict.fromkeys(texts) if text)
    return described


def _host() -> str:
    return urlsplit(site.access.url or request.url_root).hostname or ""


def _identifier(record: PublishedRecord) -> str:
    return f"oai:{_host()}:{record.id}"


def _set_spec(name: str) -> str:
    """A name in the few characters that the protocol allows: "Café views" is Caf~C3~A9_views."""
    escaped = quote(name, safe=" ").replace("~", "%7E").replace("_", "%5F")
    return escaped.replace("%", "~").replace(" ", "_")


_VERBS: dict[str, Callable[[Arguments], list[Element]]] = {
    "Identify": _identify,
    "ListMetadataFormats": _list_metadata_formats,
    "ListSets": _list_sets,
    "GetRecord": lambda arguments: [*_records([_find(arguments["identifier"])])],
    "ListIdentifiers": lambda arguments: _page(arguments, lambda page: map(_header, page)),
    "ListRecords": lambda arguments: _page(arguments, _records),
}
