"""The pictures and links that JSON and JavaScript spell out in their string literals.

No script is run. A tolerant scanner follows the brackets and keys that JSON and JavaScript's object
literals have in common, so a gallery's list is read the same way in either.
"""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from saltic import dates
from saltic.crawler.extraction.literals import TOKEN, is_picture, is_whole, value_of
from saltic.crawler.extraction.markup import plain
from saltic.crawler.extraction.renditions import (
    WIX_MEDIA,
    differ_only_in_size,
    named_size_px,
    size_rank,
    without_size_words,
)
from saltic.crawler.extraction.sizes import Candidate
from saltic.crawler.extraction.srcset import parse_srcset
from saltic.crawler.extraction.urls import (
    IMAGE_SUFFIXES,
    is_data,
    names_other_file,
    resolve,
    suffix,
)
from saltic.records import Context

_MAY_NAME_FILES = re.compile(
    rf"\.(?:{'|'.join(sorted(IMAGE_SUFFIXES))})\b|<img|\\u003cimg|manifest|info\.json|tileSources"
    r"|(?:format|fm)=|(?:image|photo|thumbnail)_?(?:url|src)?['\"]?:|\"next\w*\":",
    re.IGNORECASE,
)
_IIIF_KEY = re.compile(r"manifest(?:id|uri|url)?|loadedmanifest|iiifmanifestid|tilesources")
_PICTURE_KEY = re.compile(r"(?:image|photo|thumbnail)_?(?:url|src)?")
_SIZES_KEYS = ("sizes", "formats", "renditions", "variants", "versions")
_NEXT_KEY = re.compile(r"(?:next_?(?:page)?|(?:load_?)?more|older)_?(?:url|link|href)?")
_LINK_KEY = re.compile(r"(?:page_?)?(?:url|href|link)|permalink")
_ABSOLUTE = ("http", "/")
_HTML = re.compile(r"<(?:img|a\s)")
_FOLDER = re.compile(r"""(["'`])(?P<path>[\w:./-]{1,200}/)(?:\1\s*\+|\$\{)""")
_WIX_FILE = re.compile(r"\w+~mv2\w*\.\w+")
_TEXT_KEYS = {
    **dict.fromkeys(("alt", "alt_text", "alttext"), "alt"),
    **dict.fromkeys(("title", "name", "label"), "title"),
    **dict.fromkeys(("caption", "description", "subhtml"), "caption"),
    **dict.fromkeys(("credit", "photographer", "creator"), "creator"),
    **dict.fromkeys(("date", "taken", "datetaken", "date_taken"), "date"),
}
_SIDE_KEYS = ("width", "height", "w", "h")
# The words of a key that say nothing of which picture it names. Long numbers are sizes.
_GENERIC_WORDS = re.compile(r"src|url|href|source|file|path|image|img|size|\dx|\d{3,}|[\W_]")
_MAX_FOLDERS = 3
_MAX_NESTING = 2  # JSON inside a string of JSON inside a script, as Next.js writes it


@dataclass(slots=True)
class Listed:
    """One picture in a script's data: its sizes, and the text that stands beside them."""

    candidates: list[Candidate]
    texts: dict[str, str] = field(default_factory=dict)

    @property
    def context(self) -> Context:
        text = self.texts.get
        return Context(
            alt=text("alt"),
            title=text("title", ""),
            caption=text("caption", ""),
            creator=text("creator", ""),
            date=dates.parse(text("date", "")),
        )


@dataclass(slots=True)
class Script:
    """What one script or JSON text names."""

    pictures: list[Listed] = field(default_factory=list)
    manifests: list[str] = field(default_factory=list)
    fragments: list[tuple[str, bool]] = field(default_factory=list)
    """Strings of HTML with images or links, and whether each is whole or goes on after a `+`."""
    pages: list[str] = field(default_factory=list)
    """What its pictures link to."""
    next_urls: list[str] = field(default_factory=list)
    """Where a paged list goes on."""


def read_script(source: str, base: str) -> Script:
    """Read a script or a JSON text. Relative references are resolved against `base`."""
    script = Script()
    if _MAY_NAME_FILES.search(source):
        _Scanner(script, base, nesting=0).scan(source)
    for picture in script.pictures:
        # A size that is stated must not outrank a better file whose size is not.
        best = max(picture.candidates, key=lambda each: each.weight)
        if not best.size_px and any(each.weight < best.weight for each in picture.candidates):
            picture.candidates.append(replace(best, full=True))
    return script


@dataclass(slots=True)
class _Brackets:
    """An object or array that is still open."""

    key: str
    first_picture: int
    """How many pictures had been listed when it opened."""
    files: list[tuple[str, list[Candidate]]] = field(default_factory=list)
    """The files named directly inside it, each with its key."""
    addresses: list[tuple[str, str]] = field(default_factory=list)
    """The other URLs, with their keys. Beside a picture, they may be its sizes or its page."""
    texts: dict[str, str] = field(default_factory=dict)
    side_px: int = 0


