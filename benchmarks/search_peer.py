"""The same rows in a Whoosh index, giving the same totals and facets as Saltic.

It has what Whoosh offers for speed: one optimised segment, columns to group by, and one column
value for a whole set of labels, where overlapping facets would be far slower.
"""

from collections import defaultdict
from pathlib import Path

from whoosh import analysis, fields, index, qparser, sorting

from saltic import Collection
from saltic.index.catalog import annotations, corrections, images, printed_text, sightings
from saltic.index.catalog.schema import batches
from saltic.index.search_index.pictures import SHAPES
from saltic.index.search_index.tables import site_of

FACETS = ("label", "site", "color", "format", "shape", "year")


def _schema() -> fields.Schema:
    words = analysis.RegexTokenizer(r"[^\W_]+") | analysis.LowercaseFilter()
    return fields.Schema(
        text=fields.TEXT(words | analysis.StemFilter(lang="en")),
        group_label=fields.KEYWORD(commas=True),
        width=fields.NUMERIC(),
        bytes=fields.NUMERIC(),
        group=fields.NUMERIC(sortable=True),
        **{name: fields.KEYWORD(commas=True, sortable=True) for name in FACETS},
    )


class WhooshPeer:
    def __init__(self, collection: Collection, folder: Path) -> None:
        if not (folder / "complete").exists():
            _build(collection, folder)
        self._searcher = index.open_dir(folder).searcher()
        self._parser = qparser.QueryParser("text", _schema())
        self._parser.add_plugin(qparser.GtLtPlugin())
        self._groups = list(self._searcher.reader().column_reader("group"))

    def search(self, query: str) -> tuple[int, dict[str, dict[str, int]]]:
        """The total, and the count of every value of every facet, with copies counted once."""
        # A negation leaves a picture out if any of its copies has the label.
        parsed = self._parser.parse(query.replace("NOT label:", "NOT group_label:"))
        options = {"groupedby": FACETS, "maptype": sorting.UnorderedList}
        results = self._searcher.search(parsed, limit=50, **options)
        facets = {}
        for name in FACETS:
            members = defaultdict(set)
            for values, documents in results.groups(name).items():
                groups = [self._groups[document] for document in documents]
                for value in filter(None, (values or "").split(",")):
                    members[value].update(groups)
            facets[name] = {value: len(groups) for value, groups in members.items()}
        return len({self._groups[document] for document in results.docs()}), facets


def _build(collection: Collection, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    pictures = collection.index.snapshot().pictures
    writer = index.create_in(folder, _schema()).writer(limitmb=1024)
    with writer, collection.store.catalog.reading() as tx:
        labels, group_labels = {}, defaultdict(set)
        for rows in batches(range(1, pictures.size)):
            standing = corrections.standing_labels(tx, rows)
            for row, _, group in images.load_with_groups(tx, rows):
                labels[row] = {label.name for label in standing[row]}
                group_labels[group] |= labels[row]
        for rows in batches(range(1, pictures.size)):
            seen = sightings.of_images(tx, rows)
            printed = printed_text.standing_text(tx, rows)
            colors = {
                each.image_row: each.colors
                for each in annotations.outcomes(tx, rows)
                if each.colors
            }
            for row, image, group in images.load_with_groups(tx, rows):
                for sighting in seen[row].values():
                    texts = sighting.context.alt, sighting.context.page_title, printed.get(row)
                    writer.add_document(
                        text=" 0 ".join(filter(None, texts)),  # no phrase spans two of them
                        width=image.width,
                        bytes=image.bytes,
                        group=group,
                        label=",".join(sorted(labels[row])),
                        group_label=",".join(group_labels[group]),
                        site=site_of(sighting)[0],
                        color=colors.get(row, "").replace(" ", ","),
                        format=image.format,
                        shape=SHAPES[pictures.shape[row]],
                        year=str(pictures.year[row]),
                    )
    (folder / "complete").touch()
