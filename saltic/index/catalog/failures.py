"""Pictures, pages and files that could not be had, each with its latest cause."""

from collections.abc import Iterable, Iterator, Sequence

import sqlalchemy as sa

from saltic.index.catalog.schema import RowNumber, Text, Transaction, batches, metadata, upsert
from saltic.index.catalog.sightings import key
from saltic.records import Failure

table = sa.Table(
    "failures",
    metadata,
    sa.Column("url_key", sa.BigInteger, primary_key=True),
    sa.Column("page_key", sa.BigInteger, primary_key=True),
    sa.Column("crawl_id", RowNumber, index=True),
    sa.Column("site", Text, nullable=False),
    sa.Column("url", Text, nullable=False),
    sa.Column("reason", Text, nullable=False),
    sa.Column("detail", Text, nullable=False),
    sa.Column("page_url", Text, nullable=False),
)


def record(
    tx: Transaction, failed: Sequence[Failure], crawl_id: int | None = None, site: str = ""
) -> None:
    """Store failures. Those of an imported file belong to no crawl."""
    rows = {
        (failure.url, failure.page_url): {
            "url_key": key(failure.url),
            "page_key": key(failure.page_url),
            "crawl_id": crawl_id,
            "site": site,
            "url": failure.url,
            "reason": failure.reason,
            "detail": failure.detail,
            "page_url": failure.page_url,
        }
        for failure in failed
    }
    upsert(tx, table, list(rows.values()))


def clear(tx: Transaction, urls: Iterable[str]) -> None:
    """Forget the failures of URLs that have now been had."""
    if tx.scalar(sa.select(table.c.url_key).limit(1)) is not None:
        for keys in batches(map(key, urls)):
            tx.execute(table.delete().where(table.c.url_key.in_(keys)))


def clear_crawl(tx: Transaction, crawl_id: int) -> None:
    tx.execute(table.delete().where(table.c.crawl_id == crawl_id))


def listing(
    tx: Transaction, crawl_id: int | None = None, *, limit: int | None = None, offset: int = 0
) -> Iterator[Failure]:
    """The failures of one crawl, or all, by referring page."""
    query = sa.select(*table.c["url", "reason", "detail", "page_url"]).where(_of(crawl_id))
    query = query.order_by(table.c.page_url, table.c.url).limit(limit).offset(offset)
    return (Failure(*row) for row in tx.execute(query.execution_options(yield_per=1000)))


def count(tx: Transaction, crawl_id: int | None = None) -> int:
    return tx.scalar(sa.select(sa.func.count()).select_from(table).where(_of(crawl_id))) or 0


def by_reason(tx: Transaction, crawl_id: int) -> list[tuple[str, str, int]]:
    """For each site and reason, how many different URLs failed."""
    query = sa.select(table.c.site, table.c.reason, sa.func.count(table.c.url_key.distinct()))
    query = query.where(_of(crawl_id)).group_by(table.c.site, table.c.reason)
    return [(site, reason, count) for site, reason, count in tx.execute(query)]


def crawl_ids(tx: Transaction) -> list[int]:
    """The crawls that have failures."""
    query = sa.select(table.c.crawl_id).where(table.c.crawl_id.is_not(None)).distinct()
    return sorted(tx.scalars(query))


def _of(crawl_id: int | None) -> sa.ColumnElement[bool]:
    return sa.true() if crawl_id is None else table.c.crawl_id == crawl_id
