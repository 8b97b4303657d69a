"""An MQTT broker in this process, which may lose, delay and replay messages. Nothing in it waits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from random import Random
from types import SimpleNamespace
from typing import cast

from badgegate_door.links.mqtt import MqttLink
from badgegate_host.logins import topic, user_of
from badgegate_host.mqtt import Connection
from stress.histories.doors import DoorAsOf, WallDoor
from stress.histories.model import Knowledge

_PUBLISHED = SimpleNamespace(is_published=lambda: True)


@dataclass(frozen=True)
class Message:
    data: bytes
    sender: DoorAsOf | None = None


class Broker:
    """It stands in for the office's `Connection`, and for the clock by which the office waits."""

    def __init__(
        self, random: Random, contents: Mapping[bytes, Knowledge], on_report: Callable[[DoorAsOf], None]
    ) -> None:
        """Make a broker. `contents` says what each bundle knew, and `on_report` hears of each report."""
        self.unreliability = 0.0
        """The chance that a message is lost, or that an earlier one comes in its place."""
        self._random, self._contents, self._on_report = random, contents, on_report
        self._sent: dict[str, list[Message]] = defaultdict(list)
        self._links: dict[str, tuple[WallDoor, MqttLink]] = {}
        self._inbox: dict[str, list[Message]] = {}
        self._waited = 0.0

    def attach(self, door: WallDoor, clock: Callable[[], float]) -> None:
        config = door.folder.config().mqtt
        assert config
        link = MqttLink(door.folder, config, lambda _: None, lambda: door.health(clock()), lambda: None)
        self._links[user_of(door.key)] = door, link

    def reconnect(self, door: WallDoor) -> None:
        """Give a door the retained messages that it has missed."""
        door.online, user = True, user_of(door.key)
        for name in (topic(user, "bundle"), topic(user, "call")):
            if self._sent[name]:
                self._to_door(name, self._sent[name][-1])

    def replay(self, door: WallDoor) -> None:
        if sent := self._sent[name := topic(user_of(door.key), "bundle")]:
            self._to_door(name, self._random.choice(sent))

    def connect(self, _address: object, _certificate: str, _login: object, topics: Collection[str]) -> "Broker":
        self._inbox = {name: self._sent[name][-1:] for name in topics}
        return self

    def publish(self, name: str, payload: bytes, tracked: bool = False) -> SimpleNamespace:
        self._sent[name].append(message := Message(payload))
        if arriving := self._as_it_arrives(name, message):
            self._to_door(name, arriving)
        return _PUBLISHED

    def poll(self, seconds: float) -> dict[str, bytes]:
        arrived = {name: waiting.pop(0) for name, waiting in self._inbox.items() if waiting}
        self._waited += seconds + (0.001 if arrived else 1)
        for message in arrived.values():
            assert message.sender
            self._on_report(message.sender)
        return {name: message.data for name, message in arrived.items()}

    def close(self) -> None:
        self._inbox = {}

    def monotonic(self) -> float:
        return self._waited

    def _as_it_arrives(self, name: str, message: Message) -> Message | None:
        if self._random.random() >= self.unreliability:
            return message
        return self._random.choice([None, self._random.choice(self._sent[name])])

    def _to_door(self, name: str, message: Message) -> None:
        _, user, subject = name.split("/")
        if user not in self._links or not self._links[user][0].online:
            return
        door, link = self._links[user]
        if subject == "bundle":
            before = door.now.rules.held
            link._install(message.data)
            door.was_given(self._contents[message.data])
            if [each.id for each in door.now.rules.held] == [each.id for each in before]:
                return
        else:
            link._take_request(message.data)
        link._report(cast(Connection, SimpleNamespace(publish=lambda *sent: self._to_office(door, *sent))))

    def _to_office(self, door: WallDoor, name: str, payload: bytes) -> None:
        self._sent[name].append(message := Message(payload, door.now))
        if name in self._inbox and (arriving := self._as_it_arrives(name, message)):
            self._inbox[name].append(arriving)
