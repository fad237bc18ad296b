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
    help="A comma list of names, such as blobs, blobs-1996, embedding and taught ones, or none.  "
    "[default: all but blobs-1996]",
)
min_size = click.option(
    "--min-size",
    type=click.IntRange(min=1),
    metavar="PX",
    default=50,
    show_default=True,
    help="Skip pictures with a side shorter than this.",
)
ray = click.option(
    "--ray", metavar="ADDRESS", help="Work on a Ray cluster: its head's HOST:PORT, or auto."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
weak = click.option("--weak", is_flag=True, help="Go on below the cut-off, with weak matches.")
copies = click.option(
    "--copies",
    type=click.Choice(["best", "all"], case_sensitive=False),
    default="best",
    help="The best copy of each picture, or all of them.",
)
query = click.argument(
    "query", nargs=-1, callback=lambda _context, _option, words: " ".join(map(str.strip, words))
)


class QueryCommand(click.Command):
    """A command with a query, in which `-cat` is a negation rather than the option `-c at`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def is_negation(word: str) -> bool:
            return len(word) > 2 and word[0] == "-" and word[1] != "-"

        return super().parse_args(ctx, [f" {word}" if is_negation(word) else word for word in args])
