"""The door's end of MQTT: bundles and the site's calls come in, and reports go out.

It stores nothing. The site's call says how far it has read the log, and each report goes on from there.
"""

import math
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from badgegate.errors import BadgegateError, BundleError, ConfigError, LinkError
from badgegate.events import Call, Event, Kind, open_call, seal_report
from badgegate_door.config import MqttConfig
from badgegate_door.folder import DoorFolder
from badgegate_door.install import install
from badgegate_door.links.complaints import Complaints
from badgegate_door.links.connection import Connection
from badgegate_door.links.logins import Login, topic
from badgegate_door.messages import Input
from badgegate_door.report import Health, answer
from badgegate_door.terminal import TROUBLE, explain

RETRY_SECONDS = 1.0
GATHER_SECONDS = 1.0
"""The events of one passage go in one report."""
_LONGEST_RETRY_SECONDS = 15
_POLL_SECONDS = 0.25


class MqttLink:
    def __init__(
        self, folder: DoorFolder, config: MqttConfig, post: Callable[[Input], None], health: Callable[[], Health]
    ) -> None:
        self._folder, self._config, self._health, self._key = folder, config, health, folder.key()
        self._certificate = folder.certificate()
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=self._certificate)
        except (ssl.SSLError, TypeError, ValueError) as error:
            raise ConfigError(f"{folder.certificate_file} is damaged; copy it from the site again") from error
        self._login, self._complaints = Login.of_door(self._key, self._certificate), Complaints(post)
        self._bundles, self._calls = topic(self._login.user, "bundle"), topic(self._login.user, "call")
        self._call, self._due = Call(b"", {}), math.inf

    def hear(self, event: Event) -> None:
        self._report_within(0 if event.kind is Kind.BUNDLE_INSTALLED else GATHER_SECONDS)

    def run(self, stop: threading.Event) -> None:
        pause = RETRY_SECONDS
        while not stop.is_set():
            began = time.monotonic()
            try:
                connection = Connection(self._config, self._certificate, self._login, [self._bundles, self._calls])
                with closing(connection):
                    self._complaints.recovered("the broker answers again")
                    self._serve(connection, stop)
            except LinkError as error:
                self._complaints.make(Kind.FAULT, str(error))
            held = time.monotonic() - began > _LONGEST_RETRY_SECONDS
            stop.wait(pause := RETRY_SECONDS if held else min(1.5 * pause, _LONGEST_RETRY_SECONDS))

    def _serve(self, connection: Connection, stop: threading.Event) -> None:
        self._due = time.monotonic() + GATHER_SECONDS  # Time for the site's last call to come.
        while not stop.is_set():
            began = time.thread_time()
            arrived = connection.poll(_POLL_SECONDS)
            if self._bundles in arrived:
                self._install(arrived.pop(self._bundles))
            if self._calls in arrived:
                self._take_call(arrived.pop(self._calls))
            if time.monotonic() >= self._due and not connection.congested:
                self._report(connection)
            # However much the broker sends, the camera's thread has the interpreter for at least half of the time.
            stop.wait(time.thread_time() - began)

    def _install(self, data: bytes) -> None:
        try:
            install(self._folder, data)
        except TROUBLE as error:
            kind = Kind.BUNDLE_REFUSED if isinstance(error, BundleError) else Kind.FAULT
            self._complaints.make(kind, f"from the broker: {explain(error)}")

    def _take_call(self, data: bytes) -> None:
        """An old call does no harm: the door sends some events again, and the site passes over them."""
        with suppress(BadgegateError):
            self._call = open_call(data, self._key)
            self._report_within(0)

    def _report(self, connection: Connection) -> None:
        self._due = math.inf
        report = answer(self._folder, self._call, self._health())
        connection.publish(topic(self._login.user, "report"), seal_report(report, self._key))

    def _report_within(self, seconds: float) -> None:
        self._due = min(self._due, time.monotonic() + seconds)
