"""Python runs this first in every process of a command under test, which plants its faults."""

import itertools
import os
import signal
import sys


def die_at_write(number):
    """Die by SIGKILL at a given change to a file or the catalog, however fast the machine is."""
    import sqlalchemy as sa

    writes = itertools.count(1)

    def count():
        if next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    @sa.event.listens_for(sa.Engine, "after_cursor_execute")
    def on_statement(_connection, _cursor, statement, *_):
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")) and statement != "BEGIN":
            count()

    changes = ("os.rename", "os.remove", "os.rmdir")
    sys.addaudithook(lambda event, _: event in changes and count())


def crash_decoding(width):
    """Die by SIGSEGV inside Pillow, on any picture that is this wide."""
    from PIL import ImageFile

    load = ImageFile.ImageFile.load

    def load_or_crash(picture):
        if picture.width == width:
            os.kill(os.getpid(), signal.SIGSEGV)
        return load(picture)

    ImageFile.ImageFile.load = load_or_crash


if number := os.environ.pop("FAULT_KILL_AT", None):  # popped, so that children do not count
    die_at_write(int(number))
if width := os.environ.get("FAULT_CRASH_WIDTH"):
    crash_decoding(int(width))
if os.environ.get("FAULT_LATER_RELEASE"):
    from tests.migrations import later

    later.pretend()
