"""The log, the alarms and the audit trail."""

import csv
import io
import json
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from badgegate.formats.events import Event, Kind
from badgegate_office.cli import main
from badgegate_office.operations import people
from badgegate_office.operations.periods import Moment
from badgegate_office.operations.records import acknowledge
from badgegate_office.registry import doors, events, paging, spans
from badgegate_office.registry.alarms import Alarm, open_alarms
from badgegate_office.registry.events import Selection, entries
from badgegate_office.registry.holders import find
from badgegate_office.registry.site import Site


@pytest.fixture(autouse=True)
def short_pages(monkeypatch):
    monkeypatch.setattr(paging, "PAGE_ROWS", 3)


def printed(*arguments):
    """Return a command's standard output, without its notes."""
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def objects(*arguments):
    return [json.loads(line) for line in printed(*arguments, "--json").splitlines()]


def at(site, text):
    return datetime.fromisoformat(text).replace(tzinfo=site.zone).timestamp()


def test_every_selection_gives_what_a_plain_filter_does(site):
    chance, stored = random.Random(1), []
    for number in range(1, 121):
        door, kind = chance.choice(["main", "gate"]), chance.choice([Kind.GRANTED, Kind.REFUSED, Kind.LOCK])
        event = Event(kind, chance.randrange(12), True, number, chance.choice([None, 7, 8]), detail=str(number))
        events.add(site, door, "a", [event])
        stored.append((door, event))
    stored.sort(key=lambda pair: pair[1].time)
    choices = [None, "MAIN"], [None, 7], [None, 3], [None, 9], [False, True], [False, True], [None, 1, 3, 7, 999]
    for _ in range(300):
        wanted = Selection(*map(chance.choice, choices))
        expected = [
            event.detail
            for door, event in stored
            if wanted.door in (None, door.upper())
            and wanted.holder in (None, event.holder)
            and (wanted.since or 0) <= event.time < (wanted.until or 99)
            and (event.kind == "refused" if wanted.refused else wanted.routine or event.kind != "lock")
        ]
        assert [each.detail for each in entries(site, wanted)] == expected[-(wanted.last or 999) :], wanted


def test_events_in_any_order_are_stored_once_and_their_gaps_are_counted(site):
    chance, sent = random.Random(2), set()
    for _ in range(40):
        numbers = chance.choices(range(80), k=chance.randrange(8))
        events.add(site, "main", "a", [Event(Kind.STARTED, number, True, number) for number in numbers])
        sent.update(numbers)
        assert [each.time for each in entries(site, Selection())] == sorted(sent)
        assert spans.lost_events(site)["main"] == (max(sent) - min(sent) + 1 - len(sent) if sent else 0)


def test_an_event_is_stored_whole(site):
    events.add(site, "main", "a", [Event(Kind.GRANTED, 1.5, True, 1, 0, 0, "ok", 0.0), Event(Kind.LOCK, 2, False, 2)])
    rows = site.db.execute("SELECT time, clock_trusted, holder, issued, reason, distance, detail, code FROM events")
    assert rows.fetchall() == [(1.5, 1, 0, 0, "ok", 0.0, None, None), (2, 0, *[None] * 6)]


@pytest.mark.parametrize(
    ("since", "until", "shown"),
    [
        ("2030-05-17", "2030-05-17", "abcd"),
        ("2030-05-17 14:05", "2030-05-17 14:05", "bc"),
        ("2030-05-17T9:00", "2030-05-17 14:05:00", "ab"),
        ("2030-05-17 14:05:01", "2030-05-18", "cde"),
    ],
)
def test_a_period_includes_the_day_or_minute_or_second_that_ends_it(site, since, until, shown):
    times = "17 14:04:59", "17 14:05:00", "17 14:05:59", "17 14:06:00", "18 00:00:00"
    for number, time in enumerate(times):
        event = Event(Kind.STARTED, at(site, f"2030-05-{time}"), True, number, detail="abcde"[number])
        events.add(site, "main", "a", [event])
    assert "".join(each["detail"] for each in objects("log", site.path, "--since", since, "--until", until)) == shown


def test_a_time_of_day_is_today_in_the_sites_zone_and_covers_a_repeated_hour(tmp_path):
    with Site.open(old_site(tmp_path)) as site:
        assert site.zone.key == "Europe/London"
        site.clock = datetime(2030, 10, 26, 23, 30, tzinfo=UTC).timestamp
        first = datetime(2030, 10, 27, 0, 15, tzinfo=UTC).timestamp()
        assert Moment.parse("1:15").span(site) == (first, first + 3660)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["log", "--since", "25:00"], "not a date or a time"),
        (["log", "--until", "9999-12-31 10:00"], "out of range"),
        (["log", "--since", "15:00", "--until", "14:00"], "ends before it starts"),
        (["log", "--door", "\udcff"], "not UTF-8"),
        (["log", "--csv", "--json"], "not both"),
        (["audit", "--author", "nobody"], "the authors are"),
        (["acknowledge", "mian"], "there is no door"),
    ],
)
def test_a_mistake_is_refused_in_words(site, command, arguments, message):
    assert message in command(arguments[0], site.path, *arguments[1:], status=2)


