"""Corrections and added words."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from flask import Blueprint

from saltic.collection.core import Correction
from saltic.webui.api import taught
from saltic.webui.arguments import Paging, Selection
from saltic.webui.operations import Done, Undoable, operation
from saltic.webui.site import site

blueprint = Blueprint("corrections", __name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class NewCorrection(Selection):
    label: str
    accepted: Annotated[bool, msgspec.Meta(description="False rejects the label.")] = True


@dataclass(frozen=True, slots=True)
class Corrections:
    corrections: list[Correction]


@dataclass(frozen=True, slots=True)
class WordChanges:
    add: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Words:
    words: list[str]


@dataclass(frozen=True, slots=True)
class ChangedWords(Words):
    changes: Annotated[int, msgspec.Meta(description="How many were added or dropped.")]


@operation(blueprint, "POST", "/corrections", status=201)
def correct(body: NewCorrection) -> Undoable:
    """Add or reject a label on pictures and their copies. Search shows it at once."""
    ids = body.pictures()
    number = site.collection.correct(ids, body.label, accepted=body.accepted)
    taught.relearn()
    return Undoable(number, len(ids))


@operation(blueprint, "GET", "/corrections")
def corrections(query: Paging) -> Corrections:
    """The corrections that stand, the newest first."""
    return Corrections(site.collection.corrections(limit=query.limit, offset=query.offset))


@operation(blueprint, "DELETE", "/corrections/<number:number>")
def undo(number: int) -> Done:
    """Take a correction back."""
    site.collection.undo(number)
    taught.relearn()
    return Done()


@operation(blueprint, "GET", "/words")
def added_words() -> Words:
    """The words that were added to the embedding annotator's vocabulary."""
    return Words(site.collection.words())


@operation(blueprint, "POST", "/words")
def change_words(body: WordChanges) -> ChangedWords:
    """Add or drop words. Pictures are labelled again from their stored embeddings."""
    before = site.collection.words()
    standing = site.collection.words(add=body.add, drop=body.drop, apply=False)
    if changes := len(set(before) ^ set(standing)):
        site.collection.annotation.start("embedding")
    return ChangedWords(standing, changes)
