"""The libraries that only `saltic[cluster]` installs."""

from importlib.util import find_spec

from saltic.errors import InputError


def require(module: str, purpose: str) -> None:
    if not find_spec(module):
        raise InputError(f"{purpose} needs {module}; install Saltic with its `cluster` extra")
