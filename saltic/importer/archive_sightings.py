"""Giving each archived picture the text of the pages that show it, and telling when it is gone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple, TypeAlias

from saltic.index.catalog import capture_joins, captures, images, sightings
from saltic.index.catalog.captures import UNPLACED
from saltic.index.catalog.schema import Row, Transaction, batches
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.records import Context, DateSource, Progress, Sighting, Step

MAX_HOPS = 5
"""From a page to its picture, through redirects and imported style sheets."""

SHEET = "stylesheet"
"""The `element` of a page's mention of a style sheet."""

_BATCH = 500
_LISTED = ("sitemap", "feed", "iiif")  # named by another document than the page that they are on
_SAME_VISIT = timedelta(minutes=10)  # within which a page's rotating banners have not "gone"
_Leads: TypeAlias = Callable[[Transaction, Iterable[int]], list[tuple[int, int]]]


class _Version(NamedTuple):
    """One capture's mention of a picture."""

    captured: datetime
    context: Context
    private: bool


@retry_on_outage
def join(store: Store, progress: Progress) -> None:
    """Record the sightings of every URL that is due. Doing so twice is harmless."""
    with store.catalog.writing() as tx:
        capture_joins.resolve_revisits(tx)
    _pass_marks_on(store)
    done = 0
    while True:
        placed: set[tuple[int, str]] = set()
        with store.catalog.reading() as reading:
            if not (addresses := capture_joins.next_due(reading, _BATCH)):
                return
            reached = _reach(reading, addresses, capture_joins.leads_from)
            pictures = list(capture_joins.pictures_at(reading, set().union(*reached.values())))
            for batch in batches(_sightings(reading, pictures), _BATCH):
                with store.catalog.writing() as tx:
                    stored = images.existing(tx, {row for row, _ in batch})
                    sightings.record(tx, [each for each in batch if each[0] in stored])
                    batch = sightings.with_pages(tx, batch)
                    capture_joins.make_private(tx, (each for each in batch if each[1].private))
                placed |= {
                    (row, seen.url)
                    for row, seen in batch
                    if seen.context.element != UNPLACED.element
                }
        with store.catalog.writing() as tx:
            capture_joins.drop_unplaced(tx, placed)
            capture_joins.clear_due(tx, addresses)
        done += len(addresses)
        progress(Step("Matching pictures to pages", done, unit="URLs"))


def _pass_marks_on(store: Store) -> None:
    """Make pictures due in place of what leads to them, or each batch would join them anew."""
    with store.catalog.reading() as reading:
        for batch in batches(capture_joins.due_and_leading(reading), _BATCH):
            marks = {each.address: each.marked_ns for each in batch}
            with store.catalog.writing() as tx:
                reached = set().union(*_reach(tx, marks, capture_joins.leads_from).values())
                capture_joins.clear_due(tx, marks)
                captures.mark_due(
                    tx, {each.address for each in capture_joins.pictures_at(tx, reached)}
                )


def _reach(tx: Transaction, starts: Iterable[int], leads: _Leads) -> dict[int, set[int]]:
    """For each start, itself and all the addresses that `leads` connects it with."""
    reached = {start: {start} for start in starts}
    edge = {start: {start} for start in reached}
    for _ in range(MAX_HOPS):
        further: dict[int, set[int]] = defaultdict(set)
        for near, far in leads(tx, edge):
            for start in edge[near]:
                if far not in reached[start]:
                    reached[start].add(far)
                    further[far].add(start)
        edge = further
    return reached


