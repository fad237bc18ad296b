"""What each field's filter matches."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from urllib.parse import unquote

import numpy as np

from saltic.index import analysis
from saltic.index.search_index.pictures import SHAPES
from saltic.index.search_index.shards import Array, Mask
from saltic.index.search_index.tables import ALT_STATES
from saltic.index.search_index.text_query import AnyOf, Field
from saltic.lazy_imports import import_lock
from saltic.records import COLORS, FLAWS
from saltic.search import quality, ranges, relatives, sets, text_queries
from saltic.search.fields import ID_PREFIX, OPT_OUT_USES, STATES, refusal
from saltic.search.query import Filter
from saltic.search.scope import Match, Scope, log_odds

_OTHER_SPELLINGS = {"grey": "gray", "jpg": "jpeg", "tif": "tiff", "heif": "heic"}
_SITE = re.compile(
    r"(?:https?://)?(?:www\.)?"
    r"\[?(?P<host>[\da-f]*:[\da-f]*:[\da-f:.]*|[^/\]]+?)\]?"  # IPv6 first, for its colons
    r"(?::(?P<port>\d{1,5}))?(?P<path>/.*)?"
)


class _BadChoice(ValueError):
    pass


def matching(scope: Scope, node: Filter, *, include_pending: bool, copies: bool = False) -> Match:
    """Return what a filter matches.

    With `include_pending`, pictures that the relevant annotators have yet to see match too. A
    negated filter is evaluated that way, so that those pictures do not pass it. With
    `copies`, each copy is a result by itself.
    """
    if node.field == "is" and (flaw := node.value.strip().lower()) in FLAWS:
        return quality.matching(scope, flaw, include_pending=include_pending, copies=copies)
    try:
        return _matching(scope, node.field, node.value.strip(), include_pending)
    except ValueError as error:
        choices = str(error) if isinstance(error, _BadChoice) else ""
        raise refusal(node.field, node.value, choices) from None


def with_id(scope: Scope, prefix: str) -> Array:
    """The rows of the visible images whose id starts with at least six hexadecimal digits."""
    if not ID_PREFIX.fullmatch(prefix.lower()):
        return np.zeros(0, int)
    rows = scope.snapshot.pictures.starting_with(prefix.lower())
    return rows[scope.images[rows]]


def _matching(scope: Scope, field: str, value: str, include_pending: bool) -> Match:
    match field:
        case _ if not value:
            raise ValueError(value)
        case "label":
            return _label(scope, value, include_pending)
        case "color":
            return _color(scope, _choice(value, COLORS), include_pending)
        case "set":
            return sets.matching(scope, value)
        case "is" if value.lower() == "duplicate":
            return relatives.duplicates(scope, include_pending=include_pending)
        case "text":
            return scope.with_text(text_queries.phrase(value))
        case "ocr":
            return _printed(scope, value, include_pending)
        case "url" | "page":
            return scope.on_sightings(_address(scope, Field(field), value))
        case "site":
            return scope.on_sightings(_site(scope, value.lower()))
        case "alt" | "license" | "page-license" | "opt-out" | "is" | "embedded-bytes":
            return scope.on_sightings(_sightings(scope, field, value.lower()))
    return Match(_images(scope, field, value.lower()))


def _images(scope: Scope, field: str, value: str) -> Mask:
    snapshot, pictures = scope.snapshot, scope.snapshot.pictures
    match field:
        case "id" if ID_PREFIX.fullmatch(value):
            return snapshot.mask(with_id(scope, value))
        case "format":
            with import_lock:
                from saltic.imaging import FORMATS

            name = _choice(value.lstrip("."), FORMATS)
            return np.equal(pictures.image("format"), snapshot.names.code(name))
        case "shape":
            return np.equal(pictures.shape, SHAPES.index(_choice(value, SHAPES)))
        case "width" | "height":
            return ranges.comparison(value, ranges.number).holds(pictures.image(field))
        case "bytes":
            return ranges.comparison(value, ranges.size).holds(pictures.image("bytes"))
        case "year":
            return ranges.comparison(value, ranges.years).holds(pictures.year)
        case "first-seen":
            return ranges.comparison(value, ranges.days).holds(pictures.first_day)
        case "last-seen":
            return ranges.comparison(value, ranges.days).holds(pictures.last_day)
        case "taken":
            first, last = pictures.image("taken"), pictures.image("taken_until")
            days = ranges.comparison(value, ranges.days)
            return (first > 0) & (first <= days.high) & (last >= days.low)
    raise ValueError(value)


def _sightings(scope: Scope, field: str, value: str) -> Mask:
    column = scope.snapshot.pictures.sighting
    match field:
        case "alt":
            state = ALT_STATES.index(_choice(value, ALT_STATES[1:]))
            has_text = column("alt") >= ALT_STATES.index("useless")
            return has_text if value == "present" else np.equal(column("alt"), state)
        case "license" | "page-license":
            wanted = re.sub(r"[\s_]+", "-", value)
            stated = _named(
                scope, column("license"), lambda name: _is_license(name.lower(), wanted)
            )
            if field == "page-license":
                return stated
            return np.where(column("license_is_own"), stated, wanted == "none")
        case "opt-out":
            return column(f"no_{_choice(value, OPT_OUT_USES)}")
        case "is":
            _choice(value, STATES)  # all but "gone" have been dealt with
            return column("vanished")
    sizes = column("embedded_bytes")
    return ranges.comparison(value, ranges.size).holds(sizes) & (sizes >= 0) & ~column("gone")


def _label(scope: Scope, value: str, include_pending: bool) -> Match:
    snapshot = scope.snapshot
    images = snapshot.mask(np.zeros(0, int))
    evidence = np.full(len(images), -np.inf, np.float32)
    for code in map(snapshot.names.code, scope.label_names.meant(value)):
        rows = snapshot.labels.rows(code)
        images[rows] = True
        np.maximum.at(evidence, rows, log_odds(snapshot.labels.column(code, "confidence")))
    if include_pending:
        images |= scope.unexamined(scope.label_names.able_to_give(value))
    images[scope.label_names.rejecting(value)] = False
    return Match(images, evidence=evidence)


def _printed(scope: Scope, words: str, include_pending: bool) -> Match:
    images = scope.with_text(text_queries.phrase(words, [Field.PRINTED])).images
    if include_pending:
        images |= scope.unexamined(scope.giving("text"))
    return Match(images, explain=lambda _: [f"it has “{words}” printed in it"])


def _color(scope: Scope, color: str, include_pending: bool) -> Match:
    images = scope.snapshot.mask(scope.snapshot.colors.rows(scope.snapshot.names.code(color)))
    if include_pending:
        images |= scope.unexamined(scope.giving("colors"))
    return Match(images)


def _address(scope: Scope, field: Field, *values: str) -> Mask:
    pictures = scope.snapshot.pictures
    sightings = np.zeros_like(scope.sightings)
    query = AnyOf([text_queries.address(value, [field]) for value in values])
    sightings[scope.places_with_text(query)] = True
    # The public could otherwise spell out a local path by trying one word after another.
    return sightings & ~pictures.sighting("local") if scope.public else sightings


def _named(scope: Scope, codes: Array, test: Callable[[str], bool]) -> Mask:
    """Flag the entries in a column of name codes whose name passes `test`."""
    return np.array([test(name) for name in scope.snapshot.names.listed]).take(codes)


def _site(scope: Scope, value: str) -> Mask:
    """Flag the sightings on a host, and on its port and under its path if the value has those.

    Removing `site:a.org/blog` must not take all of a.org.
    """
    if not (found := _SITE.fullmatch(value)):
        raise ValueError(value)
    column, host = scope.snapshot.pictures.sighting, _in_ascii(found["host"])
    sightings = _named(scope, column("site"), lambda name: _is_on(name, host))
    if found["port"]:
        sightings &= column("port") == int(found["port"])
    if (found["path"] or "").strip("/*"):
        sightings &= _under(scope, sightings, host, found["path"])
    return sightings


def _in_ascii(host: str) -> str:
    """Encode a host name as browsers and the crawler do. Python's own codec turns ß into ss."""
    if host.isascii():
        return host
    with import_lock:
        from ada_url import idna

    if not (encoded := idna.encode(host)):
        raise ValueError(host)
    return str(encoded.decode())


