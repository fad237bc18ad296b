"""Printing to the terminal, and asking there.

Data goes to stdout and messages to stderr. Control characters are removed from both, since they may
hold text from crawled pages.
"""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from dataclasses import astuple, fields
from typing import Any

import click

import saltic
from saltic.errors import InputError

# Control characters, which a terminal would obey, and those that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(" ", str(text))


def say(line: object = "") -> None:
    """Print a line of data."""
    click.echo(printable(line))


def note(line: object = "") -> None:
    """Print a message on stderr."""
    click.echo(printable(line), err=True)


def printing_as_notes() -> AbstractContextManager[object]:
    """Keep stdout for data while a library runs that prints there, as Ray does of a lost node."""
    return redirect_stdout(sys.stderr)


def note_pending(count: int) -> None:
    """Warn that the search covered pictures that are not labelled yet."""
    if count:
        note(f"Awaiting annotation: {count:,}. Matches may change after `saltic annotate`.")


def note_stopped() -> None:
    note("Stopped. What was stored is kept; run the same command to continue.")


def require_consent(question: str, deed: str) -> None:
    """Ask a question. Any answer but yes is an error, which says that nothing was `deed`."""
    try:
        agreed = click.confirm(question, err=True)
    except click.Abort:  # There is no one to ask, or they pressed Ctrl-C.
        note()
        agreed = False
    if not agreed:
        raise InputError(f"nothing was {deed}; answer y, or pass --yes")


def say_csv(kind: type[Any], records: Iterable[Any]) -> None:
    """Print instances of a dataclass as CSV, under the names of its fields."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(field.name for field in fields(kind))
    writer.writerows((saltic.inert(str(cell or "")) for cell in astuple(each)) for each in records)


def say_json(value: object) -> None:
    """Print dataclasses and plain values as one line of JSON."""
    import json

    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(value)))


def say_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Print aligned columns, with numbers to the right."""
    table = [tuple(header), *rows] if header else list(rows)
    cells = [[_cell(value) for value in row] for row in table]
    columns = [
        (">" if isinstance(last, int | float) else "<") + str(max(map(len, column)))
        for column, last in zip(zip(*cells, strict=True), table[-1] if table else (), strict=True)
    ]
    for row in cells:
        say("  ".join(map(format, row, columns)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else printable(value)
