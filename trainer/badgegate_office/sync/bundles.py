"""Deriving each door's bundle from the registry and the policy.

A change and the sequence numbers that it takes are committed together, and the files are written afterwards. A crash in
between leaves them marked as unwritten, for the next command to finish.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from badgegate import limits, pin
from badgegate.errors import ConfigError, SiteError
from badgegate.formats import encoding
from badgegate.formats.bundle import Bundle, seal_bundle
from badgegate.policy import HolderStatus
from badgegate_host import files
from badgegate_office.config.templates import template
from badgegate_office.registry import doors, groups, keys, state
from badgegate_office.registry.doors import Door, all_doors
from badgegate_office.registry.holders import all_holders
from badgegate_office.registry.site import Site

_UNCHANGED = HolderStatus()


@contextmanager
def publishing(site: Site, renew: bool = False) -> Iterator[None]:
    """Run a transaction, and then rewrite each bundle that it has altered, or with `renew` every bundle."""
    try:
        _ = site.policy, site.vault  # The passphrase is asked for before the lock is taken.
        with site.transaction():
            yield
            contents, version = _number_bundles(site, renew), state.data_version(site)
    except ConfigError as error:
        raise ConfigError(f"{error}\nNothing was changed. Fix that, and try again.") from error
    with site.transaction():
        # The version differs only if another change has got in between the two transactions.
        _write_folders(site, contents if state.data_version(site) == version else _Contents(site))


def publish(site: Site, renew: bool = False) -> None:
    with publishing(site, renew):
        pass


def is_unpublished(site: Site) -> bool:
    """Return whether the policy has been edited, or a change interrupted, since the bundles were written."""
    _check_policy(site)
    contents = _Contents(site)
    return any(not door.written or contents.digest(door) != door.digest for door in all_doors(site))


class _Contents:
    """What the bundles say, read once for all doors."""

    def __init__(self, site: Site) -> None:
        self._now, self._policy = site.now(), site.policy
        self._salt, self._lockdown = state.pin_salt(site), state.in_lockdown(site)
        self._bits, holders = groups.group_bits(site), all_holders(site)
        self._statuses = {each.number: status for each in holders if (status := each.status) != _UNCHANGED}
        self._with_pins = [each for each in holders if each.pin and not each.revoked]
        used = {each.card.model for each in holders if each.card and each.in_use(self._now)}
        # Old keys stay until they are retired, so that a revoked card is still refused by name.
        self._keys = keys.accepted_keys(site)
        self._models = {
            each.number: keys.trained(site, each.number).model
            for each in keys.versions(site)
            if each.kind == "model" and each.state != "retired" and (each.state != "old" or each.number in used)
        }

    def bundle(self, door: Door) -> Bundle:
        policy = self._policy.for_door(door.name, self._bits, self._salt, self._lockdown)
        statuses = self._statuses
        if policy.pin_salt:
            admitted = [each for each in self._with_pins if any(each.groups & rule.groups for rule in policy.access)]
            verifiers = pin.verifiers({each.number: each.pin for each in admitted if each.pin}, door.key)
            statuses = statuses | {
                holder: replace(statuses.get(holder, _UNCHANGED), pin=each) for holder, each in verifiers.items()
            }
        return Bundle(door.key.door, door.sequence, self._now, self._models, self._keys, policy, statuses)

    def digest(self, door: Door) -> bytes:
        bundle = self.bundle(door)
        said = encoding.encode([list(bundle.models), bundle.keys, bundle.policy, bundle.holders])
        return hashlib.sha256(said).digest()


def _check_policy(site: Site) -> None:
    groups.mask_of(site, site.policy.groups)
    site.policy.check([door.name for door in all_doors(site)], groups.group_bits(site))


def _number_bundles(site: Site, renew: bool) -> _Contents:
    _check_policy(site)
    keys.switch(site)
    contents, sequence = _Contents(site), max(state.next_sequence(site), site.now())
    for door in all_doors(site):
        altered = (digest := contents.digest(door)) != door.digest
        if altered or renew:
            # A door can never have a bundle older than its first.
            changed, confirmed = sequence if altered else door.changed, door.confirmed or sequence
            doors.update(
                site, door.name, sequence=sequence, changed=changed, confirmed=confirmed, digest=digest, written=False
            )
            state.raise_sequence(site, sequence)
    return contents


def _write_folders(site: Site, contents: _Contents) -> None:
    for door in [door for door in all_doors(site) if not (door.written and _complete(site, door))]:
        folder = site.door_folder(door.name)
        folder.path.mkdir(0o700, parents=True, exist_ok=True)
        if not folder.config_file.exists():
            files.write_durably(folder.config_file, template("door.toml").encode())
        files.write_if_changed(folder.key_file, door.key.encode(), private=True)
        sealed = seal_bundle(contents.bundle(door), door.key, site.vault.root)
        if len(sealed) > limits.BUNDLE_BYTES:
            raise SiteError(f"the bundle of {door.name} is larger than a door accepts; retire some old models")
        files.write_durably(folder.bundle_file, sealed, private=True)
        doors.update(site, door.name, written=True)


def _complete(site: Site, door: Door) -> bool:
    folder = site.door_folder(door.name)
    return all(file.exists() for file in (folder.config_file, folder.key_file, folder.bundle_file))
