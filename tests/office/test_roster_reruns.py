"""A roster changes only what has changed in it, and never undoes what the office has done."""

import shutil
from datetime import timedelta

import pytest
from PIL import Image

from badgegate.formats.events import Event, Kind
from badgegate.formats.reports import Report
from badgegate.verifier import Verifier
from badgegate_office.operations import people
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.holders import all_holders, find, look_up
from badgegate_office.registry.site import Site
from badgegate_office.sync.bundles import publish
from badgegate_office.sync.merge import merge
from badgegate_office.sync.reports import ReportReader

DAY = 24 * 3600
FRAME = "0 0 376 470"


@pytest.fixture
def run(site, tmp_path, command, portrait):
    """A function that runs a roster of one row, for Cy, with these columns besides."""
    for seed in (3, 6):
        Image.fromarray(portrait(seed)).save(tmp_path / f"{seed}.png", compress_level=0)

    def run(*options, status=0, **cells):
        cells = {"id": "cy", "name": "Cy New", "photo": "3.png", "frame": FRAME} | cells
        (tmp_path / "staff.csv").write_text(f"{','.join(cells)}\n{','.join(map(str, cells.values()))}")
        return command("issue", site.path, "--roster", tmp_path / "staff.csv", *options, status=status)

    return run


@pytest.fixture
def day(site):
    return lambda days: site.today() + timedelta(days)


def groups_of(site):
    return people.show_person(site, "cy").person.groups


@pytest.mark.parametrize("column", ["expires", "End Date"])
@pytest.mark.parametrize("fault", [{}, {"photo": "gone.png"}, {"name": ""}])
def test_a_past_day_ends_the_card_whatever_else_is_wrong_with_the_row(run, day, card, reason, column, fault):
    run(**{column: day(900)})
    assert "(cy): revoked" in run(**{column: day(-2)}, **fault)
    assert reason(card("cy")) == "revoked"


@pytest.mark.parametrize("cells", [{"accountEnabled": "False"}, {"End Date": "2020-01-31"}])
def test_someone_who_has_left_gets_no_first_card(run, site, cells):
    assert "Given no card" in run(**cells) and not look_up(site, "cy")


def test_a_starter_and_a_contractor_are_held_to_their_days_without_a_bundle(run, site, door, day, card, reason):
    run(**{"Start Date": day(5), "End Date": day(9)})
    moments = [site.midnight(day(5)) - 1, site.midnight(day(5)), site.midnight(day(10)) - 1, site.midnight(day(10))]
    assert [reason(card("cy"), now=each) for each in moments] == ["not-started", "ok", "ok", "expired"]
    assert not door.bundle().holders and not site.door_folder("main").bundle().holders


def test_a_start_that_is_put_off_ends_the_old_card_at_once(run, day, card, reason):
    run(starts=day(-3))
    old = card("cy")
    run(starts=day(3))
    assert (reason(old), reason(card("cy"))) == ("revoked", "not-started")


def test_a_leaving_date_comes_and_goes_without_a_reprint_and_a_contract_is_extended_with_one(run, site, day):
    run(leaves=day(30))
    first = find(site, "cy").card
    run(leaves=day(10))
    assert (find(site, "cy").card, find(site, "cy").leaves) == (first, site.midnight(day(11)))
    run(leaves=day(60))
    assert find(site, "cy").card.last_day == day(60)
    assert "1 unchanged" in run(leaves=day(60))
    run(leaves="")
    assert find(site, "cy").card.last_day > day(1000) and not find(site, "cy").leaves