def _sightings(tx: Transaction, pictures: list[Row]) -> Iterator[tuple[int, Sighting]]:
    """One sighting for each picture and page, in the words of the page's nearest capture."""
    named_by: dict[int, list[Row]] = defaultdict(list)
    sources = _reach(tx, {picture.address for picture in pictures}, capture_joins.leads_to)
    for picture in pictures:
        for source in sources[picture.address]:
            named_by[source].append(picture)
    unshown, lost = set(pictures), _lost(tx, pictures)
    # A sheet's pictures get one page, not each of the site's thousands: that of the shortest URL.
    styled: dict[Row, _Placing] = {}
    for source, versions, later in _mentions_by_page(tx, named_by):
        for picture in named_by[source]:
            placing = _placing(picture, versions, later)
            if placing.context.element == SHEET:
                placing = replace(placing, context=replace(placing.context, element="css"))
                styled[picture] = min(placing, styled.get(picture, placing), key=_sheet_order)
            else:
                unshown.discard(picture)
                yield _seen(picture, placing, picture in lost)
    for picture in unshown:
        yield _seen(picture, styled.get(picture, _Placing(UNPLACED)), picture in lost)


@dataclass(frozen=True, slots=True)
class _Placing:
    """What one page has to do with one picture."""

    context: Context
    private: bool = False
    has_left: bool = False


def _mentions_by_page(
    tx: Transaction, addresses: Iterable[int]
) -> Iterator[tuple[int, list[_Version], list[Row]]]:
    """Each address with one page's mentions of it, and that page's captures since the last one."""
    groups = groupby(capture_joins.mentions_of(tx, addresses), key=lambda mention: mention[:2])
    listed = ((keys, [_Version(*each[2:]) for each in group]) for keys, group in groups)
    for batch in batches(listed, _BATCH):
        pages = capture_joins.pages_by(tx, "page_key", {page_key for (_, page_key), _ in batch})
        for (source, page_key), versions in batch:
            last = versions[-1].captured
            yield source, versions, [each for each in pages[page_key] if each.captured > last]


def _placing(picture: Row, versions: list[_Version], later: list[Row]) -> _Placing:
    # What a login shows does not reword what anyone can see.
    public = [each for each in versions if not each.private]
    nearest = min(public or versions, key=lambda each: abs(each.captured - picture.last))
    last = versions[-1]
    title_key = sightings.key(last.context.page_title)
    has_left = last.context.element not in _LISTED and any(
        # A maintenance notice or a bot check has another title, and a logo at most.
        (each.is_missing or each.title_key == title_key or each.pictures > 1)
        and each.captured > last.captured + _SAME_VISIT
        and each.private >= last.private
        for each in later
    )
    return _Placing(nearest.context, not public, has_left)


def _lost(tx: Transaction, pictures: list[Row]) -> set[Row]:
    """The pictures whose URL was later missing, or later gave another picture."""
    ends: dict[int, list[tuple[datetime, bool]]] = defaultdict(list)
    for picture in pictures:
        ends[picture.address].append((picture.last, not picture.public))
    for address, found in capture_joins.pages_by(tx, "address", list(ends)).items():
        ends[address] += [(each.captured, each.private) for each in found if each.is_missing]
    # A visit without a login cannot tell what became of a picture that needs one.
    latest = {
        (address, private): max((time for time, seer in each if seer >= private), default=None)
        for address, each in ends.items()
        for private in (False, True)
    }
    return {
        picture
        for picture in pictures
        if (end := latest[picture.address, not picture.public]) and end > picture.last + _SAME_VISIT
    }


def _sheet_order(placing: _Placing) -> tuple[bool, bool, int, str]:
    url = placing.context.page_url
    return placing.private, placing.has_left, len(url), url


def _seen(picture: Row, placing: _Placing, is_lost: bool) -> tuple[int, Sighting]:
    context = placing.context
    if context.embedded_url and captures.address(context.embedded_url) == picture.address:
        context = replace(context, embedded_bytes=picture.bytes)
    if not context.date:
        day = picture.modified or picture.first.date().isoformat()
        source: DateSource = "Last-Modified" if picture.modified else "capture"
        context = replace(context, date=day, date_source=source)
    gone, private = is_lost or placing.has_left, placing.private or not picture.public
    return picture.row, Sighting(picture.url, context, picture.first, picture.last, gone, private)
