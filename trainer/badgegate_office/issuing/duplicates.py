"""Noticing that one photo has been given to two people."""

from collections.abc import Collection, Sequence

from badgegate.errors import PhotoError
from badgegate.vision.images import decode_colour
from badgegate_office.registry import cards
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.holders import by_number
from badgegate_office.registry.site import Site
from badgegate_trainer.photos.duplicates import DuplicateIndex, is_same_photo


class SiteDuplicates(DuplicateIndex):
    """The fingerprints of a site's portraits, by holder number."""

    def __init__(self, site: Site, without: Collection[int] = ()) -> None:
        """Leave out the holders `without`, who will get new photos, so that two mixed-up ones can be put right."""
        super().__init__()
        self._site = site
        for holder, fingerprint in cards.fingerprints(site):
            if holder not in without:
                self.add(holder, fingerprint)

    def check(self, jpeg: bytes, fingerprints: Sequence[bytes], own: int | None) -> None:
        """Raise PhotoError if a working card of anyone but `own` shows this photo."""
        for number in self.suspects(fingerprints) - {own}:
            other, theirs = by_number(self._site, number), stored_jpeg(self._site, number)
            working = other and other.in_use(self._site.now())
            if working and theirs and is_same_photo(decode_colour(jpeg), decode_colour(theirs)):
                raise PhotoError(f"this is the same photo as on the card of {other}; each person needs their own")
