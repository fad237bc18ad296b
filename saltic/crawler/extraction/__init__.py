"""Find the pictures and links in a document's bytes, with no network and no database."""

from typing import TYPE_CHECKING

from saltic.crawler.extraction.results import Document, Kind, Link, Picture
from saltic.lazy_imports import import_lock

if TYPE_CHECKING:
    from saltic.crawler.extraction.documents import extract
else:

    def __getattr__(name):
        """Load `extract` on first use. Its parsers are slow to import, and only workers parse."""
        if name != "extract":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with import_lock:
            from saltic.crawler.extraction.documents import extract
        return extract


VERSION = 4
"""Raise this when `extract` finds more or better, so that crawls read unchanged pages again."""

__all__ = ["VERSION", "Document", "Kind", "Link", "Picture", "extract"]
