"""What Saltic's tasks have in common."""

from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from saltic.errors import SalticError

LOOK_EVERY_S = 0.5
RETRIES = 10
"""Decoders and crawls run in child processes, so a task is only ever lost with its worker or its
node, and never through a fault in what it was given."""


def result_of(task: "ray.ObjectRef[Any]") -> Any:
    """What a task returned, or the `SalticError` that it raised, as if it had run here."""
    try:
        return ray.get(task)
    except RayTaskError as error:
        raise (error.cause if isinstance(error.cause, SalticError) else error) from None
    except RayError as error:
        cause = str(error).strip().partition("\n")[0]
        raise SalticError(f"Ray gave up; run the same command to continue: {cause}") from None
