"""This web server on loopback stands in for whoever a site sends its events and alarms to."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Receiver(HTTPServer):
    """This keeps the position of every event that it is sent, and counts the alarms of a forced door."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.positions: list[int] = []
        self.alarms = 0


@contextmanager
def receiving() -> Iterator[Receiver]:
    """Yield a receiver that is serving."""
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.positions += [each["position"] for each in body.get("data", ())]
        for line in body.get("message", "").splitlines():
            if line.startswith("forced"):
                # Repeats of one alarm come as one line, which says how many times it happened.
                self.server.alarms += int(line.split(", ")[1].split()[0]) if "times" in line else 1
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        """Keep the requests out of the benchmark's output."""
