"""Operations as a program calls them, with no command line in between."""

import ast
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import badgegate_office
from badgegate.errors import ErrorCode, SiteError
from badgegate_office.issuing.rendering import render
from badgegate_office.issuing.request import Request
from badgegate_office.operations import cards, doors, people, printing, sites
from badgegate_office.registry.site import Site

OFFICE = Path(badgegate_office.__file__).parent


def strings_in(*packages):
    for path in (path for package in packages for path in (OFFICE / package).rglob("*.py")):
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        yield from (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))


def test_a_stranger_inherits_nothing_from_the_holder_of_an_id(site, portrait):
    ann, stranger = people.set_pin(site, "ann", "1234").holder, Request("ann", "Cy New", portrait(3))
    with pytest.raises(SiteError) as refusal:
        cards.issue(site, stranger)
    assert refusal.value.code is ErrorCode.ID_IN_USE
    assert [error.code for _, error in cards.issue_many(site, [stranger], [ann])] == [ErrorCode.ID_IN_USE]
    people.revoke(site, "ann")
    issued = cards.issue(site, stranger)
    assert issued.former_holder.number == ann.number != issued.holder.number
    assert (issued.holder.pin, issued.holder.groups) == (None, 1)


def test_threads_share_one_site_and_each_change_has_its_author(site, portrait, capsys):
    ids, names = ["ann", "bob", "cy", "di"], ["Ann Example", "Bob Sample", "Cy New", "Di New"]

    def work(number):
        own = site.acting_as(f"operator {number}")
        cards.issue(own, Request(ids[number], names[number], portrait([1, 2, 3, 5][number])))
        doors.add_door(own, f"door{number}")
        return people.suspend(own, ids[number]).holder.number

    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(work, range(4)))
    for door in ("main", "door0", "door3"):
        assert all(site.door_folder(door).bundle().holders[number].suspended for number in numbers)
    trail = dict(site.db.execute("SELECT holder, author FROM audit WHERE action = 'suspend'"))
    assert trail == {holder: f"operator {number}" for number, holder in enumerate(numbers)}
    assert capsys.readouterr() == ("", "")


def test_a_site_that_stays_open_sees_an_edit_of_its_settings(site):
    assert site.settings.organisation == "Example School"
    (path := site.path / "site.toml").write_text(path.read_text().replace("Example School", "Academy"))
    assert site.settings.organisation == "Academy"


@pytest.mark.usefixtures("quick_encryption")
def test_a_wrong_passphrase_is_not_remembered(site):
    sites.set_passphrase(site, "three blind mice")
    with Site.open(site.path, iter(["two blind mice", "three blind mice"]).__next__) as locked:
        with pytest.raises(SiteError):
            people.revoke(locked, "ann")
        assert people.revoke(locked, "ann").holder.revoked


def test_only_the_registry_holds_sql_and_only_the_commands_name_flags():
    inner = ("operations", "sync", "roster", "issuing")
    assert not [text for text in strings_in("cli", *inner) if re.match("(SELECT|UPDATE|INSERT|DELETE|PRAGMA) ", text)]
    assert not [text for text in strings_in("registry", *inner) if re.search(r" --[a-z]|`badgegate (?!mqtt)", text)]


def test_a_group_that_is_made_while_a_card_is_drawn_is_kept(site, portrait, monkeypatch):
    def render_slowly(plan):
        people.set_groups(site, "bob", ["porters"])
        return render(plan)

    monkeypatch.setattr(cards, "render", render_slowly)
    cards.issue(site, Request("cy", "Cy New", portrait(3), groups=["cooks"]))
    assert [person.groups for person in people.list_people(site)] == [["staff"], ["porters"], ["cooks"]]


def test_sheets_that_are_printed_at_once_do_not_share_a_file(site):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: printing.print_cards(site, [name]), ["ann", "bob"]))
    assert len(list((site.path / "print").iterdir())) == 2
