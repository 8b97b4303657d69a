"""Who is inside, and which cards seem to be in two places at once."""

import math
from dataclasses import dataclass

from badgegate.formats.events import Kind
from badgegate_office.config.names import searchable
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.registry import events
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.holders import Holder, select
from badgegate_office.registry.site import Site

NEXT_DOOR_SECONDS = 2
"""No one shows a card at two doors in less than this, however near they are."""
SECOND_TRY_SECONDS = 120
"""A card that is shown again so soon has probably not gone through yet."""
ONE_STAY_SECONDS = 12 * 3600
"""After this long, someone has more likely left without showing their card."""
_FRESH_SECONDS, _DRIFT_SECONDS = 60, 120
_PASSED = f"('{Kind.GRANTED}', '{Kind.VERIFIED}')"


@dataclass(frozen=True)
class Inside:
    holder: Holder
    door: str
    since: float
    counted: bool


def follow(site: Site, door: str, after: int, said_now: float | None = None) -> None:
    """Take account of a door's events that lie after a position, in the transaction that stored them.

    `said_now` is the time by the door's own clock, if its report has only just been made.
    """
    if after != events.last_position(site):
        policy = site.policy
        if direction := policy.rules_of(door).direction:
            _move(site, door, after, direction == "entry", said_now)
        _flag(site, door, _too_fast(site, policy, door, after))


def judge_reentries(site: Site) -> None:
    """Raise an alarm for each card that came in twice, once no exit can have seen it leave in between."""
    if not site.value("SELECT 1 FROM reentries"):
        return
    policy = site.policy
    exits = [each.logged or 0 for each in all_doors(site) if policy.rules_of(each.name).direction == "exit"]
    query = "DELETE FROM reentries WHERE second <= ? RETURNING door, holder"
    for door, holder in site.db.execute(query, [min(exits, default=math.inf)]).fetchall():
        _flag(site, door, {holder: "the card came in twice without leaving"} if exits else {})


def inside(site: Site) -> list[Inside]:
    """Return those whose last passage was in, by name."""
    rows = {row[0]: row[1:] for row in site.db.execute("SELECT holder, door, time, counted FROM presence WHERE inside")}
    holders = select(site, "number IN (SELECT holder FROM presence WHERE inside)")
    return sorted(
        (Inside(each, *rows[each.number]) for each in holders if each.number in rows),
        key=lambda each: searchable(each.holder.name),
    )


def set_counted(site: Site, holder: int, counted: bool) -> None:
    site.db.execute("UPDATE presence SET counted = ? WHERE holder = ?", [counted, holder])


def clear_counts(site: Site) -> None:
    site.db.execute("UPDATE presence SET counted = 0")


def mark_all_out(site: Site) -> None:
    site.db.execute("UPDATE presence SET inside = 0, counted = 0, time = ? WHERE inside", [site.clock()])


def _flag(site: Site, door: str, suspects: dict[int, str]) -> None:
    query = "SELECT holder FROM events INDEXED BY open_alarms WHERE unacknowledged AND door = ? AND alarm = ?"
    flagged = {holder for (holder,) in site.db.execute(query, [door, str(Kind.POSSIBLE_COPY)])} if suspects else set()
    for holder in suspects.keys() - flagged:
        events.raise_alarm(site, door, Kind.POSSIBLE_COPY, suspects[holder], holder)


def _move(site: Site, door: str, after: int, entering: bool, said_now: float | None) -> None:
    """Record the passages. A report may be older than what is known already, and in doubt a person is inside."""
    now = site.clock()
    query = f"""SELECT holder, time, clock_trusted FROM events NOT INDEXED
        WHERE rowid > ? AND kind IN {_PASSED} AND holder IS NOT NULL ORDER BY rowid"""
    for holder, said, trusted in site.db.execute(query, [after]).fetchall():
        time, fresh = min(said, now) if trusted else now, said_now is not None and said_now - said < _FRESH_SECONDS
        known = site.db.execute("SELECT time, inside FROM presence WHERE holder = ?", [holder]).fetchone()
        last, was_inside = known or (0, False)
        if not entering:
            site.db.execute(
                "DELETE FROM reentries WHERE holder = ? AND (NOT ? OR ? BETWEEN first - ?4 AND second + ?4)",
                [holder, trusted, time, _DRIFT_SECONDS],
            )
        elif was_inside and trusted and SECOND_TRY_SECONDS < time - last < ONE_STAY_SECONDS:
            site.db.execute("INSERT OR IGNORE INTO reentries VALUES (?, ?, ?, ?)", [holder, door, last, time])
        if time >= last - _DRIFT_SECONDS if entering else time >= last and (trusted or fresh):
            site.db.execute("REPLACE INTO presence VALUES (?, ?, ?, ?, 0)", [holder, door, max(time, last), entering])


def _too_fast(site: Site, policy: PolicyFile, door: str, after: int) -> dict[int, str]:
    place = policy.rules_of(door).place
    far = {each.name.lower() for each in policy.door if place and each.place not in ("", place)}
    query = f"""SELECT new.holder, other.door, min(abs(other.time - new.time)) FROM
        (SELECT holder, issued, time FROM events NOT INDEXED WHERE rowid > :after AND kind IN {_PASSED}
            AND clock_trusted GROUP BY holder, issued, CAST(time AS INTEGER)) AS new
        JOIN events AS other INDEXED BY events_by_holder ON other.holder = new.holder
            AND other.time BETWEEN new.time - :span AND new.time + :span
        WHERE other.door != :door AND other.kind IN {_PASSED} AND other.clock_trusted AND other.issued = new.issued
        GROUP BY 1, 2"""
    span = max(policy.travel_seconds if far else 0, NEXT_DOOR_SECONDS)
    return {
        holder: f"the card was also used at {other}, within {gap:.0f} s"
        for holder, other, gap in site.db.execute(query, {"after": after, "span": span, "door": door})
        if gap < NEXT_DOOR_SECONDS or other.lower() in far
    }
