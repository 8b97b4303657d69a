"""Deriving each door's bundle from the registry and the policy.

A change and the sequence numbers that it takes are committed together, and the files are written afterwards. A kill in
between leaves them marked unwritten, for the next command to finish.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from badgegate import encoding, limits, pin
from badgegate.bundle import Bundle, seal_bundle
from badgegate.errors import ConfigError, SiteError
from badgegate.policy import Standing
from badgegate_door import files
from badgegate_door.folder import BUNDLE_SUFFIX
from badgegate_trainer.site import generations, groups
from badgegate_trainer.site.doors import Door, all_doors
from badgegate_trainer.site.holders import all_holders
from badgegate_trainer.site.site import Site
from badgegate_trainer.site.templates import template

_UNCHANGED = Standing()


@contextmanager
def changing(site: Site, renew: bool = False) -> Iterator[None]:
    """All or nothing, and then every bundle that it alters is rewritten; with `renew`, every bundle."""
    try:
        _ = site.policy, site.vault  # The passphrase is asked for before the lock is taken.
        with site.transaction():
            yield
            contents, version = _number_bundles(site, renew), site.value("PRAGMA data_version")
    except ConfigError as error:
        raise ConfigError(f"{error}\nNothing was changed. Mend that, and run the command again.") from error
    with site.transaction():
        # The version differs only if another command has got in between the two transactions.
        _write_folders(site, contents if site.value("PRAGMA data_version") == version else _Contents(site))


def publish(site: Site, renew: bool = False) -> None:
    with changing(site, renew):
        pass


def is_unpublished(site: Site) -> bool:
    """Whether the policy has been edited, or a command interrupted, since the bundles were written."""
    _check_policy(site)
    contents = _Contents(site)
    return any(not door.written or contents.digest(door) != door.digest for door in all_doors(site))


def export(site: Site, folder: Path) -> list[Path]:
    """Fresh bundles, since a door without a clock judges expiry by its bundle's date."""
    if not folder.absolute().parent.is_dir():
        raise SiteError(f"there is no folder {folder.parent}; is the stick plugged in?")
    publish(site, renew=True)
    folder.mkdir(exist_ok=True)
    with site.transaction():
        paths = {folder / f"{door.name}{BUNDLE_SUFFIX}": door for door in all_doors(site)}
        for path, door in paths.items():
            files.write_durably(path, site.door_folder(door.name).bundle_file.read_bytes())
    return list(paths)


class _Contents:
    """What the bundles say, read once for all doors."""

    def __init__(self, site: Site) -> None:
        self._site, now = site, site.now()
        self._salt, self._lockdown = site.db.execute("SELECT pin_salt, lockdown FROM site").fetchone()
        self._bits, holders = groups.group_bits(site), all_holders(site)
        self._standings = {each.number: standing for each in holders if (standing := each.standing) != _UNCHANGED}
        self._with_pins = [each for each in holders if each.pin and not each.revoked]
        used = {each.card.model for each in holders if each.card and each.in_use(now)}
        kept = [each for each in generations.generations(site) if each.state != "retired"]
        # Old keys stay until they are retired, so that a dead card is still refused by name.
        self._keys = {each.number: generations.public_key(site, each.number) for each in kept if each.kind == "key"}
        self._models = {
            each.number: generations.trained(site, each.number).model
            for each in kept
            if each.kind == "model" and (each.state != "old" or each.number in used)
        }

    def bundle(self, door: Door) -> Bundle:
        policy = self._site.policy.for_door(door.name, self._bits, self._salt, bool(self._lockdown))
        standings = self._standings
        if policy.pin_salt:
            admitted = [each for each in self._with_pins if any(each.groups & rule.groups for rule in policy.access)]
            verifiers = pin.verifiers({each.number: each.pin for each in admitted if each.pin}, door.key)
            standings = standings | {
                holder: replace(standings.get(holder, _UNCHANGED), pin=each) for holder, each in verifiers.items()
            }
        return Bundle(door.key.door, door.sequence, self._site.now(), self._models, self._keys, policy, standings)

    def digest(self, door: Door) -> bytes:
        bundle = self.bundle(door)
        said = encoding.encode([list(bundle.models), bundle.keys, bundle.policy, bundle.holders])
        return hashlib.sha256(said).digest()


def _check_policy(site: Site) -> None:
    groups.mask_of(site, site.policy.groups)
    site.policy.check([door.name for door in all_doors(site)], groups.group_bits(site))


def _number_bundles(site: Site, renew: bool) -> _Contents:
    _check_policy(site)
    generations.switch(site)
    contents, sequence = _Contents(site), max(site.next_sequence, site.now())
    for door in all_doors(site):
        changed = (digest := contents.digest(door)) != door.digest
        if changed or renew:
            # A door can never have a bundle older than its first.
            row = [sequence, sequence if changed else door.changed, door.confirmed or sequence, digest, door.name]
            site.db.execute(
                "UPDATE doors SET sequence = ?, changed = ?, confirmed = ?, digest = ?, written = 0 WHERE name = ?", row
            )
            site.db.execute("UPDATE site SET sequence = ?", [sequence])
    return contents


def _write_folders(site: Site, contents: _Contents) -> None:
    for door in [door for door in all_doors(site) if not (door.written and _complete(site, door))]:
        folder = site.door_folder(door.name)
        folder.path.mkdir(0o700, parents=True, exist_ok=True)
        if not folder.config_file.exists():
            files.write_durably(folder.config_file, template("door.toml").encode())
        if not folder.key_file.exists() or folder.key_file.read_bytes() != door.key.encode():
            files.write_durably(folder.key_file, door.key.encode(), private=True)
        sealed = seal_bundle(contents.bundle(door), door.key, site.vault.root)
        if len(sealed) > limits.BUNDLE_BYTES:
            raise SiteError(f"the bundle of {door.name} is larger than a door accepts; retire some old models")
        files.write_durably(folder.bundle_file, sealed, private=True)
        site.db.execute("UPDATE doors SET written = 1 WHERE name = ?", [door.name])


def _complete(site: Site, door: Door) -> bool:
    folder = site.door_folder(door.name)
    return all(file.exists() for file in (folder.config_file, folder.key_file, folder.bundle_file))
