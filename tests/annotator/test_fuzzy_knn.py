import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from saltic.annotator import fuzzy_knn
from saltic.annotator.fuzzy_knn import FuzzyKnn

# At distances 1, 2, 4 and 13 from the origin. docs/teaching.md works through the same example.
EXAMPLES = np.array([[1, 0], [0, 2], [-4, 0], [5, 12]])
MEMBERSHIPS = np.array([[1, 0], [0.25, 0.75], [0, 1], [0, 1]])
ORIGIN = np.zeros((1, 2))


@pytest.mark.parametrize(
    ("fuzziness", "expected"),
    [
        (2, (1 + 0.25 / 4) / (1 + 1 / 4 + 1 / 16)),  # 17/21
        (3, (1 + 0.25 / 2) / (1 + 1 / 2 + 1 / 4)),  # 9/14
    ],
)
def test_a_worked_example_of_equation_5(fuzziness, expected):
    (found,) = FuzzyKnn(EXAMPLES, MEMBERSHIPS, 3, fuzziness).classify(ORIGIN)
    assert found == pytest.approx([expected, 1 - expected])


def test_a_query_identical_to_an_example_takes_its_memberships():
    assert FuzzyKnn(EXAMPLES, MEMBERSHIPS, 3).classify(EXAMPLES) == pytest.approx(MEMBERSHIPS)


def test_identical_examples_that_disagree_share_the_query():
    (found,) = FuzzyKnn(np.ones((2, 5)), np.eye(2), 2).classify(np.ones((1, 5)))
    assert found == pytest.approx([0.5, 0.5])


def test_batches_do_not_change_the_result(monkeypatch):
    neighbours, queries = FuzzyKnn(EXAMPLES, MEMBERSHIPS, 3), np.arange(14.0).reshape(7, 2)
    whole = neighbours.classify(queries)
    monkeypatch.setattr(fuzzy_knn, "BATCH_DISTANCES", 3)
    assert neighbours.classify(queries) == pytest.approx(whole)


@given(
    arrays(float, (5, 2), elements=st.floats(-1e6, 1e6)), st.integers(1, 9), st.floats(1.001, 50)
)
def test_memberships_add_up_to_one(queries, k, fuzziness):
    found = FuzzyKnn(EXAMPLES, MEMBERSHIPS, k, fuzziness).classify(queries)
    assert (found >= 0).all()
    assert found.sum(axis=1) == pytest.approx(1)
