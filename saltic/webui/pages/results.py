"""The results of a search."""

from dataclasses import dataclass, replace
from typing import Any

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from saltic import Figure, QueryEditor, paint_of
from saltic.errors import SalticError
from saltic.records import Annotation
from saltic.webui import arguments, problems
from saltic.webui.api import search as api
from saltic.webui.api.search import SearchPage
from saltic.webui.pages import overlays
from saltic.webui.pages.overlays import Overlay
from saltic.webui.site import site

blueprint = Blueprint("results", __name__)


@dataclass(frozen=True, slots=True)
class _Example:
    figure: Figure
    annotation: Annotation
    overlay: Overlay


@blueprint.get("/search")
def search() -> ResponseReturnValue:
    asked = arguments.from_query(SearchPage)
    context: dict[str, Any] = {"asked": asked}
    try:
        # An example's labels are worth showing even where nothing can be searched by it.
        context["example"] = _example(asked.example) if asked.example else None
        results = api.search(asked)
        if results.reading:  # links and exports go on from the query with its filters mended
            asked = replace(asked, q=results.reading.corrected)
        context |= {"asked": asked, "results": results, "editor": QueryEditor(asked.q)}
    except SalticError as error:
        problem = problems.problem(error)
        return render_template("results.html", problem=problem, **context), problem.status
    sets = site.view.sets()
    shown_set = next((e for e in sets if e.query.casefold() == asked.q.strip().casefold()), None)
    context |= {"sets": sets, "shown_set": shown_set}
    return render_template("results.html", placed=_placed_labels(), **context)


@blueprint.get("/search/more")
def more() -> str:
    """Render the next tiles alone, for infinite scrolling."""
    asked = replace(arguments.from_query(SearchPage), facets=0)
    results = api.search(asked)
    return render_template(
        "parts/tiles.html", asked=asked, results=results, editor=QueryEditor(asked.q)
    )


def _example(token: str) -> _Example:
    picture, annotation = site.view.examples.picture(token), api.example(token)
    overlay = overlays.overlay(annotation.regions, picture.width, picture.height)
    return _Example(picture.figure, annotation, overlay)


def _placed_labels() -> dict[str, str]:
    """The labels that a layout query can name, each with the colour of its regions."""
    return {name: paint_of(name) for name in site.view.placed_labels()}
