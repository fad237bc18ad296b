"""`saltic serve` in a process of its own, and connections to it."""

import http.client
import json
import re
import subprocess
import threading
from contextlib import contextmanager
from urllib.parse import urlencode

from benchmarks.measuring import SALTIC


class Client:
    """One kept-alive connection."""

    def __init__(self, port, server_pid):
        self.server_pid = server_pid
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def get(self, path, **query):
        return self._call("GET", f"{path}?{urlencode(query)}")

    def search(self, query, **more):
        return self.get("/api/search", q=query, **more)

    def post(self, path, **body):
        return self._call("POST", path, json.dumps(body), {"Content-Type": "application/json"})

    def upload(self, path, jpeg):
        return self._call("POST", path, jpeg, {"Content-Type": "image/jpeg"})

    def attempt(self, *request):
        """The response's status and body, even if it is a refusal."""
        self._connection.request(*request)
        response = self._connection.getresponse()
        return response.status, response.read()

    def _call(self, *request):
        status, body = self.attempt(*request)
        assert status < 300, (request[1], body[:200])
        return body


@contextmanager
def served(folder, *options):
    """Gives a function that connects to the server."""
    command = [*SALTIC, "serve", "-c", folder, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(found for line in server.stderr if (found := re.search(r"1:(\d+)", line)))
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield lambda: Client(int(port[1]), server.pid)
        finally:
            server.terminate()
