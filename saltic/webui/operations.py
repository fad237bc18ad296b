"""Declaring an operation once, for Flask to route and for the OpenAPI document to describe."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

import msgspec
from flask import Blueprint, Response

from saltic.webui import arguments

View = TypeVar("View", bound=Callable[..., object])


@dataclass(frozen=True, slots=True)
class Done:
    """The response of an operation that returns no data."""


@dataclass(frozen=True, slots=True)
class Undoable:
    """The response of an operation that changes some pictures, and is undone by its number."""

    number: int
    pictures: int


@dataclass(frozen=True, slots=True)
class Signature:
    """The types of an operation's input and of its response."""

    query: type | None
    body: type | None
    returns: Any
    status: int
    takes_file: bool
    gives_files: tuple[str, ...]


def operation(
    blueprint: Blueprint,
    method: str,
    rule: str,
    *,
    status: int = 200,
    takes_file: bool = False,
    gives_files: tuple[str, ...] = (),
) -> Callable[[View], View]:
    """Route a function, whose parameters `query` and `body` are read by their type hints.

    What it returns is sent as JSON. If it `gives_files` of some media types, it makes its own
    response.
    """

    def declare(function: View) -> View:
        hints = get_type_hints(function)
        query, body = hints.get("query"), hints.get("body")

        @functools.wraps(function)
        def view(**given: object) -> Any:
            if query:
                given["query"] = arguments.from_query(query)
            if body:
                given["body"] = arguments.from_body(body)
            answer = function(**given)
            if gives_files:
                return answer
            value = answer.to_json() if hasattr(answer, "to_json") else answer
            return Response(msgspec.json.encode(value), status, mimetype="application/json")

        signature = Signature(query, body, hints["return"], status, takes_file, gives_files)
        view.__dict__["signature"] = signature
        blueprint.add_url_rule(rule, view_func=view, methods=[method])
        return function

    return declare
