"""Finding a picture's flaws. Importing this package loads nothing heavy."""

from saltic.annotator.quality.annotators import Marks, Sharpness

__all__ = ["Marks", "Sharpness"]
