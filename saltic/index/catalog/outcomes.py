"""Outcomes: what became of each URL that a crawl met, and of each record that an import read.

A crawl has one outcome for each URL and keeps them after later crawls. Its counts are updated in
the same call as its outcomes, so that each count is the length of a list, until `trim` drops the
routine lists of an old crawl.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal, TypeAlias

import sqlalchemy as sa

from saltic.index.catalog import crawls
from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    batches,
    metadata,
    select_in,
    upsert,
)
from saltic.index.catalog.sightings import key

State: TypeAlias = Literal[
    "new", "changed", "unchanged", "read", "failed", "skipped", "unread", "other", "gone", "left"
]
"""The first three are stored pictures, and "read" is a page. "unread" is a link that a limit left,
and "other" a URL that served its purpose, such as a redirect or a style sheet. The last two are
not outcomes of a URL. A picture is "gone" if it is on no page any more, and has "left" a page if it
is still on another, which `detail` names."""

IMPORTED = 0
"""Stands for the crawl, in the outcomes and failures of imported files."""

DELETED_URL = "about:deleted"
"""Stands for the URL of a picture that was deleted for good and then unblocked."""

# One URL can be met in several roles, say as a link to another site and as a picture. The outcome
# that says most is kept.
_WEIGHTS = {"new": 5, "changed": 5, "unchanged": 4, "read": 3, "failed": 2}
_WEIGHTS |= {"skipped": 1, "unread": 1}

table = sa.Table(
    "outcomes",
    metadata,
    sa.Column("crawl_id", RowNumber, primary_key=True, autoincrement=False),
    sa.Column("url_key", sa.BigInteger, primary_key=True),
    sa.Column("record_key", sa.BigInteger, primary_key=True),
    sa.Column("url", Text, nullable=False),
    sa.Column("state", Text, nullable=False),
    sa.Column("reason", Text, nullable=False),
    sa.Column("detail", Text, nullable=False),
    sa.Column("page_url", Text, nullable=False),
    sa.Column("site", Text, nullable=False),
    # Ids and not foreign keys, since a crawl's history stays true when a picture is removed.
    sa.Column("image_id", sa.String(64), nullable=False),
    sa.Column("previous_id", sa.String(64), nullable=False),
    sa.Column("captured", Moment),
)

# Most outcomes record no change. Leaving those out keeps the indexes small, and recrawls quick.
_CHANGES = {
    name: sa.text(f"{name} != '' AND state != 'unchanged'") for name in ("image_id", "previous_id")
}
_INDEXES = {name: sa.Index(None, table.c[name]) for name in _CHANGES}


@sa.event.listens_for(table, "before_create")
def _make_indexes_partial(_: sa.Table, tx: Transaction, **options: object) -> None:
    """Declaring them with `postgresql_where` would make every command import that dialect."""
    for name, index in _INDEXES.items():
        index.dialect_options[tx.dialect.name]["where"] = _CHANGES[name]


ROUTINE: tuple[State, ...] = ("unchanged", "read", "skipped", "unread", "other")
"""The states of which an old crawl keeps only the counts."""
CRAWLS_KEPT_WHOLE = 10
"""Of the crawls that have the same seeds and reach."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one URL in one crawl, or of one record of an imported file."""

    url: str
    state: State
    reason: str = ""
    """One of a few short phrases that summaries count by. Pictures and pages have none."""
    detail: str = ""
    page_url: str = ""
    """The first page that was found to link to it."""
    site: str = ""
    """The site that was being crawled, or the URL of the file that was being imported."""
    image_id: str = ""
    previous_id: str = ""
    """The picture that this one replaced."""
    captured: datetime | None = None
    """For an archive's record, when it was made."""
    crawl_id: int = IMPORTED


_NAMES = [field.name for field in fields(Outcome)]
_WHOLE = sa.select(*(table.c[name] for name in _NAMES))


def record(tx: Transaction, found: Iterable[Outcome]) -> None:
    """Store the outcomes of an import. Importing a record again replaces its outcome."""
    rows = {(each.url, each.site, each.captured): each for each in found}
    _write(
        tx, [(key(each.url), key(f"{each.site} {each.captured}"), each) for each in rows.values()]
    )


