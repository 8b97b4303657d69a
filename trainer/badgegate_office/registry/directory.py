"""Finding some holders among many, without reading them all."""

from collections.abc import Collection

from badgegate.policy import VISITORS
from badgegate_office.config.names import searchable
from badgegate_office.registry.holders import Holder, select
from badgegate_office.registry.site import Site

_MOST_WORDS = 8
_NOT_ENDED = "NOT revoked AND expires > :now AND coalesce(leaves, :now + 1) > :now AND cards.issued >= cutoff"


def search(site: Site, text: str, group: int | None, skip: int, most: int) -> list[Holder]:
    """Return those whose name, id or role has every word of `text`, by name. `group` is a mask."""
    if site.value("SELECT EXISTS (SELECT * FROM holders WHERE search IS NULL)"):
        _fill_in(site)
    words = {f"word{number}": word for number, word in enumerate(searchable(text).split()[:_MOST_WORDS])}
    tests = " AND ".join(["(:group IS NULL OR groups & :group)", *(f"instr(search, :{name})" for name in words)])
    found = f"SELECT number FROM holders WHERE {tests} ORDER BY search LIMIT :most OFFSET :skip"
    return select(site, f"number IN ({found}) ORDER BY search", group=group, most=most, skip=skip, **words)


def unprinted(site: Site, most: int) -> list[Holder]:
    return _among(site, "SELECT holder FROM cards WHERE NOT printed AND expires > :now", "NOT printed", most)


def ending(site: Site, before: int, most: int) -> list[Holder]:
    """Return the staff whose card stops working between now and `before`."""
    soon = """SELECT holder FROM cards WHERE expires BETWEEN :now AND :before
        UNION SELECT number FROM holders WHERE leaves BETWEEN :now AND :before"""
    test = f"min(expires, coalesce(leaves, expires)) <= :before AND NOT holders.groups & {VISITORS}"
    return _among(site, soon, test, most, before=before)


def visitors(site: Site, most: int) -> list[Holder]:
    """Return the visitors whose card has not ended."""
    return _among(site, f"SELECT number FROM holders WHERE NOT revoked AND groups & {VISITORS}", "1", most)


def users_of(site: Site, keys: Collection[int], models: Collection[int], most: int) -> list[Holder]:
    """Return those whose card has not ended, and uses one of these keys or models."""
    test = f"(key IN ({', '.join(map(str, keys))}) OR model IN ({', '.join(map(str, models))}))"
    return _among(site, f"SELECT holder FROM cards WHERE {test}", test, most) if keys or models else []


def unrecorded(site: Site, most: int) -> list[Holder]:
    test = "NOT revoked AND coalesce(holders.issued, -1) < cutoff"
    return select(site, f"{test} AND coalesce(leaves, :now + 1) > :now LIMIT :most", now=site.now(), most=most)


def count_by_groups(site: Site) -> dict[int, int]:
    """Return how many holders who have not been revoked have each mask of groups."""
    return dict(site.db.execute("SELECT groups, count(*) FROM holders WHERE NOT revoked AND groups GROUP BY groups"))


def _among(site: Site, numbers: str, test: str, most: int, **parameters: object) -> list[Holder]:
    condition = f"number IN ({numbers}) AND {test} AND {_NOT_ENDED} LIMIT :most"
    return sorted(
        select(site, condition, now=site.now(), most=most, **parameters), key=lambda each: searchable(each.name)
    )


def _fill_in(site: Site) -> None:
    with site.transaction():
        rows = site.db.execute("SELECT name, id, role, number FROM holders WHERE search IS NULL").fetchall()
        # Those without a name have been forgotten, and come last.
        filled = [(searchable(f"{name or '~'} {identifier} {role}"), number) for name, identifier, role, number in rows]
        site.db.executemany("UPDATE holders SET search = ? WHERE number = ?", filled)
