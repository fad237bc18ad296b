"""Annotating one picture with a blob model: features, probabilities, regions and labels."""

import numpy as np

from saltic.annotator.blobs import colors, regions, rules
from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.model import Model, Tree
from saltic.annotator.blobs.scene import Scene
from saltic.records import Annotation, Region


def features_for(model: Model, scene: Scene) -> Floats:
    """Return the features that a model takes. The paper's tree needs only the cheap ones."""
    return scene.paper_features if isinstance(model, Tree) else scene.rich_features


def annotate(model: Model, scene: Scene, annotator: str) -> Annotation:
    probabilities = model.probabilities(features_for(model, scene))
    segments = regions.resolve(model, scene.blobs, probabilities)
    found = tuple(
        Region(
            segment.name,
            segment.confidence,
            annotator,
            regions.outline(segment.mask),
            _deciding_rule(model, scene, probabilities, segment) if isinstance(model, Tree) else "",
        )
        for segment in segments
    )
    return Annotation(
        regions.labels(model, segments, annotator), found, colors.prominent(scene.cell_rgb)
    )


def _deciding_rule(
    tree: Tree, scene: Scene, probabilities: Floats, segment: regions.Segment
) -> str:
    """Return the rule of the blob that contributed most to the region's class."""
    agrees = np.equal(tree.predict(probabilities), segment.name)
    support = (scene.blobs.cells @ segment.mask.ravel() + 1) * agrees
    return rules.rule(tree, scene.paper_features[support.argmax()])
