"""Listing and counting files, as `saltic remove` and `saltic trash` do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from saltic.cli.common.terminal import note, say_table
from saltic.plurals import counted
from saltic.records import short_id

if TYPE_CHECKING:
    from saltic import Block, TrashedFile

_SHOWN_BEFORE_ASKING = 30


def list_files(files: Sequence[Block | TrashedFile], *, whole: bool = True) -> None:
    """One line for each file or, unless `whole`, for as many as fit above a question."""
    shown = files if whole else files[:_SHOWN_BEFORE_ASKING]
    say_table(
        (short_id(each.id), "" if each.id == each.picture else "copy", each.url) for each in shown
    )
    if len(shown) < len(files):
        note(f"... and {len(files) - len(shown):,} more.")


def count_files(files: Sequence[Block | TrashedFile]) -> str:
    """Such as "2 pictures in 3 files"."""
    pictures = len({each.picture for each in files})
    text = counted(pictures, "picture")
    return text if pictures == len(files) else f"{text} in {len(files):,} files"
