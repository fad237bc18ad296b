"""What the views of one application share."""

from dataclasses import dataclass, field
from typing import cast

from flask import Flask, current_app
from werkzeug.local import LocalProxy

from saltic.collection import Collection
from saltic.search.searcher import Searcher
from saltic.webui.access import Access
from saltic.webui.background import Background
from saltic.webui.examples import Examples


@dataclass(frozen=True, slots=True)
class Site:
    collection: Collection
    access: Access
    searcher: Searcher
    """The collection as this site's audience may see it. Every read goes through it."""
    background: Background = field(default_factory=Background)
    examples: Examples = field(default_factory=Examples)


def site_of(app: Flask) -> Site:
    return cast(Site, app.extensions["saltic"])


site = cast(Site, LocalProxy(lambda: site_of(current_app)))
"""That of the request in hand."""
