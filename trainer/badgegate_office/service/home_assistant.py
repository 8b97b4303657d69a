"""Showing the doors in Home Assistant, by MQTT discovery on the user's own broker."""

import json
import logging
import threading
import time
from contextlib import suppress

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from badgegate.errors import BadgegateError
from badgegate.formats.events import Kind
from badgegate_office.operations import remote
from badgegate_office.registry import alarms, events, preferences, state
from badgegate_office.registry.doors import Removal, all_doors
from badgegate_office.registry.events import Entry
from badgegate_office.registry.preferences import HomeAssistant
from badgegate_office.registry.site import Site
from badgegate_office.service.home_assistant_entities import discovery_messages, state_message
from badgegate_office.service.link import SILENT_SECONDS

AUTHOR = "Home Assistant"
_POLL_SECONDS, _REFRESH_SECONDS, _RECENT_SECONDS = 0.1, 2, 60
_EVENTS_RECALLED = 200
_STATES: dict[str, dict[str, bool]] = {
    Kind.UNLOCK: {"unlocked": True},
    Kind.LOCK: {"unlocked": False},
    Kind.STARTED: {"unlocked": False},
    Kind.DOOR_OPENED: {"open": True},
    Kind.DOOR_CLOSED: {"open": False},
}


class Bridge:
    """Keeps a connection to the user's broker while the settings ask for one, and says how that is going."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self.condition = "Not connected"

    def keep(self, site: Site) -> None:
        """Stay connected until the settings change, or the connection fails."""
        if not (settings := preferences.read(site).home_assistant):
            return
        session = _Session(site.acting_as(AUTHOR), settings)
        try:
            session.connect()
            while not self._stopping.is_set() and preferences.read(site).home_assistant == settings:
                session.serve(_REFRESH_SECONDS, self._stopping)
                self.condition = "Connected" if session.client.is_connected() else "Not connected"
        except (OSError, ValueError) as error:
            self.condition = f"Not connected: {error}"
        else:
            self.condition = "Not connected"
        finally:
            session.close()


class _Session:
    """One connection, which remembers what it has published so as to send only changes."""

    def __init__(self, site: Site, settings: HomeAssistant) -> None:
        self._site, self._settings, self._base = site, settings, f"badgegate-{state.short_id(site)}"
        self._position, self._sent = events.last_position(site), dict[str, str]()
        self._states, self._announced = dict[str, dict[str, bool]](), dict[str, tuple[bool, bool]]()
        self._refusal, self.client = "", Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)

    def connect(self) -> None:
        client, settings = self.client, self._settings
        if settings.user:
            client.username_pw_set(settings.user, settings.password)
        if settings.tls:
            client.tls_set()
        client.will_set(f"{self._base}/service", "offline", retain=True)
        client.on_message = lambda _client, _data, message: self._pressed(message)
        client.on_connect = lambda _client, _data, _flags, code, _more: self._answered(code)
        client.connect(settings.host, settings.port)
        if settings.unlock:
            client.subscribe(f"{self._base}/+/unlock")
        self._retain(f"{self._base}/service", "online")

    def serve(self, seconds: float, stopping: threading.Event) -> None:
        self._announce_doors()
        self._publish_states()
        until = time.monotonic() + seconds
        while time.monotonic() < until and not stopping.is_set():
            if self.client.loop(_POLL_SECONDS):
                raise ConnectionError(self._refusal or "the connection was lost")
            if entries := events.stored_after(self._site, self._position):
                self._position = entries[-1].position
                self._publish_events(entries)
                self._publish_states()

    def close(self) -> None:
        with suppress(OSError):
            self._retain(f"{self._base}/service", "offline")
            self.client.disconnect()

    def _answered(self, code: ReasonCode) -> None:
        self._refusal = str(code) if code.is_failure else ""

    def _pressed(self, message: MQTTMessage) -> None:
        """Obey a press of a button, unless it was retained, which would open the door at every start."""
        if self._settings.unlock and not message.retain and message.payload == b"PRESS":
            # On a thread, since presses that waited behind a silent door would open others long after they were made.
            threading.Thread(target=self._unlock, args=[message.topic.split("/")[-2]], daemon=True).start()

    def _unlock(self, door: str) -> None:
        try:
            with self._site:
                remote.unlock(self._site, door)
        except BadgegateError as error:
            logging.getLogger(__name__).warning("Home Assistant could not unlock a door: %s.", error)

    def _publish_events(self, entries: list[Entry]) -> None:
        """Publish those events that are recent. Old ones, as from a stick, would set off automations too late."""
        heard = {door.name: door.heard or 0 for door in all_doors(self._site)}
        for each in entries:
            self._states.get(each.door, {}).update(_STATES.get(each.kind, {}))
            recent = (
                self._site.clock() - (each.time if each.clock_trusted else heard.get(each.door, 0)) < _RECENT_SECONDS
            )
            if recent and each.door and each.kind in list(Kind):
                told = {"event_type": each.kind, "reason": each.reason, "alarm": each.alarm}
                told |= {"id": each.id, "name": each.name} if self._settings.names else {}
                self.client.publish(f"{self._base}/{each.door}/event", json.dumps(told))

    def _announce_doors(self) -> None:
        policy = self._site.policy
        for door in all_doors(self._site, removed=True):
            shape = door.removal != Removal.DONE, self._settings.unlock and policy.rules_of(door.name).remote
            if self._announced.get(door.name) != shape:
                self._announced[door.name] = shape
                for topic, payload in discovery_messages(self._base, door.name, *shape):
                    self._retain(topic, payload)

    def _publish_states(self) -> None:
        site, alarmed = self._site, {each.door for each in alarms.open_alarms(self._site)}
        for door in all_doors(site, removed=True):
            online = bool(door.heard and site.clock() - door.heard < SILENT_SECONDS)
            known = self._state_of(door.name) | {"online": online, "alarm": door.name in alarmed}
            self._retain(
                f"{self._base}/{door.name}/state", "" if door.removal == Removal.DONE else state_message(known)
            )

    def _state_of(self, door: str) -> dict[str, bool]:
        if door not in self._states:
            self._states[door] = {}
            for each in reversed(events.latest(self._site, events.Selection(door, routine=True), _EVENTS_RECALLED)):
                self._states[door] |= _STATES.get(each.kind, {})
        return self._states[door]

    def _retain(self, topic: str, payload: str) -> None:
        if self._sent.get(topic) != payload:
            self._sent[topic] = payload
            self.client.publish(topic, payload, retain=True)
