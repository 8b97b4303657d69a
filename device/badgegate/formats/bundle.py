"""A bundle: all that a site tells one door, signed by the site's root key and then encrypted for that door.

Its parts are decoded one by one, so that revocations reach a door that does not understand the rest.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from badgegate import limits
from badgegate.errors import BundleError, FormatError, SignatureError
from badgegate.formats import cose, encoding, history
from badgegate.formats.credential import Byte, Word
from badgegate.formats.cutoffs import Cutoffs
from badgegate.formats.doorkey import DoorId, DoorKey
from badgegate.formats.model import Model
from badgegate.formats.tables import PinTable, StatusTable
from badgegate.policy import HolderStatus, Pin, Policy

FORMAT = 2
_PURPOSE = b"badgegate bundle"
_Sequence = Annotated[int, Meta(ge=0, lt=history.FIRST_RANDOM_ID)]


class Bundle(Struct, frozen=True):
    """A bundle holds one door's keys, models and rules.

    A *stamp* is the place in `history` of the change that last wrote something.
    """

    door: bytes
    history: tuple[int, ...]
    """These are the ids of the bundles that this one follows, and then its own id."""
    created: int
    models: dict[int, Model]
    keys: dict[int, bytes]
    """These are the public halves of the keys that sign cards."""
    policy: Policy
    holders: Mapping[int, HolderStatus]
    pins: Mapping[int, Pin] = {}
    other_policies: tuple[Policy, ...] = ()
    """A card must pass these too. There are some only while a person has yet to choose between them."""
    policy_stamps: tuple[int, ...] = (0,)
    lockdown_stamp: int = 0
    group_dates: dict[int, int] = {}
    """For each group's bit, this is the earliest time of issue of a card on which the bit counts."""
    retired_keys: tuple[int, ...] = ()
    retired_models: tuple[int, ...] = ()
    follows_sequence: int = 0
    """This follows every bundle of format 1 up to this sequence number."""
    snapshot: bytes = b""
    """This is the site's own state, which only the site can read. A restored site learns from it what it has lost."""
    unknown_models: tuple[int, ...] = ()
    unknown_rule: bool = False
    """This says whether the bundle has a rule of access that this release does not know."""

    def __repr__(self) -> str:
        return f"<bundle {self.sequence}>"

    @property
    def id(self) -> int:
        return self.history[-1]

    @property
    def sequence(self) -> int:
        """Return a number for people to compare. Doors use `follows` instead."""
        return self.id if history.is_sequence(self.id) else len(self.history)

    def follows(self, bundle_id: int) -> bool:
        """Return whether the site that made this knew all that was in that bundle. A bundle follows itself."""
        return bundle_id <= self.follows_sequence if history.is_sequence(bundle_id) else bundle_id in self.history

    def follows_each(self, bundle_ids: Iterable[int]) -> list[bool]:
        """Return what `follows` says of each, in time that grows only with the length of a history."""
        known = set(self.history)
        return [self.follows(each) if history.is_sequence(each) else each in known for each in bundle_ids]

    def cutoffs(self) -> Cutoffs:
        """Return what a door must remember of this bundle for ever, by holder."""
        return Cutoffs(StatusTable.of(self.holders).cutoffs())


class _Stored(Struct, frozen=True):
    door: DoorId
    history: Annotated[bytes, Meta(min_length=8)]
    follows_sequence: _Sequence
    created: Word
    models: dict[Byte, bytes]
    keys: dict[Byte, cose.Key]
    retired_models: tuple[Byte, ...]
    retired_keys: tuple[Byte, ...]
    policies: Annotated[tuple[bytes, ...], Meta(min_length=1)]
    policy_stamps: tuple[Word, ...]
    lockdown_stamp: Word
    group_dates: dict[Word, Word]
    holders: tuple[Byte, bytes]
    pins: tuple[Byte, bytes]
    snapshot: bytes
    optional: dict[str, bytes] = {}
    """A later release puts here whatever a door may safely ignore. Any other new field is a rule of access."""


class _StatusV1(Struct, frozen=True, array_like=True, forbid_unknown_fields=True, gc=False):
    cutoff: Word = 0
    suspended: bool = False
    groups: Word | None = None
    leaves: Word | None = None
    pin: Annotated[bytes, Meta(min_length=16, max_length=16)] | None = None


