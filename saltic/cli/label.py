"""`saltic label`."""

from collections.abc import Sequence
from pathlib import Path

import click

import saltic
from saltic.cli.common import options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note, say, say_json
from saltic.records import FLAW_CUT_OFF, Annotation, Region


@click.command("label")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@options.collection
@options.annotators
@options.as_json
@click.option(
    "--overlay",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Write each picture with its regions drawn on it, to this PNG or JPEG file or folder.",
)
def command(
    files: tuple[str, ...],
    folder: Path,
    annotators: str | None,
    as_json: bool,
    overlay: Path | None,
) -> None:
    """Label files without storing them. A collection is needed only for what it was taught.

    \b
      saltic label beach.jpg
      saltic label *.jpg --annotators blobs --overlay outlined/
    """
    targets = _overlay_paths(overlay, files) if overlay else {}
    with showing_progress() as progress:
        labelled = saltic.label_files(
            files, annotators=annotators, collection=folder, progress=progress
        )
    failed = False
    for each in labelled:
        path, found = each.path, each.annotation
        if each.error:
            note(f"Error: {path}: {each.error}")
            failed = True
            continue
        if as_json:
            results = {"labels": found.labels, "regions": found.regions, "text": found.text}
            say_json({"file": path, **results, "flaws": found.flaws})
        else:
            _report(path, found)
        if overlay:
            _write_overlay(Path(path), found.regions, targets[path])
    if failed:
        raise click.exceptions.Exit(1)


def _report(file: str, found: Annotation) -> None:
    best: dict[str, float] = {}
    for label in found.labels:
        best.setdefault(label.name, label.confidence)
    listed = ", ".join(f"{name} {confidence:.0%}" for name, confidence in best.items())
    say(f"{file}: {listed or 'no labels'}")
    for flaw, probability in found.flaws.items():
        if probability > FLAW_CUT_OFF:
            say(f"  is:{flaw} {probability:.0%}")
    for region in found.regions:
        if region.rule:
            say(f"  {region.name}: {region.rule}")
    for line in found.text:
        say(f"  “{line.text}” {line.confidence:.0%}")


def _overlay_paths(target: Path, files: Sequence[str]) -> dict[str, Path]:
    """Where each file's overlay goes, which is never over one of the files or another overlay."""
    if target.suffix.lower() in (".png", ".jpg", ".jpeg"):
        paths = dict.fromkeys(files, target)
    else:
        paths = {file: target / f"{Path(file).stem}-regions.png" for file in files}
    taken = {Path(file).resolve() for file in files}
    for path in paths.values():
        if path.resolve() in taken:
            raise click.UsageError(f"--overlay would write over {path}; name a folder of its own")
        taken.add(path.resolve())
    return paths


def _write_overlay(source: Path, regions: Sequence[Region], target: Path) -> None:
    drawn = saltic.draw_regions(
        source, regions, "png" if target.suffix.lower() == ".png" else "jpeg"
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(drawn)
