"""Recognising alt text, titles and captions that say nothing about their picture."""

import re
from typing import Literal, TypeAlias

Fault: TypeAlias = Literal["number", "identifier", "camera name", "file name", "generic", ""]

_SUFFIX = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|hei[cf]|jxl|jp2|svg|tiff?|bmp|ico|pdf"
    r"|dng|nef|cr[23]|arw|raf|orf|rw2|pef|srw|3fr)$",
    re.IGNORECASE,
)
# What uploading adds to a file's name: "-1", " (2)", "-scaled", "-300x200", "-e1598765432".
_ADDED = r"""
    (?: [-_ .]? (?: \(\d+\) | \d+x\d+ | e\d{10,}
      | (?: scaled|edit(?:ed)?|copy|min|rotated|crop(?:ped)?|resized?|web|small|large|final )
        (?:[-_ ]\d\d?)? ) ){0,4}
"""
_PATTERNS: dict[Fault, str] = {
    "number": r"\#?\d[\d\s._-]*?",
    "identifier": r"""
        \{?[\da-f]{8}(?:[-_ ]?[\da-f]{4}){3}[-_ ]?[\da-f]{12}\}?(?:[-_ ]\w{1,3}){0,3}  # a UUID
      | (?:[\da-f]{6}_)?(?=\D*\d)[\da-f]{16,}(?:~mv2)?  # a hash
      | \d{6,}(?:[_ ][\da-f]{6,}){1,2}[_ ][a-z]  # a file from Facebook or Flickr
    """,
    "camera name": r"""
        _?(?:img|dsc[fn]?|dcp|mg|pxl|pict|dji|gopr|sam|cimg|imgp|mvimg|fb[_ ]img
           |imag|kimg|hpim|sdc|wp(?=[_ ]\d{8})|received|scan)
        [-_ ]?e?\d{3}(?:[\d\s._-]|wa|hdr|mp|\.portrait|\.night)*?[a-z]?
      | (?:p[\da-c]|[lr][01]|g[hx])\d{6} | \d[a-z][\da-z][_a]\d{4}  # Leica, Ricoh, GoPro; Canon
      | (?:olympus|konica\ minolta)\ digital\ camera | sony\ dsc
      | (?:screen\ ?shot|whatsapp[- ]image)[-_ ]\d(?:[\d\s._-]|at|[ap]m)*?
      # In any language, a program's word for a picture before a date and a time to the second.
      | [^\W\d]+[-_ ]\d{2,4}[-.]\d\d[-.]\d{2,4},?[-_ ](?:\w{1,2}[-_ ])?\d\d?(?:[-._ ]\d\d){2}
    """,
    "generic": r"""
        (?:an?\ )?(?:image|img|photo(?:graph)?|pic(?:ture)?|graphic|thumbnail|untitled|unnamed
        |slide|placeholder|alt(?:\ text)?|null|undefined|bild|foto|imagen)[-_ ]?\d*
      | [-_.…*?\#]+
    """,
}
_FAULTS = {
    fault: re.compile(rf"(?:{pattern}){_ADDED}", re.IGNORECASE | re.VERBOSE)
    for fault, pattern in _PATTERNS.items()
}
_LONGEST_CHARS = 120  # none of these is longer, and the patterns need not meet a whole paragraph


def fault_of(text: str) -> Fault:
    """Why a text does not describe a picture, or "" if it may.

    >>> [fault_of(each) for each in ("IMG_2041.JPG", "10", "heron.jpg", "Photo", "A heron")]
    ['camera name', 'number', 'file name', 'generic', '']
    """
    if len(text) > _LONGEST_CHARS:
        return ""
    stem = without_extension(text.strip())
    found = (fault for fault, pattern in _FAULTS.items() if pattern.fullmatch(stem))
    return next(found, "file name" if stem != text.strip() else "")


def without_extension(text: str) -> str:
    """The text without an ending such as ".jpg", if it is the name of a picture's file."""
    return _SUFFIX.sub("", text)


def is_searchable(text: str) -> bool:
    """Whether a text has words to find its picture by. "heron.jpg" is poor alt text, yet it has."""
    return fault_of(text) not in ("number", "identifier", "camera name")
