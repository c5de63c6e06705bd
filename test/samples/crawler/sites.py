"""Sites on loopback, and the crawler as its users run it."""

import json
import os
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CRAWLER = os.environ["CRAWLER"]
PATIENCE = 60


def links(*targets):
    return "".join(f'<a href="{target}">link</a>' for target in targets)


def reply(status=200, body="", **headers):
    """A page. Underscores in the headers' names stand for hyphens."""
    data = body.encode() if isinstance(body, str) else body

    def respond(peer):
        peer.send_response(status)
        for name, value in ({"Content_Type": "text/html"} | headers).items():
            peer.send_header(name.replace("_", "-"), value)
        peer.send_header("Content-Length", len(data))
        peer.end_headers()
        peer.wfile.write(data)

    return respond


def in_turn(*pages):
    """A page that is the next of these each time."""
    rest = iter(pages)
    return lambda peer: next(rest)(peer)


def hang(peer):
    peer.rfile.read()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.server.log.append((self.path, time.monotonic()))
        page = self.server.pages.get(self.path, self.server.otherwise)
        (page if callable(page) else reply(body=page))(self)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """`pages` maps a path to its markup, or to a function that answers. Use it in a `with`."""

    request_queue_size = 256

    def __init__(self, pages, otherwise=reply(404)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.otherwise, self.log = {"/robots.txt": reply(404)} | pages, otherwise, []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def server_bind(self):
        self.socket.bind(self.server_address)  # The base class would look up its own name.
        self.server_address = self.socket.getsockname()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def requested(self):
        return sorted(path for path, _ in self.log)

    def gaps(self, path=None):
        times = [at for each, at in self.log if path in (None, each)]
        return [later - earlier for earlier, later in zip(times, times[1:])]

    def crawl(self, *options, status=0):
        """The lines of a crawl from the root, by path."""
        done = run(self.url, *options)
        assert done.returncode == status, done.stderr
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        by_path = {line["url"].removeprefix(self.url): line for line in lines}
        assert len(by_path) == len(lines), "a URL is reported twice"
        self.messages = done.stderr.decode()
        return by_path


def run(*arguments):
    return subprocess.run([CRAWLER, *map(str, arguments)], capture_output=True, timeout=PATIENCE)
