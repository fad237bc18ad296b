"""`saltic train`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import options, teaching
from saltic.cli.common.progress import showing_progress
from saltic.errors import NotFoundError
from saltic.plurals import counted

if TYPE_CHECKING:
    from saltic.collection import Collection
    from saltic.collection.annotators import Features, Recipe


@click.command("train")
@click.argument("name")
@options.collection
@click.option(
    "--examples",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A folder of pictures for each class or, for blobs, images and masks. "
    "Without it, NAME is trained again on the examples that it keeps.",
)
@click.option(
    "--features",
    type=click.Choice(["embedding", "surf", "blobs"], case_sensitive=False),
    help="What to learn from.  [default: as before, or embedding]",
)
@teaching.recipe
@click.option("--regions", is_flag=True, help="For surf: label the parts of a picture too.")
@click.option(
    "--withdraw",
    metavar="ID",
    multiple=True,
    help="Drop this example, named by its id or its file, and train without it.",
)
@options.yes
def command(
    name: str,
    folder: Path,
    examples: Path | None,
    features: Features | None,
    recipe: Recipe | None,
    regions: bool,
    withdraw: tuple[str, ...],
    yes: bool,
) -> None:
    """Teach an annotator your own classes, and apply it.

    \b
      saltic train roofs --examples photos/
      saltic train roofs --examples photos/ --features surf
      saltic train roofs
      saltic train roofs --withdraw slate/barn.jpg
    """
    from saltic.collection import Collection

    if withdraw and (examples or features or recipe or regions):
        raise click.UsageError("--withdraw takes no other training option")
    with Collection(folder, create=examples is not None) as collection:
        if examples and not yes and sys.stdin.isatty():
            _confirm_replacing(collection, name)
        with showing_progress() as progress:
            if withdraw:
                trained = collection.annotators.withdraw(name, withdraw, progress=progress)
            else:
                trained = collection.annotators.train(
                    name,
                    examples,
                    features=features,
                    recipe=recipe,
                    regions=regions,
                    progress=progress,
                )
        teaching.note_skipped(trained.skipped)
        teaching.say_training(collection, trained)


def _confirm_replacing(collection: Collection, name: str) -> None:
    """The collection may hold the only copy of the examples that a new folder replaces."""
    try:
        on_blobs = collection.annotators.get(name).method.features == "blobs"
    except NotFoundError:
        return
    filed = sum(each.from_folder for each in collection.annotators.examples(name))
    if filed or on_blobs:
        lost = "what it learned" if on_blobs else f"its {counted(filed, 'example')}"
        click.confirm(f"{name} exists. Replace {lost} from a folder?", abort=True, err=True)
