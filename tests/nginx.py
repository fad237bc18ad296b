"""nginx on loopback, with the block that the manual gives for it."""

import getpass
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[1] / "docs" / "web.md"


class Nginx(ExitStack):
    """nginx cannot choose a free port, so it inherits a socket that has one."""

    def __init__(self, folder):
        super().__init__()
        self._program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
        if not self._program:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
        self._folder = folder
        self._socket = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._socket.setblocking(False)
        self.port = self._socket.getsockname()[1]

    def start(self, upstream, *, http_version="1.1", certificate=None):
        block = MANUAL.read_text().partition("```nginx")[2].partition("```")[0]
        block = block.replace("http://127.0.0.1:8765", upstream.rstrip("/"))
        block = block.replace("proxy_http_version 1.1", f"proxy_http_version {http_version}")
        tls = f" ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate}"
        server = f"listen 127.0.0.1:{self.port}{tls if certificate else ''}; {block}"
        folder, kinds = self._folder, ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        spools = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            f"daemon off; user {getpass.getuser()}; pid {folder}/pid; events {{}}"
            f"http {{ access_log off; {spools} server {{ {server} }} }}"
        )
        command = [self._program, "-c", folder / "nginx.conf", "-e", folder / "errors"]
        number = self._socket.fileno()
        process = subprocess.Popen(command, env={"NGINX": f"{number};"}, pass_fds=[number])
        self._socket.close()  # so that requests are refused, not left waiting, if nginx fails
        self.callback(self.enter_context(process).terminate)
