"""Compare the thumbnail of every sample file with an independent rendering.

    python -m benchmarks.formats DATA_DIR

Chromium renders what it can show. tifffile renders TIFF, and libheif's own converter HEIC.
"""

import base64
import io
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageCms
from playwright.sync_api import Page, sync_playwright

from benchmarks.report import data_folder, heading, row
from saltic.errors import PictureError
from saltic.imaging import FORMATS, inspect, sniff

# Of 255, on a 32x32 grid. A wrong orientation, profile or gamma gives 15 and more.
MAX_MEAN_DIFFERENCE = 6
_GRID = (32, 32)
_BACKGROUNDS = ("white", "#303030", "#808080")

_DRAW = """async ([url, type]) => {
  const image = new Image();
  image.src = url;
  try { await image.decode(); } catch { return null; }
  const canvas = document.createElement("canvas");
  const longest = Math.max(image.width, image.height);
  const scale = type == "svg" ? 512 / longest : Math.min(1, 1024 / longest);
  [canvas.width, canvas.height] = [image.width * scale, image.height * scale];
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL().split(",")[1];
}"""


def independent_rendering(page: Page, path: Path, format: str) -> Image.Image | None:
    if format == "tiff":
        return _by_tifffile(path)
    if format == "heic":
        return _by_libheif(path)
    url = f"data:{FORMATS[format].media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"
    png = page.evaluate(_DRAW, [url, format])
    return Image.open(io.BytesIO(base64.b64decode(png))) if png else None


def _by_tifffile(path: Path) -> Image.Image | None:
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        values, profile = page.asarray(), page.iccprofile
    if values.dtype.kind != "f":
        values = values / (2**page.bitspersample - 1)
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        values = 1 - values
    if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
        values = np.dstack([(1 - values[..., :3]) * (1 - values[..., 3:4]), values[..., 4:]])
    if tifffile.EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        values[..., :3] /= values[..., 3:].clip(1e-6)
    picture = Image.fromarray((values.clip(0, 1) * 255).astype(np.uint8))
    if profile:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb)
    return picture


def _by_libheif(path: Path) -> Image.Image | None:
    if not shutil.which("heif-convert"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["heif-convert", path, f"{folder}/a.jpg"], check=True, capture_output=True)
        return Image.open(f"{folder}/a.jpg").copy()


def difference(thumbnail: Image.Image, rendering: Image.Image) -> float:
    """The mean difference, on whichever of Saltic's backgrounds fits."""
    ours = np.asarray(thumbnail.resize(_GRID, Image.Resampling.BILINEAR), float)
    differences = []
    for color in _BACKGROUNDS:
        page = Image.new("RGBA", rendering.size, color)
        page.alpha_composite(rendering.convert("RGBA"))
        theirs = page.convert("RGB").resize(_GRID, Image.Resampling.BILINEAR)
        differences.append(float(np.abs(ours - np.asarray(theirs)).mean()))
    return min(differences)


def _outcomes(folder: Path) -> Iterator[tuple[Path, str, str, str]]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for path in sorted(folder.rglob("*")):
            if not path.is_file() or not (format := sniff(path.read_bytes())):
                continue
            try:
                thumbnail = Image.open(io.BytesIO(inspect(path.read_bytes()).thumbnail))
            except PictureError as error:
                yield path, format, "refused", str(error)
                continue
            if not (rendering := independent_rendering(page, path, format)):
                yield path, format, "unchecked", "no independent rendering"
            elif (levels := difference(thumbnail, rendering)) > MAX_MEAN_DIFFERENCE:
                yield path, format, "differs", f"by {levels:.0f} levels"
            else:
                yield path, format, "agrees", ""


def main() -> None:
    folder = data_folder() / "formats"
    columns = ("agrees", "differs", "unchecked", "refused")
    outcomes: dict[str, list[str]] = defaultdict(list)
    notes = []
    for path, format, outcome, note in _outcomes(folder):
        outcomes[format].append(outcome)
        if note:
            notes.append(f"- {path.relative_to(folder)}: {outcome}, {note}")
    heading("Format", "Files", "Agree", "Differ", "Unchecked", "Refused")
    for format, found in sorted(outcomes.items()):
        row(format, len(found), *map(found.count, columns))
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
