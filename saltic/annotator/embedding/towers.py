"""SigLIP's two towers as ONNX graphs, written straight from the checkpoint's weights.

Each takes one picture or one text, which is no slower than a batch on a CPU core and keeps a
result from depending on its neighbours. Both give a unit vector. A third, small graph takes
groups of the image tower's tokens into the same space.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from saltic.annotator.embedding.blob_codes import BLOBS
from saltic.annotator.embedding.checkpoint import Checkpoint
from saltic.annotator.embedding.projections import Projection, exact
from saltic.annotator.embedding.token_merge import END, Tokens, merge
from saltic.annotator.models.graph import Graph
from saltic.records import Vectors

IMAGE_MERGES = {5 / 12: 0.16, 6 / 12: 0.16, 7 / 12: 0.14, 8 / 12: 0.12}
"""The share of tokens to merge away at each depth. Merging later saves little. Merging earlier,
before the model has chosen the few tokens in which it gathers the whole picture, put one COCO
photo in fifty far from its float32 vector."""

TEXT_MERGES = {4 / 12: 0.19}
"""Most of a text is padding, which the model attends to but which is soon all alike."""


_HEAD = "vision_model.head"


def image_tower(
    graph: Graph, checkpoint: Checkpoint, project: Projection, *, merging: bool
) -> dict[str, str]:
    """Add the image tower, whose input has a row of pixels in -1..1 for each patch.

    Its outputs are the picture's `vector`, the last layer's `tokens`, and the token that each
    patch was merged into, as `members` of shape (tokens, patches).
    """
    tower = _Tower(graph, checkpoint, "vision", project)
    kernels, bias = checkpoint.linear("vision_model.embeddings.patch_embedding")
    matrix = kernels.T.reshape(len(bias), -1).T
    patches = graph.input("input", (len(tower.positions), len(matrix)))
    embedded = graph("Gemm", patches, matrix, tower.positions + bias)
    unmerged = Tokens(embedded, members=np.eye(len(tower.positions)))
    tokens = tower.encode(unmerged, IMAGE_MERGES if merging else {})
    assert tokens.members is not None
    normalised = tower.normalise("vision_model.post_layernorm", tokens.values)
    pooled = tower.pool(replace(tokens, values=normalised))
    head = _Tower(graph, checkpoint, "vision", exact)
    return {
        "vector": graph("LpNormalization", head.feed_forward(_HEAD, pooled, "layernorm")),
        "tokens": normalised,
        "members": graph("Identity", tokens.members),
    }


def blob_head(
    graph: Graph, checkpoint: Checkpoint, project: Projection, *, merging: bool
) -> dict[str, str]:
    """Add the pooling head for blobs, whose input has the mean token of each blob.

    This is the picture's own head with its attention spread evenly over one blob, so each
    blob's `vector` lies in the space of the texts.
    """
    tower = _Tower(graph, checkpoint, "vision", project)
    to_value = np.split(checkpoint[f"{_HEAD}.attention.in_proj_weight"], 3)[-1].T
    value_bias = np.split(checkpoint[f"{_HEAD}.attention.in_proj_bias"], 3)[-1]
    to_output, output_bias = checkpoint.linear(f"{_HEAD}.attention.out_proj")
    means = graph.input("input", (BLOBS, tower.shape.width))
    matrix, bias = to_value @ to_output, value_bias @ to_output + output_bias
    (pooled,) = project(graph, f"{_HEAD}.attention", means, matrix, bias)
    return {"vector": graph("LpNormalization", tower.feed_forward(_HEAD, pooled, "layernorm"))}


def text_tower(
    graph: Graph, checkpoint: Checkpoint, project: Projection, *, merging: bool
) -> dict[str, str]:
    """Add the text tower, whose input has a row of the token table for each position."""
    tower = _Tower(graph, checkpoint, "text", project)
    embedded = graph("Add", graph.input("input", tower.positions.shape), tower.positions)
    tokens = tower.encode(Tokens(embedded), TEXT_MERGES if merging else {}, last_only=True)
    last = tower.normalise("text_model.final_layer_norm", tokens.values)
    projected = graph("Gemm", last, *checkpoint.linear("text_model.head"))
    return {"vector": graph("LpNormalization", projected)}


class _Tower:
    """The blocks that both towers are made of."""

    def __init__(
        self, graph: Graph, checkpoint: Checkpoint, name: str, project: Projection
    ) -> None:
        self.shape = checkpoint.shape(name)
        self.positions = checkpoint[f"{name}_model.embeddings.position_embedding.weight"]
        self._name = name
        self._graph, self._checkpoint, self._project = graph, checkpoint, project
        self._head_width = self.shape.width // self.shape.heads

    def encode(
        self, tokens: Tokens, merges: Mapping[float, float], *, last_only: bool = False
    ) -> Tokens:
        count, layers = len(self.positions), self.shape.layers
        shares = {round(depth * layers): share for depth, share in merges.items()}
        for index in range(layers):
            layer = f"{self._name}_model.encoder.layers.{index}"
            tokens, keys, attention = self._attend(layer, tokens)
            if fewer := 2 * round(count * shares.get(index, 0) / 2):
                tokens = merge(
                    self._graph,
                    tokens,
                    keys,
                    attention,
                    count=count,
                    fewer=fewer,
                    keep_last=last_only,
                )
                count -= fewer
            if last_only and index == layers - 1:
                tokens = Tokens(self._graph("Slice", tokens.values, [-1], [END], [0]))
            tokens = replace(tokens, values=self.feed_forward(layer, tokens.values))
        return tokens

    def normalise(self, name: str, x: str) -> str:
        gain, bias = self._checkpoint.linear(name)
        return self._graph("LayerNormalization", x, gain, bias, epsilon=self.shape.epsilon)

    def _attend(self, layer: str, tokens: Tokens) -> tuple[Tokens, str, str]:
        """The tokens after self-attention, and the keys and the attention that it used."""
        graph, heads, width = self._graph, self.shape.heads, self.shape.width
        parts = [self._checkpoint.linear(f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        matrix, bias = (np.hstack(each) for each in zip(*parts, strict=True))
        x = self.normalise(f"{layer}.layer_norm1", tokens.values)
        # Three results, since splitting one would copy it.
        whole = self._project(graph, f"{layer}.self_attn.qkv", x, matrix, bias, parts=3)
        by_head = [-1, heads, self._head_width]
        queries, keys, values = (
            graph("Transpose", graph("Reshape", each, by_head), perm=[1, 0, 2]) for each in whole
        )
        scores = graph("MatMul", queries, graph("Transpose", keys, perm=[0, 2, 1]))
        attention = tokens.weigh(graph, graph("Mul", scores, self._head_width**-0.5))
        mixed = graph("Transpose", graph("MatMul", attention, values), perm=[1, 0, 2])
        mixed = self._linear(f"{layer}.self_attn.out_proj", graph("Reshape", mixed, [-1, width]))
        return replace(tokens, values=graph("Add", tokens.values, mixed)), whole[1], attention

    def feed_forward(self, layer: str, x: str, norm: str = "layer_norm2") -> str:
        hidden = self._linear(f"{layer}.mlp.fc1", self.normalise(f"{layer}.{norm}", x))
        change = self._linear(f"{layer}.mlp.fc2", self._graph("FastGelu", hidden))
        return self._graph("Add", x, change)

    def pool(self, tokens: Tokens) -> str:
        """Attention from the one learned query.

        As that query is fixed, it is folded into the key matrix, and values are projected after
        they are averaged. Neither matrix then has to be applied to every token.
        """
        graph, checkpoint, name = self._graph, self._checkpoint, f"{_HEAD}.attention"
        heads, width = self.shape.heads, self.shape.width
        to_query, to_key, to_value = checkpoint[f"{name}.in_proj_weight"].reshape(
            3, heads, -1, width
        )
        query_bias, _, value_bias = checkpoint[f"{name}.in_proj_bias"].reshape(3, heads, 1, -1)
        query: Vectors = checkpoint[f"{_HEAD}.probe"] @ to_query.mT + query_bias
        folded = (query @ to_key).reshape(heads, width) * self._head_width**-0.5

        attention = tokens.weigh(graph, graph("Gemm", folded, tokens.values, transB=1))
        means = graph("Unsqueeze", graph("MatMul", attention, tokens.values), [1])
        values = graph("Add", graph("MatMul", means, to_value.mT), value_bias)
        joined = graph("Reshape", values, [1, width])
        return graph("Gemm", joined, *checkpoint.linear(f"{name}.out_proj"))

    def _linear(self, name: str, x: str) -> str:
        return self._project(self._graph, name, x, *self._checkpoint.linear(name))[0]
