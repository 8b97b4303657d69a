"""Who may pass which door and when: the rules, the effect of a change, and the answer for one person."""

from datetime import date, datetime
from typing import Any

import msgspec

from badgegate.errors import BadgegateError
from badgegate_host.config_errors import describe
from badgegate_office.config.names import group_list, group_name
from badgegate_office.config.policy_file import PolicyFile, time_zones
from badgegate_office.config.schedule import parse_schedule
from badgegate_office.operations import access, people, policy, policy_edits
from badgegate_office.registry import directory, groups
from badgegate_office.registry.doors import names_in_service
from badgegate_office.registry.operators import Role
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

Draft = dict[str, Any]
"""A policy as the form has it, which need not be valid."""
_MOST_RULES = 200
routes = Routes()


@routes.get("/access", Role.VIEWER)
def rules(visit: Visit, review: PolicyFile | None = None) -> Reply:
    site, editing = visit.site, "rules" in visit.form
    draft = _typed(visit) if editing else _applied(site.policy, names_in_service(site))
    bits, members = groups.group_bits(site), directory.count_by_groups(site)
    names = dict.fromkeys([*bits, *site.policy.all_groups, *draft["groups"]])
    return visit.page(
        "access",
        draft=draft,
        version=visit.text("version") if editing and not review else policy_edits.version_of(site),
        overtaken=editing and visit.text("version") != policy_edits.version_of(site),
        groups={name: sum(people for mask, people in members.items() if mask & bits.get(name, 0)) for name in names},
        doors=names_in_service(site),
        time_zones=time_zones(),
        file_edits=policy_edits.unapplied_edits(site),
        effects=access.effects_of(site, review) if review else None,
        others=access.other_changes(site, review) if review else None,
        edits=policy_edits.edits_for(site, review) if review else None,
    )


@routes.post("/access", Role.OFFICE, rules)
def change_rules(visit: Visit) -> Reply:
    if visit.text("do") not in ("review", "apply"):
        return rules(visit)
    wanted = _checked(_typed(visit))
    # A change that was made after the review is reviewed again.
    shown = visit.text("reviewed"), visit.text("version")
    if visit.text("do") == "review" or shown != (
        repr(policy_edits.edits_for(visit.site, wanted)),
        policy_edits.version_of(visit.site),
    ):
        return rules(visit, review=wanted)
    change = policy.save_policy(visit.site, wanted, visit.text("version"))
    return visit.done("/access", "The rules have been applied.", change.delivery)


@routes.post("/access/file", Role.OFFICE, rules)
def settle_file(visit: Visit) -> Reply:
    if visit.text("do") == "apply":
        if visit.text("seen") != repr(policy_edits.unapplied_edits(visit.site)):
            raise FieldError("", "policy.toml has changed again; look at its edits once more")
        return visit.done(
            "/access", "policy.toml has been applied.", policy.apply_policy(visit.site, anyway=True).delivery
        )
    policy_edits.discard_edits(visit.site)
    return visit.done("/access", "policy.toml has the rules in force again. Its edits are in a file beside it.")


@routes.get("/access/ask", Role.VIEWER)
def ask(visit: Visit) -> Reply:
    site, holder, answer = visit.site, None, None
    with visit.errors_shown():
        moment = visit.parsed("when", datetime.fromisoformat, "a date and a time") or site.local(site.clock())
        if holder := visit.parsed("who", lambda text: people.only_match(site, text)):
            site.midnight(moment.date())  # This refuses a year that is out of range.
            answer = access.may_pass(site, holder.id, visit.text("door"), moment.replace(tzinfo=site.zone).timestamp())
    return visit.page("ask", holder=holder, answer=answer, doors=names_in_service(site))


def _applied(applied: PolicyFile, doors: list[str]) -> Draft:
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


def _typed(visit: Visit) -> Draft:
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
    new = filter(None, map(group_name, group_list(visit.text("new_groups")) or []))
    return {
        "timezone": visit.text("timezone"),
        "travel_seconds": visit.text("travel_seconds") or visit.site.policy.travel_seconds,
        "holidays": visit.text("holidays"),
        "groups": list(dict.fromkeys([*visit.chosen("groups"), *new])),
        **{key: visit.chosen(key) for key in ("lockdown_groups", "screen_groups")},
        "allow": allow + [{"groups": [], "doors": None, "hours": "mon-fri 08:00-18:00"}] * (do == "add-rule"),
        "strike": strike + [{"groups": [], "seconds": "10"}] * (do == "add-strike"),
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


def _checked(draft: Draft) -> PolicyFile:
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
