"""Crawling through the proxies that the environment names."""

import os
import socket
import socketserver
import threading
from contextlib import suppress

import pytest

from tests.crawler.harvested import any_photo, imgs, seen
from tests.loopback import redirect


@pytest.fixture(autouse=True)
def no_other_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


class _Socks5(socketserver.BaseRequestHandler):
    """Takes any login, and connects to the IPv4 address that it is asked for."""

    def handle(self):
        client = self.request
        for reply in (b"\x05\x02", b"\x01\x00"):
            self.server.heard.append(client.recv(512))
            client.sendall(reply)
        asked = client.recv(10)
        target = socket.inet_ntoa(asked[4:8]), int.from_bytes(asked[8:])
        with socket.create_connection(target) as site:
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            threading.Thread(target=_relay, args=(site, client), daemon=True).start()
            _relay(client, site)


def _relay(source, sink):
    with suppress(OSError):
        while data := source.recv(65_536):
            sink.sendall(data)


@pytest.fixture
def socks():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Socks5) as server:
        server.heard, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_the_proxy_variables_are_honoured_and_private_hosts_still_refused(
    serve, crawl, store, monkeypatch, variable
):
    site, inside = serve(), serve(host="127.0.0.2")
    page = imgs("/a.jpg", f"{inside.url}/b.jpg")
    proxy = serve({f"{site.url}/": page, "*": any_photo})
    monkeypatch.setenv(variable, f"http://ann:sesame@{proxy.host}")

    assert crawl(site).skipped == {"private address": 1}
    assert (seen(store).keys(), site.asked) == ({"/a.jpg"}, [])
    assert {asked.headers["Proxy-Authorization"] for asked in proxy.asked} == {
        "Basic YW5uOnNlc2FtZQ=="
    }
    assert not any(inside.host in asked.path for asked in proxy.asked)


def test_a_socks_proxy_gets_its_password_and_the_site_does_not(serve, crawl, monkeypatch, socks):
    site = serve({"/": imgs("/a.jpg"), "*": any_photo})
    monkeypatch.setenv("ALL_PROXY", f"socks5h://ann:sesame@127.0.0.1:{socks.server_address[1]}")

    assert crawl(site).new == 1
    assert b"\x01\x03ann\x06sesame" in socks.heard
    assert not any("Proxy-Authorization" in asked.headers for asked in site.asked)


def test_a_redirect_to_a_host_in_no_proxy_goes_direct(serve, crawl, monkeypatch):
    site, near = serve(), serve({"*": any_photo}, host="127.0.0.2")
    routes = {f"{site.url}/": imgs("/a.jpg"), f"{site.url}/a.jpg": redirect(f"{near.url}/a.jpg")}
    monkeypatch.setenv("all_proxy", f"ann:sesame@{serve(routes).host}")
    monkeypatch.setenv("no_proxy", "127.0.0.2")

    assert crawl(site, only_host=["127.0.0.1", "127.0.0.2"]).new == 1
    assert "Proxy-Authorization" not in near.request("/a.jpg").headers