@pytest.mark.parametrize(
    ("office", "conflict"),
    [
        (["groups", "cy", "--none"], "the groups are none"),
        (["reissue", "cy", "--photo", "6.png", "--frame", FRAME], "another photo"),
        (["reissue", "cy", "--expires", "2090-01-01"], "last day is 2090-01-01"),
        (["issue", "--id", "cy", "--name", "Cy Married", "--photo", "3.png", "--frame", FRAME], "name is Cy Married"),
        (["revoke", "cy", "--on", "2080-01-01"], "leaving date is 2079-12-31"),
        (["suspend", "cy"], "suspended them"),
    ],
)
def test_the_offices_change_stands_and_is_listed(run, site, command, tmp_path, monkeypatch, office, conflict):
    monkeypatch.chdir(tmp_path)
    row = {"groups": "lab", "expires": "2085-01-01", "leaves": "", "enabled": "yes"}
    run(**row)
    command(office[0], site.path, *office[1:])
    before = all_holders(site)
    for _ in range(2):
        assert conflict in run(**row)
    assert all_holders(site) == before
    run("--overrule", **row)
    assert "Conflicts" not in run(**row) and all_holders(site) != before


def test_in_a_conflict_a_roster_takes_groups_away_and_gives_none(run, site):
    run(groups="lab;gym;shop")
    people.set_groups(site, "cy", ["gym", "shop"])
    assert "no longer in gym" in run(groups="lab;shop;vault")
    assert groups_of(site) == ["shop"]


def test_a_roster_ends_only_its_own_suspension(run, site):
    for office_too in (False, True):
        run(enabled="yes")
        run(enabled="no")
        if office_too:
            people.suspend(site, "cy")
        run(enabled="yes")
        assert find(site, "cy").suspended == office_too


def test_what_does_not_alter_the_print_replaces_no_card(run, site, tmp_path, portrait, command):
    run(role="Teacher")
    before = find(site, "cy").card.issued
    run(role="teacher")
    Image.fromarray(portrait(3)).save(tmp_path / "3.png", compress_level=1)
    assert "Issued 0 cards" in run(role="teacher")
    single = ["--id", "cy", "--name", "Cy New", "--photo", tmp_path / "3.png", "--frame", FRAME, "--groups", "lab"]
    assert "keeps theirs" in command("issue", site.path, *single)
    assert (find(site, "cy").card.issued, find(site, "cy").role, groups_of(site)) == (before, "teacher", ["lab"])


def test_a_card_that_fails_is_tried_again(run, site):
    run()
    assert "not done" in run(name="Cy \ufffd", status=1)
    assert "name from Cy New to Cy Married" in run(name="Cy Married")


def test_a_dry_run_names_each_change_and_makes_none(run, site):
    assert "Cy New (cy): a first card" in run("--dry-run") and not look_up(site, "cy")
    run(groups="science")
    before, told = all_holders(site), run("--dry-run", role="Head", groups="Sceince")
    assert "groups from science to sceince; role from none to Head; a new card" in told
    assert "no rule uses it; did you mean science?" in told and all_holders(site) == before


def test_the_site_remembers_what_a_heading_means(run, site, day):
    assert "--column" in run(Gone=day(9), status=2)
    run("--column", "gone=leaves", Gone=day(9))
    assert "leaving date from" in run(Gone=day(5))


def test_what_list_writes_is_accepted_back(run, site, command, tmp_path, day):
    run(name="=Cy | New", groups="lab;gym", expires=day(1))
    command("visitor", site.path, "--name", "Vi", "--photo", tmp_path / "6.png", "--frame", FRAME)
    people.suspend(site, "ann")
    people.forget(site, "bob")
    (tmp_path / "list.csv").write_text(command("list", site.path, "--csv"))
    before = all_holders(site)
    told = command("issue", site.path, "--roster", tmp_path / "list.csv")
    assert "3 unchanged" in told and "Conflicts" not in told and all_holders(site) == before


def test_a_new_name_keeps_a_fixed_term(run, site, command, tmp_path, day):
    run(expires=day(40))
    command("issue", site.path, "--id", "cy", "--name", "Cy Other", "--photo", tmp_path / "3.png", "--frame", FRAME)
    assert find(site, "cy").card.last_day == day(40)


