"""The pages for taught annotators, for naming clusters, and for the list of corrections."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from saltic.collection.annotators import UNCLASSIFIED
from saltic.errors import SalticError
from saltic.webui import arguments, problems
from saltic.webui.api import corrections, taught
from saltic.webui.arguments import Paging
from saltic.webui.site import site

blueprint = Blueprint("taught", __name__)


@blueprint.get("/teach")
def index() -> str:
    paging = arguments.from_query(Paging)
    return render_template(
        "teach.html",
        taught=taught.taught().annotators,
        corrections=corrections.corrections(paging).corrections,
        paging=paging,
    )


@blueprint.get("/taught")
def annotator() -> str:
    labelling = site.collection.annotation.is_active()  # read first, so the counts are no older
    named, paging = arguments.from_query(taught.AnnotatorName), arguments.from_query(Paging)
    return render_template(
        "taught.html",
        summary=site.collection.annotators.get(named.name),
        labelling=labelling,
        examples=taught.examples(named).examples[paging.offset :][: paging.limit],
        paging=paging,
        unclassified=UNCLASSIFIED,
    )


@blueprint.get("/taught/doubts")
def uncertain() -> str:
    named = arguments.from_query(taught.AnnotatorName)
    found = taught.uncertain(named).suggestions
    return render_template(
        "parts/uncertain.html", name=named.name, suggestions=found, unclassified=UNCLASSIFIED
    )


@blueprint.get("/clusters")
def clusters() -> ResponseReturnValue:
    sorting = arguments.from_query(taught.ClusterQuery)
    try:
        found = taught.clusters(sorting) if "k" in request.args else None
    except SalticError as error:
        problem = problems.problem(error)
        return render_template("clusters.html", sorting=sorting, problem=problem), problem.status
    existing = taught.taught().annotators
    return render_template("clusters.html", sorting=sorting, clustering=found, taught=existing)
