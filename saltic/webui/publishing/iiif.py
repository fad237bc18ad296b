"""IIIF Presentation 3: a manifest for each picture and each set, and a collection of the sets.

There is no image service, so a viewer loads each picture whole, at the size that its page shows.
"""

import html
import math
from typing import Any, TypeAlias

import msgspec
from flask import Blueprint, Response, abort

from saltic import MAX_LIMIT, DublinCore, Hit, PictureSet
from saltic.webui.files import shows_original
from saltic.webui.publishing.common import (
    UNTITLED,
    image_url,
    link,
    page_url,
    requested_part,
    site_title,
)
from saltic.webui.site import site

Resource: TypeAlias = dict[str, Any]

CANVASES_PER_MANIFEST = MAX_LIMIT

_CONTEXT = "http://iiif.io/api/presentation/3/context.json"

blueprint = Blueprint("iiif", __name__, url_prefix="/iiif")


@blueprint.get("/collection")
def collection() -> Response:
    items = [_of_set(each) for each in site.view.sets()]
    whole = _resource("Collection", link(".collection"), site_title())
    return _response(whole | _described(summary=_values(site.access.about)), items)


@blueprint.get("/pictures/<id>/manifest")
def picture_manifest(id: str) -> Response:
    hit = site.view.details(id).hit
    canvas = _canvas(hit)
    shared = {key: value for key, value in canvas.items() if key not in ("width", "height")}
    own = {"type": "Manifest", "id": link(".picture_manifest", id=hit.id)}
    return _response(shared | own, [canvas])


@blueprint.get("/sets/<path:name>/manifest")
def set_manifest(name: str) -> Response:
    """A set's pictures in its order or, if those are too many, a collection of its parts."""
    found, part = site.view.set(name), requested_part()
    if part > _parts(found):
        abort(404)
    resource = _of_set(found, part) | _described(
        summary=_values(found.description), thumbnail=found.cover and _thumbnail(found.cover)
    )
    if resource["type"] == "Collection":
        return _response(resource, [_of_set(found, each + 1) for each in range(_parts(found))])
    offset = max(part - 1, 0) * CANVASES_PER_MANIFEST
    hits = site.view.search(found.query, offset=offset, limit=CANVASES_PER_MANIFEST, facet_limit=0)
    return _response(resource, [_canvas(hit) for hit in hits])


def _parts(found: PictureSet) -> int:
    return math.ceil(found.count / CANVASES_PER_MANIFEST)


def _of_set(found: PictureSet, part: int = 0) -> Resource:
    """A reference to a set, or to one of its parts, counted from 1."""
    url = link(".set_manifest", name=found.name, part=part or None)
    if part:
        return _resource("Manifest", url, f"{found.name}, part {part}")
    return _resource("Collection" if _parts(found) > 1 else "Manifest", url, found.name)


def _canvas(hit: Hit) -> Resource:
    about, image = DublinCore.of(hit), hit.image
    url = f"{link('.picture_manifest', id=hit.id).removesuffix('/manifest')}/canvas"
    size = {"width": image.width, "height": image.height}
    body: Resource = {"id": image_url(hit), "type": "Image"}
    # A viewer stretches a preview over the canvas, so it need not know the preview's size.
    body |= (
        {"format": about.media_type, **size} if shows_original(image) else {"format": "image/jpeg"}
    )
    painting = {
        "id": f"{url}/painting",
        "type": "Annotation",
        "motivation": "painting",
        "body": body,
        "target": url,
    }
    fields = {
        "Title": [about.title],
        "Creator": [about.creator],
        "Date": [about.date],
        "Rights": [about.rights],
        "Description": [about.description],
        "Subject": list(about.subjects),
        "Source": list(about.sources),
    }
    label = about.title or UNTITLED
    return _resource("Canvas", url, label) | _described(
        **size,
        summary=_values(about.description),
        metadata=[_entry(name, *texts) for name, texts in fields.items() if any(texts)],
        rights=about.rights_url,
        requiredStatement=about.rights and _entry("Rights", about.rights),
        thumbnail=_thumbnail(hit.id),
        homepage=[_resource("Text", page_url(hit.id), label) | {"format": "text/html"}],
        items=[{"id": f"{url}/page", "type": "AnnotationPage", "items": [painting]}],
    )


def _resource(kind: str, url: str, label: str) -> Resource:
    return {"id": url, "type": kind, "label": {"none": [label]}}


def _described(**properties: Any) -> Resource:
    return {name: value for name, value in properties.items() if value}


def _thumbnail(id_: str) -> list[Resource]:
    return [{"id": link("files.thumbnail", id=id_), "type": "Image", "format": "image/jpeg"}]


def _entry(label: str, *texts: str) -> Resource:
    return {"label": {"en": [label]}, "value": _values(*texts)}


def _values(*texts: str) -> Resource | None:
    """A language map. Viewers take these values for HTML, so any with a tag in it is escaped."""
    safe = [f"<span>{html.escape(text)}</span>" if "<" in text else text for text in texts if text]
    return {"none": safe} if safe else None


def _response(resource: Resource, items: list[Resource]) -> Response:
    body = msgspec.json.encode({"@context": _CONTEXT, **resource, "items": items})
    content_type = f'application/ld+json;profile="{_CONTEXT}"'
    return Response(body, content_type=content_type, headers={"Access-Control-Allow-Origin": "*"})
