"""An order to work a door's lock from afar. It is signed by the site, and good for one door and one moment."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from badgegate.errors import FormatError, SignatureError
from badgegate.formats import cose, encoding
from badgegate.formats.doorkey import DoorId, DoorKey

FORMAT = 1
LONGEST_HOLD_SECONDS = 24 * 3600
_PURPOSE = b"badgegate order"
_MOST_BYTES = 2048


class Deed(StrEnum):
    """This is what a remote order asks the door to do."""

    UNLOCK = "unlock"
    HOLD = "hold"
    LOCK = "lock"


class RemoteOrder(Struct, frozen=True, forbid_unknown_fields=True):
    """A remote order asks one door to unlock, to stay unlocked, or to lock."""

    door: DoorId
    challenge: bytes
    """This is from a report of the door's, which accepts it once, and only for a few seconds."""
    id: Annotated[bytes, Meta(max_length=8)]
    """This tells it from any other order that repeats the same challenge."""
    deed: Deed
    operator: Annotated[str, Meta(max_length=200)]
    seconds: Annotated[float, Meta(ge=0, le=LONGEST_HOLD_SECONDS)] = 0
    """This is how long to keep the door unlocked."""

    @property
    def code(self) -> str:
        """Return the code of the event that says what came of this order."""
        return f"order-{self.id.hex()}"


def seal_order(order: RemoteOrder, key: DoorKey, root: bytes) -> bytes:
    return key.seal(cose.sign(encoding.pack(FORMAT, order), root, _PURPOSE), "orders")


def open_order(data: bytes, key: DoorKey) -> RemoteOrder:
    """Return an order that the site has signed for this door. Raises FormatError or SignatureError."""
    if len(data) > _MOST_BYTES:
        raise FormatError("the order is too large to be one")
    (signed := encoding.decode(key.open(data, "orders"), cose.Sign1, "the order")).verify(key.root, _PURPOSE)
    if (order := encoding.unpack(signed.payload, FORMAT, RemoteOrder, "the order")).door != key.door:
        raise SignatureError("the order is for another door")
    return order
