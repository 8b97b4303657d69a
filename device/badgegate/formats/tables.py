"""A bundle's tables of holders: records of one width, sorted by holder number, and read in place.

They stay packed, so that 50,000 holders cost the office milliseconds and a door a megabyte.
"""

import struct
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, Self, TypeVar

from badgegate.errors import FormatError
from badgegate.policy import HolderStatus, Pin

V = TypeVar("V")

_SUSPENDED, _EXACT, _HAS_GROUPS, _HAS_LEAVING_DATE = 1, 2, 4, 8
_KNOWN_FLAGS = 15
_NO_PIN = bytes(16)


class Table(Mapping[int, V]):
    """A table maps holders' numbers to values, by a binary search of packed records."""

    RECORD: ClassVar[struct.Struct]
    """This is the start of a record, which begins with the holder's number. A later release may add bytes after it."""

    def __init__(self, width: int, data: bytes) -> None:
        if width < self.RECORD.size or len(data) % width:
            raise FormatError("it is damaged: a table of holders has the wrong length")
        self.width, self.data = width, data

    @classmethod
    def of(cls, values: Mapping[int, V]) -> Self:
        return values if isinstance(values, cls) else cls.from_sorted(sorted(values.items(), key=lambda item: item[0]))

    @classmethod
    def from_sorted(cls, items: Iterable[tuple[int, V]]) -> Self:
        return cls(cls.RECORD.size, b"".join([cls._pack(holder, value) for holder, value in items]))

    def __len__(self) -> int:
        return len(self.data) // self.width

    def __iter__(self) -> Iterator[int]:
        return map(self._holder_at, range(0, len(self.data), self.width))

    def __getitem__(self, holder: int) -> V:
        start = self.width * bisect_left(range(0, len(self.data), self.width), holder, key=self._holder_at)
        if start == len(self.data) or self._holder_at(start) != holder:
            raise KeyError(holder)
        return self._unpack(self.data[start : start + self.width])

    def records(self) -> Iterator[tuple[int, V]]:
        """Yield what `items` does, without a search for each."""
        for start in range(0, len(self.data), self.width):
            yield self._holder_at(start), self._unpack(self.data[start : start + self.width])

    def _holder_at(self, start: int) -> int:
        return int.from_bytes(self.data[start : start + 4])

    @classmethod
    @abstractmethod
    def _pack(cls, holder: int, value: V) -> bytes: ...

    @abstractmethod
    def _unpack(self, record: bytes) -> V: ...


class StatusTable(Table[HolderStatus]):
    """This table holds each holder's status."""

    RECORD = struct.Struct(">IIIIIBII")

    def cutoffs(self) -> Iterator[tuple[int, int]]:
        """Yield each holder who has a cut-off, with that cut-off."""
        return (pair for pair in struct.iter_unpack(f">I4xI{self.width - 12}x", self.data) if pair[1])

    @classmethod
    def _pack(cls, holder: int, value: HolderStatus) -> bytes:
        flags = _SUSPENDED * value.suspended + _EXACT * value.exact
        flags += _HAS_GROUPS * (value.groups is not None) + _HAS_LEAVING_DATE * (value.leaves is not None)
        return cls.RECORD.pack(
            holder,
            value.stamp,
            value.cutoff,
            value.groups or 0,
            value.leaves or 0,
            flags,
            value.successor,
            value.handover_ends,
        )

    def _unpack(self, record: bytes) -> HolderStatus:
        _, stamp, cutoff, groups, leaves, flags, successor, handover_ends = self.RECORD.unpack_from(record)
        return HolderStatus(
            cutoff,
            bool(flags & _SUSPENDED),
            groups if flags & _HAS_GROUPS else None,
            leaves if flags & _HAS_LEAVING_DATE else None,
            bool(flags & _EXACT),
            stamp,
            successor,
            handover_ends,
            unknown_rule=flags > _KNOWN_FLAGS or any(record[self.RECORD.size :]),
        )


class PinTable(Table[Pin]):
    """This table holds each holder's PIN verifier."""

    RECORD = struct.Struct(">II16s")

    @classmethod
    def _pack(cls, holder: int, value: Pin) -> bytes:
        return cls.RECORD.pack(holder, value.stamp, value.verifier or _NO_PIN)

    def _unpack(self, record: bytes) -> Pin:
        _, stamp, verifier = self.RECORD.unpack_from(record)
        return Pin(None if verifier == _NO_PIN or any(record[self.RECORD.size :]) else verifier, stamp)
