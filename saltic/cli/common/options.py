"""Options that mean the same on every command that takes them."""

import re
from collections.abc import Sequence
from pathlib import Path

import click
from click.core import ParameterSource

_VALUE = re.compile(r"\d+|[./~].*")  # joined to its option, as in -k4 and -c/srv/pictures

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
    help="A comma list of blobs, blobs-1996, embedding, ocr, sharpness, marks and taught names, or "
    "none.  [default: all but blobs-1996]",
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
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
weak = click.option("--weak", is_flag=True, help="Go on below the cut-off, with weak matches.")
copies = click.option(
    "--copies",
    type=click.Choice(["best", "all"], case_sensitive=False),
    default="best",
    show_default=True,
    help="The best copy of each picture, or all of them.",
)
query = click.argument(
    "query", nargs=-1, callback=lambda _context, _option, words: " ".join(map(str.strip, words))
)


def at_most_one(*flags: str) -> None:
    """Refuse a command line that has several of these options, such as "--json" and "--csv"."""
    if len(given := _given(flags)) > 1:
        raise click.UsageError(f"give {given[0]} or {given[1]}, not both")


def only_with(needed: str, *flags: str) -> None:
    """Refuse any of these options without the `needed` one, since they would do nothing."""
    if (given := _given(flags)) and not _given([needed]):
        raise click.UsageError(f"{given[0]} needs {needed}")


def _given(flags: Sequence[str]) -> list[str]:
    context = click.get_current_context()
    names = {flag: each.name or "" for each in context.command.params for flag in each.opts}
    source = context.get_parameter_source
    return [flag for flag in flags if source(names[flag]) is ParameterSource.COMMANDLINE]


class QueryCommand(click.Command):
    """A command with a query, in which `-cat` is a negation rather than the option `-c at`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names = {name for each in self.get_params(ctx) for name in each.opts}

        def marked(word: str) -> str:
            """A negation gets a space before it, which hides it from Click."""
            if not re.match(r"-[^-].", word) or (word[:2] in names and _VALUE.fullmatch(word[2:])):
                return word
            if f"-{word}" in names:  # `remove QUERY -dry-run --yes` must not remove anything
                ctx.fail(f"write -{word} for the option, or NOT {word[1:]} to leave that word out")
            return f" {word}"

        return super().parse_args(ctx, [marked(word) for word in args])
