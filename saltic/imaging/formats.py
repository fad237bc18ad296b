"""The formats that Saltic reads, and how each is told from its first bytes."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Format:
    """`in_browsers` is whether every current browser can show it."""

    media_type: str
    extension: str
    in_browsers: bool


FORMATS = {
    "jpeg": Format("image/jpeg", ".jpg", in_browsers=True),
    "png": Format("image/png", ".png", in_browsers=True),
    "gif": Format("image/gif", ".gif", in_browsers=True),
    "webp": Format("image/webp", ".webp", in_browsers=True),
    "avif": Format("image/avif", ".avif", in_browsers=True),
    "bmp": Format("image/bmp", ".bmp", in_browsers=True),
    "ico": Format("image/vnd.microsoft.icon", ".ico", in_browsers=True),
    "svg": Format("image/svg+xml", ".svg", in_browsers=True),
    "heic": Format("image/heic", ".heic", in_browsers=False),
    "tiff": Format("image/tiff", ".tif", in_browsers=False),
    "jxl": Format("image/jxl", ".jxl", in_browsers=False),
    "jp2": Format("image/jp2", ".jp2", in_browsers=False),
}

_SIGNATURES = re.compile(
    rb"""
      (?P<jpeg> \xff\xd8\xff )
    | (?P<png>  \x89PNG\r\n\x1a\n )
    | (?P<gif>  GIF8[79]a )
    | (?P<webp> RIFF .{4} WEBP )
    | (?P<avif> .{4} ftyp (?:.{4}){0,12}? avi[fs] )
    | (?P<heic> .{4} ftyp (?:.{4}){0,12}? he(?:i[cxms]|v[cx]) )
    | (?P<bmp>  BM .{12} [\x0c-\x7c] \0\0\0 )
    | (?P<ico>  \0\0\x01\0 [^\0] \0 )
    | (?P<tiff> II[*+]\0 | MM\0[*+] )
    | (?P<jxl>  \xff\x0a | \0\0\0\x0cJXL\x20 )
    | (?P<jp2>  \0\0\0\x0cjP\x20\x20 | \xff\x4f\xff\x51 )
    | (?P<svg>  (?:\xef\xbb\xbf)?
                (?> \s+ | <\?.*?\?> | <!--.*?--> | <!DOCTYPE \s+ svg [^>\[]* (?:\[.*?\]\s*)? > )*+
                <(?:\w+:)?svg[\s>/] )
    """,
    re.VERBOSE | re.DOTALL,
)


def sniff(data: bytes) -> str | None:
    """The key in `FORMATS` of the file that starts with `data`. Names and media types often lie."""
    match = _SIGNATURES.match(data)
    return match.lastgroup if match else None
