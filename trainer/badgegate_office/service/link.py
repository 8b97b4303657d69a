"""The lasting link to the doors. It takes events as they come, and sends each bundle until it is confirmed."""

import threading
import time
from contextlib import closing, suppress

from badgegate.errors import LinkError, SiteError
from badgegate.formats.doorkey import DoorKey
from badgegate.formats.events import Kind
from badgegate_office.registry import alarms, events, state
from badgegate_office.registry.broker import broker_of
from badgegate_office.registry.doors import Door, all_doors
from badgegate_office.registry.site import Site
from badgegate_office.sync.broker import linked_doors
from badgegate_office.sync.bundles import publish
from badgegate_office.sync.delivery import finish_removals
from badgegate_office.sync.exchange import Conversation

HEARTBEAT_SECONDS = 20.0
SILENT_SECONDS = 90.0
TENDING_SECONDS = 2.0
"""Whoever makes a change delivers it. The link steps in only for what is still undone on its second look."""


class Link:
    """Keeps one conversation open with every linked door, and notices those that fall silent."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping, self._started = stopping, time.monotonic()
        self.failure = ""
        """Why the broker cannot be reached, if it cannot."""

    def keep(self, site: Site) -> None:
        """Stay connected until the broker or the doors change, or the connection fails."""
        broker, doors = broker_of(site), linked_doors(site)
        if not (broker and doors):
            self.failure = ""
            return
        try:
            with closing(Conversation(site, broker, doors, thorough=True, ask_all=True)) as conversation:
                self.failure, undone, beat = "", None, time.monotonic()
                conversation.call_all()
                while broker_of(site) == broker and _keys(linked_doors(site)) == _keys(doors):
                    if not self._listen(conversation):
                        return
                    undone = _tend(site, conversation, undone)
                    if time.monotonic() - beat > HEARTBEAT_SECONDS:
                        conversation.call_all()
                        beat = time.monotonic()
        except LinkError as error:
            self.failure = str(error)

    def notice_silence(self, site: Site) -> None:
        """Raise one alarm for each door that has stopped answering. One that never has is not yet installed."""
        if time.monotonic() - self._started < SILENT_SECONDS or not broker_of(site):
            return
        for door in linked_doors(site):
            if (
                door.heard
                and site.clock() - door.heard > SILENT_SECONDS
                and not alarms.raised_since(site, door.name, Kind.SILENT, door.heard)
            ):
                events.raise_alarm(site, door.name, Kind.SILENT, self.failure or "the door does not answer")

    def _listen(self, conversation: Conversation) -> bool:
        until = time.monotonic() + TENDING_SECONDS
        while time.monotonic() < until and not self._stopping.is_set():
            conversation.listen()
        return not self._stopping.is_set()


def _keys(doors: list[Door]) -> list[DoorKey]:
    return [door.key for door in doors]


def _tend(site: Site, conversation: Conversation, undone_before: object) -> object:
    """Do what was undone at the last look as well, and return what is undone now."""
    behind = [door for door in all_doors(site) if door.behind]
    unpublished = state.read(site).unpublished or any(door.digest is None for door in behind)
    if (undone := (unpublished, {(door.changed, door.digest is None) for door in behind})) == undone_before:
        if unpublished:
            with suppress(SiteError):  # The signing keys may be locked. The first page says so, and events still come.
                publish(site)
        conversation.send_new_bundles()
    finish_removals(site)
    return undone
