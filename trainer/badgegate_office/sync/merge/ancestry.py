"""Which of two copies of a site knew of the other's changes."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from badgegate.formats.bundle import Bundle
from badgegate.formats.history import is_sequence
from badgegate_office.registry import history
from badgegate_office.registry.site import Site


class Later(Enum):
    OURS = auto()
    THEIRS = auto()
    NEITHER = auto()
    """Each copy made its change without knowing of the other's."""


@dataclass(frozen=True)
class Ancestry:
    """How our history and that of another copy overlap."""

    _known_to_them: list[bool]
    """Whether they know each of our stamps."""
    _known_to_us: list[bool]
    """Whether we know each of their stamps."""
    positions: list[int]
    """For each of their stamps, the same change's position in our history."""

    @classmethod
    def join(cls, site: Site, bundle: Bundle) -> Self:
        """Compare the two histories, and add the bundle's to ours."""
        history.advance(site)  # What we have changed but not published must not take one of their ids.
        ours, last_sequence = history.ids(site), history.last_sequence(site)
        to_them = bundle.follows_each(ours)
        own = set(ours)
        to_us = [each <= last_sequence if is_sequence(each) else each in own for each in bundle.history]
        history.adopt(site, bundle.history[:-1])
        history.adopt(site, [bundle.id], reach=max(to_them.index(False) - 1, 0))
        position = {each: at for at, each in enumerate(history.ids(site))}
        return cls(to_them, to_us, [position[each] for each in bundle.history])

    def later(self, our_stamp: int, their_stamp: int) -> Later:
        if self._known_to_us[their_stamp]:
            return Later.OURS
        # A stamp past the end is that of a change made earlier in this merge.
        return Later.THEIRS if self._known_to_them[our_stamp : our_stamp + 1] == [True] else Later.NEITHER
