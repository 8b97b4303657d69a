"""The text in a card's QR code: a prefix, then Base45 of a COSE_Sign1 over the claims."""

import struct
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Annotated

import base45
import msgspec
from msgspec import Meta

from badgegate import limits
from badgegate.errors import FormatError, SignatureError
from badgegate.formats import cose, encoding

PREFIX = "BG1:"
"""The digit is the version of this format."""
DAY_ZERO = date(1970, 1, 1)
_NUMBERS = struct.Struct(">IIIIH")
_PURPOSE = b"badgegate card"

Byte = Annotated[int, Meta(ge=0, lt=2**8)]
Word = Annotated[int, Meta(ge=0, lt=2**32)]


class Claims(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """The claims are what the site says about a card. Times are Unix seconds, and there is no name."""

    layout: Byte
    key: Byte
    model: Byte
    holder: Word
    issued: Word
    expires: Word
    """This is the first second at which the card no longer works."""
    groups: Word
    hash: Annotated[bytes, Meta(max_length=112)]
    tolerances: Annotated[bytes, Meta(max_length=5)]
    """There is one byte for each zone of the model."""
    starts: Annotated[int, Meta(ge=0, lt=2**16)] = 0
    """This is the first day at the site, counted from 1 January 1970. It is 0 for a card that works at once."""

    @property
    def first_day(self) -> date:
        return DAY_ZERO + timedelta(self.starts)


class _Dated(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """These are the claims of a card with a first day.

    They fit the code only with their five numbers packed together.
    """

    layout: Byte
    key: Byte
    model: Byte
    numbers: Annotated[bytes, Meta(min_length=_NUMBERS.size, max_length=_NUMBERS.size)]
    hash: bytes
    tolerances: bytes


def write_code(claims: Claims, private_key: bytes) -> str:
    fields: object = msgspec.structs.astuple(claims)[:-1]
    if claims.starts:
        numbers = _NUMBERS.pack(claims.holder, claims.issued, claims.expires, claims.groups, claims.starts)
        fields = _Dated(claims.layout, claims.key, claims.model, numbers, claims.hash, claims.tolerances)
    text: bytes = base45.b45encode(cose.sign(encoding.encode(fields), private_key, _PURPOSE))
    return PREFIX + text.decode()


def read_code(text: str, public_keys: Mapping[int, bytes]) -> Claims:
    """Return the claims of a signed code.

    Raises FormatError if this is no card's code, and SignatureError if none of these keys signed it.
    """
    message, claims = parse_code(text)
    if claims.key not in public_keys or message.unprotected:
        raise SignatureError("the card was not signed with a key that this door has")
    message.verify(public_keys[claims.key], _PURPOSE)
    return claims


def parse_code(text: str) -> tuple[cose.Sign1, Claims]:
    """Return a code's message and its claims, without checking the signature."""
    if not text.startswith(PREFIX) or len(text) > limits.CODE_CHARACTERS:
        raise FormatError("this is not the code of a Badgegate card")
    try:
        data = base45.b45decode(text.removeprefix(PREFIX).encode())
    except ValueError as error:
        raise FormatError("the code is damaged: it is not Base45") from error
    message = encoding.decode(data, cose.Sign1, "the code")
    fields = encoding.decode(message.payload, list[int | bytes], "the code")
    if len(fields) == len(_Dated.__struct_fields__):
        *numbers, starts = _NUMBERS.unpack(encoding.convert(fields, _Dated, "the code").numbers)
        fields = [*fields[:3], *numbers, *fields[4:], starts]
    return message, encoding.convert(fields, Claims, "the code")
