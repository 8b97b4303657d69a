"""Who may use the console: accounts, one-time links and API tokens."""

import hashlib
import secrets
from contextlib import suppress
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from badgegate.errors import ErrorCode, SiteError
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.config.names import tidy
from badgegate_office.registry import audit, operators
from badgegate_office.registry.operators import Operator, Role
from badgegate_office.registry.site import Site
from badgegate_office.registry.vault import as_typed_anywhere

SHORTEST_PASSWORD = 10
LINK_DAYS = 7
HASHER = PasswordHasher()
_NAME_CHARACTERS = 60


def invite(site: Site, name: str, role: Role) -> str:
    """Return the secret of a one-time link with which this person sets a password. Any that they had stops working."""
    name = checked_name(name)
    with site.transaction():
        known = operators.look_up(site, name)
        operators.store(site, name := known.name if known else name, role, None)
        audit.record(site, "invite-operator", f"{name}, as {role}")
        return _new_link(site, name)


def first_link(site: Site) -> str | None:
    """Return the secret of a link for the first administrator, unless an administrator can sign in already."""
    with site.transaction():
        return None if _administrators(site) else _new_link(site, "")


def invited(site: Site, secret: str) -> str:
    """Return the name that a link is for, which is empty if its user is to choose one. Raises SiteError."""
    name = operators.invited_name(site, _digest(secret))
    if name is None or (not name and _administrators(site)):
        raise SiteError("this link has been used, or is too old; ask an administrator for another", ErrorCode.BAD_LINK)
    return name


def join(site: Site, secret: str, name: str, password: str) -> Operator:
    """Use a link, and set the password. `name` counts only for the first administrator."""
    invited(site, secret)
    hashed = HASHER.hash(checked_password(password))
    with site.transaction():
        known = operators.look_up(site, own := invited(site, secret))
        name, role = (known.name, known.role) if known else (checked_name(name), Role.ADMINISTRATOR)
        operators.store(site, name, role, hashed)
        for each in (own, name):
            operators.withdraw_invitation(site, each)
        audit.record(site.acting_as(name), "set-password")
        return _find(site, name)


def sign_in(site: Site, name: str, password: str) -> Operator:
    """Return the operator, or raise SiteError. An unknown name takes as long to refuse as a wrong password."""
    operator = operators.look_up(site, tidy(name)) if name.isprintable() else None
    with suppress(VerificationError):
        if HASHER.verify((operator and operator.password) or _decoy(), as_typed_anywhere(password)) and operator:
            return operator
    raise SiteError("the name or the password is wrong", ErrorCode.WRONG_PASSWORD)


def sign_out(site: Site, name: str) -> None:
    """End every session of an operator."""
    with site.transaction():
        operator = _find(site, name)
        operators.store(site, operator.name, operator.role, operator.password)


def change_password(site: Site, name: str, present: str, new: str) -> Operator:
    sign_in(site, name, present)
    hashed = HASHER.hash(checked_password(new))
    with site.transaction():
        operators.store(site, name, _find(site, name).role, hashed)
        audit.record(site, "set-password")
        return _find(site, name)


def set_role(site: Site, name: str, role: Role | None) -> None:
    """Give an operator another role, or with None remove them. The last administrator stays."""
    with site.transaction():
        operator = _find(site, name)
        if role is not Role.ADMINISTRATOR and _administrators(site) == [operator]:
            raise SiteError(f"{operator.name} is the only administrator who can sign in; add another first")
        if role:
            operators.store(site, operator.name, role, operator.password)
        else:
            operators.remove(site, operator.name)
        audit.record(
            site, "set-role" if role else "remove-operator", f"{operator.name}{f', as {role}' if role else ''}"
        )


def create_token(site: Site, name: str, role: Role) -> str:
    """Return a new token for the API. It cannot be shown again."""
    name, secret = checked_name(name), f"bg_{secrets.token_urlsafe(32)}"
    with site.transaction():
        if name.lower() in (each.name.lower() for each in operators.all_tokens(site)):
            raise SiteError(f"there is a token called {name} already", ErrorCode.BAD_NAME)
        operators.add_token(site, name, role, _digest(secret))
        audit.record(site, "create-token", f"{name}, as {role}")
    return secret


def revoke_token(site: Site, name: str) -> None:
    with site.transaction():
        if not operators.remove_token(site, name):
            raise SiteError(f"there is no token called {name}")
        audit.record(site, "revoke-token", name)


def bearer_of(site: Site, secret: str) -> Operator | None:
    """Return whoever has this token, under the name that the audit trail gives them."""
    token = operators.token_with(site, _digest(secret))
    return Operator(f"token: {token.name}", token.role) if token else None


def checked_name(text: str) -> str:
    name = tidy(text)
    if not (0 < len(name) <= _NAME_CHARACTERS and name.isprintable() and ":" not in name):
        raise SiteError(f"a name needs 1 to {_NAME_CHARACTERS} characters, and no colon", ErrorCode.BAD_NAME)
    return name


def checked_password(text: str) -> str:
    if len(text) < SHORTEST_PASSWORD:
        problem = f"a password needs at least {SHORTEST_PASSWORD} characters; a few words are best"
        raise SiteError(problem, ErrorCode.WEAK_PASSWORD)
    return as_typed_anywhere(text)


def _find(site: Site, name: str) -> Operator:
    if not (operator := operators.look_up(site, name)):
        raise SiteError(f"there is no operator called {name}")
    return operator


def _administrators(site: Site) -> list[Operator]:
    return [each for each in operators.all_operators(site) if each.role is Role.ADMINISTRATOR and each.password]


def _new_link(site: Site, name: str) -> str:
    secret = secrets.token_urlsafe(24)
    operators.add_invitation(site, _digest(secret), name, site.now() + LINK_DAYS * DAY_SECONDS)
    return secret


def _digest(secret: str) -> bytes:
    """These secrets are long and random, so they need no stretching."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


@cache
def _decoy() -> str:
    return HASHER.hash(secrets.token_hex(16))
