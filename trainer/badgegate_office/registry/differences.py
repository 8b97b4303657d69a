"""What the site has learnt from its doors and no one has yet read."""

from dataclasses import dataclass

from badgegate_office.registry import audit
from badgegate_office.registry.holders import Holder, by_number
from badgegate_office.registry.site import Site


@dataclass(frozen=True)
class Difference:
    holder: Holder | None
    words: str

    def __str__(self) -> str:
        return f"{self.holder}: {self.words}" if self.holder else self.words


def add(site: Site, words: str, holder: int | None = None) -> None:
    site.db.execute("INSERT INTO differences (holder, words) VALUES (?, ?)", [holder, words])
    audit.record(site.acting_as("the doors"), "learn", words, holder)


def unread(site: Site) -> list[Difference]:
    rows = site.db.execute("SELECT holder, words FROM differences ORDER BY holder IS NOT NULL, number").fetchall()
    return [Difference(None if holder is None else by_number(site, holder), words) for holder, words in rows]


def clear(site: Site) -> None:
    site.db.execute("DELETE FROM differences")
