"""Counter-examples made from examples, for a class that was taught without any."""

import numpy as np

from saltic.records import Pixels


def decoy(pixels: Pixels, turn: int) -> Pixels:
    """The picture turned, and with its colours exchanged, in one of six ways."""
    return np.roll(np.rot90(pixels, 1 + turn % 3), 1 + turn % 2, axis=2)
