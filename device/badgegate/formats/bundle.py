"""A bundle: all that a site tells one door, signed by the site's root key and then encrypted for that door."""

from typing import Annotated

from msgspec import Meta, Struct

from badgegate import limits
from badgegate.errors import BundleError, FormatError, SignatureError
from badgegate.formats import cose, encoding
from badgegate.formats.credential import Byte, Word
from badgegate.formats.doorkey import DoorId, DoorKey
from badgegate.formats.model import Model
from badgegate.policy import HolderStatus, Policy

FORMAT = 1
_PURPOSE = b"badgegate bundle"


class Bundle(Struct, frozen=True, forbid_unknown_fields=True):
    door: DoorId
    sequence: Annotated[int, Meta(ge=0, lt=2**62)]
    created: Word
    models: dict[Byte, Model]
    keys: dict[Byte, cose.Key]
    """The public halves of the keys that sign cards."""
    policy: Policy
    holders: dict[Word, HolderStatus]

    def __repr__(self) -> str:
        return f"<bundle {self.sequence}>"

    def cutoffs(self, previous: "Bundle | None" = None) -> dict[int, int]:
        """By holder, what a door must remember of this bundle.

        A leaving date that has passed, and that this bundle lacks, was lost to a restored backup. It stays in force.
        """
        cutoffs = {holder: status.cutoff for holder, status in self.holders.items() if status.cutoff}
        for holder, was in previous.holders.items() if previous else ():
            if (
                was.leaves is not None
                and was.leaves <= self.created
                and self.holders.get(holder, HolderStatus()).leaves is None
            ):
                cutoffs[holder] = max(was.leaves, cutoffs.get(holder, 0))
        return cutoffs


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
