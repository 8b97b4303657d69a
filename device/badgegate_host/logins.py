"""A door's credentials for a broker or a panel. Its secrets follow from door.key, so door.toml holds none."""

import hmac
from dataclasses import dataclass, field
from typing import Literal, Self

from badgegate.formats.doorkey import DoorKey

Subject = Literal["bundle", "call", "order", "report"]
TO_DOOR: tuple[Subject, ...] = ("bundle", "call", "order")
FROM_DOOR: tuple[Subject, ...] = ("report",)


@dataclass(frozen=True)
class Login:
    """A login is a user name and a password for the broker."""

    user: str
    password: str = field(repr=False)

    @classmethod
    def of_door(cls, key: DoorKey, certificate: str) -> Self:
        """Derive a door's login from its key and the broker's certificate.

        It is stored nowhere, and ends with either.
        """
        password = hmac.digest(key.derive("mqtt"), "".join(certificate.split()).encode(), "sha256")
        return cls(user_of(key), password.hex())


def user_of(key: DoorKey) -> str:
    return f"{key.name}-{key.door.hex()}"


def topic(user: str, subject: Subject) -> str:
    return f"badgegate/{user}/{subject}"


def channel_key(key: DoorKey) -> bytes:
    """Return oSDP's secure channel base key, to be typed into the panel."""
    return key.derive("osdp")[:16]
