"""What a policy would change, if it were applied."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from msgspec import Struct

from badgegate.policy import DAY_MINUTES
from badgegate_office.config.names import group_name
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.config.schedule import parse_schedule
from badgegate_office.registry import directory, groups
from badgegate_office.registry.doors import all_doors, names_in_service
from badgegate_office.registry.site import Site

Hours = tuple[str, ...] | None
"""Weekly schedules as they are written. None is round the clock, and none at all is never."""
_WEEK = 7 * DAY_MINUTES


@dataclass(frozen=True)
class Effect:
    """One change to when some people may pass some doors."""

    groups: list[str]
    people: int
    doors: list[str]
    before: Hours
    after: Hours

    @property
    def gains(self) -> bool:
        return bool(_minutes(self.after) & ~_minutes(self.before))

    @property
    def loses(self) -> bool:
        return bool(_minutes(self.before) & ~_minutes(self.after))


def effects_of(site: Site, policy: PolicyFile) -> list[Effect]:
    """Return whose hours would change at which doors, if `policy` were applied."""
    present, bits, found = site.policy, groups.group_bits(site), []
    names = names_in_service(site)
    for mask, people in ({bits["everyone"]: 0, bits["visitors"]: 0} | directory.count_by_groups(site)).items():
        own, doors = {name for name, bit in bits.items() if bit & mask}, defaultdict(list)
        for name in names:
            before, after = _hours(present, name, own), _hours(policy, name, own)
            if _minutes(before) != _minutes(after):
                doors[before, after].append(name)
        found += [Effect(groups.names_in(mask, bits), people, each, *hours) for hours, each in doors.items()]
    return sorted(found, key=lambda each: (not each.gains, -each.people))


def other_changes(site: Site, policy: PolicyFile) -> list[tuple[str, object, object]]:
    """Return each other setting that would change, by its door's name and its key, with its old value and its new."""
    present = site.policy
    pairs: list[tuple[str, Struct, Struct]] = [("", present, policy)]
    pairs += [(door.name, present.rules_of(door.name), policy.rules_of(door.name)) for door in all_doors(site)]
    return [
        (f"{name} {key}".strip(), getattr(before, key), getattr(after, key))
        for name, before, after in pairs
        for key in before.__struct_fields__
        if key not in ("allow", "door", "name") and getattr(before, key) != getattr(after, key)
    ]


def _hours(policy: PolicyFile, door: str, own: set[str]) -> Hours:
    rules = [rule for rule in policy.allow if rule.covers(door) and own.intersection(map(group_name, rule.groups))]
    return None if any(not rule.hours for rule in rules) else tuple(text for rule in rules for text in rule.hours or ())


@lru_cache(maxsize=1024)
def _minutes(hours: Hours) -> int:
    """Return a bit for each minute of the week, and one more for holidays."""
    if hours is None:
        return (2 << _WEEK) - 1
    minutes = 0
    for span in (span for text in hours for span in parse_schedule(text)):
        minutes |= ((1 << span.end - span.start) - 1) << span.weekday * DAY_MINUTES + span.start
    return (minutes | minutes >> _WEEK) & ((1 << _WEEK) - 1)