@pytest.mark.parametrize("was_revoked", [False, True])
def test_an_old_card_ends_at_every_door_once_the_new_one_is_used(run, site, command, card, reason, was_revoked):
    run()
    if was_revoked:
        command("revoke", site.path, "cy")
        command("reissue", site.path, "cy")
    old = card("cy")
    run(role="Head")
    assert (reason(old), reason(card("cy"))) == ("ok", "ok")
    cy = find(site, "cy")
    used = Event(Kind.GRANTED, site.now(), True, 1, cy.number, cy.card.issued)
    ReportReader(site).take("main", Report(time=site.now(), log="a", events=(used,)))
    publish(site)
    assert (reason(old), reason(card("cy"))) == ("revoked", "ok")


@pytest.mark.parametrize("ending", ["reissue", "revoke"])
def test_a_lost_card_ends_both_cards_of_a_handover_at_once(run, site, command, card, reason, ending):
    run()
    old = card("cy")
    run(role="Head")
    new = card("cy")
    command(ending, site.path, "cy")
    assert (reason(old), reason(new)) == ("revoked", "revoked")


def test_an_old_card_never_outlasts_the_new_one(run, site, day, card, reason):
    run()
    old = card("cy")
    run(expires=day(2))
    assert [reason(old, now=site.now() + days * DAY) for days in (1, 4)] == ["ok", "revoked"]


def test_a_restored_site_never_brings_back_the_old_card_of_a_handover(run, site, tmp_path, card, reason):
    run()
    old = card("cy")
    with Site.open(shutil.copytree(site.path, tmp_path / "copy")) as copy:
        run(role="Head")
        merge(copy, find_door(copy, "main"), site.door_folder("main").bundle())
        publish(copy)
        verifier = Verifier(copy.door_folder("main").bundle())
        assert [verifier.verify(each, site.now() + 5).reason for each in (old, card("cy"))] == ["revoked", "ok"]


def test_a_renewal_does_not_outlast_a_leaving_date_that_came_with_the_first_card(run, site, day, card, reason):
    run(expires=day(18), leaves=day(39))
    assert "Conflicts" not in run(expires=day(18), leaves=day(39))
    run(expires=day(400), leaves=day(39))
    assert [reason(card("cy"), now=site.midnight(day(each))) for each in (39, 40)] == ["ok", "revoked"]


@pytest.mark.parametrize("status", ["Retired", "Expired", "Resigned"])
def test_a_status_that_ends_employment_suspends(run, card, reason, status):
    run(Status="Active")
    run(Status=status)
    assert reason(card("cy")) == "suspended"


@pytest.mark.parametrize(
    "cells", [{"Terminated": "Yes"}, {"HR flag": "Leaver"}, {"End Date (probation)": "2020-01-31"}]
)
def test_a_column_that_may_mark_leavers_must_be_explained(run, site, cells):
    assert "is not understood" in run(**cells, status=2) and not look_up(site, "cy")


def test_a_status_that_is_not_understood_holds_up_no_restriction(run, site, day, card, reason):
    run(groups="lab", **{"Employee status": "Active"})
    assert "not understood" in run(groups="", leaves=day(3), **{"Employee status": "Notice"}, status=1)
    assert groups_of(site) == [] and reason(card("cy"), now=site.midnight(day(4))) == "revoked"


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ({"expires": "12/31/99"}, 1),
        ({"leaves": "1970-01-01"}, 0),
        ({"leaves": "2019-06-30", "starts": "2020-12-01", "active": "yes"}, 1),
    ],
)
def test_a_placeholder_or_a_rehires_old_leaving_date_revokes_no_one(run, card, reason, cells, status):
    run()
    run(**cells, status=status)
    assert reason(card("cy")) == "ok"


def test_someone_with_two_jobs_has_left_when_both_have_ended(site, tmp_path, command, card, reason):
    for second, expected in (("", "ok"), ("2020-02-29", "revoked")):
        rows = f"id,name,role,leaves\nann,Ann Example,Teacher,2020-01-31\nann,Ann Example,Coach,{second}"
        (tmp_path / "staff.csv").write_text(rows)
        command("issue", site.path, "--roster", tmp_path / "staff.csv", status=1)
        assert reason(card("ann")) == expected
