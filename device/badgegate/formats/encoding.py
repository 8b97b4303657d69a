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
    """Decode `data` as a `kind`. Raises a FormatError whose message calls the data `what`."""
    try:
        plain = cbor2.loads(
            data,
            semantic_decoders=defaultdict(lambda: _refuse_tag),
            max_depth=depth,
            allow_indefinite=False,
            allow_duplicate_keys=False,
        )
        shortest = cbor2.dumps(plain)
    except cbor2.CBORError as error:
        raise FormatError(f"{what} is damaged: {error}") from error
    if shortest != data:
        raise FormatError(f"{what} is damaged: it has bytes to spare")
    return convert(plain, kind, what)


def pack(version: int, value: object) -> bytes:
    """Encode a stored format as its version and then a byte string, which only that version need understand."""
    return encode((version, encode(value)))


def unpack(data: bytes, version: int, kind: type[T], what: str) -> T:
    return decode(versioned(data, version, what)[1], kind, what)


def versioned(data: bytes, newest: int, what: str) -> tuple[int, bytes]:
    """Return the version and the content of a stored format, unless a later release wrote it."""
    found, content = decode(data, tuple[int, bytes], what, depth=1)
    if not 1 <= found <= newest:
        problem = f"{what} is of format {found}, and this Badgegate reads up to format {newest}; update Badgegate"
        raise FormatError(problem, ErrorCode.NEWER_FORMAT)
    return found, content


def convert(plain: object, kind: type[T], what: str) -> T:
    """Check a value that has been decoded already."""
    try:
        return msgspec.convert(plain, kind, builtin_types=(bytes,))
    except msgspec.ValidationError as error:
        raise FormatError(f"{what} is damaged: {error}") from error


def _refuse_tag(*_: object) -> NoReturn:
    """Refuse any tag. cbor2 would otherwise compile regular expressions and parse MIME from untrusted input."""
    raise FormatError("a CBOR tag")
