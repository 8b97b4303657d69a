"""policy.toml: who may pass which door, and when. Each door's bundle gets only its own part."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from functools import cache
from importlib import resources
from typing import Annotated, Literal

from msgspec import Meta, Struct

from badgegate.errors import ConfigError
from badgegate.policy import LONGEST_STRIKE_SECONDS, Access, Policy, Schedule
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.config.names import group_name
from badgegate_office.config.schedule import parse_schedule

_Some = Annotated[tuple[str, ...], Meta(min_length=1)]


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    groups: _Some
    doors: _Some | None = None
    """None means every door."""
    hours: _Some | None = None

    def __post_init__(self) -> None:
        _schedule(self.hours or (), "hours")

    def covers(self, door: str) -> bool:
        return self.doors is None or door.lower() in map(str.lower, self.doors)


class Strike(Struct, frozen=True, forbid_unknown_fields=True):
    """A longer time to open a door. It is apart from the rules, so that it never lets anyone in."""

    groups: _Some
    seconds: Annotated[float, Meta(ge=0.1, le=LONGEST_STRIKE_SECONDS)]


class DoorRules(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    pin: bool = False
    pin_free_hours: tuple[str, ...] = ()
    unlocked_hours: tuple[str, ...] = ()
    remote: bool = False
    direction: Literal["entry", "exit"] | None = None
    place: Annotated[str, Meta(max_length=80)] = ""

    def __post_init__(self) -> None:
        _schedule(self.unlocked_hours, "unlocked_hours")
        if _schedule(self.pin_free_hours, "pin_free_hours") and not self.pin:
            raise ValueError("pin_free_hours: expected `pin = true` beside it")


class PolicyFile(Struct, frozen=True, forbid_unknown_fields=True):
    timezone: str
    format: Literal[1] = 1
    holidays: tuple[date, ...] = ()
    groups: tuple[str, ...] = ()
    lockdown_groups: tuple[str, ...] = ()
    screen_groups: tuple[str, ...] = ()
    travel_seconds: Annotated[int, Meta(ge=0, le=DAY_SECONDS)] = 120
    allow: tuple[Rule, ...] = ()
    strike: tuple[Strike, ...] = ()
    door: tuple[DoorRules, ...] = ()

    def __post_init__(self) -> None:
        if self.timezone not in time_zones():
            raise ValueError(f'timezone: expected a name such as "Europe/London", not {self.timezone[:80]!r}')
        names = Counter(each.name.lower() for each in self.door)
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"door: expected one [[door]] table for {min(twice)}, not several")

    def check(self, doors: Collection[str], groups: Collection[str]) -> None:
        """Refuse an unknown door or group, since a misspelt one would shut people out or leave a door without PINs."""
        _expect(map(group_name, self.lockdown_groups), groups, "lockdown_groups", "group")
        _expect(map(group_name, self.screen_groups), groups, "screen_groups", "group")
        doors = [name.lower() for name in doors]
        for number, rule in enumerate(self.allow):
            _expect(map(group_name, rule.groups), groups, f"allow[{number}].groups", "group")
            _expect(map(str.lower, rule.doors or ()), doors, f"allow[{number}].doors", "door")
        for number, strike in enumerate(self.strike):
            _expect(map(group_name, strike.groups), groups, f"strike[{number}].groups", "group")
        for number, each in enumerate(self.door):
            _expect([each.name.lower()], doors, f"door[{number}].name", "door")

    @property
    def own_groups(self) -> set[str]:
        return set(map(group_name, self.groups))

    @property
    def all_groups(self) -> set[str]:
        """Every group that the policy mentions."""
        used = [
            *(name for each in self.allow for name in each.groups),
            *(n for each in self.strike for n in each.groups),
        ]
        return set(map(group_name, [*self.groups, *self.lockdown_groups, *self.screen_groups, *used]))

    @property
    def named_doors(self) -> set[str]:
        names = [*(each.name for each in self.door), *(name for rule in self.allow for name in rule.doors or ())]
        return set(map(str.lower, names))

    def rules_of(self, door: str) -> DoorRules:
        return next((each for each in self.door if each.name.lower() == door.lower()), DoorRules(door))

    def for_door(self, door: str, bits: Mapping[str, int], pin_salt: bytes, lockdown: bool) -> Policy:
        def mask(groups: Iterable[str]) -> int:
            return sum({bits.get(group_name(name), 0) for name in groups})

        own = self.rules_of(door)
        return Policy(
            timezone=self.timezone,
            holidays=self.holidays,
            access=tuple(
                Access(mask(rule.groups), _schedule(rule.hours, "hours") if rule.hours else None)
                for rule in self.allow
                if rule.covers(door)
            )
            + tuple(Access(mask(strike.groups), (), strike.seconds) for strike in self.strike),
            pin_salt=pin_salt if own.pin else None,
            pin_free_hours=_schedule(own.pin_free_hours, "pin_free_hours"),
            unlocked_hours=_schedule(own.unlocked_hours, "unlocked_hours"),
            lockdown=lockdown,
            lockdown_groups=mask(self.lockdown_groups),
            screen_groups=mask(self.screen_groups),
            remote=own.remote,
        )


@cache
def time_zones() -> list[str]:
    """Return the names that every door knows. ZoneInfo would also take "localtime", and on a Mac "europe/london"."""
    return sorted(resources.files("tzdata").joinpath("zones").read_text("ascii").split())


def _schedule(texts: Iterable[str], key: str) -> Schedule:
    try:
        return tuple(span for text in texts for span in parse_schedule(text))
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def _expect(names: Iterable[str], known: Collection[str], key: str, kind: str) -> None:
    for name in names:
        if name not in known:
            remedy = "list a new group under `groups`" if kind == "group" else "add a new door to the site first"
            raise ConfigError(
                f"policy.toml: {key}: there is no {kind} {name!r}; "
                f"expected one of {', '.join(sorted(known))} ({remedy})"
            )