def record_crawled(
    tx: Transaction, crawl_id: int, found: Sequence[Outcome], *, overwrite: bool = False
) -> None:
    """Store and count a crawl's outcomes. One that says less than the URL's last is left out."""
    keys = [key(each.url) for each in found]
    query = sa.select(*table.c["url_key", "site", "state", "reason"])
    query = query.where(table.c.crawl_id == crawl_id, table.c.record_key == 0)
    held = {row[0]: tuple(row[1:]) for row in select_in(tx, query, table.c.url_key, set(keys))}
    counts: Counter[tuple[str, str]] = Counter()
    accepted = {}
    for url_key, each in zip(keys, found, strict=True):
        if url_key in held:
            site, state, reason = held[url_key]
            is_weaker = _WEIGHTS.get(each.state, 0) < _WEIGHTS.get(state, 0)
            if not overwrite and (is_weaker or (state, reason) == (each.state, each.reason)):
                continue
            counts[site, count_name(state, reason)] -= 1
        counts[each.site, count_name(each.state, each.reason)] += 1
        held[url_key], accepted[url_key] = (each.site, each.state, each.reason), each
    _write(tx, [(url_key, 0, each) for url_key, each in accepted.items()], crawl_id)
    crawls.count_up(tx, crawl_id, counts)


def forget(
    tx: Transaction, crawl_id: int, states: Sequence[State], urls: Iterable[str] | None = None
) -> None:
    """Delete a crawl's outcomes in these states, or those of some URLs, and uncount them."""
    statement = table.delete().where(table.c.crawl_id == crawl_id, table.c.state.in_(states))
    chosen = (table.c.url_key.in_(batch) for batch in batches(map(key, urls or ())))
    counts: Counter[tuple[str, str]] = Counter()
    for condition in [sa.true()] if urls is None else chosen:
        rows = tx.execute(statement.where(condition).returning(*table.c["site", "state", "reason"]))
        counts.subtract((site, count_name(state, reason)) for site, state, reason in rows)
    crawls.count_up(tx, crawl_id, counts)


def forget_images(tx: Transaction, ids: Collection[str], urls: Collection[str]) -> None:
    """Take the ids and URLs of deleted images out of all outcomes. `urls` are some of theirs.

    A crawl's outcomes are counted, so they stay, without a name. Those that hold no id are known by
    their URLs: the end of a redirect, and what later crawls skipped because of the block.
    """
    of_images, own = table.c.image_id.in_(ids), table.alias()
    recorded = sa.union(
        *(sa.select(column).where(own.c.image_id.in_(ids)) for column in own.c["url", "detail"])
    )
    at_their_urls = table.c.url.in_(urls) | table.c.url.in_(recorded)
    passed_over = table.c.state.in_(("skipped", "other")) & at_their_urls
    nameless = {"url": DELETED_URL, "detail": "", "page_url": "", "image_id": ""}
    tx.execute(table.update().where(of_images | passed_over).values(nameless))
    tx.execute(table.delete().where(table.c.crawl_id == IMPORTED, table.c.url == DELETED_URL))
    tx.execute(table.update().where(table.c.previous_id.in_(ids)).values(previous_id=""))


def set_losses(tx: Transaction, crawl_id: int, lost: Sequence[Outcome]) -> None:
    """Replace the list of pictures that a crawl found gone, or to have left a page."""
    forget(tx, crawl_id, ["gone", "left"])
    _write(tx, [(key(e.url), key(f"{e.site} {e.image_id}"), e) for e in lost], crawl_id)
    crawls.count_up(tx, crawl_id, Counter((each.site, each.state) for each in lost))


def trim(tx: Transaction, command: int) -> None:
    """Drop the routine outcomes of the crawl that a new one has just made old.

    Otherwise each recrawl of an unchanged site would add a row for every one of its URLs.
    """
    ids = sa.select(crawls.table.c.id).where(crawls.table.c.command == command)
    old = tx.scalar(ids.order_by(crawls.table.c.id.desc()).offset(CRAWLS_KEPT_WHOLE).limit(1))
    if old:
        tx.execute(table.delete().where(table.c.crawl_id == old, table.c.state.in_(ROUTINE)))


