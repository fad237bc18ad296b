"""Whether two aligned pictures show the same detail throughout, and where they do not."""

import math

import numpy as np

from saltic.imaging.relatives import gradients
from saltic.imaging.relatives.alignment import Flags, Levels

_WINDOWS_ACROSS = 7  # each is wider than a watermark's strokes, so the picture shows between them
_NOISE_LEVELS = 1  # a slope that compression alone can make
_MIN_DETAIL = 0.12
_AGREEING, _UNRELATED = 0.6, 0.25  # correlations
_MIN_AGREEING_SHARE = 0.6
_MIN_MEDIAN = 0.8  # most edits reach 0.98, and two shots of one scene seldom 0.75
_MAX_UNRELATED_SHARE = 0.08  # room for an opaque logo, but not for a template's other photo

_FLAT_LEVELS = 1.5
_MAX_FRAME_SHARE = 0.15

_CHARACTER_PX = 5
_CHANGED = 0.75  # a correlation
_INK_SHARE = 0.3
_MIN_ONE_SIDED_SHARE = 0.8


def inside_frames(ours: Levels, theirs: Levels) -> tuple[Levels, Levels]:
    """Cut off the flat lines at the edges of either. A crop's frame hides more of its original."""
    both = np.array([ours, theirs])
    for _ in range(2):
        count, length = both.shape[1:]
        middles = both[..., length // 4 : length - length // 4]
        flat = (middles.std(axis=2) < _FLAT_LEVELS).any(axis=0)
        reach = int(count * _MAX_FRAME_SHARE)
        # The last flat line within reach, since a caption or a mat's edge may come before it.
        before, after = (np.flatnonzero(e[:reach]).max(initial=-1) + 1 for e in (flat, flat[::-1]))
        both = both[:, before : count - after].transpose(0, 2, 1)
    return np.ascontiguousarray(both[0]), np.ascontiguousarray(both[1])


class Overlap:
    """The part that two pictures share, as each shows it."""

    def __init__(self, ours: Levels, theirs: Levels) -> None:
        self.pictures = ours, theirs
        self._gradients = gradients.equally_sharp(ours, theirs)

    def agreement(self) -> float:
        """How well they agree, up to 1. It is 0 if no edit would explain how they differ."""
        # Faint and strong edges count alike, or a bold watermark would outweigh what it covers.
        first, second = (each / (np.hypot(*each) + _NOISE_LEVELS) for each in self._gradients)
        window_px = max(3, round(math.sqrt(self.pictures[0].size) / _WINDOWS_ACROSS))
        energies, correlations = gradients.correlated(first, second, window_px)
        detailed, agreeing = energies > _MIN_DETAIL, correlations > _AGREEING
        in_both = detailed.all(axis=0)
        is_edit = (
            in_both.any()
            and all(agreeing[each].mean() >= _MIN_AGREEING_SHARE for each in detailed)
            and np.median(correlations[in_both]) >= _MIN_MEDIAN
            and np.mean(in_both & (correlations < _UNRELATED)) <= _MAX_UNRELATED_SHARE
        )
        return float(correlations[in_both].mean()) if is_edit else 0

    def changes(self) -> tuple[Flags, int | None]:
        """Where they differ by as little as a character, and which of them, 0 or 1, adds that.

        It is neither if each has something there that the other lacks.
        """
        energies, correlations = gradients.correlated(*self._gradients, _CHARACTER_PX)
        agreeing = correlations > _CHANGED
        # Each is scaled to the ink that both have, since new colours change the contrast.
        inks = [np.square(each[agreeing]).sum() / (each[agreeing].sum() or 1) for each in energies]
        slopes = np.sqrt(energies / np.reshape(np.maximum(inks, 1e-4), (2, 1, 1)))
        changed = ~agreeing & (slopes.max(axis=0) > _INK_SHARE)
        rim = max(_CHARACTER_PX, max(changed.shape) // 100)  # where a frame may show
        changed[:rim] = changed[-rim:] = changed[:, :rim] = changed[:, -rim:] = False
        bolder = np.bincount((slopes[1] > slopes[0])[changed], minlength=2)
        is_one_sided = bolder.max() > _MIN_ONE_SIDED_SHARE * bolder.sum()
        return changed, int(bolder.argmax()) if is_one_sided else None
