import io
import re
import shutil
import sys

import pytest

from saltic.cli.common import progress as shown
from saltic.records import Step


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_bars_leave_room_for_the_echo_of_ctrl_c(monkeypatch):
    for name, value in {"COLUMNS": "80", "TERM": "xterm", "TTY_COMPATIBLE": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with shown.showing_progress() as progress:
        assert terminal.getvalue() == ""
        for done in (1, 123_456):
            progress(Step("Annotating with embedding", done, 1_000_000))
    progress(Step("Too late", 1))

    lines = re.split(r"[\r\n]", re.sub(r"\x1b\[[\d;?]*\w", "", terminal.getvalue()))
    assert 70 < max(map(len, lines)) <= 80 - len("^C") - 1
    assert any("123,456/1,000,000 pictures" in line for line in lines)
    assert "Too late" not in terminal.getvalue()


@pytest.mark.parametrize("words", [["search"], ["status"], ["remove", "--dry-run", "format:png"]])
def test_rebuilding_a_missing_index_is_shown(saltic, shelf, monkeypatch, words):
    monkeypatch.setattr(shown, "LOG_INTERVAL_S", 0)
    shelf.add()
    folder = shelf.collection.store.folder
    shutil.rmtree(folder / "index", ignore_errors=True)

    assert "Indexing: " in saltic(*words, "-c", folder).stderr
    assert "Indexing: " not in saltic(*words, "-c", folder).stderr
