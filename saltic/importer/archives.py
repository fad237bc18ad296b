"""Reading WARC, ARC and WACZ files, as one stream of records that goes on past damage."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ARC2WARCHeadersParser
from warcio.statusandheaders import StatusAndHeadersParserException

from saltic.errors import SalticError
from saltic.importer import containers, zips
from saltic.importer.archive_records import Record, RecordParser
from saltic.importer.logins import LoginDetector

MAX_BREAKS = 1000
"""In one WARC. Each may cost a read to the file's end."""

_SIGNATURES = (b"WARC/", b"filedesc://")
_SUFFIXES = (".warc", ".warc.gz", ".arc.gz", ".wacz")
_DAMAGE = (ArchiveLoadFailed, StatusAndHeadersParserException, *zips.DAMAGE)
_ARC_2_FIELDS = re.compile(r"( \d{14} \S+)(?: \S+){5}( \d+\s*)$")


class BrokenArchiveError(SalticError):
    """An archive is cut off or damaged. It is raised once every whole record has been given."""


def is_archive(path: Path, head: bytes) -> bool:
    has_signature = containers.unpacked_start(head).startswith(_SIGNATURES)
    return has_signature or path.name.lower().endswith(_SUFFIXES)


def read_archive(
    path: Path, skip: int = 0, logins: LoginDetector | None = None
) -> Iterator[Record]:
    """Yield the whole records after the first `skip`. Damage costs only the records it touches.

    `logins` is shown every record, the skipped ones too.
    """
    with path.open("rb") as file:
        records = _ArchiveReader(file, RecordParser(logins or LoginDetector())).records()
        yield from (record for record in records if record.number > skip)


class _ArcParser(ARC2WARCHeadersParser):  # type: ignore[misc]
    """warcio reads only ARC 1, so the five fields that ARC 2 adds are taken out for it."""

    def parse(self, stream: Any, headerline: str | bytes | None = None) -> Any:
        line = stream.readline() if headerline is None else headerline
        text = line.decode(errors="replace") if isinstance(line, bytes) else line
        return super().parse(stream, _ARC_2_FIELDS.sub(r"\1\2", text))


class _ArchiveReader:
    def __init__(self, file: io.BufferedReader, parser: RecordParser) -> None:
        self._file = file
        self._parser = parser
        self._number = 0
        self._url = ""
        self._breaks: dict[int, str] = {}  # by the number of the last whole record

    def records(self) -> Iterator[Record]:
        try:
            for member in containers.members(self._file):
                yield from self._of(member)
        except _DAMAGE as error:
            self._note_break(is_cut=isinstance(error, EOFError))
        if self._breaks:
            first, *others = self._breaks.values()
            more = f"; {len(others):,} more, the last {others[-1]}" if others else ""
            raise BrokenArchiveError(first + more)

    def _of(self, member: IO[bytes]) -> Iterator[Record]:
        for _ in range(MAX_BREAKS):
            position = member.tell()
            stream = containers.Unpacked(member)
            raws = ArchiveIterator(stream, arc2warc=True, no_record_parse=True)
            raws.loader.arc_parser = _ArcParser()
            raws.INC_RECORD = ""  # a warning that it would print
            try:
                for raw in raws:
                    position = stream.position_of(raws.offset)
                    yield from self._take(raw, raws)
                stream.check_end()
                return
            except _DAMAGE:
                is_cut = not self._file.peek(1)
                # From the last record's start, since a wrong length may have run into the next.
                broke_at = self._file.tell()
                found = containers.seek_record(member, position, stream.is_packed)
                self._note_break(is_cut=is_cut and not found, byte=broke_at)
                if not found:
                    return

    def _take(self, raw: Any, raws: Any) -> Iterator[Record]:
        if raw.length is None:
            raise EOFError
        record = self._parser.parse(raw, self._number + 1, self._file.tell())
        _finish(raw, raws)
        self._number += 1
        self._url = raw.rec_headers.get("WARC-Target-URI") or self._url
        if record:
            yield record

    def _note_break(self, *, is_cut: bool, byte: int = 0) -> None:
        where = f"after record {self._number:,} ({self._url})"
        self._breaks.setdefault(
            self._number,
            f"{'cut off' if is_cut else 'damaged'} "
            f"{where if self._url else 'before its first capture'}, "
            f"by byte {byte or self._file.tell():,}",
        )


def _finish(raw: Any, raws: Any) -> None:
    """Read what is left of a record. Raise unless it is all there, and ends where it says."""
    complaints = raws.err_count
    raws.read_to_end()
    if raw.raw_stream.limit:
        raise EOFError
    # Some writers count a few bytes short, which is harmless if the next record follows.
    following = raws.next_line
    if raws.err_count > complaints and following and not containers.RECORD_START.match(following):
        raise EOFError
