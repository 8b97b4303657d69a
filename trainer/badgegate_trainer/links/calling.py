"""One round of calls: doors that are behind get their bundles, and what doors answer is stored.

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
from badgegate.events import Call, Report, open_report, seal_call
from badgegate_door.links.connection import Connection
from badgegate_door.links.logins import topic, user_of
from badgegate_door.log import CAPACITY
from badgegate_door.report import EVENTS_IN_AN_ANSWER
from badgegate_trainer.links.broker import Broker
from badgegate_trainer.site import reports
from badgegate_trainer.site.doors import Door
from badgegate_trainer.site.site import Site

PATIENCE_SECONDS = 3.0
_GATHER_SECONDS = 0.05
"""Reports that come together share one write to the disk."""
_SLOWEST_BYTES_A_SECOND = 100_000
_MOST_PAGES = 2 * CAPACITY // EVENTS_IN_AN_ANSWER
_CLOCK_SECONDS = 120


@dataclass
class Outcome:
    troubles: dict[str, tuple[str, ...] | None]
    """By door. None if it did not answer."""
    due: bool = False
    """As from `take_report`."""
    failure: str | None = None


@dataclass
class _Line:
    """How things stand with one door."""

    door: Door
    sequence: int
    """That of the bundle that it is thought to have."""
    answered: bool = False
    more: bool = False
    pages: int = 0
    bundle: MQTTMessageInfo | None = None
    call: MQTTMessageInfo | None = None

    @property
    def behind(self) -> bool:
        return self.sequence < self.door.changed

    @property
    def delivered(self) -> bool:
        """Whether the broker says that it has the bundle, if one was sent."""
        return not self.bundle or self.bundle.is_published()


def call(site: Site, broker: Broker, doors: Sequence[Door], thorough: bool) -> Outcome:
    """Waits for each door to confirm its bundle and, if `thorough`, to give its health, cut-offs and every event."""
    outcome = Outcome(dict.fromkeys(door.name for door in doors))
    lines = {topic(user_of(door.key), "report"): _Line(door, door.confirmed) for door in doors}
    try:
        with closing(_connect(broker, list(lines))) as connection:
            _Round(site, connection, lines, outcome, thorough).run()
    except LinkError as error:
        outcome.failure = str(error)
    return outcome


def _connect(broker: Broker, topics: list[str]) -> Connection:
    """On a thread, since neither looking up a name nor a drawn-out handshake has a time limit."""
    result: queue.SimpleQueue[Connection | LinkError] = queue.SimpleQueue()

    def connect() -> None:
        try:
            result.put(Connection(broker.address, broker.certificate, broker.login, topics))
        except LinkError as error:
            result.put(error)

    threading.Thread(target=connect, daemon=True).start()
    try:
        made = result.get(timeout=PATIENCE_SECONDS)
    except queue.Empty:
        made = LinkError(f"the broker at {broker.host}:{broker.port} does not answer")
    if isinstance(made, LinkError):
        raise made
    return made


class _Round:
    def __init__(
        self, site: Site, connection: Connection, lines: dict[str, _Line], outcome: Outcome, thorough: bool
    ) -> None:
        self._site, self._connection, self._lines = site, connection, lines
        self._outcome, self._thorough, self._nonce = outcome, thorough, secrets.token_bytes(16)
        self._cutoffs_seen: set[tuple[int, int]] = set()
        self._largest = 0

    def run(self) -> None:
        lines = self._lines.values()
        for line in lines:
            self._send_bundle(line)
        for line in lines:
            self._send_call(line)
        best, deadline = -1, 0.0
        while not all(map(self._settled, lines)):
            if (progress := sum(map(self._progress, lines))) > best:
                sending = 0 if all(line.delivered for line in lines) else self._largest / _SLOWEST_BYTES_A_SECOND
                best, deadline = progress, time.monotonic() + PATIENCE_SECONDS + sending
            elif time.monotonic() > deadline:
                break
            self._take(self._gather())
        if not all(line.delivered for line in lines):
            raise LinkError("the broker has not taken every bundle")

    def _settled(self, line: _Line) -> bool:
        heard_out = not self._thorough or (line.answered and not line.more)
        return heard_out and not line.behind and line.delivered and bool(line.call and line.call.is_published())

    def _progress(self, line: _Line) -> int:
        """It has a ceiling, so that neither the broker nor a stolen door can hold a command for ever."""
        pages = min(line.pages, _MOST_PAGES) if self._thorough else 0
        return line.delivered + line.answered + (not line.behind) + pages

    def _gather(self) -> list[tuple[_Line, Report]]:
        arrived, until = dict[str, bytes](), time.monotonic() + _GATHER_SECONDS
        while (left := until - time.monotonic()) > 0:
            arrived |= self._connection.poll(left)
        opened = []
        for name, data in arrived.items():
            with suppress(BadgegateError):
                opened.append((self._lines[name], open_report(data, self._lines[name].door.key)))
        return opened

    def _take(self, arrived: list[tuple[_Line, Report]]) -> None:
        if not arrived:
            return
        with self._site.transaction():
            to_call = [line for line, report in arrived if self._store(line, report)]
        for line in to_call:  # Only now that the events are on the disk are they acknowledged.
            self._send_bundle(line)
            self._send_call(line)

    def _store(self, line: _Line, report: Report) -> bool:
        """True if the door has something new to be told."""
        name, now, first = line.door.name, self._site.clock(), not line.answered
        live = report.answer if report.answer and report.answer.nonce == self._nonce else None
        before = reports.received(self._site, name).get(report.log, 0)
        cutoffs = report.cutoffs.items() - self._cutoffs_seen  # Doors mostly know the same ones.
        self._cutoffs_seen |= cutoffs
        taken = replace(report, cutoffs=dict(cutoffs), time=now if live else report.time)
        self._outcome.due |= reports.take_report(self._site, name, taken)
        advanced = reports.received(self._site, name).get(report.log, 0) > before
        if live:
            line.sequence = report.sequence if first else max(line.sequence, report.sequence)
            line.answered, line.more, line.pages = True, live.more, line.pages + (advanced and live.more)
            adrift = abs(report.time - now) > _CLOCK_SECONDS
            self._outcome.troubles[name] = live.troubles + ("clock differs from this computer's",) * adrift
        return advanced or bool(live and first and (self._thorough or (line.behind and not line.bundle)))

    def _send_bundle(self, line: _Line) -> None:
        if line.behind and line.door.written and not line.bundle:
            data = self._site.door_folder(line.door.name).bundle_file.read_bytes()
            line.bundle = self._connection.publish(topic(user_of(line.door.key), "bundle"), data, tracked=True)
            self._largest = max(self._largest, len(data))

    def _send_call(self, line: _Line) -> None:
        made = Call(self._nonce, reports.received(self._site, line.door.name), self._thorough and not line.answered)
        sealed = seal_call(made, line.door.key)
        line.call = self._connection.publish(topic(user_of(line.door.key), "call"), sealed, tracked=True)
