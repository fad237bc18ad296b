"""What an export says of each picture, whatever its format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import msgspec

from saltic.index.catalog import annotations, corrections, edits, images, later_pages, printed_text
from saltic.index.catalog.schema import batches
from saltic.index.search_index.shards import Mask
from saltic.index.store import Store
from saltic.records import PERSON
from saltic.search.printed_lines import standing_lines
from saltic.search.results import Hit
from saltic.search.scope import Scope

Record: TypeAlias = dict[str, Any]
"""A search result as the API gives it, with its rank, licence, models and the query added."""

_BATCH = 500


def of_pictures(
    store: Store, hits: Iterable[Hit], query: str, scope: Scope, *, page_license: bool, notes: bool
) -> Iterator[Record]:
    """Yield a record for each hit, which was found in `scope`."""
    rank, model = 0, scope.embedder.model
    for batch in batches(hits, _BATCH):
        versions = _versions(store, [hit.id for hit in batch])
        tiffs = [hit.id for hit in batch if hit.image.format == "tiff"]
        later_pages = _later_pages(store, tiffs, scope.images)
        by_hand = _by_hand(store, [hit.id for hit in batch], notes)
        for hit in batch:
            rank += 1
            record = {"rank": rank, **hit.to_json(), **by_hand[hit.id]}
            for label in record["labels"]:
                label["given_by"] = "person" if label["annotator"] == PERSON else "model"
            record |= _license(record["sightings"], page_license)
            record["opt_outs"] = sorted({s for each in hit.sightings for s in each.opt_outs})
            record |= {"models": versions[hit.id], "embedding_model": model, "query": query}
            yield record | {"later_pages": later_pages.get(hit.id, [])}


def of_sightings(records: Iterable[Record], *, page_license: bool) -> Iterator[Record]:
    """Repeat each record once for every sighting that passes the query's filters."""
    for record in records:
        for sighting in record["sightings"][: record["matching_count"] or None]:
            yield record | {"sightings": [sighting]} | _license([sighting], page_license)


def _license(sightings: list[Record], page_license: bool) -> Record:
    """The picture's own licence or, failing that and with `page_license`, that of its page."""
    scopes = ("picture", "page") if page_license else ("picture",)
    stating = [each for each in sightings if each["license_scope"] in scopes]
    best = next((each for each in stating if each["license_scope"] == "picture"), None)
    best = best or next(iter(stating), {})
    return {name: best.get(name, "") for name in ("license", "license_scope")}


def _versions(store: Store, ids: list[str]) -> dict[str, dict[str, str]]:
    """The versions that made each image's labels, which may be older than those now in use."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    with store.catalog.reading() as tx:
        id_of = {row: id_ for id_, row in images.rows_of(tx, ids).items()}
        for row, annotator, version, error, _ in annotations.outcomes(tx, id_of):
            if error is None:
                found[id_of[row]][annotator] = version
    return found


def _by_hand(store: Store, ids: list[str], notes: bool) -> dict[str, Record]:
    """What people did to each image that a hit does not show, and that a receiver needs."""
    found: dict[str, Record] = defaultdict(dict)
    with store.catalog.reading() as tx:
        rows = images.rows_of(tx, ids)
        verdicts = corrections.verdicts(tx, rows.values())
        retyped = printed_text.corrections(tx, rows.values())
        fields = edits.standing(tx, rows.values() if notes else ())
    for id_, row in rows.items():
        rejected = sorted(name for name, accepted in verdicts[row].items() if not accepted)
        found[id_] = {"rejected": rejected, "text_corrected": row in retyped}
        if notes:
            found[id_]["note"] = fields[row].get("note", "")
    return found


def _later_pages(store: Store, ids: list[str], visible: Mask) -> dict[str, list[Record]]:
    """For each multi-page file, the number and the text of each visible page after the first."""
    found: dict[str, list[Record]] = defaultdict(list)
    with store.catalog.reading() as tx:
        id_of = {row: id_ for id_, row in images.rows_of(tx, ids).items()}
        for file_row, numbers in later_pages.of_files(tx, id_of).items():
            lines = standing_lines(tx, numbers)
            shown = (row for row in numbers if row < len(visible) and visible[row])
            for row in sorted(shown, key=numbers.__getitem__):
                text = msgspec.to_builtins(lines.get(row, []))
                found[id_of[file_row]].append({"page_number": numbers[row], "text": text})
    return found
