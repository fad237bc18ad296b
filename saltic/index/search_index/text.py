"""The text index: a Tantivy document for each sighting."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

import msgspec
import numpy as np
import tantivy
from tantivy import Occur, Query

from saltic import alt_text
from saltic.errors import CollectionError, QueryError
from saltic.index import analysis, visibility, word_forms
from saltic.index.analysis import fold
from saltic.index.proper_names import names_in
from saltic.index.search_index import tables
from saltic.index.search_index.manifest import DamagedIndex
from saltic.index.search_index.shards import Array
from saltic.index.search_index.tables import Picture
from saltic.index.search_index.text_query import AllOf, AnyOf, Field, Phrase, TextQuery
from saltic.records import FIELD_NAMES, Image, Sighting

Visible: TypeAlias = Query
"""A filter for the sightings whose words an audience may be offered."""

HURRIED_FOREIGN_SIGHTINGS = 3_000
"""Finding the word forms of a sighting that is not in English takes several times as long as all
the rest of its indexing. A writer in a hurry does that for only this many."""

_WRITER_HEAP_BYTES = 64_000_000


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in Field:
        builder.add_text_field(field, tokenizer_name="stemmed" if field.is_stemmed else "plain")
    builder.add_text_field("spelling", tokenizer_name="plain", index_option="basic")
    builder.add_text_field("language", tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("image", indexed=True)
    builder.add_unsigned_field("position", indexed=True)  # of the log, when it was written
    builder.add_boolean_field("public", indexed=True)
    builder.add_unsigned_field("row", indexed=True, fast=True)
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
        # Tantivy opens a segment whose positions are missing, as when a rebuild is deleting its
        # folder, and fails only at the first look at a term.
        index.searcher().doc_freq("spelling", "")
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

    def __init__(self, folder: Path, position: int, *, hurried: bool) -> None:
        self._folder, self._position, self._hurried = folder, position, hurried
        self._foreign_sightings = 0
        self.omits_word_forms = False
        index = _open(folder)
        self._was_empty = not index.searcher().num_docs
        with _write_errors(folder):
            self._writer = index.writer(_WRITER_HEAP_BYTES, num_threads=1)

    def replace(self, rows: Sequence[int], pictures: Sequence[Picture], key: str = "image") -> None:
        """Drop the text of these images or, by "row", sightings, and add that of `pictures`."""
        self.omits_word_forms = (
            self._hurried and self._foreign_sightings > HURRIED_FOREIGN_SIGHTINGS
        )
        indexer = word_forms.NoForms if self.omits_word_forms else word_forms.Indexer
        documents = [document for each in pictures for document in _documents(each, indexer)]
        self._foreign_sightings += sum(bool(each["language"]) for each in documents)
        with _write_errors(self._folder):
            if not self._was_empty:
                self._writer.delete_documents_by_query(Query.term_set_query(_SCHEMA, key, rows))
            for document in documents:
                document["position"] = self._position
                self._writer.add_json(msgspec.json.encode(document).decode())

    def commit(self) -> None:
        with _write_errors(self._folder):
            self._writer.commit()

    def close(self) -> None:
        with _write_errors(self._folder):
            self._writer.wait_merging_threads()


def analysed(picture: Picture) -> Iterator[list[tuple[Field, list[str]]]]:
    """For each sighting, the indexed terms of each of its texts, without word forms."""
    for document in _documents(picture, word_forms.NoForms):
        yield [
            (field, (analysis.STEMMED if field.is_stemmed else analysis.PLAIN).analyze(text))
            for field in Field
            for text in document[field]
        ]


def _documents(picture: Picture, indexer: type[word_forms.Indexer]) -> Iterator[dict[str, Any]]:
    image_row, image, _, seen, boilerplate_sites, printed, fields = picture
    title, description, *credits, note = (fields.get(name, "") for name in FIELD_NAMES)
    in_picture = _folded(printed)
    # On a poster a name has a line to itself, or is broken over two.
    in_print = [name for text in (printed, *printed.splitlines()) for name in names_in(text)]
    for row, sighting in seen.items():
        context = sighting.context
        described = [*filter(None, (title, description)), *_described(image, sighting)]
        stated = context.creator, image.metadata.creator, image.metadata.rights
        own = _folded(*described, *credits, *stated)
        naming = [*described, context.heading]
        on_page: tuple[str, ...] = (context.page_title, context.heading, context.nearby)
        if boilerplate_sites and tables.site_of(sighting) in boilerplate_sites:
            on_page, naming = (), described
        around, forms = _folded(*on_page), indexer(" ".join(on_page))
        urls = _addresses(sighting.url, context.embedded_url)
        names, is_local = [_file_name(url) for url in urls], visibility.is_local(sighting)
        yield {
            Field.OWN: own + forms.of(*described),
            Field.PRINTED: in_picture + forms.of_printed(printed),
            Field.FILE_NAME: [] if is_local else names,
            Field.OWNER_ONLY: _folded(note)
            + (names + _folded(context.folders) if is_local else []),
            Field.AROUND: around + forms.of(forms.page_text),
            Field.NAME: _folded(*(name for text in naming for name in names_in(text)), *in_print),
            Field.URL: urls,
            Field.PAGE: _addresses(context.page_url),
            "spelling": own + in_picture + around,
            "language": sorted(forms.languages),
            "image": image_row,
            "public": visibility.is_public(sighting),
            "row": row,
        }


def _described(image: Image, sighting: Sighting) -> list[str]:
    """What the page and the file say of the picture, without camera names and the like."""
    context, stated = sighting.context, image.metadata
    texts = context.alt, context.title, context.caption, stated.title, stated.caption
    return [*(text for text in texts if text and alt_text.is_searchable(text)), *stated.keywords]


def _folded(*texts: str) -> list[str]:
    return [fold(text) for text in dict.fromkeys(texts) if text]


def _addresses(*urls: str) -> list[str]:
    return _folded(*(unquote(url) for url in urls if not url.startswith("data:")))


def _file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2].rsplit(".", 1)[0]


def _compiled(query: TextQuery) -> Query:
    match query:
        case AnyOf(parts):
            return Query.boolean_query([(Occur.Should, _compiled(part)) for part in parts])
        case AllOf(parts):
            return Query.boolean_query([(Occur.Must, _compiled(part)) for part in parts])
    field, words = query.field, list[Any](query.terms)
    if query.prefix:  # as a pattern, since Tantivy's own prefix query silently stops at fifty words
        words = [*map(re.escape, words[:-1]), f"{re.escape(words[-1])}.*"]
    if len(words) > 1:
        make = Query.regex_phrase_query if query.prefix else Query.phrase_query
        return make(_SCHEMA, field, words)
    if query.prefix:
        return Query.regex_query(_SCHEMA, field, words[0])
    return Query.term_query(_SCHEMA, field, words[0], "basic")


class TextReader:
    """The text as it stood when this was made."""

    def __init__(self, folder: Path) -> None:
        self._searcher = _open(folder).searcher()

    @cached_property
    def languages(self) -> list[str]:
        """The languages other than English in which some text has its word forms indexed."""
        return sorted(self.terms("language"))

    def sightings(
        self, query: TextQuery | None = None, *, without: Sequence[Phrase] = (), since: int = 0
    ) -> Array:
        """The rows of the sightings that match and were written `since` a position of the log."""
        parts = [(Occur.Must, _compiled(query))] if query else []
        parts += [(Occur.MustNot, _compiled(phrase)) for phrase in without]
        if since or not query:
            parts.append((Occur.Must, _written_after(since)))
        combined, limit = Query.boolean_query(parts), self._searcher.num_docs + 1
        try:  # ordering by row gives the rows, and spares the scoring
            hits = self._searcher.search(
                combined, limit, False, "row", order=tantivy.Order.Asc
            ).hits
        except ValueError as error:
            if "max expansions" in str(error):
                raise QueryError("too many words start like that; type more before the *") from None
            raise
        return np.fromiter(map(itemgetter(0), hits), np.intp, len(hits))

    def words(self, prefix: str, limit: int, visible: Visible) -> list[tuple[str, int]]:
        """The commonest words that start with `prefix`, each with its number of sightings."""
        found = self._searcher.terms_with_prefix("spelling", prefix, visible, limit)
        return [(word, count) for word, count in found if count]  # hidden words come with a zero

    def terms(self, field: str) -> dict[str, int]:
        """Every term of a field, with its number of sightings."""
        found = self._searcher.terms_with_prefix(field, "", Query.all_query())
        return {term: count for term, count in found if count}

    def has_word(self, word: str, visible: Visible) -> bool:
        if not self._searcher.doc_freq("spelling", word):  # quick, but it counts hidden text too
            return False
        spelt = Query.term_query(_SCHEMA, "spelling", word, "basic")
        return bool(self._searcher.search(spelt.and_must_match(visible), 1, False).hits)


def _written_after(position: int) -> Query:
    unsigned = tantivy.FieldType.Unsigned
    return Query.range_query(_SCHEMA, "position", unsigned, position + 1, use_inverted_index=True)


def visible_rows(rows: Array) -> Visible:
    """The filter for the sightings with these catalog rows."""
    return Query.term_set_query(_SCHEMA, "row", rows.tolist())


def visible_to(*, public: bool) -> Visible:
    """Even when all may be seen a filter is needed, or removed pictures' words would count."""
    return Query.term_query(_SCHEMA, "public", True) if public else Query.all_query()
