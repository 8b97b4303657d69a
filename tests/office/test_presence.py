"""Who is inside, and the alarms that cards raise."""

import itertools

import pytest

from badgegate.formats.events import Event, Kind
from badgegate.formats.reports import Report
from badgegate_office.operations.doors import add_door
from badgegate_office.operations.roll_call import roll_call
from badgegate_office.registry.alarms import open_alarms
from badgegate_office.registry.holders import find
from badgegate_office.sync.reports import ReportReader

DOORS = {
    "main": 'direction = "entry"\nplace = "north"',
    "out": 'direction = "exit"\nplace = "north"',
    "gym": 'place = "south"',
}


@pytest.fixture
def report(site, apply):
    """A function: a door reports that Ann's card was judged so many seconds ago."""
    for name in ("out", "gym"):
        add_door(site, name)
    apply("".join(f'[[door]]\nname = "{name}"\n{rules}\n' for name, rules in DOORS.items()))
    numbers, ann, now = {name: itertools.count(1) for name in DOORS}, find(site, "ann"), site.clock()

    def report(door, *ago, kind=Kind.GRANTED, reason="ok", trusted=True):
        made = [
            Event(kind, now - each, trusted, next(numbers[door]), ann.number, ann.card.issued, reason) for each in ago
        ]
        ReportReader(site).take(door, Report(time=now, clock_trusted=True, log="log", events=tuple(made)))

    return report


def inside(site):
    return [each.holder.id for each in roll_call(site).inside]


def alarms(site):
    return [(each.door, each.kind) for each in open_alarms(site)]


def test_the_latest_passage_counts_in_whatever_order_the_sticks_come(site, report):
    report("main", 5000)
    assert inside(site) == ["ann"]
    report("out", 1000)
    report("main", 3000)
    report("main", 500, kind=Kind.REFUSED, reason="suspended")
    assert inside(site) == []


@pytest.mark.parametrize(
    ("exit_known", "gap", "suspect"), [(True, 900, True), (False, 900, False), (True, 20, False), (True, 86400, False)]
)
def test_coming_in_twice_is_suspect_only_if_the_exits_would_have_told(site, report, exit_known, gap, suspect):
    if exit_known:
        report("out")
    report("main", gap + 10, 10)
    assert alarms(site) == [("main", "possible-copy")] * suspect


@pytest.mark.parametrize(
    ("other", "gap", "suspect"), [("out", 1, True), ("out", 20, False), ("gym", 60, True), ("gym", 200, False)]
)
def test_one_card_at_two_doors_too_fast(site, report, other, gap, suspect):
    report("main", 300)
    report(other, 300 - gap)
    assert alarms(site) == [(other, "possible-copy")] * suspect


def test_forgeries_and_wrong_pins_raise_alarms_and_other_refusals_do_not(site, report, command):
    for reason in ("photo-mismatch", "bad-signature", "pin-locked", "wrong-pin", "poor-image", "expired"):
        report("gym", 10, kind=Kind.REFUSED, reason=reason)
    assert [str(each) for each in open_alarms(site)] == ["forged card at gym, 2 times", "wrong pins at gym"]
    command("acknowledge", site.path)
    assert not alarms(site)


def test_in_doubt_a_person_is_inside(site, report):
    report("main", 600)
    report("out", 86400, trusted=False)
    assert inside(site) == ["ann"]
    report("out", 40)
    report("main", 70)  # Its clock is a minute slow.
    assert inside(site) == ["ann"]


@pytest.mark.parametrize("exits", [(), (2000,)])
def test_coming_in_twice_is_judged_once_the_exits_have_caught_up(site, report, exits):
    report("main", 4000, 1000)
    report("out", *exits)
    assert alarms(site) == [("main", "possible-copy")] * (not exits) and inside(site) == ["ann"]
