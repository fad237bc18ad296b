"""The one decoder: bytes in; upright sRGB pixels, facts and a thumbnail out."""

from saltic.imaging.decoding import Inspection, decode, inspect

__all__ = ["Inspection", "decode", "inspect"]
