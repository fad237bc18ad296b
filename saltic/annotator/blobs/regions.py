"""Overlapping blobs vote, cell by cell, and resolve into regions that do not overlap."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from saltic.annotator.blobs.bins import CELL_PX, Floats
from saltic.annotator.blobs.concepts import OTHER
from saltic.annotator.blobs.grouping import Grouping, components
from saltic.annotator.blobs.model import MIN_CONFIDENCE, Model
from saltic.records import Label, Ring

# Chosen on the public masks.
MIN_VOTE = 0.35
"""The share of a cell's vote that wins it. Like concepts split the vote, so it is under half."""
CLOUD_ODDS = 2
"""Cloud is a kind of sky, so it is called sky unless it is this much likelier than clear sky."""
MIN_REGION_CELLS = 30
"""2% of the picture."""
MIN_REGION_CONFIDENCE = 0.6
"""Every label is a search match, and just below this two in five were wrong."""

OUTLINE_TOLERANCE_PX = 1.5
MIN_HOLE_PX = 6 * CELL_PX**2


@dataclass(frozen=True, slots=True)
class Patch:
    """A region, while it is still cells."""

    name: str
    confidence: float
    mask: NDArray[np.bool_]
    evidence: tuple[float, float, float]
    """The log-odds of its vote, the log of its share of the picture, and one."""


def candidates(model: Model, blobs: Grouping, probabilities: Floats) -> list[Patch]:
    """The connected stretches that one concept wins, largest first, however doubtful."""
    if model.is_single_tree:  # A blob votes only as its rule says, so unknown ones abstain.
        probabilities = probabilities * (probabilities >= MIN_CONFIDENCE)
    votes = _vote(blobs, probabilities)
    if model.has_concepts:
        sky, cloud = (votes[..., model.classes.index(name)] for name in ("sky", "cloud"))
        sky += cloud * (cloud < CLOUD_ODDS * sky)
    winner = votes.argmax(axis=2)
    share = votes.take(np.arange(0, votes.size, votes.shape[2]).reshape(winner.shape) + winner)
    winner[share < MIN_VOTE] = len(model.classes)
    won = np.bincount(winner.ravel(), minlength=len(model.classes))
    named = [
        index
        for index, name in enumerate(model.classes)
        if won[index] >= MIN_REGION_CELLS and name != OTHER
    ]
    if not named:
        return []
    cells, layer = components(winner == np.array(named)[:, None, None], MIN_REGION_CELLS)
    return _patches(model, cells, np.take(named, layer), share)


def resolve(model: Model, blobs: Grouping, probabilities: Floats) -> list[Patch]:
    """The regions to stand by."""
    patches = candidates(model, blobs, probabilities)
    return [patch for patch in patches if patch.confidence >= MIN_REGION_CONFIDENCE]


def labels(model: Model, patches: list[Patch], annotator: str) -> tuple[Label, ...]:
    """One label for each name, as sure as its surest region, the surest first.

    The label sky takes in the clouds, so that a search for it finds an overcast day.
    """
    by_name = defaultdict(list)
    for patch in patches:
        by_name[patch.name].append(patch)
        if patch.name == "cloud" and model.has_concepts:
            by_name["sky"].append(patch)
    found = []
    for name, own in by_name.items():
        rows, columns = own[0].mask.shape
        union = np.logical_or.reduce([patch.mask for patch in own])
        moments = cv2.moments(union.view(np.uint8))
        area = moments["m00"] / union.size
        x = (moments["m10"] / moments["m00"] + 0.5) / columns
        y = (moments["m01"] / moments["m00"] + 0.5) / rows
        confidence = max(patch.confidence for patch in own)
        found.append(Label(name, confidence, annotator, *(round(n, 3) for n in (area, x, y))))
    return tuple(sorted(found, key=lambda label: -label.confidence))


def outline(mask: NDArray[np.bool_]) -> tuple[Ring, ...]:
    """The edge and the larger holes of a mask of cells, with the steps smoothed away."""
    enlarged = cv2.resize(mask.view(np.uint8) * np.uint8(255), None, fx=CELL_PX, fy=CELL_PX)
    inside = (enlarged > 127).view(np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    last = np.array(inside.shape[::-1]) - 1
    rings = (
        cv2.approxPolyDP(contour, OUTLINE_TOLERANCE_PX, closed=True)[:, 0] / last
        for contour in reversed(contours)
        if cv2.contourArea(contour) >= MIN_HOLE_PX
    )
    return tuple(tuple(map(tuple, ring.round(3).tolist())) for ring in rings if len(ring) > 2)


def _vote(blobs: Grouping, probabilities: Floats) -> Floats:
    """Each cell's belief, (rows, columns, classes); all zero where no blob is near.

    A small blob says more about its cells than a large one, which may have leaked across things.
    """
    weights = (probabilities.any(axis=1) / np.sqrt(blobs.areas, dtype=np.float32))[:, None]
    ballots = np.concatenate([probabilities * weights, weights], axis=1)
    tally = (blobs.cells.T @ ballots).reshape(*blobs.shape, -1)
    # Each cell also counts its eight neighbours' votes, which closes gaps and drops specks.
    for lines in (tally, tally.swapaxes(0, 1)):
        own = lines.copy(order="K")
        lines[1:] += own[:-1]
        lines[:-1] += own[1:]
    return np.asarray(tally[..., :-1] * (1 / (tally[..., -1:] + 1e-5)))


def _patches(
    model: Model, cells: csr_array, classes: NDArray[np.intp], share: Floats
) -> list[Patch]:
    areas = np.diff(cells.indptr)
    mean = (cells @ share.ravel() / areas).clip(max=0.999)
    evidence = np.array([np.log(mean / (1 - mean)), np.log(areas / share.size), np.ones(len(mean))])
    confidences = 1 / (1 + np.exp(-(model.calibration[classes] * evidence.T).sum(axis=1)))
    masks = cells.toarray().astype(bool).reshape(-1, *share.shape)
    return [
        Patch(
            model.classes[classes[index]],
            round(float(confidences[index]), 3),
            masks[index],
            tuple(evidence[:, index].tolist()),
        )
        for index in np.argsort(-areas, kind="stable")
    ]
