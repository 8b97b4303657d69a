"""Noticing that one photo has been given to two people."""

import numpy as np

from badgegate.arrays import Floats
from badgegate.errors import PhotoError
from badgegate_trainer.site.holders import by_number
from badgegate_trainer.site.site import Site

_SAME = 0.97
"""The correlation of two likenesses."""


class Lookalikes:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._rows: dict[int, int] = {}
        self._holders: list[int] = []
        self._table: Floats | None = None
        for holder, likeness in site.db.execute("SELECT holder, likeness FROM portraits"):
            self.add(holder, likeness)

    def check(self, holder: int, likeness: bytes) -> None:
        """Raises PhotoError if someone else's working card shows this photo."""
        if self._table is None:
            return
        for row in np.flatnonzero(self._table[: len(self._holders)] @ _unit(likeness) > _SAME):
            other = by_number(self._site, self._holders[row])
            if other and other.number != holder and other.in_use(self._site.now()):
                raise PhotoError(f"this is the same photo as on the card of {other}; each person needs their own")

    def add(self, holder: int, likeness: bytes) -> None:
        if holder not in self._rows:
            self._rows[holder] = len(self._holders)
            self._holders.append(holder)
        if self._table is None:
            self._table = np.zeros((1, len(likeness)), np.float32)
        elif len(self._table) < len(self._holders):
            self._table = np.concatenate([self._table, np.zeros_like(self._table)])
        self._table[self._rows[holder]] = _unit(likeness)


def _unit(likeness: bytes) -> Floats:
    values = np.frombuffer(likeness, np.int8).astype(np.float32)
    unit: Floats = values / max(float(np.linalg.norm(values)), 1)
    return unit
