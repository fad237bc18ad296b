"""Find the pictures and links in a document's bytes, with no network and no database."""

from saltic.crawler.extraction.found import Document, Kind, Link, Picture

__all__ = ["DEFAULT_MAX_SIZE_PX", "Document", "Kind", "Link", "Picture", "extract"]

DEFAULT_MAX_SIZE_PX = 2500


def extract(
    body: bytes, url: str, content_type: str = "", *, max_size_px: int = DEFAULT_MAX_SIZE_PX
) -> Document | None:
    """Read a page, style sheet, sitemap or IIIF manifest; None if `body` is none of these."""
    raise NotImplementedError
