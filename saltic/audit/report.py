"""Writing an audit as CSV, as JSON, or as one HTML file that needs no other."""

import base64
import csv
import io
from functools import cache, partial
from importlib import resources
from urllib.parse import unquote

import jinja2
import msgspec

from saltic.audit.findings import WORDING, Audit
from saltic.errors import InputError, PictureError
from saltic.export.tables import inert
from saltic.file_sizes import file_size
from saltic.imaging import decode, encode
from saltic.index.files import Files
from saltic.plurals import counted

_COLUMNS = ("state", "kind", "url", "page_url", "detail", "advice", "image_id", "bytes_saved")
_THUMBNAIL_PX = 128
_THUMBNAIL_QUALITY = 70


def render(audit: Audit, format: str, files: Files) -> bytes:
    if format == "html":
        return _as_html(audit, files).encode()
    if format == "csv":
        return _as_csv(audit).encode()
    if format == "json":
        return msgspec.json.encode(audit)
    raise InputError(f"a report is html, csv or json, not {format!r}")


def _as_html(audit: Audit, files: Files) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(counted=counted, size=file_size, unquote=unquote)
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    thumbnail = cache(partial(_thumbnail, files))
    return environment.from_string(template).render(
        audit=audit, wording=WORDING, thumbnail=thumbnail
    )


def _as_csv(audit: Audit) -> str:
    """A row for each finding on each page. The byte order mark tells Excel that it is UTF-8."""
    file = io.StringIO()
    file.write("\ufeff")
    writer = csv.writer(file)
    writer.writerow(_COLUMNS)
    for state, findings in (("open", audit.findings + audit.dead_links), ("mended", audit.mended)):
        for each in findings:
            for page_url in each.pages:
                texts = (each.kind, each.url, page_url, each.detail, each.advice, each.image_id)
                writer.writerow((state, *map(inert, texts), each.bytes_saved))
    return file.getvalue()


def _thumbnail(files: Files, image_id: str) -> str:
    """A data URL of about 4 kB, or "" if the thumbnail is lost."""
    try:
        pixels = decode(files.read("thumbnails", image_id), _THUMBNAIL_PX)
    except (FileNotFoundError, PictureError):
        return ""
    data = encode(pixels, quality=_THUMBNAIL_QUALITY)
    return f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
