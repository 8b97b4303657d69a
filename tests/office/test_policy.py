"""From the text of policy.toml to a decision."""

import re

import pytest

from badgegate.errors import ConfigError
from badgegate.policy import HolderStatus, Situation, Span, decide_access
from badgegate_host.toml_files import parse_toml
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.config.schedule import parse_schedule
from badgegate_office.config.templates import template
from badgegate_office.operations import people
from badgegate_office.operations.doors import add_door
from rig import SALT, at, claims

BITS = {"everyone": 1, "visitors": 2, "staff": 4, "cleaners": 8, "wheelchair": 16}
ZONE = 'timezone = "Europe/London"\n'
POLICY = f"""{ZONE}holidays = [2030-12-25]
[[allow]]
groups = ["Staff"]
hours = ["daily 08:00-18:00"]
[[allow]]
groups = ["cleaners"]
doors = ["Main"]
hours = ["tue,wed,sun 22:00-06:00"]
[[strike]]
groups = ["wheelchair"]
seconds = 10
"""


def compiled(text, door="main"):
    parsed = parse_toml(text, PolicyFile, "policy.toml")
    parsed.check(["main", "lab"], BITS)
    return parsed.for_door(door, BITS, SALT, lockdown=False)


def decision(printed, when, door="main", **changed):
    card = claims(groups=sum(BITS[name] for name in printed.split()))
    return decide_access(compiled(POLICY, door), card, HolderStatus(**changed), at(when), Situation())


@pytest.mark.parametrize(
    ("group", "first", "last"),
    [
        ("staff", "2030-03-30 08:00Z", "2030-03-30 18:00Z"),
        ("staff", "2030-03-31 07:00Z", "2030-03-31 17:00Z"),  # The clocks went forward that night.
        ("staff", "2030-10-26 07:00Z", "2030-10-26 17:00Z"),
        ("staff", "2030-10-27 08:00Z", "2030-10-27 18:00Z"),  # They went back.
        ("cleaners", "2030-01-06 22:00", "2030-01-07 06:00"),  # Over the end of the week.
        ("cleaners", "2030-12-24 22:00", "2030-12-25 06:00"),  # Into a holiday.
    ],
)
def test_hours_start_and_end_on_the_second(group, first, last):
    policy, card = compiled(POLICY), claims(groups=BITS[group])
    edges = [at(first) - 1, at(first), at(last) - 1, at(last)]
    reasons = [decide_access(policy, card, HolderStatus(), moment, Situation()).reason for moment in edges]
    assert reasons == ["outside-hours", "ok", "ok", "outside-hours"]


def test_hours_that_start_on_a_holiday_do_not_count():
    assert (
        decision("staff", "2030-12-25 12:00").reason
        == decision("cleaners", "2030-12-26 01:00").reason
        == "outside-hours"
    )


def test_groups_choose_doors_and_change_without_a_reprint():
    assert decision("cleaners", "2030-01-06 12:00", "lab").reason == "wrong-door"
    assert decision("cleaners", "2030-01-06 12:00", "lab", groups=BITS["staff"]).reason == "ok"
    assert decision("staff", "2030-01-06 12:00", "lab", groups=0).reason == "wrong-door"
    assert decision("staff", "2030-01-06 12:00", suspended=True).reason == "suspended"


def test_the_policy_command_shows_a_longer_strike(site, command):
    with (site.path / "policy.toml").open("a") as policy:
        policy.write('[[strike]]\ngroups = ["staff"]\nseconds = 10\n')
    assert "at least 10 s for staff" in command("policy", site.path)


def test_a_longer_strike_lets_no_one_in():
    assert [decision(groups, "2030-01-06 12:00").strike_seconds for groups in ("staff", "staff wheelchair")] == [0, 10]
    assert decision("wheelchair", "2030-01-06 12:00").reason == "wrong-door"
    assert decision("staff wheelchair", "2030-01-06 20:00").reason == "outside-hours"


def test_the_templates_examples_work_when_uncommented():
    policy = compiled(re.sub(r"(?m)^# (?=\[|\w+ = )", "", template("policy.toml", timezone="UTC")))
    assert policy.pin_salt and policy.unlocked_hours and len(policy.access) == 3


def test_only_a_pin_doors_bundle_holds_verifiers_and_nothing_holds_the_pin(site, apply):
    add_door(site, "lab")
    apply(f'{ZONE}[[allow]]\ngroups = ["everyone"]\n[[door]]\nname = "lab"\npin = true', whole=True)
    people.set_pin(site, "ann", "739104826515")
    for door, count in {"main": 0, "lab": 1}.items():
        assert sum(bool(each.verifier) for each in site.door_folder(door).bundle().pins.values()) == count
    assert not any(b"739104826515" in path.read_bytes() for path in site.path.rglob("*.*"))


@pytest.mark.parametrize("text", ["fri-mon 07:30-18:00", "Mon, Friday \u2013 Sun: 7.30 \u2013 18.00"])
def test_hours_as_people_type_them(text):
    assert parse_schedule(text) == tuple(Span(day, 450, 1080) for day in (0, 4, 5, 6))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("holiday = []", "holiday: unknown key; expected one of timezone, format, holidays, groups,"),
        ('holidays = ["25/12/2030"]', "holidays[0]: expected a date such as 2030-12-25"),
        ("[allow]", "allow: expected tables headed in double brackets"),
        ("[[allow]]", "allow[0].groups: missing; expected a list"),
        ('[[allow]]\ngroups = "staff"', "allow[0].groups: expected a list in brackets, not empty, each text in quotes"),
        (
            '[[allow]]\ngroups = ["staff"]\nhour = []',
            "allow[0].hour: unknown key; expected one of groups, doors, hours",
        ),
        ('[[allow]]\ngroups = ["staff"]\ndoors = []', "allow[0].doors: expected a list in brackets, not empty"),
        ('[[allow]]\ngroups = ["staf"]', "allow[0].groups: there is no group 'staf'; expected one of cleaners,"),
        ('[[allow]]\ngroups = ["staff"]\nhours = ["9am-5pm"]', "allow[0].hours: expected days and 24-hour times"),
        ('[[strike]]\ngroups = ["staff"]\nseconds = 600', "strike[0].seconds: expected a number from 0.1 to 60"),
        ('[[door]]\nname = "lob"', "door[0].name: there is no door 'lob'; expected one of lab, main"),
        ('[[door]]\nname = "lab"\npin = "yes"', "door[0].pin: expected true or false"),
        ('[[door]]\nname = "lab"\nunlocked_hours = ["mon 9:00-5:00"]', "end at 17:00 for the afternoon"),
        ('[[door]]\nname = "lab"\nunlocked_hours = ["mon 9:00-25:00"]', "door[0].unlocked_hours: expected a time"),
        ('[[door]]\nname = "lab"\npin_free_hours = ["mon 9:00-17:00"]', "expected `pin = true` beside it"),
        ('[[door]]\nname = "lab"\n[[door]]\nname = "Lab"', "expected one [[door]] table for lab"),
    ],
)
def test_a_mistake_is_refused_by_key_with_what_was_expected(text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        compiled(ZONE + text)


@pytest.mark.parametrize("zone", ["europe/london", "localtime", "Europe", "../UTC", ""])
def test_a_time_zone_must_mean_the_same_at_the_door(zone):
    with pytest.raises(ConfigError, match="timezone: expected a name such as"):
        compiled(f'timezone = "{zone}"')
