"""What the site remembers of rosters: what their headings mean, and what they last said of each person."""

from collections.abc import Mapping
from datetime import date

import msgspec

from badgegate_office.registry.site import Site


class Said(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """What a roster last said of one person. Whatever it has never said is None."""

    name: str | None = None
    role: str | None = None
    last_day: date | None = None
    first_day: date | None = None
    leaves: date | None = None
    """The last day of work, or `date.max` if the cell was blank."""
    capped: date | None = None
    """The last day that a card was given because it was the leaving date."""
    groups: frozenset[str] | None = None
    photo: bytes | None = None
    """The digest of the photo's file and framing."""
    photo_file: str | None = None
    """Its name, size and time. While they stay the same, it need not be read again."""
    disabled: bool | None = None
    suspended_at: int | None = None
    """The holder's `restricted_at` just after the roster suspended them. A later restriction is the office's."""


_DECODER = msgspec.json.Decoder(Said)


def all_said(site: Site) -> dict[int, Said]:
    return {holder: _DECODER.decode(said) for holder, said in site.db.execute("SELECT holder, said FROM roster_rows")}


def remember(site: Site, holder: int, said: Said) -> None:
    site.db.execute("REPLACE INTO roster_rows VALUES (?, ?)", [holder, msgspec.json.encode(said)])


def columns(site: Site) -> dict[str, str]:
    """Return the field that people have chosen for each heading."""
    return dict(site.db.execute("SELECT heading, field FROM roster_columns"))


def remember_columns(site: Site, chosen: Mapping[str, str]) -> None:
    site.db.executemany("REPLACE INTO roster_columns VALUES (?, ?)", chosen.items())
