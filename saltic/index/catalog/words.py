"""Words that users added to the embedding annotator's vocabulary."""

from collections.abc import Iterable

import sqlalchemy as sa

from saltic.index.catalog.schema import Text, Transaction, metadata, upsert

table = sa.Table("words", metadata, sa.Column("word", Text, primary_key=True))


def load(tx: Transaction) -> list[str]:
    return sorted(tx.scalars(sa.select(table.c.word)))


def add(tx: Transaction, words: Iterable[str]) -> None:
    upsert(tx, table, [{"word": word} for word in words])


def delete(tx: Transaction, words: Iterable[str]) -> None:
    tx.execute(table.delete().where(table.c.word.in_(words)))
