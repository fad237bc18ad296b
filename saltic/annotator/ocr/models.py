"""Where the two networks come from: the RapidOCR package, a folder, or a repository on the hub."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from saltic.annotator.models.cache import build_once
from saltic.annotator.models.source import folder_named, sampled_digest
from saltic.errors import ModelUnavailableError
from saltic.lazy_imports import import_lock
from saltic.records import Progress, silent
from saltic.settings import Settings

_RECIPE = 2
"""Raise this whenever a change alters the eight-bit networks, so that they are built anew."""


@dataclass(frozen=True, slots=True)
class ModelFiles:
    detector: Path
    recognizer: Path


def identity(model: str) -> str:
    """A name for the weights. A folder is named by its content, so it can be moved or replaced."""
    if model and (folder := folder_named(model)):
        return f"folder@{sampled_digest(_networks(folder))}"
    return model or "PP-OCRv6-small"


def locate(settings: Settings, progress: Progress = silent) -> ModelFiles:
    """The networks that the settings name, downloaded if need be, and else RapidOCR's own."""
    model = settings.ocr_model
    found = _networks(_folder(model, progress)) if model else []
    detectors, recognizers = ([e for e in found if _is(kind, e)] for kind in ("det", "rec"))
    if model and max(len(detectors), len(recognizers)) != 1:
        raise ModelUnavailableError(
            f"ocr_model: {model} must hold one ONNX file with det in its name, one with rec, "
            "or one of each"
        )
    cache = Path(settings.cache_dir)
    return ModelFiles(
        detectors[0] if detectors else _quantized("det", cache),
        recognizers[0] if recognizers else _quantized("rec", cache),
    )


def packaged(kind: str) -> Path:
    """RapidOCR's own "det" or "rec" network."""
    return Path(str(files("rapidocr")), "models", f"PP-OCRv6_{kind}_small.onnx")


def _quantized(kind: str, cache: Path) -> Path:
    """One of RapidOCR's networks in eight bits. Others stay as they are, since some lose by it."""

    def build(folder: Path) -> None:
        with import_lock:
            from saltic.annotator.ocr import calibration, quantization

        samples = calibration.pages() if kind == "det" else calibration.strips()
        quantization.quantize(packaged(kind), folder / f"{kind}.onnx", samples)

    folder = cache.expanduser() / "models" / f"ocr-{_RECIPE}-{sampled_digest([packaged(kind)])}"
    build_once(folder, build)
    return folder / f"{kind}.onnx"


def _folder(model: str, progress: Progress) -> Path:
    if folder := folder_named(model):
        if not folder.is_dir():
            raise ModelUnavailableError(f"ocr_model: the folder {folder} does not exist")
        return folder
    with import_lock:
        from saltic.annotator.models.hub import download_folder

    return download_folder(model, ("*.onnx", "*.txt"), progress)


def _networks(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.onnx"))


def _is(kind: str, network: Path) -> bool:
    return kind in re.split(r"[\W_]", network.stem.lower())
