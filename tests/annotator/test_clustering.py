import numpy as np
import pytest

from saltic.annotator.clustering import cluster
from saltic.errors import InputError


def test_the_largest_cluster_comes_first_and_its_most_typical_member():
    points = np.float32([[50], [1], [53], [3], [0], [51], [2.1], [9], [100]])
    found = cluster(points, 3)
    assert [each.tolist() for each in found] == [[3, 6, 1, 4, 7], [5, 0, 2], [8]]


def test_identical_vectors_give_fewer_clusters_and_no_empty_one():
    assert [len(each) for each in cluster(np.ones((6, 3), np.float32), 4)] == [6]


@pytest.mark.parametrize(
    ("k", "message"), [(4, r"more clusters \(4\) than pictures \(3\)"), (0, "from 1"), (999, "200")]
)
def test_an_impossible_number_is_refused(k, message):
    with pytest.raises(InputError, match=message):
        cluster(np.eye(3, dtype=np.float32), k)
