"""The addresses of pages that carry a query."""

from dataclasses import fields
from typing import Any

from flask import url_for

from saltic.webui.arguments import SearchParameters

_DEFAULTS = {field.name: field.default for field in fields(SearchParameters)}


def address(endpoint: str, asked: SearchParameters | None = None, **changes: Any) -> str:
    """The URL of a page for a search with some changes."""
    return url_for(endpoint, **parameters(asked, **changes))


def parameters(asked: SearchParameters | None, **changes: Any) -> dict[str, Any]:
    """The query string of a search with some changes. Default values are left out."""
    given = {name: getattr(asked, name) for name in _DEFAULTS if asked} | changes
    return {
        name: int(value) if value is True else value
        for name, value in given.items()
        if value != _DEFAULTS.get(name)
    }
