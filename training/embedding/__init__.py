"""Refits the calibration that ships with the `embedding` annotator."""
