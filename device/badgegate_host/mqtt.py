"""One connection to a broker that is not trusted, for a door or its site."""

import ssl
import time
from collections.abc import Collection
from contextlib import suppress

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from badgegate import limits
from badgegate.errors import LinkError
from badgegate_host.config import MqttConfig
from badgegate_host.logins import Login

_GREETING_SECONDS = 10
_KEEPALIVE_SECONDS = 30
_CONNACK, _PUBLISH, _RETAINED_PUBLISH, _PUBACK, _SUBACK, _PINGRESP = 0x20, 0x30, 0x31, 0x40, 0x90, 0xD0
_AFTER_GREETING = frozenset({_PUBLISH, _RETAINED_PUBLISH, _PUBACK, _SUBACK, _PINGRESP})
"""These are the first bytes of all that a broker sends a subscriber at QoS 0. paho keeps and answers none of them."""
_MORE_LENGTH = 0x80


class _ScreenedSocket(ssl.SSLSocket):
    """This socket hangs up on any packet with which a broker could fill the memory.

    paho would take a packet of 256 MB, keep any number that are left unreleased, and queue any number of answers that
    are left unread. Nothing is counted from one packet to the next, so a healthy link can last for ever.
    """

    _expected = frozenset({_CONNACK})
    _header = b""
    _body_left = 0

    def recv(self, buflen: int = 1024, flags: int = 0) -> bytes:
        data = super().recv(min(buflen, self._body_left or 1), flags)
        if self._body_left:
            self._body_left -= len(data)
        elif data:
            self._follow_header(data)
        return data

    def _follow_header(self, byte: bytes) -> None:
        """Check the next byte of a packet's header.

        A header is the packet's kind, and then its length at seven bits a byte. paho refuses over four of those.
        """
        self._header += byte
        kind, *digits = self._header
        length = sum((digit & ~_MORE_LENGTH) << 7 * place for place, digit in enumerate(digits))
        if kind not in self._expected or length > limits.PACKET_BYTES:
            raise ConnectionAbortedError("the broker has sent a packet that is too large, or was not asked for")
        if digits and not digits[-1] & _MORE_LENGTH:
            self._expected, self._header, self._body_left = _AFTER_GREETING, b"", length


class Connection:
    """A connection belongs to one thread at a time. After a LinkError, close it and make another."""

    def __init__(self, broker: MqttConfig, certificate: str, login: Login, topics: Collection[str]) -> None:
        """Connect, trusting only this certificate, and subscribe to only these topics."""
        self._name, self._topics = f"the broker at {broker.host}:{broker.port}", frozenset(topics)
        self._arrived: dict[str, bytes] = {}
        self._refusal: str | None = None
        # With no client id the broker makes one up, so no other login can take this one's place.
        self._client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        self._client.username_pw_set(login.user, login.password)
        self._client.on_message = lambda _client, _data, message: self._keep(message)
        self._client.on_connect = lambda _client, _data, _flags, code, _more: setattr(self, "_refusal", str(code))
        try:
            self._connect(broker, certificate)
        except LinkError:
            self.close()
            raise

    @property
    def congested(self) -> bool:
        return self._client.want_write()

    def poll(self, seconds: float) -> dict[str, bytes]:
        """Return the latest message of each topic. This waits for up to `seconds`, or until anything happens."""
        try:
            failed = self._client.loop(seconds)
        except Exception as error:  # Whatever paho makes of a malformed packet, it must not stop a door.
            raise LinkError(f"{self._name} does not speak MQTT") from error
        if failed and self._refusal not in (None, "Success"):
            raise LinkError(f"{self._name} refuses the login ({self._refusal}); give it the site's latest passwords")
        if failed:
            raise self._lost()
        arrived, self._arrived = self._arrived, {}
        return arrived

    def publish(self, topic: str, payload: bytes, tracked: bool = False) -> MQTTMessageInfo:
        """Publish a retained message, for whoever is away. The broker acknowledges it only if it is `tracked`."""
        message = self._client.publish(topic, payload, qos=int(tracked), retain=True)
        if message.rc:
            raise self._lost()
        return message

    def send(self, topic: str, payload: bytes) -> None:
        """Publish a message that is for now or never: it is not retained, and not sent again."""
        if self._client.publish(topic, payload).rc:
            raise self._lost()

    def close(self) -> None:
        with suppress(OSError):
            self._client.disconnect()
        if socket := self._client.socket():
            socket.close()
        del self._client  # Its buffers are freed now, and not when the cycle through its callbacks is found.

    def _connect(self, broker: MqttConfig, certificate: str) -> None:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.sslsocket_class = _ScreenedSocket
            context.load_verify_locations(cadata=certificate)
            self._client.tls_set_context(context)
            self._client.connect(broker.host, broker.port, _KEEPALIVE_SECONDS)
        except ssl.SSLCertVerificationError as error:
            raise LinkError(f"{self._name} does not have the site's certificate: {error.verify_message}") from error
        except (OSError, ValueError) as error:
            raise LinkError(f"{self._name} cannot be reached: {getattr(error, 'strerror', None) or error}") from error
        deadline = time.monotonic() + _GREETING_SECONDS
        while not self._client.is_connected():
            if time.monotonic() > deadline:
                raise LinkError(f"{self._name} does not answer")
            self.poll(0.1)
        self._client.subscribe([(topic, 0) for topic in self._topics])

    def _lost(self) -> LinkError:
        return LinkError(f"the connection to {self._name} was lost")

    def _keep(self, message: MQTTMessage) -> None:
        if message.topic in self._topics:
            self._arrived[message.topic] = bytes(message.payload)