def test_unknown_codes_are_kept_and_old_sentences_get_theirs(site):
    new = Event("teleported", 1, False, 1, find(site, "ann").number, reason="too-fast", code="warp")
    events.add(site, "main", "a", [new, Event(Kind.REFUSED, 2, True, 2, detail="it is too dark")])
    first, second = objects("log", site.path)
    assert datetime.fromisoformat(first.pop("time")).timestamp() == 1
    assert first == {
        "clock_trusted": False,
        "door": "main",
        "kind": "teleported",
        "reason": "too-fast",
        "code": "warp",
        "id": "ann",
        "name": "Ann Example",
        "detail": None,
    }
    assert all(word in printed("log", site.path) for word in ("teleported", "too-fast", "warp"))
    assert (second["code"], objects("log", site.path, "--refused")) == ("too-dark", [second])
    assert objects("log", site.path, "--last", 1) == [second]


def test_the_log_says_how_far_each_record_reaches(site, command):
    doors.add(site, "gate")
    heard = at(site, "2020-05-17 14:05")
    doors.update(site, "main", logged=heard)
    events.add(site, "main", "a", [Event(Kind.STARTED, 9, True, number) for number in (1, 4)])
    events.add(site, "removed", "b", [Event(Kind.LOCK, heard - 60, True, 1)])
    notes = "reaches 2020-05-17 14:05 for main", "No report has ever come from gate", "main has gaps: 2 events lost"
    assert [note in command("log", site.path) for note in notes] == [True, True, True]
    assert [note in command("log", site.path, "--door", "GATE") for note in notes] == [False, True, False]
    assert not any(note in printed("log", site.path) for note in notes)
    assert "reaches 2020-05-17 14:04 for removed" in command("log", site.path, "--door", "removed")


def test_a_slow_reader_holds_no_lock(site):
    events.add(site, "main", "a", [Event(Kind.STARTED, number, True, number) for number in range(10)])
    next(reader := entries(site, Selection()))
    with closing(sqlite3.connect(site.path / "registry.db", timeout=0)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
    assert len(list(reader)) == 9


@pytest.mark.parametrize("options", [[], ["--csv"], ["--json"]])
def test_a_closed_pipe_ends_the_log_quietly(site, options):
    events.add(site, "main", "a", [Event(Kind.STARTED, number, True, number) for number in range(10_000)])
    arguments = [sys.executable, "-c", "from badgegate_office.cli import main; main()", "log", site.path, *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_an_alarm_stays_until_it_is_acknowledged_and_does_not_come_back(site, command):
    kinds = {1: Kind.FORCED_OPEN, 2: Kind.DOOR_CLOSED, 4: Kind.FORCED_OPEN, 5: Kind.TAMPER_ENDED}
    report = [Event(kind, number, True, number) for number, kind in kinds.items()]
    events.add(site, "main", "a", [*report, Event(Kind.REFUSED, 6, True, 6, reason="expired")])
    events.add(site, "gate", "b", [Event(Kind.TAMPER, 7, False, 1)])
    tamper = Alarm("gate", "tamper", 7, False, 1)
    assert open_alarms(site) == [tamper, Alarm("main", "forced-open", 4, True, 2)]
    assert "forced-open at main 2 times" in command("acknowledge", site.path, "Main")
    events.add(site, "main", "a", report)
    assert open_alarms(site) == [tamper]
    events.add(site, "main", "a", [Event(Kind.HELD_OPEN, 3, True, 3)])
    assert acknowledge(site) == [tamper, Alarm("main", "held-open", 3, True, 1)]
    assert "No alarm" in command("acknowledge", site.path)
    assert [each["action"] for each in objects("audit", site.path)].count("acknowledge") == 3


def old_site(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "stored/0.1.0/site", tmp_path / "old")


def test_an_old_registry_keeps_its_alarms_and_gaps_and_its_untrusted_events(tmp_path):
    path = old_site(tmp_path)
    with closing(sqlite3.connect(path / "registry.db")) as db, db:
        rows = [("tamper", 1, 1), ("started", 0, 2), ("started", 1, 5)]
        db.executemany("INSERT INTO events VALUES ('gate', 'z', ?, 9, ?, ?, NULL, NULL, NULL, NULL, NULL)", rows)
    with Site.open(path) as site:
        assert open_alarms(site) == [Alarm("gate", "tamper", 9, True, 1)]
        assert (spans.lost_events(site), events.count_older(site, 10)) == ({"gate": 2}, 1)


def test_the_audit_says_who_changed_what(site):
    site.clock = lambda: at(site, "2030-05-17 14:05:07")
    people.suspend(site.acting_as("amara"), "ann")
    people.set_groups(site.acting_as("joe"), "bob", ["staff"])
    (line,) = printed("audit", site.path, "--author", "AMARA").splitlines()[1:]
    assert line.split() == ["2030-05-17", "14:05:07", "amara", "suspend", "ann", "Ann", "Example"]
    assert [each["action"] for each in objects("audit", site.path, "--id", "bob")] == ["issue", "set-groups"]
    assert objects("audit", site.path, "--since", "2030-05-17 14:05") == objects("audit", site.path, "--last", 2)
    people.forget(site, "ann")
    assert "Ann Example" not in printed("audit", site.path)


def test_text_stays_text(site):
    text = "\x1b[2J\x9b\n=1+1"
    people.suspend(site.acting_as("\x1b=1+1"), "ann")
    events.add(site, "main", "a", [Event(text, 1, True, 1, detail=text)])
    for name in ("log", "audit"):
        for options in ([], ["--csv"], ["--json"]):
            assert not {"\x1b", "\x9b"} & set(printed(name, site.path, *options))
    assert list(csv.reader(io.StringIO(printed("audit", site.path, "--csv"))))[-1][1] == "'=1+1"
    assert objects("log", site.path)[0]["detail"] == text
