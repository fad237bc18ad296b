"""What comparing two relatives gives. Unlike the rest of the package, it needs no OpenCV."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Kinship:
    agreement: float
    """How well they agree where they overlap, up to 1."""
    lesser: tuple[bool, bool] = False, False
    """Whether each has lost something that the other has kept."""
    follower: int | None = None
    """Of two graphics, the one with less detail, 0 or 1. A crop or a blur may have taken all that
    tells the other from the rest of its series, so it follows only its closest such relative."""
