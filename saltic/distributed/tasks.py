"""What the Ray tasks for annotating and for crawling have in common."""

import os
from collections.abc import Mapping
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from saltic.errors import SalticError

LOOK_EVERY_S = 0.5
RETRIES = 10
"""How often Ray runs a lost task again.

Decoders and crawls run in child processes, so a task is only lost with its worker or its node, and
never because of a bad picture. That makes retrying safe.
"""

# What S3's and PostgreSQL's clients read from the environment, less the paths of local files.
FILES_VARIABLES = (
    *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION"),
    *("AWS_DEFAULT_REGION", "AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"),
)
CATALOG_VARIABLES = (
    *("PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGPASSWORD", "PGOPTIONS"),
    *("PGSSLMODE", "PGCHANNELBINDING", "PGREQUIREAUTH", "PGTARGETSESSIONATTRS"),
)


def credentials(*names: str) -> dict[str, str]:
    """Those of these variables that are set, for a task to `adopt`.

    They travel as an argument, since Ray logs the environments that it sets itself.
    """
    return {name: os.environ[name] for name in names if name in os.environ}


def adopt(variables: Mapping[str, str]) -> None:
    """Put the command's credentials in this worker's environment, which its children inherit."""
    if "AWS_ACCESS_KEY_ID" in variables:  # the node's own token belongs to another key
        os.environ.pop("AWS_SESSION_TOKEN", None)
    os.environ.update(variables)


def total(resource: str) -> float:
    """How much of a resource, such as "CPU", the cluster has at this moment."""
    return float(ray.cluster_resources().get(resource, 0))


def result_of(task: "ray.ObjectRef[Any]") -> Any:
    """Return a task's result, or raise its `SalticError` as if it had run in this process."""
    try:
        return ray.get(task)
    except RayTaskError as error:
        raise (error.cause if isinstance(error.cause, SalticError) else error) from None
    except RayError as error:
        cause = str(error).strip().partition("\n")[0]
        raise SalticError(f"Ray gave up; run the same command to continue: {cause}") from None
