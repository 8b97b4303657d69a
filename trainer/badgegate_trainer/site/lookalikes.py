"""Noticing that one photo has been given to two people."""

from collections.abc import Collection, Sequence

from badgegate.errors import PhotoError
from badgegate.images import decode_colour
from badgegate_trainer.cards.likeness import Likenesses, is_same_photo
from badgegate_trainer.site.card_files import stored_jpeg
from badgegate_trainer.site.holders import by_number
from badgegate_trainer.site.site import Site


class Lookalikes(Likenesses):
    """Those of a site's holders, by number."""

    def __init__(self, site: Site, without: Collection[int] = ()) -> None:
        """`without` are about to get new photos. Else two that were mixed up could never be put right."""
        super().__init__()
        self._site = site
        for holder, likeness in site.db.execute("SELECT holder, likeness FROM portraits"):
            if holder not in without:
                self.add(holder, likeness)

    def check(self, jpeg: bytes, likenesses: Sequence[bytes], own: int | None) -> None:
        """Raises PhotoError if a working card of anyone but `own` shows this photo."""
        for number in self.suspects(likenesses) - {own}:
            other, theirs = by_number(self._site, number), stored_jpeg(self._site, number)
            working = other and other.in_use(self._site.now())
            if working and theirs and is_same_photo(decode_colour(jpeg), decode_colour(theirs)):
                raise PhotoError(f"this is the same photo as on the card of {other}; each person needs their own")
