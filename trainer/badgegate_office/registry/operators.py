"""The people and the programs that may use the console."""

import secrets
from dataclasses import dataclass, field
from enum import StrEnum

from badgegate_office.registry.site import Site


class Role(StrEnum):
    """Each role may do all that those before it may."""

    VIEWER = "viewer"
    RECEPTION = "reception"
    OFFICE = "office"
    ADMINISTRATOR = "administrator"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


@dataclass(frozen=True)
class Operator:
    name: str
    role: Role
    password: str | None = field(default=None, repr=False)
    """The password's hash, or None until they have used their link."""
    stamp: str = field(default="", repr=False)


@dataclass(frozen=True)
class Token:
    name: str
    role: Role
    created: int


def all_operators(site: Site) -> list[Operator]:
    return _operators(site, "1")


def look_up(site: Site, name: str) -> Operator | None:
    return next(iter(_operators(site, "name = ?", name)), None)


def store(site: Site, name: str, role: Role, password: str | None) -> None:
    """Add or change an operator, which ends their sessions."""
    site.db.execute("REPLACE INTO operators VALUES (?, ?, ?, ?)", [name, str(role), password, secrets.token_hex(16)])


def remove(site: Site, name: str) -> None:
    site.db.execute("DELETE FROM operators WHERE name = ?", [name])
    withdraw_invitation(site, name)


def add_invitation(site: Site, digest: bytes, name: str, expires: int) -> None:
    withdraw_invitation(site, name)
    site.db.execute("INSERT INTO invitations VALUES (?, ?, ?)", [digest, name, expires])


def invited_name(site: Site, digest: bytes) -> str | None:
    name: str | None = site.value("SELECT name FROM invitations WHERE digest = ? AND expires > ?", digest, site.now())
    return name


def withdraw_invitation(site: Site, name: str) -> None:
    site.db.execute("DELETE FROM invitations WHERE name = ?", [name])


def all_tokens(site: Site) -> list[Token]:
    rows = site.db.execute("SELECT name, role, created FROM tokens ORDER BY name")
    return [Token(name, Role(role), created) for name, role, created in rows]


def token_with(site: Site, digest: bytes) -> Token | None:
    row = site.db.execute("SELECT name, role, created FROM tokens WHERE digest = ?", [digest]).fetchone()
    return Token(row[0], Role(row[1]), row[2]) if row else None


def add_token(site: Site, name: str, role: Role, digest: bytes) -> None:
    site.db.execute("INSERT INTO tokens VALUES (?, ?, ?, ?)", [name, str(role), digest, site.now()])


def remove_token(site: Site, name: str) -> bool:
    return bool(site.db.execute("DELETE FROM tokens WHERE name = ?", [name]).rowcount)


def _operators(site: Site, condition: str, *parameters: object) -> list[Operator]:
    rows = site.db.execute(f"SELECT * FROM operators WHERE {condition} ORDER BY name", parameters)
    return [Operator(name, Role(role), password, stamp) for name, role, password, stamp in rows]
