"""The text in a card's QR code: a prefix, then Base45 of a COSE_Sign1 over the claims."""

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
_PURPOSE = b"badgegate card"

Byte = Annotated[int, Meta(ge=0, lt=2**8)]
Word = Annotated[int, Meta(ge=0, lt=2**32)]


class Claims(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """What the site says about a card. Times are Unix seconds; there is no name."""

    layout: Byte
    key: Byte
    model: Byte
    holder: Word
    issued: Word
    expires: Word
    """The first second at which the card no longer works."""
    groups: Word
    hash: Annotated[bytes, Meta(max_length=112)]
    tolerances: Annotated[bytes, Meta(max_length=5)]
    """One for each zone of the model."""
    starts: Annotated[int, Meta(ge=0, lt=2**16)] = 0
    """The first day at the site, counted from 1 January 1970. A card that works at once leaves it out."""

    @property
    def first_day(self) -> date:
        return DAY_ZERO + timedelta(self.starts)


def write_code(claims: Claims, private_key: bytes) -> str:
    fields = msgspec.structs.astuple(claims)[: None if claims.starts else -1]
    text: bytes = base45.b45encode(cose.sign(encoding.encode(fields), private_key, _PURPOSE))
    return PREFIX + text.decode()


def read_code(text: str, public_keys: Mapping[int, bytes]) -> Claims:
    """Raises FormatError if this is no card's code, and SignatureError if none of these keys signed it."""
    message, claims = parse_code(text)
    if claims.key not in public_keys or message.unprotected:
        raise SignatureError("the card was not signed with a key that this door has")
    message.verify(public_keys[claims.key], _PURPOSE)
    return claims


def parse_code(text: str) -> tuple[cose.Sign1, Claims]:
    """What a code says, believed or not."""
    if not text.startswith(PREFIX) or len(text) > limits.CODE_CHARACTERS:
        raise FormatError("this is not the code of a Badgegate card")
    try:
        data = base45.b45decode(text.removeprefix(PREFIX).encode())
    except ValueError as error:
        raise FormatError("the code is damaged: it is not Base45") from error
    message = encoding.decode(data, cose.Sign1, "the code")
    return message, encoding.decode(message.payload, Claims, "the code")
