"""The values of which a site has just one, and the registry as a whole."""

import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from badgegate.formats import cose
from badgegate_office.registry.site import Site
from badgegate_office.registry.vault import Vault


def initialise(site: Site) -> None:
    vault = Vault(cose.new_key(), {})
    row = [cose.public_key(vault.root), vault.seal(None), secrets.token_bytes(16)]
    site.db.execute("INSERT INTO site VALUES (0, ?, ?, 0, ?, 0)", row)


def root_key(site: Site) -> bytes:
    """Return the public key that signs bundles. It also tells one site from another."""
    return bytes(site.value("SELECT root FROM site"))


def pin_salt(site: Site) -> bytes:
    return bytes(site.value("SELECT pin_salt FROM site"))


def in_lockdown(site: Site) -> bool:
    return bool(site.value("SELECT lockdown FROM site"))


def set_lockdown(site: Site, on: bool) -> None:
    site.db.execute("UPDATE site SET lockdown = ?", [on])


def next_sequence(site: Site) -> int:
    """Return the lowest sequence number of any bundle that will carry what is being changed now."""
    return int(site.value("SELECT sequence + 1 FROM site"))


def raise_sequence(site: Site, sequence: int) -> None:
    site.db.execute("UPDATE site SET sequence = max(sequence, ?)", [sequence])


def data_version(site: Site) -> int:
    """Return a number that changes whenever another connection commits."""
    return int(site.value("PRAGMA data_version"))


def serialise(site: Site) -> bytes:
    with site.transaction():
        return site.db.serialize()


def mark_restored(registry: Path) -> None:
    """Record that no card has its files, and that no door is up to date: it may hold a bundle that this never made."""
    with closing(sqlite3.connect(registry)) as db, db:
        db.execute("UPDATE cards SET written = 0")
        db.execute("UPDATE doors SET digest = NULL")
