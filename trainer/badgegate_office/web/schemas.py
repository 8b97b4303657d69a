"""What the API takes and gives."""

from datetime import date, time
from typing import Self

from msgspec import Struct

from badgegate_office.operations import overview, people, roll_call
from badgegate_office.registry.alarms import Alarm
from badgegate_office.registry.holders import Holder, State
from badgegate_office.registry.site import Site
from badgegate_office.sync.delivery import Delivery


class Person(Struct):
    number: int
    id: str
    name: str
    role: str
    state: State
    groups: list[str]
    starts: date | None
    expires: date | None
    revoked_from: date | None

    @classmethod
    def of(cls, site: Site, person: people.Person) -> Self:
        holder, card = person.holder, person.holder.card
        leaves = site.local(holder.leaves).date() if holder.leaves else None
        starts, expires = (card.first_day, card.last_day) if card else (None, None)
        return cls(
            holder.number, holder.id, holder.name, holder.role, person.state, person.groups, starts, expires, leaves
        )


class Doors(Struct):
    """Which doors have a change. Those that are `waiting` need a USB stick."""

    confirmed: list[str]
    unconfirmed: list[str]
    waiting: list[str]

    @classmethod
    def of(cls, delivery: Delivery | None) -> Self:
        return cls(delivery.confirmed, delivery.unconfirmed, delivery.waiting) if delivery else cls([], [], [])


class Changed(Struct):
    person: Person
    doors: Doors

    @classmethod
    def of(cls, site: Site, holder: Holder, delivery: Delivery | None) -> Self:
        return cls(Person.of(site, people.describe(site, holder)), Doors.of(delivery))


class DoorState(Struct):
    name: str
    bundle: str
    heard: float | None
    faults: list[str]

    @classmethod
    def of(cls, state: overview.DoorState) -> Self:
        return cls(state.door.name, state.bundle, state.door.heard, list(state.door.faults))


class Status(Struct):
    lockdown: bool
    doors: list[DoorState]
    alarms: list[Alarm]


class Inside(Struct):
    number: int
    id: str
    name: str
    visitor: bool
    door: str
    since: float


class RollCall(Struct):
    inside: list[Inside]
    recorded_until: dict[str, float | None]

    @classmethod
    def of(cls, roll: roll_call.RollCall) -> Self:
        inside = [
            Inside(who.number, who.id, who.name, who.visitor, each.door, each.since)
            for each in roll.inside
            for who in [each.holder]
        ]
        return cls(inside, {door.name: door.logged for door in roll.doors})


class Hold(Struct, forbid_unknown_fields=True):
    until: time


class NewCard(Struct, forbid_unknown_fields=True):
    """Whatever is left out stays as the holder has it. The photo is a picture's file, in Base64."""

    id: str
    name: str | None = None
    photo: bytes | None = None
    role: str | None = None
    groups: list[str] | None = None
    starts: date | None = None
    expires: date | None = None


class NewVisitor(Struct, forbid_unknown_fields=True):
    name: str
    photo: bytes
    host: str = ""
    until: date | None = None


class Groups(Struct, forbid_unknown_fields=True):
    groups: list[str]


class Leaving(Struct, forbid_unknown_fields=True):
    on: date | None
