"""Noticing that one photo has been given to two people."""

from collections.abc import Collection, Sequence

import numpy as np

from badgegate.arrays import Floats
from badgegate.errors import PhotoError
from badgegate.images import decode_colour
from badgegate_trainer.cards.likeness import SUSPECT, is_same_photo
from badgegate_trainer.site.card_files import stored_jpeg
from badgegate_trainer.site.holders import by_number
from badgegate_trainer.site.site import Site


class Lookalikes:
    def __init__(self, site: Site, without: Collection[int] = ()) -> None:
        """`without` are about to get new photos. Else two that were mixed up could never be put right."""
        self._site = site
        self._holders: list[int] = []
        self._table: Floats | None = None
        for holder, likeness in site.db.execute("SELECT holder, likeness FROM portraits"):
            if holder not in without:
                self.add(holder, likeness)

    def check(self, jpeg: bytes, likenesses: Sequence[bytes], own: int | None) -> None:
        """Raises PhotoError if a working card of anyone but `own` shows this photo."""
        if self._table is None:
            return
        scores = (self._table[: len(self._holders)] @ np.array([_unit(each) for each in likenesses]).T).max(axis=1)
        for number in {self._holders[row] for row in np.flatnonzero(scores > SUSPECT)} - {own}:
            other, theirs = by_number(self._site, number), stored_jpeg(self._site, number)
            working = other and other.in_use(self._site.now())
            if working and theirs and is_same_photo(decode_colour(jpeg), decode_colour(theirs)):
                raise PhotoError(f"this is the same photo as on the card of {other}; each person needs their own")

    def add(self, holder: int, likeness: bytes) -> None:
        if self._table is None:
            self._table = np.zeros((1, len(likeness)), np.float32)
        elif len(self._table) == len(self._holders):
            self._table = np.concatenate([self._table, np.zeros_like(self._table)])
        self._table[len(self._holders)] = _unit(likeness)
        self._holders.append(holder)


def _unit(likeness: bytes) -> Floats:
    values = np.frombuffer(likeness, np.int8).astype(np.float32)
    unit: Floats = values / max(float(np.linalg.norm(values)), 1)
    return unit
