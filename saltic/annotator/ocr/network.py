"""Running one of PaddleOCR's networks on a picture."""

from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from saltic.annotator.models import runtime
from saltic.errors import ModelUnavailableError
from saltic.records import Pixels


class Network:
    def __init__(self, file: Path) -> None:
        try:
            self._session = runtime.session(file, any_shape=True)
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise ModelUnavailableError(f"cannot load the OCR model {file}: {error}") from None
        self._input = self._session.get_inputs()[0]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, pixels: Pixels) -> NDArray[Any]:
        batch = as_bytes(pixels) if self._input.type == "tensor(uint8)" else as_planes(pixels)
        output: NDArray[Any] = self._session.run(None, {self._input.name: batch})[0][0]
        return output


def as_bytes(pixels: Pixels) -> NDArray[Any]:
    """One picture as the eight-bit networks take it: BGRA, since they multiply bytes in fours."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA)[None]


def as_planes(pixels: Pixels) -> NDArray[Any]:
    """One picture as PaddleOCR's networks take it: BGR planes, from -1 to 1."""
    return cv2.dnn.blobFromImage(pixels, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
