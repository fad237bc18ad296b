import numpy as np
import pytest

from saltic.annotator.embedding.projections import Quantized
from saltic.annotator.models.graph import Graph
from saltic.annotator.models.runtime import session


@pytest.mark.parametrize(("name", "outlier"), [("fc1", 30), ("fc2", 1000)])
def test_a_huge_channel_leaves_precision_for_the_rest(tmp_path, name, outlier):
    random = np.random.default_rng(0)
    rows = random.normal(size=(50, 256)).astype(np.float32)
    rows[0, 7] = outlier
    matrix, bias = random.normal(size=(256, 64)), random.normal(size=64)
    ranges = {name: np.stack([np.abs(rows).max(0), rows.mean(0), np.square(rows).mean(0)])}

    graph = Graph(tmp_path / "layer.onnx")
    (product,) = Quantized(ranges)(graph, name, graph.input("x", rows.shape), matrix, bias)
    graph.save({"y": product})
    (result,) = session(tmp_path / "layer.onnx").run(None, {"x": rows})

    expected = rows @ matrix + bias
    assert (result - expected)[1:].std() < 0.04 * expected[1:].std()
    assert (result - expected)[0].std() < 0.04 * expected[0].std()
