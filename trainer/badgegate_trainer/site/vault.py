"""The site's signing keys, and the age encryption that guards them and backups with a passphrase."""

import unicodedata
from typing import Self

from msgspec import Struct

from badgegate import cose, encoding
from badgegate.errors import SiteError

FORMAT = 1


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


def encrypt(plain: bytes, passphrase: str) -> bytes:
    import pyrage

    return bytes(pyrage.passphrase.encrypt(plain, _as_typed_anywhere(passphrase)))


def decrypt(data: bytes, passphrase: str, what: str) -> bytes:
    import pyrage

    try:
        return bytes(pyrage.passphrase.decrypt(data, _as_typed_anywhere(passphrase)))
    except (pyrage.DecryptError, OSError) as error:
        raise SiteError(f"{what} cannot be opened: the passphrase is wrong, or the file is damaged") from error


def _as_typed_anywhere(passphrase: str) -> str:
    """Systems differ in whether an accent is a character of its own."""
    return unicodedata.normalize("NFC", passphrase)
