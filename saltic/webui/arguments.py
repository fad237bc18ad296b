"""Reading a request's query string or JSON body into a dataclass."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
from flask import request
from werkzeug.exceptions import UnsupportedMediaType
from werkzeug.routing import IntegerConverter

from saltic import DEFAULT_LIMIT, MAX_LIMIT, Copies, Example, Results, Sort
from saltic.errors import InputError, in_plain_words
from saltic.webui.site import site

T = TypeVar("T")

MAX_BODY_BYTES = 1_000_000  # the ids of ten thousand pictures
MAX_UPLOAD_BYTES = 32_000_000

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
Limit: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=MAX_LIMIT)]
Ids: TypeAlias = tuple[Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")], ...]


class Number(IntegerConverter):
    """A row's number in a path, which no database finds too large."""

    regex = "[0-9]{1,9}"


@dataclass(frozen=True, slots=True)
class Paging:
    limit: Limit = DEFAULT_LIMIT
    offset: Count = 0


@dataclass(frozen=True, slots=True)
class SearchParameters:
    """A query and its options, as given to the API or in the address of a page."""

    q: Annotated[str, msgspec.Meta(description="The query. An empty one matches all.")] = ""
    sort: Sort = "relevance"
    weak: Annotated[bool, msgspec.Meta(description="Go on below the cut-off.")] = False
    copies: Copies = "best"
    example: Annotated[str, msgspec.Meta(description="A token from `/api/examples`.")] = ""

    @property
    def choices(self) -> dict[str, Any]:
        """What decides the set of results, besides the query."""
        return {"weak": self.weak, "copies": self.copies, "image": _held_picture(self.example)}

    def page(self, offset: int, limit: int) -> Results:
        """Some of the results, without facets."""
        return site.view.search(
            self.q, sort=self.sort, offset=offset, limit=limit, facet_limit=0, **self.choices
        )


@dataclass(frozen=True, slots=True)
class Selection:
    """A selection: the pictures `ids` or, with `all`, every confident result of a search."""

    ids: Ids = ()
    all: Annotated[bool, msgspec.Meta(description="Take the matches of `q`, not `ids`.")] = False
    q: str = ""
    sort: Sort = "relevance"
    example: str = ""

    def pictures(self) -> list[str]:
        if self.all:
            return site.collection.ids(self.q, sort=self.sort, image=_held_picture(self.example))
        if self.q or self.example:
            raise InputError('bad request: to take the results of a search, send "all": true')
        return list(self.ids)


@contextmanager
def uploaded(name: str) -> Iterator[Path]:
    """The request's body, as a temporary file of this name."""
    request.max_content_length = MAX_UPLOAD_BYTES
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, name)).open("wb") as file:
            shutil.copyfileobj(request.stream, file)
        yield path


def from_query(kind: type[T]) -> T:
    """A parameter that is left empty has its default."""
    given = {name: value for name, value in request.args.items() if value}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _refusal(error) from None


def from_body(kind: type[T]) -> T:
    if not request.is_json:  # which no form on another site can send
        raise UnsupportedMediaType("send JSON, with Content-Type: application/json")
    try:
        return msgspec.json.decode(request.get_data(), type=kind, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _refusal(error) from None


def _held_picture(token: str) -> Example | None:
    return site.view.examples.get(token) if token else None


def _refusal(error: Exception) -> InputError:
    return InputError(f"bad request: {in_plain_words(error)}")
