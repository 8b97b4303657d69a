"""door.key: who a door is, and the envelope in which it and its site write to each other."""

from typing import Annotated, Literal, Self

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from msgspec import Meta, Struct

from badgegate import limits
from badgegate.errors import FormatError
from badgegate.formats import cose, encoding

FORMAT = 1

DoorId = Annotated[bytes, Meta(min_length=8, max_length=8)]
Use = Literal["to door", "from door", "pins", "captures", "calls", "orders", "mqtt", "osdp"]


class DoorKey(Struct, frozen=True, forbid_unknown_fields=True):
    """A door's key holds its identity, and the secret from which a key for each use is derived."""

    door: DoorId
    name: str
    secret: cose.Key
    root: cose.Key
    """This is the public key that signs the site's bundles."""

    def __repr__(self) -> str:
        return f"<key of door {self.name}>"

    def encode(self) -> bytes:
        return encoding.pack(FORMAT, self)

    @classmethod
    def decode(cls, data: bytes) -> Self:
        if len(data) > limits.KEY_FILE_BYTES:
            raise FormatError("the door's key is too large to be one")
        return encoding.unpack(data, FORMAT, cls, "the door's key")

    def derive(self, use: Use) -> bytes:
        return HKDF(SHA256(), 32, salt=self.door, info=f"badgegate {use}".encode()).derive(self.secret)

    def seal(self, plaintext: bytes, use: Use) -> bytes:
        return cose.encrypt(plaintext, self.derive(use), b"")

    def open(self, message: bytes, use: Use) -> bytes:
        return cose.decrypt(message, self.derive(use), b"")