class _StoredV1(Struct, frozen=True, forbid_unknown_fields=True):
    door: DoorId
    sequence: _Sequence
    created: Word
    models: dict[Byte, Model]
    keys: dict[Byte, cose.Key]
    policy: Policy
    holders: dict[Word, _StatusV1]


def encode_bundle(bundle: Bundle) -> bytes:
    holders, pins = StatusTable.of(bundle.holders), PinTable.of(bundle.pins)
    stored = _Stored(
        door=bundle.door,
        history=history.pack(bundle.history),
        follows_sequence=bundle.follows_sequence,
        created=bundle.created,
        models={number: encoding.encode(model) for number, model in bundle.models.items()},
        keys=bundle.keys,
        retired_models=bundle.retired_models,
        retired_keys=bundle.retired_keys,
        policies=tuple(encoding.encode(each) for each in (bundle.policy, *bundle.other_policies)),
        policy_stamps=bundle.policy_stamps,
        lockdown_stamp=bundle.lockdown_stamp,
        group_dates=bundle.group_dates,
        holders=(holders.width, holders.data),
        pins=(pins.width, pins.data),
        snapshot=bundle.snapshot,
    )
    return encoding.encode(stored)


def seal_bundle(bundle: Bundle, key: DoorKey, root_private_key: bytes) -> bytes:
    return key.seal(cose.sign(encoding.encode((FORMAT, encode_bundle(bundle))), root_private_key, _PURPOSE), "to door")


def open_bundle(data: bytes, key: DoorKey) -> Bundle:
    """Check the size, decrypt and check the signature, all before the content is parsed. Raises BundleError."""
    if len(data) > limits.BUNDLE_BYTES:
        raise BundleError(f"the bundle is refused: it is larger than {limits.BUNDLE_BYTES // 2**20} MB")
    try:
        message = encoding.decode(key.open(data, "to door"), cose.Sign1, "it", depth=2)
        message.verify(key.root, _PURPOSE)
        version, content = encoding.versioned(message.payload, FORMAT, "it")
        bundle = _decode(content) if version == FORMAT else _decode_v1(content)
    except (FormatError, SignatureError) as error:
        raise BundleError(f"the bundle is refused: {error}") from error
    if bundle.door != key.door:
        raise BundleError("the bundle is refused: it is for another door")
    return bundle


def _decode(content: bytes) -> Bundle:
    fields = encoding.decode(content, dict[str, object], "it")
    stored, models, policies = encoding.convert(fields, _Stored, "it"), {}, []
    for number, data in stored.models.items():
        with suppress(FormatError):
            models[number] = encoding.decode(data, Model, "a model")
    for data in stored.policies:
        with suppress(FormatError):
            policies.append(encoding.decode(data, Policy, "a policy"))
    return Bundle(
        door=stored.door,
        history=history.unpack(stored.history),
        created=stored.created,
        models=models,
        keys=stored.keys,
        policy=policies[0] if policies else Policy(access=()),
        holders=StatusTable(*stored.holders),
        pins=PinTable(*stored.pins),
        other_policies=tuple(policies[1:]),
        policy_stamps=stored.policy_stamps,
        lockdown_stamp=stored.lockdown_stamp,
        group_dates=stored.group_dates,
        retired_keys=stored.retired_keys,
        retired_models=stored.retired_models,
        follows_sequence=stored.follows_sequence,
        snapshot=stored.snapshot,
        unknown_models=tuple(stored.models.keys() - models.keys()),
        unknown_rule=len(policies) < len(stored.policies) or not fields.keys() <= set(_Stored.__struct_fields__),
    )


def _decode_v1(content: bytes) -> Bundle:
    old = encoding.decode(content, _StoredV1, "it")
    never = 2**32 - 1  # This stood for a leaving date that had been withdrawn.
    holders = {
        holder: HolderStatus(each.cutoff, each.suspended, each.groups, None if each.leaves == never else each.leaves)
        for holder, each in old.holders.items()
    }
    pins = {holder: Pin(each.pin) for holder, each in old.holders.items() if each.pin}
    return Bundle(
        *(old.door, (old.sequence,), old.created, old.models, old.keys, old.policy, holders, pins),
        follows_sequence=old.sequence,
    )
