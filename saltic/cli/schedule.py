"""`saltic schedule`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, say_json, say_table
from saltic.errors import SalticError

if TYPE_CHECKING:
    from saltic import Schedule

every = click.option(
    "--every", metavar="INTERVAL", help="Do this now, and again at an interval such as 12h or 7d."
)


@click.command("schedule")
@options.collection
@click.option("--run", is_flag=True, help="Run what is due, and end when that is done. For cron.")
@click.option("--pause", type=int, metavar="ID", help="Let a schedule rest.")
@click.option("--resume", type=int, metavar="ID", help="Let a paused schedule go on.")
@click.option("--delete", type=int, metavar="ID", help="Delete a schedule. Its pictures stay.")
@options.as_json
def command(
    folder: Path,
    run: bool,
    pause: int | None,
    resume: int | None,
    delete: int | None,
    as_json: bool,
) -> None:
    """List the schedules, change one, or run those that are due.

    `saltic crawl` and `saltic import` add a schedule when given --every. `saltic serve` runs
    schedules by itself.

    \b
      saltic schedule
      saltic schedule --run
      saltic schedule --delete 2
    """
    options.at_most_one("--run", "--pause", "--resume", "--delete")
    with collections.existing(folder) as collection:
        schedules = collection.schedules
        if pause is not None:
            schedules.change(pause, paused=True)
        elif resume is not None:
            schedules.change(resume, paused=False)
        elif delete is not None:
            schedules.delete(delete)
        shown = schedules.run_due() if run else schedules.list()
    if as_json:
        say_json({"schedules": shown})
    elif shown:
        say_table(map(_line, shown), ("id", "every", "next", "last", "kind", "what"))
    elif not run:  # cron mails whatever is printed
        note("Nothing is scheduled. `saltic crawl example.org --every 7d` adds a schedule.")
    failed = [each for each in shown if each.error]
    for each in failed:
        note(f"The last run of schedule {each.id} failed: {each.error}")
    if run and failed:
        raise SalticError("not every schedule ran well")


def note_scheduled(every: str | None) -> None:
    if every:
        note(f"Scheduled: every {every}. `saltic serve` or `saltic schedule --run` repeats it.")


def _line(schedule: "Schedule") -> tuple[object, ...]:
    first, *others = schedule.targets
    what = f"{first} and {len(others):,} more" if others else first
    due = _local(schedule.due) if schedule.state == "scheduled" else schedule.state
    last = _local(schedule.last_run) if schedule.last_run else "-"
    return schedule.id, schedule.every, due, last, schedule.kind, what


def _local(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
