"""The list of saved searches, and the Atom feed of each."""

from flask import Blueprint, Response, render_template, request

from saltic.webui.publishing.common import xml_text
from saltic.webui.site import site

blueprint = Blueprint("saved_searches", __name__, url_prefix="/saved")


@blueprint.get("")
def index() -> str:
    return render_template("saved.html", searches=site.collection.saved_searches.list())


@blueprint.get("/<number:number>/feed")
def feed(number: int) -> Response:
    saved = site.collection.saved_searches
    # A feed is read elsewhere, so its links are absolute. `url_for` supplies a proxy's path.
    origin = "/".join((site.access.url or request.host_url).split("/")[:3])
    text = render_template(
        "feed.xml",
        search=saved.get(number),
        matches=saved.new_matches(number),
        origin=origin,
        urn=f"urn:saltic:{site.collection.identity}:saved:{number}",
    )
    response = Response(xml_text(text), mimetype="application/atom+xml")
    response.add_etag()
    response.make_conditional(request)
    return response
