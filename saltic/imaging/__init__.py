"""The one decoder: bytes in; upright sRGB pixels, facts and a thumbnail out."""

from saltic.imaging.decoding import decode
from saltic.imaging.encoding import encode
from saltic.imaging.formats import FORMATS, sniff
from saltic.imaging.inspection import Inspection, inspect

__all__ = ["FORMATS", "Inspection", "decode", "encode", "inspect", "sniff"]
