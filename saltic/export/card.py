"""The card of a data set: a README that says what it holds and where that came from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import urlsplit

import msgspec

from saltic.export import pending_families
from saltic.export.records import Record

CARD_FILE = "README.md"

_MOST_ROWS = 100
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]")


class Card:
    """Watches an export's records go by, and then describes them.

    `about` is the content of `export.json`.
    """

    def __init__(self, about: Record) -> None:
        self._about = about
        self.classes: Mapping[str, str] = about["class_queries"]
        self._cells: Counter[tuple[str, str]] = Counter()
        self._sources: Counter[str] = Counter()
        self._licenses: Counter[str] = Counter()
        self._opt_outs: Counter[str] = Counter()
        self._annotators: Counter[str] = Counter()

    def watching(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._cells[record.get("class", ""), record.get("split", "")] += 1
            self._sources.update({_source(each) for each in record["sightings"]})
            of_page = " (its page's)" * (record["license_scope"] == "page")
            self._licenses[record["license"] + of_page or "not stated"] += 1
            self._opt_outs.update(record["opt_outs"])
            self._annotators.update({_giver(each, record["models"]) for each in record["labels"]})
            yield record

    def text(self) -> str:
        sections = (
            self._overview(),
            self._counts(),
            self._families(),
            ["## Sources", _tally("Site", self._sources)],
            [
                "## Licences",
                "These are what the sites state. A picture with none is not free to use.",
                _tally("Licence", self._licenses),
            ],
            self._refusals(),
            [
                "## Labels",
                "A label that a model gave was not checked by a person, and may be wrong. Captions "
                "are what people wrote.",
                _tally("Given by", self._annotators),
                f"Descriptions were matched, and embeddings made, by "
                f"{_plain(self._about['embedding_model'])}.",
            ],
        )
        return "\n\n".join(part for section in sections for part in section if part) + "\n"

    def _overview(self) -> list[str]:
        about = self._about
        options = ("by_example", "selected", "weak", "copies", "sort", "limit", "split", "seed")
        return [
            f"# {about['description']}",
            f"Pictures: {self._cells.total():,}. Exported on {about['date_created'][:10]} by "
            f"Saltic {about['version']}, when {about['pending']:,} awaited annotation.",
            f"The query:\n\n    {' '.join(about['query'].split()) or '(every picture)'}",
            _table(("Option", "Value"), ((e, about[e]) for e in options if about[e] is not None)),
        ]

    def _counts(self) -> list[str]:
        about, splits = self._about, list(self._about["splits"]) or [""]
        if not (self.classes or about["splits"]):
            return []
        rows = (
            (name, query, *(self._cells[name, split] for split in splits))
            for name, query in (self.classes or {"": ""}).items()
        )
        parts = ["## Counts", _table(("Class", "Query", *(e or "Pictures" for e in splits)), rows)]
        if self.classes:
            overlaps = about["overlaps"]
            listed = ((each["id"], ", ".join(each["classes"])) for each in overlaps[:_MOST_ROWS])
            parts += [
                "A class holds what its query found, so it is a model's judgement wherever the "
                f"query rests on one. Left out: {about['unclassified']:,} in no class, and "
                f"{len(overlaps):,} in several.",
                _table(("Picture", "Classes"), listed),
            ]
        return parts

    def _families(self) -> list[str]:
        about = self._about
        parts = [
            "## Near-duplicates",
            "Copies, crops, mirror images and other edits of one picture share a `family`"
            + (", which no split divides." if about["splits"] else ". Split by that."),
        ]
        if about["best_of_family"]:
            parts.append(f"Left out for a better relative: {about['lesser_relatives']:,}.")
        return [*parts, pending_families(about["families_pending"]) or ""]

    def _refusals(self) -> list[str]:
        if self._about["ignore_opt_outs"]:
            policy = "Opt-outs were ignored: pictures whose sites refuse training were kept."
        else:
            policy = f"Left out, since their sites refuse training: {self._about['opted_out']:,}."
        return ["## Opt-outs", policy, _tally("Signal on a picture that was kept", self._opt_outs)]


def front_matter(files: Mapping[str, str], columns: Mapping[str, str]) -> str:
    """The YAML that tells Hugging Face `datasets` each split's files, and any columns' types."""
    data_files = [{"split": split, "path": pattern} for split, pattern in files.items()]
    fields: Record = {"configs": [{"config_name": "default", "data_files": data_files}]}
    if columns:
        fields["dataset_info"] = {"features": [{"name": n, "dtype": t} for n, t in columns.items()]}
    lines = (f"{key}: {msgspec.json.encode(value).decode()}\n" for key, value in fields.items())
    return f"---\n{''.join(lines)}---\n\n"


def _source(sighting: Record) -> str:
    url = sighting["page_url"] or sighting["url"]
    return (url.startswith("http") and urlsplit(url).hostname) or "imported files"


def _giver(label: Record, versions: Mapping[str, str]) -> str:
    if label["given_by"] == "person":
        return "a person"
    return f"the model {label['annotator']} {versions.get(label['annotator'], '')}"


def _tally(heading: str, counts: Counter[str]) -> str:
    rows = sorted(counts.items(), key=lambda each: (-each[1], each[0]))
    if rest := rows[_MOST_ROWS:]:
        rows[_MOST_ROWS:] = [(f"{len(rest):,} others", sum(count for _, count in rest))]
    return _table((heading, "Pictures"), rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table, or "" if it has no rows."""
    body = [[_plain(str(cell)) for cell in row] for row in rows]
    lines = (headings, ["---"] * len(headings), *body)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if body else ""


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
