"""CBOR to and from checked values. A value has exactly one encoding, so no changed byte goes unnoticed."""

from collections import defaultdict
from typing import NoReturn, TypeVar

import cbor2
import msgspec

from badgegate import limits
from badgegate.errors import ErrorCode, FormatError

T = TypeVar("T")


def encode(value: object) -> bytes:
    return cbor2.dumps(msgspec.to_builtins(value, builtin_types=(bytes,)))


def decode(data: bytes, kind: type[T], what: str, depth: int = limits.CBOR_DEPTH) -> T:
    """`data` as a `kind`, or a FormatError that speaks of `what`."""
    try:
        plain = cbor2.loads(
            data,
            semantic_decoders=defaultdict(lambda: _refuse_tag),
            max_depth=depth,
            allow_indefinite=False,
            allow_duplicate_keys=False,
        )
        value = msgspec.convert(plain, kind, builtin_types=(bytes,))
        shortest = cbor2.dumps(plain)
    except (cbor2.CBORError, msgspec.ValidationError) as error:
        raise FormatError(f"{what} is damaged: {error}") from error
    if shortest != data:
        raise FormatError(f"{what} is damaged: it has bytes to spare")
    return value


def pack(version: int, value: object) -> bytes:
    """A stored format: its version, then its content as a byte string, which only that version need understand."""
    return encode((version, encode(value)))


def unpack(data: bytes, version: int, kind: type[T], what: str) -> T:
    found, content = decode(data, tuple[int, bytes], what, depth=1)
    if found != version:
        raise FormatError(
            f"{what} is of format {found}, and this Badgegate reads format {version}; update Badgegate",
            ErrorCode.NEWER_FORMAT,
        )
    return decode(content, kind, what)


def _refuse_tag(*_: object) -> NoReturn:
    """cbor2 would otherwise compile regular expressions and parse MIME on a stranger's say-so."""
    raise FormatError("a CBOR tag")
