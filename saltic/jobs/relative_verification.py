"""What a worker does to confirm the relatives that are proposed for a picture."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from saltic.errors import PictureError
from saltic.imaging.relatives.kinship import Kinship
from saltic.index.files import Files
from saltic.lazy_imports import import_lock

if TYPE_CHECKING:
    from saltic.imaging.relatives.comparer import Comparer


class Candidate(NamedTuple):
    row: int
    id: str
    in_place: bool
    """Whether its fingerprint is alike, so that the two may match edge to edge."""


@dataclass(frozen=True, slots=True)
class Proposal:
    row: int
    id: str
    runs: Sequence[Sequence[Candidate]]
    """The candidates of each run are tried in order, until one proves to be no relative."""


class RelativeVerifier:
    """Gives the kinship of each relative that is confirmed, by its row."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def __call__(self, proposal: Proposal) -> dict[int, Kinship]:
        tried: dict[int, Kinship | None] = {}
        for run in proposal.runs:
            for candidate in run:
                if candidate.row not in tried:
                    tried[candidate.row] = self._kinship(proposal.id, candidate)
                if not tried[candidate.row]:
                    break
        return {row: kinship for row, kinship in tried.items() if kinship}

    def _kinship(self, id_: str, candidate: Candidate) -> Kinship | None:
        try:
            return self._comparer.kinship(id_, candidate.id, in_place=candidate.in_place)
        # One of the two has just been removed, or is damaged, which `check` reports.
        except (FileNotFoundError, PictureError):
            return None

    @functools.cached_property
    def _comparer(self) -> "Comparer":
        with import_lock:
            from saltic.imaging.relatives.comparer import Comparer  # only the worker needs OpenCV

        return Comparer(self._files.read)
