"""The built-in broker: amqtt, with the TLS, the logins and the access rules that Mosquitto is given.

As it comes, amqtt sends retained messages to clients that have not subscribed, lets a will pass its access rules, lets
a client take another's place before logging in, and takes packets of any size. The classes here shut each of those.
"""

import asyncio
import hmac
import logging
import re
import secrets
import ssl
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from amqtt.adapters import ReaderAdapter, StreamReaderAdapter, StreamWriterAdapter, WriterAdapter
from amqtt.broker import Broker as Amqtt
from amqtt.contexts import Action, BrokerConfig, ListenerConfig, ListenerType
from amqtt.errors import AMQTTError
from amqtt.mqtt.connack import NOT_AUTHORIZED, ConnackPacket
from amqtt.mqtt.protocol.broker_handler import BrokerProtocolHandler
from amqtt.session import OutgoingApplicationMessage, Session

from badgegate import limits
from badgegate.errors import LinkError
from badgegate.formats.doorkey import DoorKey
from badgegate_host.logins import FROM_DOOR, TO_DOOR
from badgegate_office.registry.broker import Broker, broker_of
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.site import Site
from badgegate_office.sync import broker as brokers
from badgegate_office.sync.mosquitto import SITE_USER

CHECK_SECONDS = 0.5
"""How soon a login starts or stops counting."""
_GREETING_BYTES, _GREETING_SECONDS, _IDLE_SECONDS = 1024, 10, 90
_MOST_CLIENTS = 900


def run_broker(site: Site, stopping: threading.Event) -> None:
    """Serve until told to stop, or until the site's broker changes. Without a built-in broker, nothing listens."""
    if (broker := broker_of(site)) and broker.built_in:
        for name in ("amqtt", "transitions"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # It would log every stranger's knock.
        brokers.write_files(site)
        asyncio.run(_serve(site, broker, stopping))


def is_permitted(user: str, topic: str, writing: bool) -> bool:
    if not (parts := re.fullmatch(r"badgegate/([\w-]+)/(\w+)", topic)):
        return False
    if user == SITE_USER:
        return parts[2] in (TO_DOOR if writing else FROM_DOOR)
    return parts[1] == user and parts[2] in (FROM_DOOR if writing else TO_DOOR)


async def _serve(site: Site, broker: Broker, stopping: threading.Event) -> None:
    context, folder = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), brokers.folder_of(site)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.load_cert_chain(folder / "broker.crt", folder / "broker.key")
    await (guarded := _Guarded()).start()
    guarded.admit_only(_passwords(site, broker))
    try:
        server = await asyncio.start_server(
            guarded.accept, broker.interface, broker.port, ssl=context, ssl_handshake_timeout=_GREETING_SECONDS
        )
    except OSError as error:
        raise LinkError(f"the built-in broker cannot listen on port {broker.port}: {error.strerror}") from error
    try:
        while not stopping.is_set() and await asyncio.to_thread(broker_of, site) == broker:
            guarded.admit_only(await asyncio.to_thread(_passwords, site, broker))
            await asyncio.to_thread(stopping.wait, CHECK_SECONDS)
    finally:
        server.close()
        await guarded.hang_up()


def _passwords(site: Site, broker: Broker) -> dict[str, str]:
    return _passwords_for(broker, tuple(door.key for door in all_doors(site)))


@lru_cache(maxsize=1)
def _passwords_for(broker: Broker, keys: tuple[DoorKey, ...]) -> dict[str, str]:
    return {each.user: each.password for each in brokers.logins(broker, keys)}


class _Client(StreamReaderAdapter):
    """The reading end of one connection, which hangs up on too many bytes and on too long a silence."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        super().__init__(reader)
        self.hang_up, self.user = writer.transport.abort, ""

    async def read(self, n: int = -1) -> bytes:
        if 0 <= n <= (limits.PACKET_BYTES if self.user else _GREETING_BYTES):
            with suppress(TimeoutError):
                async with asyncio.timeout(_IDLE_SECONDS):
                    return await super().read(n)
        self.hang_up()
        raise ConnectionResetError


class _Guarded(Amqtt):
    """amqtt's broker, in which a client must log in before it counts for anything."""

    def __init__(self) -> None:
        super().__init__(BrokerConfig(listeners={"default": ListenerConfig(ListenerType.EXTERNAL)}, plugins={}))
        self._passwords: Mapping[str, str] = {}
        self._clients = set[_Client]()

    def admit_only(self, passwords: Mapping[str, str]) -> None:
        self._passwords = passwords
        for client in [each for each in self._clients if each.user and each.user not in passwords]:
            client.hang_up()

    async def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients.add(client := _Client(reader, writer))
        try:
            if len(self._clients) <= _MOST_CLIENTS:
                with suppress(Exception, asyncio.CancelledError):  # Whatever a client sends, only it is dropped.
                    await self.external_connected(client, StreamWriterAdapter(writer), "default")
        finally:
            self._clients.discard(client)
            writer.close()

    async def hang_up(self) -> None:
        for client in list(self._clients):
            client.hang_up()
        await self.shutdown()

    async def _initialize_client_session(
        self, reader: ReaderAdapter, writer: WriterAdapter, remote_address: str, remote_port: int
    ) -> tuple[BrokerProtocolHandler, Session]:
        async with asyncio.timeout(_GREETING_SECONDS):
            handler, session = await BrokerProtocolHandler.init_from_connect(reader, writer, self.plugins_manager)
        expected = self._passwords.get(session.username or "")
        if not (expected and hmac.compare_digest(expected.encode(), (session.password or "").encode())):
            await ConnackPacket.build(0, NOT_AUTHORIZED).to_stream(writer)
            raise AMQTTError("the login is wrong")
        assert isinstance(reader, _Client) and session.username
        reader.user, session.client_id = session.username, secrets.token_hex(16)
        session.clean_session, session.will_flag, session.keep_alive, session.parent = True, False, 0, 0
        return handler, session

    async def _authenticate(self, session: Session, _: ListenerConfig) -> bool:
        return session.username in self._passwords

    async def _topic_filtering(self, session: Session, topic: str, action: Action) -> bool:
        return is_permitted(session.username or "", topic, action is Action.PUBLISH)

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        if any(each is session for each, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def _run_broadcast(self, running_tasks: deque[asyncio.Task[OutgoingApplicationMessage]]) -> None:
        """Pass one message on. amqtt would first spell out a whole bundle for its log, and try every subscription."""
        message = await self._broadcast_queue.get()
        for session, qos in self.subscriptions.get(topic := message["topic"], ()):  # No one may use a wildcard.
            permitted = await self._topic_filtering(session, topic, Action.RECEIVE)
            if permitted and session.transitions.state == "connected" and (handler := self._get_handler(session)):
                sending = handler.mqtt_publish(topic, message["data"], message.get("qos", qos), retain=False)
                running_tasks.append(asyncio.ensure_future(sending))
