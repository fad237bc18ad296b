"""From a picture and a model to labels."""

import numpy as np

from saltic.annotator.blobs import colors, regions, rules
from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.model import Model, Tree
from saltic.annotator.blobs.scene import Scene
from saltic.records import Annotation, Region


def features_for(model: Model, scene: Scene) -> Floats:
    """The paper's tree is spared the cost of the features that it never asks about."""
    return scene.paper_features if isinstance(model, Tree) else scene.rich_features


def annotate(model: Model, scene: Scene, annotator: str) -> Annotation:
    probabilities = model.probabilities(features_for(model, scene))
    patches = regions.resolve(model, scene.blobs, probabilities)
    found = tuple(
        Region(
            patch.name,
            patch.confidence,
            annotator,
            regions.outline(patch.mask),
            _deciding_rule(model, scene, probabilities, patch) if isinstance(model, Tree) else "",
        )
        for patch in patches
    )
    return Annotation(
        regions.labels(model, patches, annotator), found, colors.prominent(scene.cell_rgb)
    )


def _deciding_rule(tree: Tree, scene: Scene, probabilities: Floats, patch: regions.Patch) -> str:
    """The rule of the blob that did most to name the region."""
    agrees = np.equal(tree.answers(probabilities), patch.name)
    support = (scene.blobs.cells @ patch.mask.ravel() + 1) * agrees
    return rules.rule(tree, scene.paper_features[support.argmax()])
