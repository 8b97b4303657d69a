"""For each holder, the time of issue before which their cards are revoked."""

import heapq
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping

_LOW = 2**32 - 1


class Cutoffs(Mapping[int, int]):
    """This takes eight bytes for each holder, where a dict takes over a hundred. It never changes once it is made."""

    def __init__(self, pairs: Iterable[tuple[int, int]] = ()) -> None:
        """The pairs must be sorted. Of several for one holder, the last counts."""
        self._packed = packed = array("Q")
        for holder, cutoff in pairs:
            if packed and packed[-1] >> 32 == holder:
                packed.pop()
            packed.append(holder << 32 | cutoff)

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[int]:
        return (each >> 32 for each in self._packed)

    def __getitem__(self, holder: int) -> int:
        at = bisect_left(self._packed, holder << 32)
        if at == len(self._packed) or self._packed[at] >> 32 != holder:
            raise KeyError(holder)
        return self._packed[at] & _LOW

    def pairs(self) -> Iterator[tuple[int, int]]:
        """Yield what `items` does, without a search for each."""
        return (divmod(each, 2**32) for each in self._packed)

    def joined(self, other: "Cutoffs") -> "Cutoffs":
        """Return the later of each holder's two cut-offs."""
        if not self or self._packed == other._packed:
            return other
        return Cutoffs(heapq.merge(self.pairs(), other.pairs()))

    def raised(self, holder: int, cutoff: int) -> "Cutoffs":
        """Return these cut-offs, with one holder's at least `cutoff`."""
        result, at = Cutoffs(), bisect_left(self._packed, holder << 32)
        result._packed = self._packed[:]
        result._packed[at : at + (holder in self)] = array("Q", [holder << 32 | max(cutoff, self.get(holder, 0))])
        return result
