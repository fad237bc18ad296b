import numpy as np

from saltic.annotator.embedding.token_merge import Tokens, merge
from saltic.annotator.models.graph import Graph
from saltic.annotator.models.runtime import session


def merged(tmp_path, rows, attention, fewer, keep_last=False):
    graph = Graph(tmp_path / "merge.onnx")
    values = graph.input("rows", rows.shape)
    received = graph("Identity", np.tile(attention, (1, len(rows), 1)))
    tokens = merge(
        graph, Tokens(values), values, received, count=len(rows), fewer=fewer, keep_last=keep_last
    )
    graph.save({"values": tokens.values, "sizes": tokens.sizes})
    return session(tmp_path / "merge.onnx").run(None, {"rows": rows})


def test_only_the_most_alike_are_merged_and_nothing_is_lost(tmp_path):
    rows = np.eye(7, dtype=np.float32)
    rows[0], rows[4] = 2 * rows[3], 3 * rows[3]
    values, sizes = merged(tmp_path, rows, np.full(7, 1 / 7), fewer=2)
    assert sorted(sizes.ravel()) == [1, 1, 1, 1, 3]
    np.testing.assert_allclose(values[sizes.argmax()], 2 * rows[3])
    np.testing.assert_allclose((values * sizes).sum(axis=0), rows.sum(axis=0))


def test_of_two_equally_alike_pairs_the_one_attended_to_is_kept(tmp_path):
    rows = np.array([[1, 0.1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0.1], [0, 0, 1, 0]], np.float32)
    values, sizes = merged(tmp_path, rows, np.array([0.45, 0.45, 0.05, 0.05]), fewer=1)
    np.testing.assert_allclose(values[sizes.argmax()], rows[2:].mean(axis=0))


def test_the_token_that_is_read_can_be_kept_as_it_is(tmp_path):
    rows = np.array([[1, 0.5, 0], [1, 0, 0], [0, 0.1, 1], [0, 0, 1]], np.float32)
    values, _ = merged(tmp_path, rows, np.full(4, 0.25), fewer=1, keep_last=True)
    np.testing.assert_array_equal(values[-1], rows[-1])
