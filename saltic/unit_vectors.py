"""Scaling vectors to length one, so that their dot products are cosines."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors along the last axis, scaled to length one. Those of zeros stay as they are."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12))
