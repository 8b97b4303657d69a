"""A bundle: all that a site tells one door, signed by the site's root key and then encrypted for that door."""

from typing import Annotated

from msgspec import Meta, Struct

from badgegate import cose, encoding, limits
from badgegate.credential import Byte, Word
from badgegate.doorkey import DoorId, DoorKey
from badgegate.errors import BundleError, FormatError, SignatureError
from badgegate.model import Model
from badgegate.policy import Policy, Standing

FORMAT = 1
_PURPOSE = b"badgegate bundle"


class Bundle(Struct, frozen=True, forbid_unknown_fields=True):
    door: DoorId
    sequence: Annotated[int, Meta(ge=0, lt=2**63)]
    created: Word
    models: dict[Byte, Model]
    keys: dict[Byte, cose.Key]
    """The public halves of the keys that sign cards."""
    policy: Policy
    holders: dict[Word, Standing]

    def __repr__(self) -> str:
        return f"<bundle {self.sequence}>"


def seal_bundle(bundle: Bundle, key: DoorKey, root_private_key: bytes) -> bytes:
    return key.seal(cose.sign(encoding.pack(FORMAT, bundle), root_private_key, _PURPOSE), "to door")


def open_bundle(data: bytes, key: DoorKey) -> Bundle:
    """Checks the size, decrypts and checks the signature, all before the content is parsed. Raises BundleError."""
    if len(data) > limits.BUNDLE_BYTES:
        raise BundleError(f"the bundle is refused: it is larger than {limits.BUNDLE_BYTES // 2**20} MB")
    try:
        message = encoding.decode(key.open(data, "to door"), cose.Sign1, "it", depth=2)
        message.verify(key.root, _PURPOSE)
        bundle = encoding.unpack(message.payload, FORMAT, Bundle, "it")
    except (FormatError, SignatureError) as error:
        raise BundleError(f"the bundle is refused: {error}") from error
    if bundle.door != key.door:
        raise BundleError("the bundle is refused: it is for another door")
    return bundle
