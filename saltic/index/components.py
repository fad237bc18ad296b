"""The connected components of a graph. SciPy's function takes longer to import than this to run."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def lowest_connected(size: int, edges: ArrayLike) -> NDArray[np.intp]:
    """For each of `size` nodes, the lowest node that these pairs connect it with."""
    lowest, ends = np.arange(size), np.asarray(edges, np.intp).reshape(-1, 2)
    nodes = np.unique(ends)
    while len(ends):
        np.minimum.at(lowest, ends.max(axis=1), ends.min(axis=1))
        while not np.array_equal(further := lowest[lowest[nodes]], lowest[nodes]):
            lowest[nodes] = further
        ends = lowest[ends]
        ends = ends[ends[:, 0] != ends[:, 1]]
    return lowest
