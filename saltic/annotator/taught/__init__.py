"""Annotators that users teach from examples. Importing this package loads nothing heavy."""

from saltic.annotator.taught.annotators import load
from saltic.annotator.taught.method import UNCLASSIFIED, Method

__all__ = ["UNCLASSIFIED", "Method", "load"]
