"""The top of a decision tree, drawn as in the paper's figure 4."""

from itertools import count
from pathlib import Path

from matplotlib.figure import Figure

from saltic.annotator.blobs import rules
from saltic.annotator.blobs.annotators import BlobAnnotator
from saltic.annotator.blobs.model import softmax

MAX_LEVELS = 6
_LEVEL_IN, _LEAF_IN = 2.3, 0.3


def plot_tree(annotator: BlobAnnotator, path: Path) -> None:
    """Draw the tree, or the first of an ensemble, in the format that the path's suffix names."""
    model = annotator.model
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    rows = count()

    def leaves_below(node: int) -> int:
        no, yes = model.children[node]
        return 1 if no == node else leaves_below(no) + leaves_below(yes)

    def draw(node: int, level: int) -> float:
        no, yes = model.children[node]
        if no != node and level < MAX_LEVELS:
            ends = draw(yes, level + 1), draw(no, level + 1)
            row, text, fill = sum(ends) / 2, f"{rules.question(model, node)}?", "white"
            for end, style in zip(ends, ("-", ":"), strict=True):
                axes.plot([level, level, level + 1], [row, end, end], style, color="dimgray")
        elif no != node:
            row, text, fill = next(rows), f"{leaves_below(node)} more leaves", "whitesmoke"
        else:
            belief = softmax(model.scores[node, None])
            text = f"leans to {model.classes[belief.argmax()]}"
            if model.is_single_tree:
                text = f"{model.answers(belief)[0]} ({belief.max():.0%})"
            row, fill = next(rows), "honeydew"
        box = {"boxstyle": "round", "facecolor": fill, "edgecolor": "gray"}
        axes.text(level, row, text, size=8, ha="center", va="center", bbox=box, parse_math=False)
        return row

    draw(model.roots[0], 0)
    height, levels = next(rows), min(model.depth, MAX_LEVELS) + 1
    which = "the tree" if model.is_single_tree else f"the first of {len(model.roots)} trees"
    title = f"{annotator.name}: {which}\nSolid lines are yes, dotted lines no"
    axes.text(-0.5, -2, title, va="top", parse_math=False)
    axes.set(xlim=(-0.6, levels - 0.4), ylim=(height, -2.5))
    figure.set_size_inches(levels * _LEVEL_IN, (height + 3) * _LEAF_IN)
    figure.savefig(path, dpi=110)