def _under(scope: Scope, among: Mask, host: str, path: str) -> Mask:
    """Flag the sightings whose page is under `path` on this host, at any port that `among` has."""
    ending = re.sub(r".*\*[^.]*", "", host)
    if not (ending and analysis.words(unquote(path))):
        raise ValueError(path)
    ports = np.flatnonzero(np.bincount(scope.snapshot.pictures.sighting("port")[among])).tolist()
    return _address(scope, Field.PAGE, *(f"{ending}:{port}{path}" for port in ("", *ports)))


def _is_on(name: str, host: str) -> bool:
    if "*" not in host:
        return name == host
    return bool(name) and (fnmatchcase(name, host) or name == host.removeprefix("*."))


def _is_license(name: str, wanted: str) -> bool:
    """Whether a licence is the wanted one, in any version. "cc-by" does not match "cc-by-nc"."""
    if wanted in ("any", "none"):
        return bool(name) == (wanted == "any")
    name, wanted = (each.removeprefix("licenseref-") for each in (name, wanted))
    if wanted == "cc":
        return name.startswith("cc")
    return name == wanted or (
        name.startswith(f"{wanted}-") and name[len(wanted) + 1 :][:1].isdigit()
    )


def _choice(value: str, choices: Iterable[str]) -> str:
    value = _OTHER_SPELLINGS.get(value.lower(), value.lower())
    if value not in choices:
        raise _BadChoice(", ".join(choices))
    return value
