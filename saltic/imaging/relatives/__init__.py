"""Telling whether one picture is a crop, a mirror image or another edit of a second.

The limits were set on the tuning photos of `benchmarks/edits.py`, against other photos that bear
the same watermark, frame or template, and on the series of `benchmarks/look_alikes.py`.
"""
