"""The promises that must hold after every step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from unittest.mock import patch

from badgegate.formats.credential import parse_code
from badgegate.reasons import Reason
from badgegate_office.operations import status
from badgegate_office.operations.people import list_people
from badgegate_office.operations.status import BundleState, Status
from badgegate_office.registry.doors import look_up
from badgegate_office.registry.holders import State
from badgegate_office.sync.delivery import Delivery, Sync
from badgegate_office.sync.snapshot import open_snapshot
from stress.histories import model
from stress.histories.doors import DoorAsOf
from stress.histories.model import Attempt, Card, Knowledge, Topic
from stress.histories.world import Violation, World, require_success


def check_doors(world: World) -> None:
    """Check that no door admits anyone whom a bundle has told it to refuse, whichever copy signed that bundle."""
    for door in world.doors.values():
        world.tally["(a door held another copy's restrictions)"] += bool(door.now.rules.restrictions)
        for card in world.cards:
            for attempt in door.admitted(card, world.pins[card.person], world.time):
                if reason := _refusal(world, door.now, door.now.told, attempt):
                    raise Violation(f"{door.name} admits {_describe(attempt)}, though {reason}")


def check_status(world: World, found: Status | None = None) -> None:
    """Check that no door is wrongly called up to date. Without `found`, the registry is asked what it would say."""
    found = found or _status_without_asking(world)
    for each in found.doors:
        if each.bundle is BundleState.CURRENT:
            door = _as_known(world, each.door.name, found.sync)
            _check_up_to_date(world, door)
            if not (found.disputes or world.office.clock_error or world.site.clock_is_doubtful()):
                check_entitled_get_in(world, door, settled=False)


def check_delivery(world: World, delivery: Delivery | None) -> None:
    if delivery:
        require_success(delivery.sync)
        for name in delivery.confirmed:
            if look_up(world.site, name):
                _check_up_to_date(world, _as_known(world, name, delivery.sync))
                world.tally["(a linked door confirmed a change)"] += 1


def check_entitled_get_in(world: World, door: DoorAsOf, settled: bool) -> None:
    """Check that the entitled get in. Until all is `settled`, skip those in dispute and those who need a new card."""
    knows = world.office.knows
    if not settled and model.contested(knows, [Topic.LOCKDOWN]):
        return
    states = {world.people[each.holder.number]: each.state for each in list_people(world.site)}
    for attempt in _attempts(world, door):
        person = attempt.card.person
        if person not in states or not model.entitled(knows, attempt):
            continue
        if not settled and (states[person] in (State.UNRECORDED, State.RETIRED) or _was_contested(world, person)):
            continue
        if (verdict := door.verdict(attempt)) != Reason.OK:
            raise Violation(f"{attempt.door} is called up to date, and refuses {_describe(attempt)}: {verdict}")
        world.tally["(someone entitled got in after the recovery)"] += settled


def _refusal(world: World, door: DoorAsOf, told: Sequence[Knowledge], attempt: Attempt) -> str | None:
    """Return why the model refuses an attempt, leaving out the one case that the product cannot get right."""
    if not model.refusal(told, attempt):
        return None
    return model.refusal(told, replace(attempt, also_in=_confused_groups(world, door, attempt.card)))


def _confused_groups(world: World, door: DoorAsOf, card: Card) -> frozenset[str]:
    """Return the groups that a door cannot tell apart, because two copies of the site gave them the same bit.

    A door sees only bits, so it confuses them until the two copies' bundles have met in one registry. A card that is
    dated before the door's own group was made is not excused.
    """
    claims, dates = parse_code(card.code)[1], door.rules.bundle.group_dates
    on_card = world.group_bits[card.name].items()
    meanings = {(name, bit) for name, bit in on_card if bit & claims.groups and claims.issued >= dates.get(bit, 0)}
    for bundle in door.rules.held:
        meanings |= {(name, bit) for name, (bit, _) in open_snapshot(world.site, bundle.snapshot).groups.items()}
    return frozenset(name for name, bit in meanings for other, same in meanings if bit == same and name != other)


def _was_contested(world: World, person: str) -> bool:
    return any(model.contested(world.office.knows, topics, person) for topics in (model.STANDING, [Topic.PIN]))


def _status_without_asking(world: World) -> Status:
    """Return the status without asking the doors, which would heal most histories before they had gone wrong."""
    with patch.object(status, "synchronise", lambda _: Sync()):
        return status.site_status(world.site)


def _as_known(world: World, name: str, sync: Sync) -> DoorAsOf:
    """Return a door as it is if it has just answered over a sound link, and otherwise as of its newest report."""
    door = world.doors[name]
    if sync.health.get(name) is not None and not world.broker.unreliability:
        return door.now
    if door.key.door not in world.office.heard:
        raise Violation(f"{name} is called up to date, and {world.office.name} has read no report of it")
    return world.office.heard[door.key.door]


def _check_up_to_date(world: World, door: DoorAsOf) -> None:
    claim, knows = f"{world.office.name} calls {door.key.name} up to date", world.office.knows
    if not all(known <= knows for known in door.told):
        raise Violation(f"{claim}, though the door has been told of acts that this copy has not")
    for attempt in _attempts(world, door):
        if door.verdict(attempt) == Reason.OK and (reason := _refusal(world, door, [knows], attempt)):
            raise Violation(f"{claim}, and it admits {_describe(attempt)}, though {reason}")


def _attempts(world: World, door: DoorAsOf) -> Iterator[Attempt]:
    for card in world.cards:
        for pin in (None, *world.pins[card.person]):
            yield Attempt(card, door.key.name, world.time, pin)


def _describe(attempt: Attempt) -> str:
    pin = f"the PIN {attempt.pin}" if attempt.pin else "no PIN"
    return f"{attempt.card.name} of {attempt.card.person} with {pin}"
