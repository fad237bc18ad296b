"""Correcting by hand the text that was read in a picture."""

from saltic.curation.typed_text import one_line
from saltic.errors import InputError
from saltic.index.catalog import images, printed_text
from saltic.index.store import Store

MAX_CHARACTERS = 200_000
"""A broadsheet page has about 60,000."""


def correct(store: Store, id_: str, text: str | None) -> None:
    """Replace the text of a picture and of its present and future copies. None takes that back."""
    if text is not None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"a picture's text may have {MAX_CHARACTERS:,} characters at most")
        text = "\n".join(filter(None, map(one_line, text.splitlines())))
    with store.catalog.writing_durably() as tx:
        (row,) = images.required_rows(tx, [id_])
        printed_text.correct(tx, row, text)
