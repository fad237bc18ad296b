"""Gathering, ordering, describing and deleting named sets."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from flask import Blueprint

from saltic import PictureSet
from saltic.webui.arguments import Count, Selection
from saltic.webui.operations import Done, operation
from saltic.webui.site import site

blueprint = Blueprint("set_changes", __name__, url_prefix="/sets")


@dataclass(frozen=True, slots=True)
class SetName:
    name: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Members(Selection):
    name: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Move(Members):
    position: Annotated[Count, msgspec.Meta(description="It counts from 1.")] = 1


@dataclass(frozen=True, slots=True)
class SetChanges(SetName):
    description: str | None = None
    cover: Annotated[str, msgspec.Meta(description="An id, or empty for the first.")] | None = None
    new_name: str | None = None


@dataclass(frozen=True, slots=True)
class PictureCount:
    pictures: int


@operation(blueprint, "POST", "/add")
def add_to_set(body: Members) -> PictureCount:
    """Append pictures to a set, which is made if it is new. Gives how many it lacked."""
    return PictureCount(site.collection.sets.add(body.name, body.pictures()))


@operation(blueprint, "POST", "/remove")
def take_out_of_set(body: Members) -> PictureCount:
    """Take pictures out of a set. They stay in the collection."""
    return PictureCount(site.collection.sets.remove(body.name, body.pictures()))


@operation(blueprint, "POST", "/move")
def move_in_set(body: Move) -> Done:
    """Put members at a position in their set."""
    site.collection.sets.move(body.name, body.pictures(), body.position)
    return Done()


@operation(blueprint, "POST", "")
def update_set(body: SetChanges) -> PictureSet:
    """Change a set's description, cover or name."""
    return site.collection.sets.update(
        body.name, description=body.description, cover=body.cover, new_name=body.new_name
    )


@operation(blueprint, "DELETE", "")
def delete_set(query: SetName) -> Done:
    """Delete a set. Its pictures stay in the collection."""
    site.collection.sets.delete(query.name)
    return Done()
