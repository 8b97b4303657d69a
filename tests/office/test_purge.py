"""Purging old events and the details of past visitors."""

from datetime import timedelta

import pytest

from badgegate.formats.events import Event, Kind
from badgegate_office.operations import people
from badgegate_office.operations import purge as purging
from badgegate_office.operations.cards import issue_visitor, reissue
from badgegate_office.operations.purge import Purged, plan_purge, purge
from badgegate_office.operations.records import acknowledge
from badgegate_office.registry import audit, cards, events, holders, spans
from badgegate_office.registry.alarms import open_alarms
from badgegate_office.sync.bundles import stale_doors

DAY = 86400


def stored(site):
    return [each.kind for each in events.entries(site, events.Selection(routine=True))]


def days_pass(site, days):
    later = site.clock() + days * DAY
    site.clock = lambda: later


def test_only_what_is_asked_for_and_agreed_is_purged(site, command):
    events.add(site, "main", "a", [Event(Kind.STARTED, site.now() - days * DAY, True, 99 - days) for days in (31, 29)])
    assert "Say what to purge" in command("purge", site.path, status=2)
    assert "out of range" in command("purge", site.path, "--events", -1, "--yes", status=2)
    assert "Nothing is old enough" in command("purge", site.path, "--visitors", 0)
    assert "Delete 1 event from before" in command("purge", site.path, "--events", 30, input="n\n", status=1)
    assert (len(stored(site)), "purged" in command("log", site.path)) == (2, False)
    assert "Purged 1 event" in command("purge", site.path, "--events", 30, "--yes")
    assert (len(stored(site)), "have been purged" in command("log", site.path)) == (1, True)
    assert "purge-events" in command("audit", site.path)


def test_purged_events_do_not_come_back_and_leave_no_gap(site):
    report = [Event(Kind.LOCK, site.now() if number in (1, 6) else 9, True, number) for number in (1, 2, 3, 5, 6)]
    events.add(site, "main", "a", report)
    assert purge(site, plan_purge(site, 30)).events == 3
    events.add(site, "main", "a", report)
    assert (stored(site), spans.lost_events(site)) == (["lock", "lock"], {"main": 1})
    events.add(site, "main", "a", [Event(Kind.TAMPER, 9, True, 4)])
    assert (len(open_alarms(site)), spans.lost_events(site)) == (1, {})


def test_an_event_without_a_trusted_time_ages_from_its_arrival(site):
    events.add(site, "main", "a", [Event(Kind.STARTED, 9, False, 1), Event(Kind.STOPPED, 2**33, False, 2)])
    days_pass(site, 29)
    assert purge(site, plan_purge(site, 30)).events == 0
    days_pass(site, 2)
    assert purge(site, plan_purge(site, 30)).events == 2


def test_an_alarm_is_purged_only_once_it_is_acknowledged(site):
    events.add(site, "main", "a", [Event(kind, 9, True, at) for at, kind in enumerate(["lock", "tamper", "lock"])])
    purge(site, plan_purge(site, 30))
    assert (stored(site), len(acknowledge(site))) == (["tamper"], 1)
    purge(site, plan_purge(site, 30))
    assert stored(site) == []


def test_a_purge_lets_go_between_batches_and_an_interrupted_one_can_be_finished(site, monkeypatch):
    def interrupt(_):
        assert not site.db.in_transaction
        raise KeyboardInterrupt

    events.add(site, "main", "a", [Event(Kind.LOCK, 9, True, number) for number in range(5)])
    monkeypatch.setattr(purging, "EVENTS_AT_ONCE", 2)
    with monkeypatch.context() as patch:
        patch.setattr(purging.time, "sleep", interrupt)
        with pytest.raises(KeyboardInterrupt):
            purge(site, plan_purge(site, 30))
    assert [each.action for each in audit.changes(site, audit.Selection(last=1))] == ["purge-events"]
    assert (purge(site, plan_purge(site, 30)).events, stored(site)) == (3, [])


def test_a_past_visitors_details_go_and_nothing_else_does(site, portrait):
    gone = issue_visitor(site, "Vera Past", portrait(3)).holder
    staying = issue_visitor(site, "Val Present", portrait(5), last_day=site.today() + timedelta(20)).holder
    people.revoke(site, "bob")
    (folder := site.path / "print").mkdir()
    for days in (0, 2):
        (folder / f"{site.today() + timedelta(days)}-cards-a4.pdf").touch()
    days_pass(site, 9)
    assert not plan_purge(site, visitor_days=10).visitors
    assert purge(site, plan_purge(site, visitor_days=7)) == Purged(events=0, visitors=1, sheets=1)
    after = holders.reload(site, gone)
    assert (after.name, after.role, after.status, cards.stored_jpeg(site, gone.number)) == ("", "", gone.status, None)
    assert not any(path.exists() for path in holders.card_files(site, gone.id))
    assert b"Vera Past" not in (site.path / "registry.db").read_bytes()
    assert (holders.reload(site, staying), holders.find(site, "bob").name) == (staying, "Bob Sample")
    assert [path.name[:10] for path in folder.iterdir()] == [str(gone.card.last_day + timedelta(2))]
    assert not plan_purge(site, visitor_days=7).visitors
    assert not stale_doors(site)


def test_a_revoked_visitor_is_purged_unless_given_a_new_card_meanwhile(site, portrait):
    visitor = issue_visitor(site, "Vera Back", portrait(3), last_day=site.today() + timedelta(20)).holder
    people.revoke(site, visitor.id)
    days_pass(site, 2)
    plan = plan_purge(site, visitor_days=1)
    reissue(site, visitor.id, last_day=site.today())
    assert (len(plan.visitors), purge(site, plan).visitors) == (1, 0)
    assert holders.reload(site, visitor).name == "Vera Back"
