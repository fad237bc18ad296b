"""Removing pictures, and the trash that they go to."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from flask import Blueprint, Response

from saltic import Preview, TrashedFile
from saltic.webui.arguments import Ids, Paging
from saltic.webui.operations import operation
from saltic.webui.site import site

blueprint = Blueprint("trash", __name__)


@dataclass(frozen=True, slots=True)
class RemovalQuery:
    ids: Ids | None = None
    q: Annotated[
        str,
        msgspec.Meta(description="What to remove or, with `ids`, the query that they came from."),
    ] = ""
    keep_copies: bool = False

    def preview(self) -> Preview:
        return site.collection.trash.preview(self.q, ids=self.ids, keep_copies=self.keep_copies)


@dataclass(frozen=True, slots=True)
class Removal(RemovalQuery):
    for_good: Annotated[bool, msgspec.Meta(description="Delete at once, past the trash.")] = False


@dataclass(frozen=True, slots=True)
class RemovalPreview:
    ids: Annotated[list[str], msgspec.Meta(description="Every file that would go.")]
    pictures: int
    spared: Annotated[int, msgspec.Meta(description="Copies of those that would stay.")]


@dataclass(frozen=True, slots=True)
class FileCount:
    files: int


@dataclass(frozen=True, slots=True)
class TrashListing:
    total: int
    files: list[TrashedFile]


@dataclass(frozen=True, slots=True)
class TrashedIds:
    ids: Annotated[
        tuple[str, ...], msgspec.Meta(description="Ids of files in the trash, or `all`.")
    ]


@operation(blueprint, "POST", "/removals/preview")
def preview_removal(body: RemovalQuery) -> RemovalPreview:
    """What a removal would take. Send these `ids` with `keep_copies` to remove exactly that."""
    found = body.preview()
    return RemovalPreview([each.id for each in found.files], found.pictures, found.spared)


@operation(blueprint, "POST", "/removals")
def remove(body: Removal) -> FileCount:
    """Block pictures and move them to the trash, with the copies that the query's filters allow."""
    return FileCount(site.collection.trash.put(body.preview(), for_good=body.for_good))


@operation(blueprint, "GET", "/trash")
def listing(query: Paging) -> TrashListing:
    """The files that can be restored, the latest removal first."""
    files = site.collection.trash.files()
    return TrashListing(len(files), files[query.offset : query.offset + query.limit])


@operation(blueprint, "GET", "/trash/<id>/thumbnail", gives_files=("image/jpeg",))
def trashed_thumbnail(id: str) -> Response:
    """The thumbnail of a file in the trash."""
    data = site.collection.trash.thumbnail(id)
    return Response(data, content_type="image/jpeg", headers={"Cache-Control": "no-store"})


@operation(blueprint, "POST", "/trash/restore")
def restore(body: TrashedIds) -> FileCount:
    """Put pictures back with the copies that were removed with them, and lift their blocks."""
    return FileCount(len(site.collection.trash.restore(body.ids)))


@operation(blueprint, "POST", "/trash/delete")
def delete_for_good(body: TrashedIds) -> FileCount:
    """Delete pictures that are in the trash for good. They stay blocked."""
    return FileCount(len(site.collection.trash.delete(body.ids)))
