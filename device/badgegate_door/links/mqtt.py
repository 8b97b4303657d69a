"""The door's end of MQTT: bundles, sync requests and remote orders come in, and reports go out.

It stores nothing. The site's request says how far it has read the log, and each report goes on from there.
"""

import math
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from badgegate.errors import BadgegateError, ConfigError, LinkError
from badgegate.faults import DoorFault
from badgegate.formats.events import Event, Kind
from badgegate.formats.orders import open_order
from badgegate.formats.reports import SyncRequest, open_sync_request, seal_report
from badgegate_door.control.messages import Input, Notice, OrderReceived
from badgegate_door.links.challenges import Challenges
from badgegate_door.links.fault_limiter import FaultLimiter
from badgegate_door.runtime.bundle_watcher import update_failure
from badgegate_door.storage.install import install
from badgegate_door.storage.report import Health, answer
from badgegate_host.config import MqttConfig
from badgegate_host.folder import DoorFolder
from badgegate_host.logins import Login, topic
from badgegate_host.mqtt import Connection
from badgegate_host.terminal import EXPECTED_ERRORS

RETRY_SECONDS = 1.0
GATHER_SECONDS = 0.03
"""A report waits this long, so that the events of one person's entry go together."""
_GREETING_SECONDS = 1.0
_LONGEST_RETRY_SECONDS = 15
POLL_SECONDS = 0.1


class MqttLink:
    """This keeps a door connected to its broker, and reconnects after any failure."""

    def __init__(
        self,
        folder: DoorFolder,
        config: MqttConfig,
        post: Callable[[Input], None],
        health: Callable[[], Health],
        installed: Callable[[], None],
    ) -> None:
        self._folder, self._config, self._health, self._key = folder, config, health, folder.key()
        self._certificate = folder.certificate()
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=self._certificate)
        except (ssl.SSLError, TypeError, ValueError) as error:
            raise ConfigError(f"{folder.certificate_file} is damaged; copy it from the site again") from error
        self._login, self._faults = Login.of_door(self._key, self._certificate), FaultLimiter(post)
        self._post, self._installed, self._challenges = post, installed, Challenges()
        self._handlers = {
            topic(self._login.user, "bundle"): self._install,
            topic(self._login.user, "call"): self._take_request,
            topic(self._login.user, "order"): self._take_order,
        }
        self._request, self._due = SyncRequest(b"", {}), math.inf

    def hear(self, event: Event) -> None:
        self._report_within(0 if event.kind in (Kind.BUNDLE_INSTALLED, Kind.RESTRICTIONS_TAKEN) else GATHER_SECONDS)

    def run(self, stop: threading.Event) -> None:
        pause = RETRY_SECONDS
        while not stop.is_set():
            began = time.monotonic()
            try:
                connection = Connection(self._config, self._certificate, self._login, self._handlers)
                with closing(connection):
                    self._faults.recovered("the broker answers again")
                    self._serve(connection, stop)
            except LinkError as error:
                self._faults.log(Notice(Kind.FAULT, str(error), DoorFault.BROKER))
            lasted = time.monotonic() - began > _LONGEST_RETRY_SECONDS
            stop.wait(pause := RETRY_SECONDS if lasted else min(1.5 * pause, _LONGEST_RETRY_SECONDS))

    def _serve(self, connection: Connection, stop: threading.Event) -> None:
        self._due = time.monotonic() + _GREETING_SECONDS  # Time for the site's last request to come.
        while not stop.is_set():
            began = time.thread_time()
            arrived = connection.poll(POLL_SECONDS)
            for name, handle in self._handlers.items():
                if name in arrived:
                    handle(arrived.pop(name))
            if time.monotonic() >= self._due and not connection.congested:
                self._report(connection)
            # However much the broker sends, the camera's thread has the interpreter for at least half of the time.
            stop.wait(time.thread_time() - began)

    def _install(self, data: bytes) -> None:
        try:
            if install(self._folder, data):
                self._installed()
        except EXPECTED_ERRORS as error:
            self._faults.log(update_failure(error, "from the broker: "))

    def _take_request(self, data: bytes) -> None:
        """Take a sync request. An old one does no harm: the door sends some events again, and the site skips them."""
        with suppress(BadgegateError):
            self._request = open_sync_request(data, self._key)
            self._report_within(0)

    def _take_order(self, data: bytes) -> None:
        """Pass on a fresh remote order. A stale one is not logged, or a broker could fill the log by repeating it."""
        with suppress(BadgegateError):
            order = open_order(data, self._key)
            if deadline := self._challenges.redeem(order.challenge, time.monotonic()):
                self._post(OrderReceived(order, deadline))

    def _report(self, connection: Connection) -> None:
        self._due = math.inf
        report = answer(self._folder, self._request, self._health(), self._challenges.current(time.monotonic()))
        connection.publish(topic(self._login.user, "report"), seal_report(report, self._key))

    def _report_within(self, seconds: float) -> None:
        self._due = min(self._due, time.monotonic() + seconds)
