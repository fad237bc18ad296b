import numpy as np

from saltic.index import neighbors
from saltic.index.neighbors import Neighbors


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_few_vectors_are_searched_exactly():
    vectors = unit(np.random.default_rng(0).normal(size=(50, 8)))
    pool, queries = np.arange(0, 50, 2), np.arange(10)
    rows, cosines = Neighbors(vectors.__getitem__, pool, 10).nearest(queries, 30)
    exact = vectors[queries] @ vectors[pool].T
    assert np.array_equal(rows[:, :25], pool[np.argsort(-exact)])
    assert np.allclose(cosines[:, :25], -np.sort(-exact), atol=1e-6)
    assert (rows[:, 25:] == -1).all()


def test_twins_are_found_through_several_levels_with_few_comparisons(monkeypatch):
    for name, value in (("_CELL_ROWS", 8), ("_PROBES", 8), ("_EXACT_UP_TO_ROWS", 64)):
        monkeypatch.setattr(neighbors, name, value)
    monkeypatch.setattr(neighbors, "_EXACT_UP_TO_QUERIES", 0)
    chance = np.random.default_rng(0)
    vectors = unit(chance.normal(size=(600, 16)).repeat(2, 0) + chance.normal(0, 0.1, (1200, 16)))
    rows = np.arange(1200)
    search = Neighbors(vectors.__getitem__, rows, len(rows))
    assert search._centres._centres
    assert np.mean(search.nearest(rows, 2)[0][:, 1] == rows ^ 1) > 0.97
    assert sum(len(a) * len(b) for a, b in search._comparisons(vectors)) < 0.1 * 1200**2


def test_equal_vectors_cost_no_more_than_a_cell(monkeypatch):
    monkeypatch.setattr(neighbors, "_MAX_CELL_ROWS", 100)
    vectors, rows = unit(np.ones((7000, 4))), np.arange(7000)
    search = Neighbors(vectors.__getitem__, rows, len(rows))
    assert max(len(members) for _, members in search._comparisons(vectors[:5])) == 100
