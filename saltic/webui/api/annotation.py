"""Watching, starting and pausing annotation."""

from dataclasses import dataclass

from flask import Blueprint

from saltic.collection.annotation import Workload
from saltic.webui.operations import Done, operation
from saltic.webui.site import site

blueprint = Blueprint("annotation", __name__)


@dataclass(frozen=True, slots=True)
class AnnotationChoices:
    annotators: str | None = None
    retry: bool = False


@operation(blueprint, "GET", "/annotation")
def workload() -> Workload:
    """What awaits each annotator, and the collection's unfinished jobs.

    The time left is known from the second call on, once some pictures have been done between them.
    """
    return site.collection.annotation.workload()


@operation(blueprint, "POST", "/annotation", status=202)
def annotate(body: AnnotationChoices) -> Done:
    """Start to annotate what is pending and, with `retry`, what failed before."""
    site.collection.annotation.start(body.annotators, retry=body.retry)
    return Done()


@operation(blueprint, "DELETE", "/annotation")
def pause() -> Done:
    """Stop the job that annotates. What is left stays pending."""
    site.collection.annotation.stop()
    return Done()
