"""Find the pictures and links in a document's bytes, with no network and no database."""

from saltic.crawler.extraction.documents import extract
from saltic.crawler.extraction.found import Document, Kind, Link, Picture
from saltic.crawler.extraction.sizes import DEFAULT_MAX_SIZE_PX

__all__ = ["DEFAULT_MAX_SIZE_PX", "Document", "Kind", "Link", "Picture", "extract"]
