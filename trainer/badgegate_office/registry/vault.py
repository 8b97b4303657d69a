"""The site's signing keys, and the age encryption that guards them with a passphrase."""

import threading
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from msgspec import Struct

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats import cose, encoding

FORMAT = 1
SHORTEST_PASSPHRASE = 8


class Vault(Struct, frozen=True, forbid_unknown_fields=True):
    root: cose.Key
    card_keys: dict[int, cose.Key]

    def __repr__(self) -> str:
        return "<signing keys>"

    def seal(self, passphrase: str | None) -> bytes:
        plain = encoding.pack(FORMAT, self)
        return plain if passphrase is None else encrypt(plain, passphrase)

    @classmethod
    def open(cls, data: bytes, passphrase: str | None) -> Self:
        plain = data if passphrase is None else decrypt(data, passphrase, "the signing keys")
        return encoding.unpack(plain, FORMAT, cls, "the store of signing keys")


class Keyring:
    """Keeps the vault open, so that its passphrase is asked for only once. Threads may share it."""

    def __init__(self, ask_passphrase: Callable[[], str] | None) -> None:
        self._ask, self._lock = ask_passphrase, threading.Lock()
        self._opened: tuple[bytes, Vault] | None = None
        self.passphrase: str | None = None

    def open(self, sealed: bytes, locked: bool) -> Vault:
        with self._lock:
            if self._opened is None or self._opened[0] != sealed:
                # A wrong passphrase is not kept, so that the next caller is asked again.
                known, self.passphrase = self.passphrase, None
                if known and locked:
                    with suppress(SiteError):  # Someone else may have changed it.
                        self._opened, self.passphrase = (sealed, Vault.open(sealed, known)), known
                        return self._opened[1]
                passphrase = self._ask_passphrase() if locked else None
                self._opened, self.passphrase = (sealed, Vault.open(sealed, passphrase)), passphrase
            return self._opened[1]

    def has_opened(self, sealed: bytes) -> bool:
        return bool((opened := self._opened) and opened[0] == sealed)

    def unlock(self, sealed: bytes, passphrase: str) -> None:
        with self._lock:
            self._opened, self.passphrase = (sealed, Vault.open(sealed, passphrase)), passphrase

    def seal(self, vault: Vault, passphrase: str | None) -> bytes:
        with self._lock:
            self._opened, self.passphrase = (vault.seal(passphrase), vault), passphrase
            return self._opened[0]

    def _ask_passphrase(self) -> str:
        if self._ask is None:
            raise SiteError("the site's signing keys need their passphrase", ErrorCode.NEEDS_PASSPHRASE)
        return self._ask()


def check_new_passphrase(passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise SiteError(f"a passphrase needs at least {SHORTEST_PASSPHRASE} characters; a few words are best")


def encrypt(plain: bytes, passphrase: str) -> bytes:
    import pyrage

    return bytes(pyrage.passphrase.encrypt(plain, as_typed_anywhere(passphrase)))


def decrypt(data: bytes, passphrase: str, what: str) -> bytes:
    import pyrage

    try:
        return bytes(pyrage.passphrase.decrypt(data, as_typed_anywhere(passphrase)))
    except (pyrage.DecryptError, OSError) as error:
        raise cannot_open(what) from error


def cannot_open(what: str) -> SiteError:
    problem = f"{what} cannot be opened: the passphrase is wrong, or the file is damaged"
    return SiteError(problem, ErrorCode.WRONG_PASSPHRASE)


def as_typed_anywhere(passphrase: str) -> str:
    """Systems differ in whether an accent is a character of its own."""
    return unicodedata.normalize("NFC", passphrase)
