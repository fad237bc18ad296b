"""Colour and texture blobs, after Belongie, Blasi and Murphy (1996). See docs/blobs.md."""

from saltic.annotator.blobs.annotators import BlobAnnotator, Blobs, Blobs1996, TaughtBlobs

__all__ = ["BlobAnnotator", "Blobs", "Blobs1996", "TaughtBlobs"]
