"""What URLs reveal about the sizes of one picture."""

# ruff: noqa: SIM905

import re
from urllib.parse import unquote

from saltic.crawler.extraction.urls import IMAGE_SUFFIXES, file_name, is_data, resolve, suffix

IIIF_IMAGE = re.compile(
    r"/(?P<region>full|square|(?:pct:)?[\d.]+,[\d.,]+)/(?P<size>full|max|pct:[\d.]+|\^?!?\d*,\d*)"
    r"/!?\d+/(?:default|native|color|gray|bitonal)\.\w+$"
)
"""The end of a request to the IIIF Image API."""

WIX_MEDIA = "https://static.wixstatic.com/media/"

# What Wix and Fandom add to an original's URL to have it scaled or cropped.
_INSTRUCTIONS = re.compile(
    r"(?<=\w)/v1/(?:fill|fit|crop)/[a-z]_\d.*|(?<=/revision/latest)/(?:scale|smart|zoom|top)[^?]*"
)
_BLURRED = re.compile(r"[/,](?:e_)?blur[_:]\d|[?&]blur=[1-9]")
_PROXY = re.compile(r"/_(?:next|vercel)/image/?\?(?:[^&]*&)*?url=([^&]+)")
_CDN_PREFIX = re.compile(r"(?<=//)i\d\.wp\.com/|cdn-cgi/image/[^/]+/")

_NO_INCHES = r"(?![12]?\dx\d\d?(?!\d))"  # 8x10 and 24x36 are prints, each with its own picture

# For each platform: a mark of its URLs, and the parts of them that only choose a size.
_PLATFORMS = [
    (re.compile(mark), re.compile(sizing))
    for mark, sizing in (
        (
            r"/wp-content/uploads/|\.files\.wordpress\.com/",
            rf"-(?:{_NO_INCHES}\d+x\d+|scaled)(?=\.\w+)|\?.*",
        ),
        (  # MediaWiki, where a book's later pages are pictures of their own
            r"/thumb/\w/\w\w/[^/]+/[^/]*\dpx-",
            r"/thumb(?=/\w/\w\w/)|/(?!(?:\w+-)?page(?!1-)\d)[^/]+$|-\d+px-[^/]+$",
        ),
        (
            r"cdn\.shopify\.com/|/cdn/shop/",
            rf"_(?:{_NO_INCHES}\d+x\d*|x\d+|small|medium|large|grande|master)"
            r"(?:_crop_\w+)?(?:@\dx)?(?=\.)|\?.*",
        ),
        (r"/styles/\w+/public/|/sites/[^/]+/files/", r"styles/\w+/public/|\?itok=.*"),  # Drupal
        (  # Omeka
            r"/files/(?:original|fullsize|large|medium|square|(?:square_)?thumbnails)/\w{32,}\.",
            r"(?<=/files/)\w+/|\.\w+$",
        ),
        (r"\.staticflickr\.com/", r"_[0-9a-f]{10}(?:_\w+)?\.\w+$"),
        (r"\.(?:bp\.blogspot|googleusercontent)\.com/", r"/[swh]\d+[-\w]*(?=/[^/]*$)|=[swh]\d.*"),
        (r"/revision/latest", r"\?.*"),  # Fandom
        (r"\.squarespace-cdn\.com/|\.imgix\.net/|images\.unsplash\.com/", r"\?.*"),
    )
]
_ANY_PLATFORM = re.compile("|".join(mark.pattern for mark, _ in _PLATFORMS))

