import re
import socket
import subprocess
import sys
from urllib.request import urlopen

import pytest


def test_it_starts_a_collection_serves_it_and_stops_cleanly(tmp_path):
    command = [sys.executable, "-m", "saltic", "serve", "-c", tmp_path / "new", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(
                found[1] for line in process.stderr if (found := re.match(r"Open (\S+)", line))
            )
            with urlopen(url) as page:
                assert b"Start crawl" in page.read()
        finally:
            process.terminate()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_busy_port_gets_one_line_before_anything_is_made(saltic, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = saltic("serve", "-c", tmp_path / "new", "--port", port)
    assert result.stderr == f"Error: port {port} is in use; choose another with --port\n"
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a password"),
        (["--host", ""], "needs a password"),
        (["--url", "https://example.org/pictures"], "needs a password"),
        (["--public", "--url", "example.org"], "address people type"),
        (["--allow-downloads"], "goes with --public"),
        (["--public", "--port", "0"], "is not a collection"),
    ],
)
def test_unsafe_or_mistaken_options_are_refused(saltic, tmp_path, words, cause):
    result = saltic("serve", "-c", tmp_path / "new", *words)
    assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1
