"""How each format of data set is laid out, as one file and as a folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from saltic.export import Format, coco, containers, imagefolder, spool, webdataset
from saltic.export.card import CARD_FILE, Card, front_matter
from saltic.export.containers import Member
from saltic.export.pictures import Pictures
from saltic.export.records import Record
from saltic.lazy_imports import import_lock
from saltic.records import Vectors

ABOUT_FILE = "export.json"


def about_file(about: Record) -> Member:
    return Member.of(ABOUT_FILE, msgspec.json.format(msgspec.json.encode(about)))


@dataclass(frozen=True, slots=True)
class DataSet:
    """A data set that is to be written once.

    `found` are its records, and `reporting` passes them through while it reports progress.
    """

    format: Format
    pictures: Pictures
    found: Iterable[Record]
    reporting: Callable[[Iterable[Record]], Iterator[Record]]
    about: Record
    card: Card
    extra_columns: Sequence[str]
    embed: Callable[[list[str]], Vectors]
    region_names: Sequence[str]

    def pieces(self) -> Iterator[bytes]:
        """Yield it as one file."""
        records = self.card.watching(self.found)
        if self.format == "webdataset":
            samples = webdataset.Samples(self.pictures, list(self.card.classes))
            with spool.by_split(samples.watching(records), divide=False) as parts:
                members = samples.members(self.reporting(parts.get("", ())))
                yield from containers.as_tar(members, comment=self.card.text())
        elif self.format == "parquet":
            yield from self._parquet(records)
        else:
            yield from containers.as_zip(self._members(records))

    def write_folder(self, folder: Path) -> None:
        records = self.card.watching(self.found)
        if self.format == "webdataset":
            self._write_shards(records, folder)
        elif self.format == "parquet":
            self._write_tables(records, folder)
        else:
            containers.into_folder(self._members(records), folder)

    def write_annotations(self, path: Path) -> None:
        """Write COCO's annotations at `path`, and its `images/` beside them."""
        records = self.reporting(self.card.watching(self.found))
        members = coco.members(self.pictures, records, self.about, self.region_names, path.name)
        containers.into_folder(members, path.parent)

    def _members(self, records: Iterable[Record]) -> Iterator[Member]:
        records = self.reporting(records)
        if self.format == "coco":
            yield from coco.members(self.pictures, records, self.about, self.region_names)
            yield Member.of(CARD_FILE, self.card.text().encode())
        else:
            yield from imagefolder.members(self.pictures, records)
            yield from self._descriptions("{folder}**")

    def _write_shards(self, records: Iterable[Record], folder: Path) -> None:
        samples = webdataset.Samples(self.pictures, list(self.card.classes))
        with spool.by_split(samples.watching(records), divide=True) as parts:
            for split, part in parts.items():
                for number, shard in enumerate(webdataset.in_shards(self.reporting(part))):
                    tar = containers.as_tar(samples.members(shard))
                    containers.save(tar, folder / split / f"{number:06}.tar")
        containers.into_folder(self._descriptions("{folder}*.tar", samples.columns), folder)

    def _write_tables(self, records: Iterable[Record], folder: Path) -> None:
        with spool.by_split(records, divide=True) as parts:
            for split, part in (parts or {"": iter(())}).items():
                containers.save(self._parquet(part), folder / f"data/{split or 'train'}.parquet")
        containers.into_folder(self._descriptions("data/{split}.parquet"), folder)

    def _parquet(self, records: Iterable[Record]) -> Iterator[bytes]:
        with import_lock:
            from saltic.export import parquet

        records = self.reporting(records)
        return parquet.pieces(self.pictures, records, self.embed, self.extra_columns, self.card)

    def _descriptions(self, pattern: str, columns: dict[str, str] | None = None) -> list[Member]:
        """The card and `export.json`. `pattern` finds the files of a split."""
        splits = [name for name, count in self.about["splits"].items() if count]
        files = {each: pattern.format(split=each, folder=f"{each}/") for each in splits}
        files = files or {"train": pattern.format(split="train", folder="")}
        card = front_matter(files, columns or {}) + self.card.text()
        return [Member.of(CARD_FILE, card.encode()), about_file(self.about)]
