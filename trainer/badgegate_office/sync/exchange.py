"""One exchange over MQTT: doors that are behind get their bundles, and what doors answer is stored.

Nothing here can undo a change, which is in the registry beforehand. Only progress prolongs the wait.
"""

import queue
import secrets
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from msgspec.structs import replace
from paho.mqtt.client import MQTTMessageInfo

from badgegate.errors import BadgegateError, LinkError
from badgegate.faults import DoorFault
from badgegate.formats.events import Report, SyncRequest, open_report, seal_sync_request
from badgegate_door.storage.event_log import CAPACITY
from badgegate_door.storage.report import EVENTS_IN_AN_ANSWER
from badgegate_host.logins import topic, user_of
from badgegate_host.mqtt import Connection
from badgegate_office.registry.doors import Broker, Door
from badgegate_office.registry.events import received
from badgegate_office.registry.site import Site
from badgegate_office.sync import reports
from badgegate_office.sync.broker import address_of, site_login

CONNECT_SECONDS = 3.0
PATIENCE_SECONDS = 3.0
"""How long doors are waited for after the last progress."""
_GATHER_SECONDS = 0.05
"""Reports that come together share one write to the disk."""
_SLOWEST_BYTES_A_SECOND = 100_000
_MOST_PAGES = 2 * CAPACITY // EVENTS_IN_AN_ANSWER
_CLOCK_SECONDS = 120


@dataclass
class Outcome:
    health: dict[str, tuple[str, ...] | None]
    """The codes of each door's faults, or None if it did not answer."""
    due: bool = False
    """As from `take_report`."""
    failure: str | None = None


@dataclass
class _DoorLink:
    """How things stand with one door."""

    door: Door
    sequence: int
    """That of the bundle that it is thought to have."""
    answered: bool = False
    more: bool = False
    pages: int = 0
    bundle: MQTTMessageInfo | None = None
    request: MQTTMessageInfo | None = None

    @property
    def behind(self) -> bool:
        return self.sequence < self.door.changed

    @property
    def delivered(self) -> bool:
        """Whether the broker says that it has the bundle, if one was sent."""
        return not self.bundle or self.bundle.is_published()


def exchange(site: Site, broker: Broker, doors: Sequence[Door], thorough: bool) -> Outcome:
    """Waits for each door to confirm its bundle and, if `thorough`, to give its health, cut-offs and every event."""
    outcome = Outcome(dict.fromkeys(door.name for door in doors))
    links = {topic(user_of(door.key), "report"): _DoorLink(door, door.confirmed) for door in doors}
    try:
        with closing(_connect(broker, list(links))) as connection:
            _Round(site, connection, links, outcome, thorough).run()
    except LinkError as error:
        outcome.failure = str(error)
    return outcome


def _connect(broker: Broker, topics: list[str]) -> Connection:
    """On a thread, since neither looking up a name nor a drawn-out handshake has a time limit."""
    result: queue.SimpleQueue[Connection | LinkError] = queue.SimpleQueue()

    def connect() -> None:
        try:
            result.put(Connection(address_of(broker), broker.certificate, site_login(broker), topics))
        except LinkError as error:
            result.put(error)

    threading.Thread(target=connect, daemon=True).start()
    try:
        made = result.get(timeout=CONNECT_SECONDS)
    except queue.Empty:
        made = LinkError(f"the broker at {broker.host}:{broker.port} does not answer")
    if isinstance(made, LinkError):
        raise made
    return made


class _Round:
    def __init__(
        self, site: Site, connection: Connection, links: dict[str, _DoorLink], outcome: Outcome, thorough: bool
    ) -> None:
        self._site, self._connection, self._links = site, connection, links
        self._outcome, self._thorough, self._nonce = outcome, thorough, secrets.token_bytes(16)
        self._cutoffs_seen: set[tuple[int, int]] = set()
        self._largest = 0

    def run(self) -> None:
        links = self._links.values()
        for link in links:
            self._send_bundle(link)
        for link in links:
            self._send_request(link)
        best, deadline = -1, 0.0
        while not all(map(self._settled, links)):
            if (progress := sum(map(self._progress, links))) > best:
                sending = 0 if all(link.delivered for link in links) else self._largest / _SLOWEST_BYTES_A_SECOND
                best, deadline = progress, time.monotonic() + PATIENCE_SECONDS + sending
            elif time.monotonic() > deadline:
                break
            self._take(self._gather())
        if not all(link.delivered for link in links):
            raise LinkError("the broker has not taken every bundle")

    def _settled(self, link: _DoorLink) -> bool:
        heard_out = not self._thorough or (link.answered and not link.more)
        return heard_out and not link.behind and link.delivered and bool(link.request and link.request.is_published())

    def _progress(self, link: _DoorLink) -> int:
        """It has a ceiling, so that neither the broker nor a stolen door can hold a command for ever."""
        pages = min(link.pages, _MOST_PAGES) if self._thorough else 0
        return link.delivered + link.answered + (not link.behind) + pages

    def _gather(self) -> list[tuple[_DoorLink, Report]]:
        arrived, until = dict[str, bytes](), time.monotonic() + _GATHER_SECONDS
        while (left := until - time.monotonic()) > 0:
            arrived |= self._connection.poll(left)
        opened = []
        for name, data in arrived.items():
            with suppress(BadgegateError):
                opened.append((self._links[name], open_report(data, self._links[name].door.key)))
        return opened

    def _take(self, arrived: list[tuple[_DoorLink, Report]]) -> None:
        if not arrived:
            return
        with self._site.transaction():
            to_ask = [link for link, report in arrived if self._store(link, report)]
        for link in to_ask:  # Only now that the events are on the disk are they acknowledged.
            self._send_bundle(link)
            self._send_request(link)

    def _store(self, link: _DoorLink, report: Report) -> bool:
        """True if the door has something new to be told."""
        name, now, first = link.door.name, self._site.clock(), not link.answered
        live = report.answer if report.answer and report.answer.nonce == self._nonce else None
        before = received(self._site, name).get(report.log, 0)
        cutoffs = report.cutoffs.items() - self._cutoffs_seen  # Doors mostly know the same ones.
        self._cutoffs_seen |= cutoffs
        taken = replace(report, cutoffs=dict(cutoffs), time=now if live else report.time)
        self._outcome.due |= reports.take_report(self._site, name, taken)
        advanced = received(self._site, name).get(report.log, 0) > before
        if live:
            link.sequence = report.sequence if first else max(link.sequence, report.sequence)
            link.answered, link.more, link.pages = True, live.more, link.pages + (advanced and live.more)
            adrift = abs(report.time - now) > _CLOCK_SECONDS
            self._outcome.health[name] = live.faults + (DoorFault.CLOCK_DIFFERS,) * adrift
        return advanced or bool(live and first and (self._thorough or (link.behind and not link.bundle)))

    def _send_bundle(self, link: _DoorLink) -> None:
        if link.behind and link.door.written and not link.bundle:
            data = self._site.door_folder(link.door.name).bundle_file.read_bytes()
            link.bundle = self._connection.publish(topic(user_of(link.door.key), "bundle"), data, tracked=True)
            self._largest = max(self._largest, len(data))

    def _send_request(self, link: _DoorLink) -> None:
        made = SyncRequest(self._nonce, received(self._site, link.door.name), self._thorough and not link.answered)
        sealed = seal_sync_request(made, link.door.key)
        link.request = self._connection.publish(topic(user_of(link.door.key), "call"), sealed, tracked=True)