def count_name(state: str, reason: str) -> str:
    """The name under which a crawl's tallies count these outcomes."""
    return f"{state}:{reason}" if reason else state


def listing(
    tx: Transaction,
    crawl_id: int,
    *,
    limit: int | None = None,
    offset: int = 0,
    **equal: str | None,
) -> Iterator[Outcome]:
    """A crawl's outcomes by URL. `equal` may give a `state`, `reason`, `site` or `image_id`."""
    query = _WHOLE.where(*_matching(crawl_id, equal)).order_by(table.c.url, table.c.record_key)
    query = query.limit(limit).offset(offset).execution_options(yield_per=1000)
    return (Outcome(*row) for row in tx.execute(query))


def count(tx: Transaction, crawl_id: int, **equal: str | None) -> int:
    query = sa.select(sa.func.count()).select_from(table).where(*_matching(crawl_id, equal))
    return tx.scalar(query) or 0


def of_urls(tx: Transaction, urls: Iterable[str]) -> list[Outcome]:
    """Every outcome of these URLs: the newest crawl's first, and those of imports last."""
    # Naming the crawls lets the primary key serve, where an index would slow every crawl down.
    ids = sa.union(sa.select(crawls.table.c.id), sa.select(sa.literal(IMPORTED)))
    query = _WHOLE.where(table.c.crawl_id.in_(ids), table.c.url_key.in_([*map(key, urls)]))
    latest = table.c.captured.desc().nulls_last()  # which PostgreSQL would put first
    query = query.order_by(table.c.crawl_id.desc(), latest, table.c.record_key)
    return [Outcome(*row) for row in tx.execute(query)]


def id_prefixes(
    tx: Transaction, crawl_ids: Iterable[int], states: Sequence[str], digits: int
) -> dict[str, str]:
    """For each state, the first digits of the ids that these crawls counted in it, run together.

    For a large crawl, one string is read many times faster than a row for each picture.
    """
    prefix = sa.func.substr(table.c.image_id, 1, digits)
    joined = (sa.func.aggregate_strings(sa.case((table.c.state == e, prefix)), "") for e in states)
    found = list(select_in(tx, sa.select(*joined), table.c.crawl_id, crawl_ids))
    return {state: "".join(row[n] or "" for row in found) for n, state in enumerate(states)}


def of_image(tx: Transaction, image_id: str, limit: int) -> list[tuple[datetime, Outcome]]:
    """The latest changes that crawls found in an image, each with the start of its crawl."""
    changes = sa.union_all(
        *(_WHOLE.where(table.c[name] == image_id, where) for name, where in _CHANGES.items())
    ).subquery()
    query = sa.select(changes, crawls.table.c.started).join(
        crawls.table, crawls.table.c.id == changes.c.crawl_id
    )
    rows = tx.execute(query.order_by(changes.c.crawl_id.desc(), changes.c.url).limit(limit))
    return [(started, Outcome(*values)) for *values, started in rows]


def sharing_pictures(tx: Transaction, crawl_id: int) -> Iterator[Outcome]:
    """The outcomes of the pictures that a crawl got from several URLs, ordered by picture."""
    stored = (table.c.crawl_id == crawl_id) & (table.c.record_key == 0) & (table.c.image_id != "")
    shared = sa.select(table.c.image_id).where(stored).group_by(table.c.image_id)
    query = _WHOLE.where(stored, table.c.image_id.in_(shared.having(sa.func.count() > 1)))
    query = query.order_by(table.c.image_id).execution_options(yield_per=1000)
    return (Outcome(*row) for row in tx.execute(query))


def _matching(crawl_id: int, equal: dict[str, str | None]) -> list[sa.ColumnElement[bool]]:
    given = (table.c[name] == value for name, value in equal.items() if value is not None)
    return [table.c.crawl_id == crawl_id, *given]


def _write(
    tx: Transaction, keyed: Sequence[tuple[int, int, Outcome]], crawl_id: int = IMPORTED
) -> None:
    rows = [
        {name: getattr(each, name) for name in _NAMES}
        | {"crawl_id": crawl_id, "url_key": url_key, "record_key": record_key}
        for url_key, record_key, each in keyed
    ]
    upsert(tx, table, rows)
