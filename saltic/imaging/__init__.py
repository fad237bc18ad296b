"""The one decoder: bytes in; upright sRGB pixels, facts and a thumbnail out."""

from saltic.imaging.decoder import Decoder, decode, decode_at
from saltic.imaging.encoder import encode
from saltic.imaging.formats import FORMATS, is_pdf, sniff
from saltic.imaging.inspection import Inspection, inspect

__all__ = [
    "FORMATS",
    "Decoder",
    "Inspection",
    "decode",
    "decode_at",
    "encode",
    "inspect",
    "is_pdf",
    "sniff",
]
