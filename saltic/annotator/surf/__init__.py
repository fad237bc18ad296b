"""SURF features: the paper's keypoints, the stronger dense default, and segmentation."""

SIDE_PX = 256
"""The shorter side at which pictures are decoded: that of the paper's Corel photos."""
