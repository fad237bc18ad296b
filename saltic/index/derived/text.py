"""The text index: a Tantivy document for each sighting."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from operator import itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np
import tantivy
from tantivy import Occur, Query

from saltic.errors import CollectionError, QueryError
from saltic.index.derived import analysis, tables
from saltic.index.derived.analysis import fold
from saltic.index.derived.manifest import DamagedIndex
from saltic.index.derived.shards import Array
from saltic.index.derived.tables import Picture
from saltic.records import Image, Sighting

REPEATED_ON_PAGES = 5
"""On this many pages of one site a picture is furniture, such as a logo, and no page is about it.
A gallery's photo commonly has four: its own page, its album, a tag and the front page."""

_WRITER_HEAP_BYTES = 64_000_000


class Field(StrEnum):
    OWN = "own"
    """Alt text, title, caption, creator, and the file's own metadata."""
    FILE_NAME = "file_name"
    AROUND = "around"
    """The page's title, and the heading and text near the picture."""
    URL = "url"
    PAGE = "page"


_UNSTEMMED = (Field.URL, Field.PAGE)


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in Field:
        builder.add_text_field(field, tokenizer_name="plain" if field in _UNSTEMMED else "stemmed")
    builder.add_text_field("spelling", tokenizer_name="plain", index_option="basic")
    builder.add_unsigned_field("image", indexed=True)
    builder.add_boolean_field("public", indexed=True)
    builder.add_unsigned_field("row", fast=True)
    return builder.build()


_SCHEMA = _schema()


def create(folder: Path) -> None:
    folder.mkdir(parents=True)
    with _write_errors(folder):
        tantivy.Index(_SCHEMA, str(folder))


def _open(folder: Path) -> tantivy.Index:
    try:
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
    except (ValueError, OSError) as error:
        raise DamagedIndex(f"text: {error}") from error
    index.register_tokenizer("plain", analysis.PLAIN)
    index.register_tokenizer("stemmed", analysis.STEMMED)
    return index


@contextmanager
def _write_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # Tantivy has no other exception, even for a full disk
        raise CollectionError(f"cannot write the text index in {folder}: {error}") from error


class TextWriter:
    """Nothing shows until `commit`. Only the holder of the index's lock may make one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        index = _open(folder)
        self._was_empty = not index.searcher().num_docs
        with _write_errors(folder):
            self._writer = index.writer(_WRITER_HEAP_BYTES, num_threads=1)

    def replace(self, rows: Sequence[int], pictures: Sequence[Picture]) -> None:
        """Drop the text of these images, and add that of the ones that still exist."""
        documents = [document for picture in pictures for document in _documents(picture)]
        with _write_errors(self._folder):
            if not self._was_empty:
                self._writer.delete_documents_by_query(Query.term_set_query(_SCHEMA, "image", rows))
            for document in documents:
                self._writer.add_json(msgspec.json.encode(document).decode())

    def commit(self) -> None:
        with _write_errors(self._folder):
            self._writer.commit()

    def close(self) -> None:
        with _write_errors(self._folder):
            self._writer.wait_merging_threads()


def _documents(picture: Picture) -> Iterator[dict[str, Any]]:
    image_row, image, _, seen = picture
    repeated = set()
    if len(seen) >= REPEATED_ON_PAGES:
        pages = {(tables.site_of(each), each.context.page_url) for each in seen.values()}
        counts = Counter(site for site, _ in pages)
        repeated = {site for site, count in counts.items() if count >= REPEATED_ON_PAGES}
    for row, sighting in seen.items():
        context = sighting.context
        own = _folded(*_own_text(image, sighting))
        around = _folded(context.page_title, context.heading, context.nearby)
        if repeated and tables.site_of(sighting) in repeated:
            around = []
        urls = _addresses(sighting.url, context.embedded_url)
        yield {
            Field.OWN: own,
            Field.FILE_NAME: [_file_name(url) for url in urls],
            Field.AROUND: around,
            Field.URL: urls,
            Field.PAGE: _addresses(context.page_url),
            "spelling": own + around,
            "image": image_row,
            "public": tables.is_public(sighting),
            "row": row,
        }


def _own_text(image: Image, sighting: Sighting) -> tuple[str, ...]:
    context, stated = sighting.context, image.metadata
    return (
        *(context.alt or "", context.title, context.caption, context.creator),
        *(stated.title, stated.caption, stated.creator, stated.rights, *stated.keywords),
    )


def _folded(*texts: str) -> list[str]:
    return [fold(text) for text in dict.fromkeys(texts) if text]


def _addresses(*urls: str) -> list[str]:
    return _folded(*(unquote(url) for url in urls if not url.startswith("data:")))


def _file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2].rsplit(".", 1)[0]


def in_a_row(fields: Sequence[Field], terms: Sequence[str], *, prefix: bool = False) -> Query:
    """Analysed terms, one after the other, in any of `fields`. The last may be a `prefix`."""
    words: list[Any] = list(terms)
    if not words:
        return Query.empty_query()
    if prefix:  # as a pattern, since Tantivy's own prefix query silently stops at fifty words
        words = [*map(re.escape, words[:-1]), f"{re.escape(words[-1])}.*"]
    if len(words) > 1:
        make = Query.regex_phrase_query if prefix else Query.phrase_query
        return any_of([make(_SCHEMA, field, words) for field in fields])
    if prefix:
        return any_of([Query.regex_query(_SCHEMA, field, words[0]) for field in fields])
    return any_of([Query.term_query(_SCHEMA, field, words[0], "basic") for field in fields])


def any_of(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


class TextReader:
    """The text as it stood when this was made."""

    def __init__(self, folder: Path) -> None:
        self._searcher = _open(folder).searcher()

    def sightings(self, query: Query) -> Array:
        """The rows of all the sightings that match, which ordering by row gives without scoring."""
        limit = self._searcher.num_docs + 1
        try:
            hits = self._searcher.search(query, limit, False, "row", order=tantivy.Order.Asc).hits
        except ValueError as error:
            if "max expansions" in str(error):
                raise QueryError("too many words start like that; type more before the *") from None
            raise
        return np.fromiter(map(itemgetter(0), hits), np.intp, len(hits))

    def words(self, prefix: str, limit: int, *, public: bool) -> list[tuple[str, int]]:
        """The commonest words that start with `prefix`, each with its number of sightings."""
        return self._searcher.terms_with_prefix("spelling", prefix, _shown(public), limit)

    def terms(self, field: str) -> dict[str, int]:
        """Every term of a field, with its number of sightings."""
        found = self._searcher.terms_with_prefix(field, "", Query.all_query())
        return {term: count for term, count in found if count}

    def has_word(self, word: str, *, public: bool) -> bool:
        if not self._searcher.doc_freq("spelling", word):  # quick, but it counts hidden text too
            return False
        spelt = Query.term_query(_SCHEMA, "spelling", word, "basic")
        return bool(self._searcher.search(all_of([spelt, _shown(public)]), 1, False).hits)


def _shown(public: bool) -> Query:
    """Even when all may be seen a filter is needed, or removed pictures' words would count."""
    return Query.term_query(_SCHEMA, "public", True) if public else Query.all_query()
