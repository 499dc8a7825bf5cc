"""A loopback HTTP server whose answers a test scripts, for faults that a real server shows only by chance."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import parse_qs

import pyoxigraph as ox


class Answer(NamedTuple):
    body: bytes = b""
    status: int = 200
    headers: tuple = ()


def results(store, query):
    return Answer(store.query(query).serialize(format=ox.QueryResultsFormat.JSON))


@contextmanager
def stand_in(answer, tls=None):
    """`answer(request)` gives an Answer, or None to hang up. Yields the `url`, and the `requests` seen so far."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
            seen.append(
                SimpleNamespace(path=self.path, headers=self.headers, form=form, query=form.get("query", [""])[0])
            )
            if reply := answer(seen[-1]):
                self.send_response(reply.status)
                for name, value in ({"Content-Length": len(reply.body)} | dict(reply.headers)).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body)

        def do_GET(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", requests=seen)
        finally:
            server.shutdown()
