"""Galleries of any size, made from a few photos and served by nginx on loopback."""

import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

PER_PAGE = 50
_CONFIGURATION = """daemon off; master_process off; pid {work}/pid; error_log stderr;
events {{}}
http {{
    types {{ text/html html; text/css css; image/jpeg jpg; }}
    access_log off; keepalive_requests 1000000;
    client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
    uwsgi_temp_path {work}; scgi_temp_path {work};
    server {{ listen 127.0.0.1:{port}; root "{root}"; autoindex on; log_not_found off; }}
}}"""


def build_gallery(root, photos, count, per_page=PER_PAGE):
    """Write `count` different JPEGs with their pages. Returns the pictures' paths on the site."""
    (root / "photos").mkdir(parents=True)
    paths = [f"/photos/{number}.jpg" for number in range(count)]
    for path, data in zip(paths, islice(cycle(photos), count), strict=True):
        (root / path[1:]).write_bytes(data + path.encode())  # decoders stop at the end marker
    pages = range(0, count, per_page)
    for first in pages:
        figures = (
            f'<figure><img src="{path}" alt="Photo {path}"><figcaption>Plate {path}</figcaption>'
            "</figure>"
            for path in paths[first : first + per_page]
        )
        (root / f"page-{first}.html").write_text(f"<title>From {first}</title>{''.join(figures)}")
    links = "".join(f'<a href="page-{first}.html">From {first}</a>' for first in pages)
    (root / "index.html").write_text(f"<title>Gallery</title>{links}")
    return paths


@contextmanager
def served(root):
    """The URL of `root` as a web site."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as work:
        configuration = Path(work) / "nginx.conf"
        configuration.write_text(_CONFIGURATION.format(work=work, port=port, root=root.resolve()))
        with subprocess.Popen(["nginx", "-e", "stderr", "-c", configuration]) as nginx:
            try:
                while nginx.poll() is None and not (Path(work) / "pid").exists():
                    time.sleep(0.02)
                yield f"http://127.0.0.1:{port}"
            finally:
                nginx.terminate()
