"""Records as flat rows, as CSV and as JSON Lines."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime

import msgspec

from saltic.export.records import Record
from saltic.records import FLAWS

_OF_PICTURE = ("rank", "id", "score", "weak", "format", "width", "height", "bytes")
_OF_SIGHTING = (
    *("url", "page_url", "page_title", "element", "alt", "title", "caption"),
    *("embedded_url", "embedded_bytes", "first_seen", "last_seen", "gone"),
)
_DERIVED = (
    *("alt_missing", "creator", "rights", "taken", "file_title", "file_caption", "keywords"),
    *("labels", "person_labels", "model_labels", "models"),
)
_OF_RECORD = (
    *("license", "license_scope", "sighting_count", "copy_group", "copy_count"),
    *("embedding_model", "query", "date", "date_source"),
)
COLUMNS = (
    *_OF_PICTURE,
    *_OF_SIGHTING,
    *_DERIVED,
    *_OF_RECORD,
    "page_number",
    "text",
    "opt_outs",
    "description",
    "sets",
    "heading",
    "nearby",
    *FLAWS,
    "family",
)
LIST_COLUMNS = ("labels", "person_labels", "model_labels", "keywords", "opt_outs", "sets")
"""The columns that are joined by semicolons in CSV, and are lists in a typed row."""
_MAX_CELL_CHARACTERS = 32_000  # Excel takes little more

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_AFTER_SEMICOLON = re.compile(r';(?="*[=+\-@])')  # where many locales' Excel starts a cell
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


class _Echo:
    """A file whose `write` gives the text back, which `writerow` then returns."""

    write = staticmethod(str.encode)


def as_jsonl(records: Iterable[Record]) -> Iterator[bytes]:
    return (msgspec.json.encode(record) + b"\n" for record in records)


def as_csv(records: Iterable[Record], extra_columns: tuple[str, ...] = ()) -> Iterator[bytes]:
    """A row shows the record's first sighting. The byte order mark tells Excel that it is UTF-8."""
    writer = csv.writer(_Echo())
    yield codecs.BOM_UTF8 + writer.writerow((*COLUMNS, *extra_columns))
    for record in records:
        values = (*_values(record), *map(record.get, extra_columns))
        yield writer.writerow([inert(each) if type(each) is str else each for each in values])


def row(record: Record) -> Record:
    """The values of `COLUMNS` as CSV has them, but for its guard against formulas."""
    return dict(zip(COLUMNS, _values(record), strict=True))


def typed_row(record: Record, extra_columns: Iterable[str]) -> Record:
    """The same with lists, dates and times in place of their text."""
    values = row(record) | {name: record[name] for name in extra_columns}
    for name, kind in (("taken", date), ("first_seen", datetime), ("last_seen", datetime)):
        values[name] = kind.fromisoformat(values[name]) if values[name] else None

    def names(*givers: str) -> list[str]:
        return list(dict.fromkeys(e["name"] for e in record["labels"] if e["given_by"] in givers))

    return values | {
        "labels": names("person", "model"),
        "person_labels": names("person"),
        "model_labels": names("model"),
        "keywords": list(record["metadata"]["keywords"]),
        "opt_outs": list(record["opt_outs"]),
        "sets": list(record["sets"]),
    }


def caption(record: Record) -> str:
    """What people wrote about the picture, never what a model made of it."""
    texts = [record["fields"]["description"], record["fields"]["title"]]
    texts += [each[name] for each in record["sightings"] for name in ("caption", "alt", "title")]
    texts += [record["metadata"]["caption"], record["metadata"]["title"]]
    return next(filter(None, texts), "")


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula, and no terminal for a command."""
    text = text if text.isprintable() else _CONTROL.sub(" ", text)
    text = _AFTER_SEMICOLON.sub(";'", text) if ";" in text else text
    return f"'{text}" if _FORMULA.match(text) else text


def _values(record: Record) -> tuple[object, ...]:
    sighting: Record = next(iter(record["sightings"]), {})
    metadata, labels, fields = record["metadata"], record["labels"], record["fields"]
    # What a person typed is shown in place of what was harvested.
    sighting = sighting | {"title": fields["title"] or sighting.get("title")}
    record = record | {"date": fields["date"] or record["date"]}
    lines = (line for page in (record, *record["later_pages"]) for line in page["text"])
    by_models = [each for each in labels if each["given_by"] == "model"]
    return (
        *map(record.get, _OF_PICTURE),
        *map(sighting.get, _OF_SIGHTING),
        sighting.get("element") == "img" and sighting["alt"] is None,
        fields["creator"] or sighting.get("creator") or metadata["creator"],
        fields["rights"] or metadata["rights"],
        metadata["taken"],
        metadata["title"],
        metadata["caption"],
        "; ".join(metadata["keywords"]),
        "; ".join(dict.fromkeys(each["name"] for each in labels)),
        "; ".join(each["name"] for each in labels if each["given_by"] == "person"),
        "; ".join(f"{e['name']} ({e['annotator']} {e['confidence']:.2f})" for e in by_models),
        "; ".join(f"{name} {version}" for name, version in record["models"].items()),
        *map(record.get, _OF_RECORD),
        sighting.get("page_number"),
        " ".join(line["text"] for line in lines)[:_MAX_CELL_CHARACTERS],
        "; ".join(record["opt_outs"]),
        fields["description"],
        "; ".join(record["sets"]),
        sighting.get("heading"),
        sighting.get("nearby"),
        *map(record["quality"].get, FLAWS),
        record["family"],
    )
