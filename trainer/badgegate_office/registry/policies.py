"""The applied policy. policy.toml is only an input, so a mistake or an unfinished edit there changes nothing."""

from collections.abc import Sequence

from badgegate_office.registry import state
from badgegate_office.registry.site import Site


def in_force(site: Site) -> list[str]:
    """Return the text of the applied policy, and then of any that the doors have from another copy of the site."""
    return [text for (text,) in site.db.execute("SELECT text FROM policies WHERE in_force ORDER BY number")]


def store(site: Site, texts: Sequence[str], stamp: int, in_force: bool = True) -> None:
    """Replace the policies. One that is not `in_force` only gives the site its time zone."""
    site.db.execute("DELETE FROM policies")
    site.db.executemany("INSERT INTO policies (text, in_force) VALUES (?, ?)", [(text, in_force) for text in texts])
    state.update(site, policy_stamp=stamp)
