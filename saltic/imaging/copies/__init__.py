"""Telling whether one picture is a resized or re-encoded copy of a second, by their pixels.

The limits were chosen on photos from `regions` and `nature`, with the copies and look-alikes of
`benchmarks.copies_samples`, and on the cards of vanilla-lazyload's demos.
"""
