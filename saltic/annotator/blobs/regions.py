"""Overlapping blobs vote, cell by cell, and resolve into regions that do not overlap."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from saltic.annotator.blobs.bins import CELL_PX, Floats
from saltic.annotator.blobs.concepts import OTHER
from saltic.annotator.blobs.grouping import Grouping, components
from saltic.annotator.blobs.model import MIN_CONFIDENCE, Model, Tree
from saltic.records import Label, Ring

# Chosen on the public masks.
MIN_VOTE = 0.35
"""The share of a cell's vote that wins it. Like concepts split the vote, so it is under half."""
CLOUD_ODDS = 8
"""Cloud is a kind of sky, so it is called sky unless its vote is this many times clear sky's.

The odds of rare concepts are raised, and at 2 many a clear sky was called cloud.
"""
MIN_REGION_CELLS = 30
"""2% of the picture."""
MIN_REGION_CONFIDENCE = 0.6
"""Every label is a search match, and just below this two in five were wrong."""

OUTLINE_TOLERANCE_PX = 1.5
MIN_HOLE_PX = 6 * CELL_PX**2


@dataclass(frozen=True, slots=True)
class Segment:
    """A region as a mask of cells, before it is given an outline."""

    name: str
    confidence: float
    mask: NDArray[np.bool_]
    evidence: tuple[float, float, float, float]
    """What its confidence is computed from.

    These are the log-odds of its vote, the log of its share of the picture, one, and the share of
    the picture that is none of the concepts. That last is large indoors, where a wall can look
    just like a building's, and a floor like a road.
    """


def candidates(model: Model, blobs: Grouping, probabilities: Floats) -> list[Segment]:
    """Return the connected areas in which one concept wins the vote, the largest first.

    Areas of low confidence are included, since calibration learns from them too.
    """
    if isinstance(model, Tree):  # A blob votes only as its rule says, so unknown ones abstain.
        probabilities = probabilities * (probabilities >= MIN_CONFIDENCE)
    votes = cell_votes(blobs, probabilities)
    if model.has_concepts:
        sky, cloud = (votes[model.classes.index(name)] for name in ("sky", "cloud"))
        sky += cloud * (cloud < CLOUD_ODDS * sky)
    share, contends = votes.max(axis=0), votes.max(axis=(1, 2)) >= MIN_VOTE
    named = [index for index in np.flatnonzero(contends) if model.classes[index] != OTHER]
    won, unclaimed = votes[named] == share, share >= MIN_VOTE
    for mask in won:  # Of two that tie, the first takes the cell.
        mask &= unclaimed
        unclaimed ^= mask
    cells, layer = components(won, MIN_REGION_CELLS)
    unnamed = float(votes[-1].mean()) if model.has_concepts else 0.0
    segments = [
        _segment(model, named[index], mask, share, unnamed)
        for index, mask in zip(layer, cells.astype(np.bool_).reshape(-1, *share.shape), strict=True)
    ]
    return sorted(segments, key=lambda segment: -segment.evidence[1])


def resolve(model: Model, blobs: Grouping, probabilities: Floats) -> list[Segment]:
    """Return the candidates that are confident enough to become regions."""
    segments = candidates(model, blobs, probabilities)
    return [segment for segment in segments if segment.confidence >= MIN_REGION_CONFIDENCE]


def labels(model: Model, segments: list[Segment], annotator: str) -> tuple[Label, ...]:
    """Make one label for each name, with its best region's confidence, the most confident first.

    The label sky includes the clouds, so that a search for it finds an overcast day.
    """
    by_name = defaultdict(list)
    for segment in segments:
        by_name[segment.name].append(segment)
        if segment.name == "cloud" and model.has_concepts:
            by_name["sky"].append(segment)
    found = []
    for name, own in by_name.items():
        rows, columns = own[0].mask.shape
        union = np.logical_or.reduce([segment.mask for segment in own])
        moments = cv2.moments(union.view(np.uint8))
        area = moments["m00"] / union.size
        x = (moments["m10"] / moments["m00"] + 0.5) / columns
        y = (moments["m01"] / moments["m00"] + 0.5) / rows
        confidence = max(segment.confidence for segment in own)
        found.append(Label(name, confidence, annotator, *(round(n, 3) for n in (area, x, y))))
    return tuple(sorted(found, key=lambda label: -label.confidence))


def outline(mask: NDArray[np.bool_]) -> tuple[Ring, ...]:
    """Trace the edge and the larger holes of a mask of cells, as smoothed polygons."""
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


def cell_votes(blobs: Grouping, probabilities: Floats) -> Floats:
    """Return each cell's weighted mean of its blobs' probabilities: (classes, rows, columns).

    A cell with no blob near it gets zeros. Small blobs weigh more, since a large one may span
    several things.
    """
    weights = probabilities.any(axis=1) / np.sqrt(blobs.areas)
    ballots = np.concatenate([probabilities.T * weights, weights[None]])
    down, across = map(_adjacency, blobs.shape)
    # Each cell also counts its eight neighbours' votes, which closes gaps and drops specks.
    tally = down @ (ballots @ blobs.cells).reshape(-1, *blobs.shape) @ across
    return np.asarray(tally[:-1] * (1 / (tally[-1] + 1e-5)))


@cache
def _adjacency(cells: int) -> Floats:
    return np.tri(cells, k=1, dtype=np.float32) - np.tri(cells, k=-2, dtype=np.float32)


def _segment(
    model: Model, index: int, mask: NDArray[np.bool_], share: Floats, unnamed: float
) -> Segment:
    votes = share[mask]
    vote = min(float(votes.sum()) / len(votes), 0.999)
    evidence = math.log(vote / (1 - vote)), math.log(len(votes) / mask.size), 1.0, unnamed
    weights = model.calibration[index]
    log_odds = float(weights @ evidence[: len(weights)])
    return Segment(model.classes[index], round(1 / (1 + math.exp(-log_odds)), 3), mask, evidence)
