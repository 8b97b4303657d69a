"""The site's own state, which travels inside every bundle so that a restored or copied site can learn what it lacks.

It is encrypted under a key that follows from the root key, so no door can read it. It holds no name and no photo.
"""

import hashlib
from typing import Literal

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from msgspec import Struct

from badgegate.formats import cose, encoding, history
from badgegate.formats.tables import PinTable
from badgegate_office.registry import doors, groups, keys, policies, state, statuses
from badgegate_office.registry.site import Site

FORMAT = 1
_PURPOSE = b"badgegate snapshot"


class KeyEntry(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["key", "model"]
    number: int
    state: Literal["next", "current", "old", "retired"]
    created: int
    exposed: bool
    fingerprint: bytes
    secret: bytes
    """A key's private half, or a model's calibration. The bundle has the rest."""


class DoorEntry(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    id: bytes
    secret: bytes
    stamp: int
    removal: int
    follows_sequence: int
    inherited_policy: bytes | None


class Snapshot(Struct, frozen=True, forbid_unknown_fields=True):
    """Holders' statuses are not here, since every bundle has them. Stamps are places in the bundle's history."""

    policies: tuple[str, ...]
    policy_stamp: int
    lockdown: bool
    lockdown_stamp: int
    groups: dict[str, tuple[int, int]]
    keys: tuple[KeyEntry, ...]
    doors: tuple[DoorEntry, ...]
    revoked: bytes
    """The numbers of the holders who have no card, packed as a history is."""
    pins: bytes
    """A `PinTable` of every PIN."""


def seal_snapshot(site: Site, pins: PinTable) -> bytes:
    own = state.read(site)
    snapshot = Snapshot(
        policies=tuple(policies.in_force(site)),
        policy_stamp=own.policy_stamp,
        lockdown=own.lockdown,
        lockdown_stamp=own.lockdown_stamp,
        groups=groups.all_groups(site),
        keys=tuple(key_entry(site, each) for each in keys.versions(site)),
        doors=tuple(
            DoorEntry(
                name=door.name,
                id=door.key.door,
                secret=door.key.secret,
                stamp=door.stamp,
                removal=door.removal,
                follows_sequence=door.follows_sequence,
                inherited_policy=door.inherited_policy,
            )
            for door in doors.all_doors(site, removed=True)
        ),
        revoked=history.pack(statuses.revoked_numbers(site)),
        pins=pins.data,
    )
    return cose.encrypt(encoding.pack(FORMAT, snapshot), _key(site), _PURPOSE)


def open_snapshot(site: Site, sealed: bytes) -> Snapshot:
    return encoding.unpack(cose.decrypt(sealed, _key(site), _PURPOSE), FORMAT, Snapshot, "the site's state in a bundle")


def key_entry(site: Site, version: keys.KeyVersion) -> KeyEntry:
    if version.state == "retired":
        known, secret = b"", b""
    elif version.kind == "key":
        known, secret = keys.public_key(site, version.number), site.vault.card_keys.get(version.number, b"")
    else:
        trained = keys.trained(site, version.number)
        known, secret = trained.model.key, encoding.encode(trained.calibration)
    exposed, fingerprint = bool(version.exposed), hashlib.sha256(known).digest()[:8]
    return KeyEntry(version.kind, version.number, version.state, version.created, exposed, fingerprint, secret)


def _key(site: Site) -> bytes:
    return HKDF(SHA256(), 32, salt=None, info=_PURPOSE).derive(site.vault.root)
