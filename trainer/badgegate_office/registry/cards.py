"""The cards that have been issued, and each holder's portrait."""

from collections.abc import Iterable, Iterator
from datetime import date

from badgegate.formats.credential import Claims
from badgegate_office.registry.site import Site


def add(site: Site, claims: Claims, last_day: date, source: bytes | None, code: str, grey: bool = False) -> None:
    site.db.execute(
        """INSERT INTO cards (holder, issued, expires, last_day, groups, key, model, layout, source, code, made,
           grey, first_day, written, printed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0)""",
        [
            *(claims.holder, claims.issued, claims.expires, last_day.isoformat()),
            *(claims.groups, claims.key, claims.model, claims.layout, source, code, site.now(), grey),
            claims.first_day.isoformat() if claims.starts else None,
        ],
    )


def any_issued(site: Site) -> bool:
    return bool(site.value("SELECT EXISTS (SELECT * FROM cards)"))


def code_of(site: Site, holder: int, issued: int) -> str:
    return str(site.value("SELECT code FROM cards WHERE holder = ? AND issued = ?", holder, issued))


def set_source(site: Site, holder: int, issued: int, source: bytes | None) -> None:
    site.db.execute("UPDATE cards SET source = ? WHERE holder = ? AND issued = ?", [source, holder, issued])


def mark_written(site: Site, holder: int, issued: int, design: int) -> None:
    site.db.execute("UPDATE cards SET written = ? WHERE holder = ? AND issued = ?", [design, holder, issued])


def mark_printed(site: Site, cards: Iterable[tuple[int, int]]) -> None:
    """Mark cards as printed. Each is named by its holder's number and its time of issue."""
    site.db.executemany("UPDATE cards SET printed = 1 WHERE holder = ? AND issued = ?", cards)


def store_portrait(site: Site, holder: int, fingerprint: bytes, jpeg: bytes) -> None:
    site.db.execute("REPLACE INTO portraits VALUES (?, ?, ?)", [holder, fingerprint, jpeg])


def stored_jpeg(site: Site, holder: int) -> bytes | None:
    jpeg: bytes | None = site.value("SELECT jpeg FROM portraits WHERE holder = ?", holder)
    return jpeg


def fingerprints(site: Site) -> Iterator[tuple[int, bytes]]:
    return site.db.execute("SELECT holder, fingerprint FROM portraits")


def erase(site: Site, holder: int) -> None:
    """Delete the portrait, and all from which a card of this holder could be drawn again."""
    site.db.execute("DELETE FROM portraits WHERE holder = ?", [holder])
    site.db.execute("DELETE FROM roster_rows WHERE holder = ?", [holder])
    site.db.execute("UPDATE holders SET host = '' WHERE number = ?", [holder])
    site.db.execute("UPDATE cards SET code = NULL, source = NULL WHERE holder = ?", [holder])