class _Scanner:
    def __init__(self, script: Script, base: str, nesting: int) -> None:
        self._script = script
        self._base = base
        self._nesting = nesting
        self._folders: list[str] = []
        self._open = [_Brackets("", len(script.pictures))]

    def scan(self, source: str) -> None:
        folders = dict.fromkeys(found["path"] for found in _FOLDER.finditer(source))
        self._folders = list(folders)[:_MAX_FOLDERS]
        key = ""
        for token in TOKEN.finditer(source):
            if token["colon"] or token["after"] == ":":
                name = token["word"] or value_of(token["string"])
                if "." not in name:  # else it is the first branch of `a ? "x.jpg" : "y.jpg"`
                    key = name.lower()
                    continue
            if token["string"]:
                self._string(key, value_of(token["string"]), is_whole(token))
            elif token["word"]:
                self._note_side(key, token["word"])
            elif token["bracket"] in ("{", "["):
                self._open.append(_Brackets(key, len(self._script.pictures)))
            elif token["bracket"] and len(self._open) > 1:
                self._close()
            key = ""
        while self._open:
            self._close()

    def _string(self, key: str, value: str, is_whole: bool) -> None:
        brackets = self._open[-1]
        if _HTML.search(value):
            self._script.fragments.append((value, is_whole))
        if not is_whole or "<img" in value:
            return
        if key in _TEXT_KEYS and (" " in value or "/" not in value or "." not in value):
            brackets.texts.setdefault(_TEXT_KEYS[key], plain(value))
        elif key in _SIDE_KEYS:
            self._note_side(key, value)
        elif '":' in value or value.startswith('["'):
            if self._nesting < _MAX_NESTING:
                _Scanner(self._script, self._base, self._nesting + 1).scan(value)
        elif key.endswith("srcset"):
            sizes = [
                Candidate(url, each.width_px, weight=each.density)
                for each in parse_srcset(value)
                if (url := resolve(self._base, each.url)) and not is_data(url)
            ]
            brackets.files += [("src", sizes)] if sizes else []
        elif ("." in value or "/" in value or value[:1] == "?") and (
            url := resolve(self._base, value)
        ):
            self._reference(key, value, url)

    def _reference(self, key: str, value: str, url: str) -> None:
        brackets = self._open[-1]
        is_served = _PICTURE_KEY.fullmatch(key) and value.startswith(_ABSOLUTE)
        if is_picture(value, url) or (is_served and not suffix(url) and not url.endswith("/")):
            if files := self._files(key, value, url):
                brackets.files.append((key, files))
        elif value.endswith("info.json") or _IIIF_KEY.fullmatch(key or brackets.key):
            self._script.manifests.append(url)
        elif _NEXT_KEY.fullmatch(brackets.key if _LINK_KEY.fullmatch(key) else key):
            self._script.next_urls += [] if " " in value else [url]
        elif key and value.startswith(_ABSOLUTE):
            brackets.addresses.append((key, url))

    def _files(self, key: str, value: str, url: str) -> list[Candidate]:
        """The files that a reference may mean. A bare name may get its folder from the script."""
        if "/" in value:
            urls = [url]
        elif _WIX_FILE.fullmatch(value):
            urls = [WIX_MEDIA + value]
        else:
            urls = [resolve(self._base, folder + value) for folder in self._folders]
            urls += [] if urls or "name" in key else [url]
        rank = size_rank(key)
        return [
            Candidate(each, named_size_px(each), weight=rank or size_rank(each) or 1)
            for each in filter(None, urls)
        ]

    def _note_side(self, key: str, value: str) -> None:
        if key in _SIDE_KEYS and value.isdecimal() and len(value) < 7:
            self._open[-1].side_px = max(self._open[-1].side_px, int(value))

    def _close(self) -> None:
        closed, pictures = self._open.pop(), self._script.pictures
        for key, url in closed.addresses if closed.files else ():
            if _LINK_KEY.fullmatch(key):
                self._script.pages.append(url)
            elif (rank := size_rank(key)) and not (_subject(key) or names_other_file(url)):
                closed.files.append((key, [Candidate(url, weight=rank)]))
        found = _as_pictures(closed)
        if len(found) == 1 and self._open and (rank := size_rank(closed.key)):
            # One size among its siblings, as in {"large": {"url": ..., "width": ...}}.
            sizes = [replace(each, weight=rank) for each in found[0]]
            self._open[-1].files.append((closed.key, sizes))
            return
        if len(found) == 1 and self._open and closed.key in _SIZES_KEYS:
            # The sizes made from the file that the enclosing object names, which outranks them.
            sizes = [replace(each, weight=each.weight * 0.9) for each in found[0]]
            self._open[-1].files.append(("medium", sizes))
            return
        pictures += map(Listed, found)
        if len(pictures) == closed.first_picture + 1:  # so the text is about this picture alone
            pictures[-1].texts = closed.texts | pictures[-1].texts


def _as_pictures(brackets: _Brackets) -> list[list[Candidate]]:
    """Sort the files of one object or array into pictures, each with all its sizes."""
    sized: dict[str, list[Candidate]] = {}
    for key, files in brackets.files:
        if size_rank(key):
            sized.setdefault(_subject(key), []).extend(files)
    pictures = list(sized.values())
    for key, files in (each for each in brackets.files if not size_rank(each[0])):
        if key and _subject(key) in sized:
            sized[_subject(key)] += files
        elif pictures and differ_only_in_size(pictures[-1][-1].url, files[0].url):
            pictures[-1] += files
        else:
            pictures.append(files)
    if len(pictures) == 1 and brackets.side_px:
        best = max(pictures[0], key=lambda each: each.weight)
        if not best.size_px:
            pictures[0][pictures[0].index(best)] = replace(best, size_px=brackets.side_px)
    return pictures


@lru_cache(256)
def _subject(key: str) -> str:
    """Which of an object's pictures a key is about: "back" for `back_large`, "" for `thumb_url`."""
    return _GENERIC_WORDS.sub("", without_size_words(key))
