import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from saltic.index.components import lowest_connected


@pytest.mark.parametrize("count", [0, 1, 150, 300, 1000])
def test_it_agrees_with_scipy(count):
    edges = np.random.default_rng(count).integers(400, size=(count, 2))
    _, labels = connected_components(coo_array((np.ones(count), edges.T), (400, 400)))
    assert np.array_equal(lowest_connected(400, edges), np.unique(labels, True)[1][labels])


def test_a_long_chain():
    order = np.random.default_rng(0).permutation(5000)
    assert not lowest_connected(5000, np.column_stack([order[:-1], order[1:]])).any()
