"""Package indexes on loopback, and made-up builds of torch for them."""

import contextlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from . import wheels


class _Handler(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.asked.append(self.path)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    """A folder's listing is a valid page of an index."""
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.asked = []
        server.folder = folder
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def torch(folder, version, variant, requires=()):
    cuda = None if variant == "cpu" else f"{variant[2:4]}.{variant[4:]}"
    files = {
        "torch/__init__.py": "from . import version\n",
        "torch/version.py": f"__version__ = {version!r}\ncuda: 'str | None' = {cuda!r}\n",
    }
    return wheels.write(folder, "torch", version, requires, files)