# How image servers at large are told a size: /w_800,c_limit/ or /800x600/, and ?w=800&q=75.
_SIZING_FOLDER = re.compile(
    r"/(?:(?:[^/,]*+,){0,9}w_(\d{2,5})(?!\d)[^/]*+|" + _NO_INCHES + r"(\d{2,5})x(\d{2,5})\w?)(?=/)"
)
_SIZING_PARAMETER = re.compile(
    r"(?<=[?&])(?:(?:w|h|q|width|height|quality|resize|dpr)=\d|fit=)[^&]*&?"
)
_SIZE_CHOICE = re.compile(r"[?&](?:size|w|h|width|height|thumb|thumbnail)=[^&]*")
_BLOGGER_SIZE = re.compile(r"\.(?:blogspot|googleusercontent)\.com/.{0,400}?[/=][swh](\d{2,4})\b")
_SIZE_IN_QUERY = re.compile(r"[?&](?:w|width|resize|fit|format)=(\d{2,5})(?!\d)")
_SIZE_IN_NAME = re.compile(
    r"(?<![^\W_])(?:(\d{2,5})x(\d{2,5})|(\d{2,5})(?:px|w|x)|w(\d{3,4}))(?![^\W_])"
)
_SMALLEST_NAMED_PX = 32
"""Under this, numbers in a name are an aspect ratio, such as 16x10."""

_DIMENSIONS = re.compile(r"(?<![^\W_])(?:\d+x\d*|\d+(?:px|w|h)|[wh]\d{3,4})(?![^\W_])")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_SIZE_WORDS = frozenset(
    """thumb thumbs thumbnail tn th tb thm mini tiny small sm xs preview lqip low lo res lowres
    lores medium med md mid large lg xl xxl big huge full fullsize size hi high hires highres hd
    orig original master max scaled resized retina zoom web t s m l o jpg png""".split()
)
# Words for sizes, by how they compare with a file that has no such word, whose rank is 1.
_SIZE_RANKS = [
    (re.compile(rf"(?<![a-z])(?:{words})(?:_?(?:url|src|image|img|size))?(?![a-z])"), rank)
    for words, rank in (
        ("thumb(?:nail)?s?|tn|tiny|mini|small|preview|msrc|lowres", 0.25),
        ("medium|regular", 0.5),
        ("orig(?:inal)?s?|full|master|raw", 1.02),
        ("x*large|big|zoom|hires|highres", 1.01),
    )
]
_USUAL_WIDTHS = frozenset(
    """100 120 128 150 160 200 240 250 256 300 320 360 400 480 500 512 600 640 720 750 768 800 960
    1000 1024 1080 1200 1280 1400 1440 1500 1600 2048 2400 2560 3000 3200 3840 4000""".split()
)


def embedded_original(url: str) -> str:
    """The original's URL, where the URL of a scaled copy contains it (Next.js, Wix); else ""."""
    if is_data(url):
        return ""
    if proxy := _PROXY.search(url):
        return resolve(url, unquote(proxy[1]))
    original, found = _INSTRUCTIONS.subn("", url)
    return original if found else ""


def is_blurred(url: str) -> bool:
    """Whether a URL asks an image server for a blurred copy, to show while the picture loads."""
    return not is_data(url) and _BLURRED.search(url) is not None


def identity(url: str) -> str:
    """A key that all sizes of a picture share on well-known platforms; elsewhere, its address."""
    if is_data(url):
        return url
    url = _CDN_PREFIX.sub("", embedded_original(url) or url)
    if iiif := IIIF_IMAGE.search(url):
        region = "" if iiif["region"] in ("full", "square") else f"/{iiif['region']}"
        url = url[: iiif.start()] + region
    elif _ANY_PLATFORM.search(path := url.partition("?")[0]):  # a script's query names any file
        url = next(sizing for mark, sizing in _PLATFORMS if mark.search(path)).sub("", url)
    elif suffix(url) in IMAGE_SUFFIXES:
        url = _SIZING_PARAMETER.sub("", _SIZING_FOLDER.sub("", url)).rstrip("?&")
    return url.partition(":")[2]


def is_original(url: str, key: str) -> bool:
    """Whether `url`, whose `identity` is `key`, is the file that its other sizes are made from."""
    return url.partition(":")[2] == key or "/original/" in url


