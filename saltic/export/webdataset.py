"""WebDataset: tar files in which the files of one picture share its id as their key."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import msgspec

from saltic.export import tables
from saltic.export.containers import Member
from saltic.export.pictures import Pictures
from saltic.export.records import Record

SHARD_PICTURES = 5_000
"""At the usual size of a web photo this is the gigabyte or less that WebDataset advises."""

_SAMPLES_THAT_SET_TYPES = 5  # `NUM_EXAMPLES_FOR_FEATURES_INFERENCE` in Hugging Face `datasets`

_Types: TypeAlias = dict[tuple[str, ...], type]


class Samples:
    """Makes the samples of one export, once it has watched all the records go by."""

    def __init__(self, pictures: Pictures, classes: Sequence[str]) -> None:
        self._pictures, self._classes = pictures, classes
        self._types: _Types = {}
        self.columns = {"jpg": "image", "json": "json", "txt": "string"}
        """A sample's files and other keys, with their types as `datasets` names them."""
        self.columns |= {"cls": "int64"} if classes else {}
        self.columns |= {"__key__": "string", "__url__": "string"}

    def watching(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            _note_types(record, self._types)
            yield record

    def members(self, records: Iterable[Record]) -> Iterator[Member]:
        """The files of one tar."""
        for record in self._with_typed_start(iter(records)):
            key, picture = record["id"], self._pictures.plain(record)
            # Loaders need one name for every picture, and tell PNG from JPEG by the content.
            yield Member.of(f"{key}.jpg", picture.data)
            described = record | {"file_is_original": picture.is_original}
            yield Member.of(f"{key}.json", msgspec.json.encode(described))
            yield Member.of(f"{key}.txt", tables.caption(record).encode())
            if self._classes:
                yield Member.of(f"{key}.cls", b"%d" % self._classes.index(record["class"]))

    def _with_typed_start(self, records: Iterator[Record]) -> Iterator[Record]:
        """Amend the first records where `datasets` would infer the type null from them.

        It would refuse the whole tar at the first later record that has a value there.
        """
        first = list(itertools.islice(records, _SAMPLES_THAT_SET_TYPES))
        shown: _Types = {}
        for record in first:
            _note_types(record, shown)
        unshown = {path: kind for path, kind in self._types.items() if path not in shown}
        for record in first:
            for path, holder in list(_fields(record)):
                if unshown.get(path) is list:  # no empty list can show the type of its items
                    del holder[path[-1]]
                elif path in unshown:
                    holder[path[-1]] = unshown[path]()
        return itertools.chain(first, records)


def in_shards(records: Iterator[Record]) -> Iterator[Iterator[Record]]:
    """The records of each shard, which must be used up before the next is asked for."""
    for first in records:
        yield itertools.chain([first], itertools.islice(records, SHARD_PICTURES - 1))


def _note_types(record: Record, types: _Types) -> None:
    for path, holder in _fields(record):
        if path not in types and (value := holder[path[-1]]) not in (None, [], ()):
            types[path] = list if isinstance(value, tuple) else type(value)


def _fields(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Record]]:
    """Yield the path of every key at any depth, with the dictionary that holds it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key), value
            if item and isinstance(item, dict | list | tuple):
                yield from _fields(item, (*path, key))
    elif isinstance(value[0], dict):
        for item in value:
            yield from _fields(item, path)
