"""Which numbers of each door's log have ever been stored, kept as unbroken runs.

The runs outlive the events. So a purged event is still known when its report comes again, and leaves no gap.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable

from badgegate_office.registry.site import Site


def claim(site: Site, door: str, log: str, numbers: Iterable[int]) -> list[int]:
    """Mark these numbers as stored, in the caller's transaction, and return those that are new, in rising order."""
    if not (offered := sorted(numbers)):
        return []
    nearby = "FROM spans WHERE door = ? AND log = ? AND last >= ? AND first <= ?"
    bounds = [door, log, offered[0] - 1, offered[-1] + 1]
    known = site.db.execute(f"SELECT first, last {nearby} ORDER BY first", bounds).fetchall()
    new, at = list[int](), 0
    for first, last in known:
        new += offered[at : bisect_left(offered, first)]
        at = bisect_right(offered, last)
    new += offered[at:]
    if new:
        runs = _joined([*known, *zip(new, new, strict=True)])
        site.db.execute(f"DELETE {nearby}", bounds)
        site.db.executemany("INSERT INTO spans VALUES (?, ?, ?, ?)", [(door, log, *run) for run in runs])
    return new


def has_door(site: Site, door: str) -> bool:
    """Return whether a door of this name, in any letter case, has ever reported an event."""
    return door.isprintable() and bool(site.value("SELECT 1 FROM spans WHERE door = ? COLLATE NOCASE", door))


def lost_events(site: Site) -> Counter[str]:
    """Return, for each door with gaps, how many events are missing between those that it has reported."""
    query = "SELECT door, max(last) - min(first) + 1 - sum(last - first + 1) FROM spans GROUP BY door, log"
    lost = Counter[str]()
    for door, missing in site.db.execute(query).fetchall():
        lost[door] += missing
    return +lost


def _joined(spans: Iterable[tuple[int, int]]) -> list[list[int]]:
    """Return the fewest runs that cover these spans, which do not overlap."""
    runs: list[list[int]] = []
    for first, last in sorted(spans):
        if runs and runs[-1][1] + 1 == first:
            runs[-1][1] = last
        else:
            runs.append([first, last])
    return runs