def named_size_px(url: str) -> int | None:
    """The longest side that a URL mentions, if it mentions one."""
    if is_data(url):
        return None
    if iiif := IIIF_IMAGE.search(url):
        sides = re.findall(r"\d{1,6}", iiif["size"]) if "," in iiif["size"] else []
    elif size := (
        _SIZE_IN_QUERY.search(url)
        or _SIZING_FOLDER.search(url)
        or _BLOGGER_SIZE.search(url)
        or _SIZE_IN_NAME.search(file_name(url))
    ):
        sides = [side for side in size.groups() if side]
    else:
        return None
    longest = max(map(int, sides), default=0)
    return longest if longest >= _SMALLEST_NAMED_PX else None


def same_picture(one: str, other: str) -> bool:
    """Whether two URLs that a page ties together, as a thumbnail and its link, are one picture.

    In doubt the answer is no: both are then fetched, and their pixels decide.
    """
    if is_data(one) or is_data(other):
        return False
    one, other = identity(one), identity(other)
    if subject := _subject(one):
        return subject == _subject(other)
    # Names such as "large.jpg" leave it to their folders to say which picture is meant.
    folders, other_folders = (set(key.split("/")[:-1]) - _SIZE_WORDS for key in (one, other))
    return not _subject(other) and (folders <= other_folders or other_folders <= folders)


def tell_sizes_apart(one: str, other: str) -> bool:
    """Whether two URLs differ in what they say of size, as `front/1.jpg` and `back/1.jpg` don't."""
    words = (_SIZE_WORDS.intersection(_WORD.findall(url.lower())) for url in (one, other))
    return (
        next(words) != next(words)
        or named_size_px(one) != named_size_px(other)
        or identity(one) == identity(other)
    )


def same_service(thumbnail: str, link: str) -> bool:
    """Whether a link asks the script or route behind a thumbnail for it in another size."""
    if is_data(thumbnail) or thumbnail == link or not file_name(link):
        return False
    if _SIZE_CHOICE.sub("", identity(thumbnail)) == _SIZE_CHOICE.sub("", identity(link)):
        return True
    (folder, _, name), (link_folder, _, link_name) = thumbnail.rpartition("/"), link.rpartition("/")
    return folder == link_folder and {name, link_name} <= _SIZE_WORDS


def size_rank(name: str) -> float | None:
    """A weight for the size that a key or a path names in words, such as "thumb" or "full"."""
    name = name.lower()
    return next((rank for words, rank in _SIZE_RANKS if words.search(name)), None)


def without_size_words(name: str) -> str:
    for words, _ in _SIZE_RANKS:
        name = words.sub("", name)
    return name


def seems_larger(url: str, other: str) -> bool:
    """Whether the words or numbers in two URLs of one picture say that the first is larger."""
    size_px, other_px = named_size_px(url), named_size_px(other)
    if size_px and other_px:
        return size_px > other_px
    rank, other_rank = (size_rank(each) or 1 for each in (url, other))
    return not size_px and (rank > other_rank or (rank >= 1 and bool(other_px)))


def differ_only_in_size(one: str, other: str) -> bool:
    """Whether two whole URLs are the same but for words of size. Nothing else need tie them."""
    if identity(one) == identity(other):
        return True
    # A name's first word is part of its subject: "big-ben.jpg" is no size of "ben.jpg".
    first_words = {"".join(_WORD.findall(file_name(url).lower())[:1]) for url in (one, other)}
    if size_rank(one) == size_rank(other) or len(first_words) > 1:
        return False
    words = ([w for w in _WORD.findall(url.lower()) if not size_rank(w)] for url in (one, other))
    return next(words) == next(words)


def _subject(key: str) -> list[str]:
    """The words of a file's name and query, less those that speak of size."""
    name = unquote(file_name(key)).lower()
    stem = name.rpartition(".")[0] or name
    words = [word for word in _WORD.findall(_DIMENSIONS.sub("", stem)) if word not in _SIZE_WORDS]
    if len(words) > 1 and words[-1] in _USUAL_WIDTHS and words[-2] not in ("img", "dsc"):
        words.pop()
    return words + re.findall(r"[?&](?:id|src|file|image|img|url)=([^&]*)", key)
