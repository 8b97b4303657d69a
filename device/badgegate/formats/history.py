"""The ids by which bundles name one another.

Each bundle has a random id, and lists the ids of all that it follows. A bundle of format 1 had a rising sequence number
instead, which serves as its id.
"""

import secrets
import struct
from collections.abc import Sequence

from badgegate.errors import FormatError

FIRST_RANDOM_ID = 2**62
"""Sequence numbers of format 1 lie below this."""


def new_id() -> int:
    return FIRST_RANDOM_ID + secrets.randbelow(FIRST_RANDOM_ID)


def is_sequence(bundle_id: int) -> bool:
    return bundle_id < FIRST_RANDOM_ID


def pack(numbers: Sequence[int]) -> bytes:
    return struct.pack(f">{len(numbers)}Q", *numbers)


def unpack(data: bytes) -> tuple[int, ...]:
    if len(data) % 8:
        raise FormatError("it is damaged: a list of numbers has the wrong length")
    return struct.unpack(f">{len(data) // 8}Q", data)
