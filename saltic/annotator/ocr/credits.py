"""Signs of a watermark in the text that was read: a claim of rights, or a signature at the edge.

The embedding sees a picture at 224 px, where a photographer's small credit is a smudge.
"""

import re
from collections.abc import Sequence

import numpy as np

from saltic.records import TextLine

# The probability of a watermark on each sign alone. The embedding's odds are multiplied in, and a
# typical photo's, of 1 to 200, outweigh a signature but not a claim.
CLAIMED, SIGNED = 0.9995, 0.95

_CLAIM = re.compile(
    r"©\s*\w{2}|\w{2}\s*©|^\(c\)\s*\w{2}|copyright|rights\s*reserved|watermark|photo(?:graph)?\s*by\b"
    r"|shutterstock|getty\s*images|istock|alamy|dreamstime|depositphotos|adobe\s*stock|123rf",
    re.IGNORECASE,
)
_MAX_LINES = 6
"""With more it is a page, a screenshot or an advert, whose small print is part of it."""

_MAX_SIGNATURE_LINES = 2
_MIN_LETTERS = 4  # which also leaves out a camera's date
_MAX_HEIGHT = 0.12
_MARGIN = 0.15
"""Both are shares of the picture's height."""
_MAX_SLOPE = 0.03
"""Added text is exactly level, and a sign in the scene seldom is."""


def watermark_probability(lines: Sequence[TextLine], width: int, height: int) -> float | None:
    """How likely these lines, which are all of a picture's, make a watermark. None for no sign."""
    if not 0 < len(lines) <= _MAX_LINES:
        return None
    if any(_CLAIM.search(line.text) for line in lines):
        return CLAIMED
    signed = all(_is_signature(line, width / height) for line in lines)
    return SIGNED if signed and len(lines) <= _MAX_SIGNATURE_LINES else None


def _is_signature(line: TextLine, aspect: float) -> bool:
    corners = np.array(line.outline[0])
    (across, down), ys = corners[1] - corners[0], corners[:, 1]
    return bool(
        sum(map(str.isalpha, line.text)) >= _MIN_LETTERS
        and abs(down) <= _MAX_SLOPE * across * aspect
        and np.ptp(ys) <= _MAX_HEIGHT
        and (ys.max() <= _MARGIN or ys.min() >= 1 - _MARGIN)
    )
