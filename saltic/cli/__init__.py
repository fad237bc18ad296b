"""The `saltic` command. Each module here that has a `command` is one of its subcommands.

Those modules import the library inside their functions, which keeps `--help` instant.
"""

import atexit
import difflib
import gc
import importlib
import os
import pkgutil
import sys

import click

from saltic.cli.common.terminal import note, note_stopped
from saltic.errors import SalticError

# How `saltic --help` lists the commands.
_BY_TASK = {
    "Collect pictures": "demo crawl import annotate schedule status",
    "See what a crawl met": "audit why outcomes failures unread",
    "Find and share": "search serve export saved",
    "Curate": "set edit text copies remove trash",
    "Label and teach": "label words train cluster taught evaluate",
    "Look after a collection": "check backup reindex upload",
}


class _Commands(click.Group):
    """Loads only the subcommand that was asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(__path__)
        return sorted(module.name.rstrip("_") for module in modules if not module.ispkg)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for task, names in _BY_TASK.items():
            commands = {name: self.get_command(ctx, name) for name in names.split()}
            with formatter.section(task):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(formatter.width))
                        for name, command in commands.items()
                        if command
                    ]
                )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            note(f"Error: put {error.option_name} after a command; `saltic --help` lists them")
            ctx.exit(error.exit_code)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            near = difflib.get_close_matches(args[0].lower(), names, n=1)
            hint = f"did you mean {near[0]}?" if near else "`saltic --help` lists them"
            ctx.fail(f"there is no command {args[0]!r}; {hint}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            note(f"Error: {error.format_message()}")
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            note_stopped()
            ctx.exit(130)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)
        except (SalticError, OSError) as error:
            note(f"Error: {error}")
            ctx.exit(1)


@click.group("saltic", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="saltic")
def main() -> None:
    """Crawl sites for pictures, label them by what they show, and search them."""
    # OpenBLAS's threads would spin after each product, on cores that the workers need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Imports make many objects and little garbage, so searching for cycles every 700 is a waste.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # or Python searches everything for cycles again on its way out
