"""Exchanges over MQTT: doors that are behind get their bundles, and what doors answer is stored.

Nothing here can undo a change, which is in the registry beforehand. Only progress prolongs the wait.
"""

import queue
import secrets
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from paho.mqtt.client import MQTTMessageInfo

from badgegate.errors import BadgegateError, LinkError
from badgegate.formats.reports import Report, SyncRequest, open_report, seal_sync_request
from badgegate_door.storage.event_log import CAPACITY
from badgegate_door.storage.report import EVENTS_IN_AN_ANSWER
from badgegate_host.logins import topic, user_of
from badgegate_host.mqtt import Connection
from badgegate_office.registry.broker import Broker
from badgegate_office.registry.doors import Door, all_doors, look_up
from badgegate_office.registry.events import received
from badgegate_office.registry.site import Site
from badgegate_office.sync.broker import address_of, site_login
from badgegate_office.sync.reports import ReportReader, faults_of

CONNECT_SECONDS = 3.0
PATIENCE_SECONDS = 3.0
"""How long doors are waited for after the last progress."""
_GATHER_SECONDS = 0.05
"""Reports that come together share one write to the disk."""
_SLOWEST_BYTES_A_SECOND = 100_000
_MOST_PAGES = 2 * CAPACITY // EVENTS_IN_AN_ANSWER


Health = dict[str, tuple[str, ...] | None]
"""The codes of each door's faults, or None if it did not answer."""


@dataclass
class _DoorLink:
    """How things stand with one door."""

    door: Door
    answered: bool = False
    more: bool = False
    pages: int = 0
    asked_for: tuple[int, ...] = ()
    """The ids of the unknown bundles that the door has been asked to send."""
    challenge: bytes = b""
    """The challenge in its latest answer."""
    sent: int | None = None
    """The position of the latest change in the bundle that was sent."""
    bundle: MQTTMessageInfo | None = None
    request: MQTTMessageInfo | None = None

    @property
    def delivered(self) -> bool:
        """Whether the broker says that it has the bundle, if one was sent."""
        return not self.bundle or self.bundle.is_published()

    @property
    def finished(self) -> bool:
        """Whether the door has its bundle, or needs one that has yet to be made."""
        return not self.door.unknown and (not self.door.behind or self.door.digest is None)


def exchange(
    site: Site, broker: Broker, doors: Sequence[Door], reader: ReportReader, thorough: bool, ask_all: bool
) -> tuple[Health, str | None]:
    """Wait for each door to confirm its bundle, and return the doors' health and any failure of the broker.

    With `ask_all` each must answer too, and if `thorough` also give its cut-offs and every event.
    """
    health: Health = {}
    try:
        with closing(Conversation(site, broker, doors, thorough, ask_all, reader)) as conversation:
            health = conversation.health
            conversation.settle()
    except LinkError as error:
        return health, str(error)
    return health, None


def _connect(broker: Broker, topics: list[str]) -> Connection:
    """Connect on a thread, since neither looking up a name nor a drawn-out handshake has a time limit."""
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


