"""The values of which a site has just one."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from badgegate.formats import cose
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.registry import history
from badgegate_office.registry.site import Site
from badgegate_office.registry.vault import Vault

_WARY_SECONDS = 366 * DAY_SECONDS
"""How long there may be unrecorded cards and bundles from a fast clock. It is twice what a clock may be wrong by."""


@dataclass(frozen=True)
class SiteState:
    root: bytes
    """The public key that signs bundles. It also tells one site from another."""
    pin_salt: bytes
    lockdown: bool
    lockdown_stamp: int
    policy_stamp: int
    forked_at: int
    """When the site was last restored, or last learnt of another copy of itself."""
    unaware: bool
    """Whether it has been restored, and has yet to learn from any door what happened after the backup."""
    unpublished: int


def initialise(site: Site) -> None:
    vault = Vault(cose.new_key(), {})
    row = [site.now(), cose.public_key(vault.root), vault.seal(None), secrets.token_bytes(16)]
    site.db.execute(
        "INSERT INTO site (last_change, root, vault, pin_salt, locked, lockdown) VALUES (?, ?, ?, ?, 0, 0)", row
    )
    history.advance(site)


def read(site: Site) -> SiteState:
    query = "SELECT root, pin_salt, lockdown, lockdown_stamp, policy_stamp, forked_at, unaware, unpublished FROM site"
    root, salt, lockdown, *rest = site.db.execute(query).fetchone()
    return SiteState(root, salt, bool(lockdown), *rest)


def root_key(site: Site) -> bytes:
    return read(site).root


def short_id(site: Site) -> str:
    """Return a few characters that tell this site's backups and topics from another's."""
    return root_key(site)[:4].hex()


def update(site: Site, **columns: object) -> None:
    site.assign("site", columns)


def is_recent(site: Site, moment: int) -> bool:
    """Return whether a fork or a revocation at this time is recent enough to be wary of."""
    return site.now() < moment + _WARY_SECONDS


def was_forked_lately(site: Site) -> bool:
    return is_recent(site, read(site).forked_at)


def mark_forked(site: Site) -> None:
    """Record that the doors may know more than this registry, so that none is up to date until it has a new bundle."""
    update(site, forked_at=site.trusted_now())
    site.db.execute("UPDATE doors SET digest = NULL")


def mark_restored(registry: Path) -> None:
    with Site(registry.parent) as site, site.transaction():
        site.db.execute("UPDATE cards SET written = 0")
        # An operator or a token may have been removed since the backup, so each must be let in again.
        site.db.execute("UPDATE operators SET password = NULL, stamp = ?", [secrets.token_hex(16)])
        site.db.execute("DELETE FROM invitations")
        site.db.execute("DELETE FROM tokens")
        # Likewise, nothing is sent anywhere until an administrator has said that it should be.
        site.db.execute("UPDATE destinations SET position = NULL")
        site.db.execute("UPDATE preferences SET json = json_remove(CAST(json AS TEXT), '$.home_assistant')")
        update(site, unaware=True)
        mark_forked(site)
