"""Options that mean the same on every command that takes them."""

from pathlib import Path

import click

collection = click.option(
    "-c",
    "--collection",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    envvar="SALTIC_COLLECTION",
    default="saltic-data",
    show_default=True,
    show_envvar=True,
    help="The collection's folder.",
)
annotators = click.option(
    "--annotators",
    metavar="LIST",
    help="A comma list of blobs, blobs-1996, embedding and taught names, or none.  "
    "[default: blobs, embedding and all that are taught]",
)
min_size = click.option(
    "--min-size",
    type=click.IntRange(min=1),
    metavar="PX",
    default=50,
    show_default=True,
    help="Skip pictures with a side shorter than this.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