class Conversation:
    """A connection to the broker, over which bundles and requests go to some doors, and their reports are stored."""

    def __init__(
        self,
        site: Site,
        broker: Broker,
        doors: Sequence[Door],
        thorough: bool = False,
        ask_all: bool = False,
        reader: ReportReader | None = None,
    ) -> None:
        self._site, self._reader, self._thorough, self._ask_all = site, reader or ReportReader(site), thorough, ask_all
        self._nonce, self._largest = b"", 0
        self.health: Health = dict.fromkeys(door.name for door in doors)
        self.links = {topic(user_of(door.key), "report"): _DoorLink(door) for door in doors}
        self.connection = _connect(broker, list(self.links))

    def close(self) -> None:
        self.connection.close()

    def call_all(self) -> None:
        """Ask every door for a new answer. One that answered the last call without its bundle is sent that again."""
        self._nonce = secrets.token_bytes(16)
        for link in self.links.values():
            link.sent, link.challenge = None if link.challenge else link.sent, b""
        self.send_new_bundles()
        for link in self.links.values():
            self._send_request(link)

    def send_new_bundles(self) -> None:
        self._reload()
        for link in self.links.values():
            self._send_bundle(link)

    def listen(self) -> None:
        """Store and acknowledge what comes within a moment."""
        self._take(self._gather())

    def settle(self) -> None:
        """Call the doors, and listen until each has done its part or they make no more progress."""
        links = self.links.values()
        self.call_all()
        best, deadline = -1, 0.0
        while not all(map(self._settled, links)):
            if (progress := sum(map(self._progress, links))) > best:
                in_transit = any(link.door.unknown or not link.delivered for link in links)
                sending = self._largest / _SLOWEST_BYTES_A_SECOND if in_transit else 0
                best, deadline = progress, time.monotonic() + PATIENCE_SECONDS + sending
            elif time.monotonic() > deadline:
                break
            self.listen()
        if not all(link.delivered for link in links):
            raise LinkError("the broker has not taken every bundle")

    def _settled(self, link: _DoorLink) -> bool:
        heard_out = not self._ask_all or (link.answered and not (self._thorough and link.more))
        return heard_out and link.finished and link.delivered and bool(link.request and link.request.is_published())

    def _progress(self, link: _DoorLink) -> int:
        """Return a score with a ceiling, so that neither the broker nor a stolen door can hold a command for ever."""
        pages = min(link.pages, _MOST_PAGES) if self._thorough else 0
        return link.delivered + link.answered + link.finished + bool(link.asked_for) + pages

    def _gather(self) -> list[tuple[_DoorLink, Report]]:
        """Return each door's latest report, and its latest answer, which one to someone else must not hide."""
        latest, until = dict[tuple[str, bool], tuple[_DoorLink, Report]](), time.monotonic() + _GATHER_SECONDS
        while (left := until - time.monotonic()) > 0:
            for name, data in self.connection.poll(left).items():
                with suppress(BadgegateError):
                    report = open_report(data, self.links[name].door.key)
                    latest.pop(key := (name, self._is_answer(report)), None)
                    latest[key] = self.links[name], report
        return list(latest.values())

    def _is_answer(self, report: Report) -> bool:
        return bool(report.answer and report.answer.nonce == self._nonce)

    def _take(self, arrived: list[tuple[_DoorLink, Report]]) -> None:
        if not arrived:
            return
        if any(report.bundles for _, report in arrived):
            self._site.require_keys()  # Learning from a bundle needs them.
        with self._site.transaction():
            to_ask = [link for link, report in arrived if self._store(link, report)]
            self._reload()
        for link in to_ask:  # Only now that the events are on the disk are they acknowledged.
            if not link.bundle:
                self._send_bundle(link)
            self._send_request(link)

    def _reload(self) -> None:
        doors = {door.key.door: door for door in all_doors(self._site, removed=True)}
        for link in self.links.values():
            link.door = doors.get(link.door.key.door, link.door)

    def _store(self, link: _DoorLink, report: Report) -> bool:
        """Store a report, and return whether the door has something new to be told."""
        site, name, first = self._site, link.door.name, not link.answered
        live = report.answer if self._is_answer(report) else None
        before = received(site, name).get(report.log, 0)
        self._reader.take(name, report, live is not None)
        advanced, door = received(site, name).get(report.log, 0) > before, look_up(site, name) or link.door
        if not live:  # The service or another command may have put its own request in place of this one.
            return advanced or (self._ask_all and (first or link.more))
        link.challenge = live.challenge
        link.answered, link.more, link.pages = True, live.more, link.pages + (advanced and live.more)
        self.health[name] = faults_of(report, site.clock(), live=True)
        unasked = door.unknown not in ((), link.asked_for)
        return advanced or unasked or (first and (self._thorough or (door.behind and not link.bundle)))

    def _send_bundle(self, link: _DoorLink) -> None:
        if link.door.behind and link.door.digest and link.sent != link.door.changed:
            link.sent = link.door.changed
            data = self._site.door_folder(link.door.name).bundle_file.read_bytes()
            link.bundle = self.connection.publish(topic(user_of(link.door.key), "bundle"), data, tracked=True)
            self._largest = max(self._largest, len(data))

    def _send_request(self, link: _DoorLink) -> None:
        door, link.asked_for = link.door, link.door.unknown
        wants_cutoffs = bool(door.unknown) or (self._thorough and not link.answered)
        request = SyncRequest(self._nonce, received(self._site, door.name), wants_cutoffs, door.unknown)
        sealed = seal_sync_request(request, door.key)
        link.request = self.connection.publish(topic(user_of(door.key), "call"), sealed, tracked=True)
