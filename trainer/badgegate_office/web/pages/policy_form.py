"""The form of the rules: filling it in from a policy, and reading a policy back from it."""

from datetime import date
from typing import Any

import msgspec

from badgegate.errors import BadgegateError
from badgegate_host.config_errors import describe
from badgegate_office.config.names import group_list, group_name
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.config.schedule import parse_schedule
from badgegate_office.web.visit import FieldError, Visit

Draft = dict[str, Any]
"""A policy as the form has it, which need not be valid."""
_MOST_RULES = 200


def draft_of(applied: PolicyFile, doors: list[str]) -> Draft:
    """Return a policy as the form shows it, with a row for each of these doors."""

    def names(written: tuple[str, ...]) -> list[str]:
        return list(map(group_name, written))

    return {
        "timezone": applied.timezone,
        "travel_seconds": applied.travel_seconds,
        "holidays": ", ".join(map(str, applied.holidays)),
        **{key: names(getattr(applied, key)) for key in ("groups", "lockdown_groups", "screen_groups")},
        "allow": [
            {
                "groups": names(rule.groups),
                "doors": None if rule.doors is None else [each for each in doors if rule.covers(each)],
                "hours": rule.hours and "; ".join(rule.hours),
            }
            for rule in applied.allow
        ],
        "strike": [{"groups": names(each.groups), "seconds": f"{each.seconds:g}"} for each in applied.strike],
        "door": [
            {
                "name": name,
                "pin": own.pin,
                "remote": own.remote,
                "direction": own.direction,
                "place": own.place,
                **{key: "; ".join(getattr(own, key)) for key in ("pin_free_hours", "unlocked_hours")},
            }
            for name in doors
            for own in [applied.rules_of(name)]
        ],
    }


def typed_draft(visit: Visit) -> Draft:
    """Return the form's rules, with the one that its button adds or removes."""
    do = visit.text("do")

    def numbers(kind: str) -> list[str]:
        return [each for each in visit.chosen(kind)[:_MOST_RULES] if each and do != f"remove-{kind}-{each}"]

    allow: list[Draft] = [
        {
            "groups": visit.chosen(f"rules-{n}-groups"),
            "doors": None if visit.text(f"rules-{n}-where") == "every" else visit.chosen(f"rules-{n}-doors"),
            "hours": None if visit.text(f"rules-{n}-when") == "always" else visit.text(f"rules-{n}-hours"),
        }
        for n in numbers("rules")
    ]
    strike = [
        {"groups": visit.chosen(f"strikes-{n}-groups"), "seconds": visit.text(f"strikes-{n}-seconds")}
        for n in numbers("strikes")
    ]
    if do == "add-rule":
        allow.append({"groups": [], "doors": None, "hours": "mon-fri 08:00-18:00"})
    elif do == "add-strike":
        strike.append({"groups": [], "seconds": "10"})
    new = filter(None, map(group_name, group_list(visit.text("new_groups")) or []))
    return {
        "timezone": visit.text("timezone"),
        "travel_seconds": visit.text("travel_seconds") or visit.site.policy.travel_seconds,
        "holidays": visit.text("holidays"),
        "groups": list(dict.fromkeys([*visit.chosen("groups"), *new])),
        **{key: visit.chosen(key) for key in ("lockdown_groups", "screen_groups")},
        "allow": allow,
        "strike": strike,
        "door": [
            {
                "name": name,
                **{key: bool(visit.text(f"door-{n}-{key}")) for key in ("pin", "remote")},
                "direction": visit.text(f"door-{n}-direction") or None,
                "place": visit.text(f"door-{n}-place"),
                **{key: visit.text(f"door-{n}-{key}") for key in ("pin_free_hours", "unlocked_hours")},
            }
            for n, name in enumerate(visit.chosen("door"))
        ],
    }


def policy_of(draft: Draft) -> PolicyFile:
    """Return the policy. A mistake is raised for the field that has it."""
    allow, doors = [], []
    for n, rule in enumerate(draft["allow"]):
        for key, wanted in (("groups", "group"), ("doors", "door"), ("hours", "time")):
            if rule[key] is not None and not rule[key]:
                raise FieldError(f"rules-{n}-{key}", f"choose at least one {wanted}, or remove the rule")
        allow.append(rule | {"hours": rule["hours"] and _schedules(f"rules-{n}-hours", rule["hours"])})
    for n, door in enumerate(draft["door"]):
        hours = {key: _schedules(f"door-{n}-{key}", door[key]) for key in ("pin_free_hours", "unlocked_hours")}
        if hours["unlocked_hours"] or any(door[key] for key in ("pin", "remote", "direction", "place")):
            doors.append(door | hours | ({} if door["pin"] else {"pin_free_hours": []}))
    try:
        holidays = [date.fromisoformat(each) for each in draft["holidays"].replace(",", " ").split()]
    except ValueError:
        raise FieldError("holidays", "give dates as year-month-day, such as 2030-12-25, with commas between") from None
    try:
        return msgspec.convert(draft | {"allow": allow, "door": doors, "holidays": holidays}, PolicyFile, strict=False)
    except msgspec.ValidationError as error:
        raise BadgegateError(describe(error, PolicyFile)) from error


def _schedules(name: str, text: str) -> list[str]:
    schedules = [each.strip() for each in text.split(";") if each.strip()]
    try:
        for each in schedules:
            parse_schedule(each)
    except ValueError as error:
        raise FieldError(name, str(error)) from error
    return schedules
