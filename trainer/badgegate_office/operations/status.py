"""What needs attention at a site."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from badgegate.formats.reports import FIRST_RELEASE
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.operations.keys import weak_models
from badgegate_office.operations.policy import Disputes, disputes
from badgegate_office.operations.policy_edits import policy_is_edited
from badgegate_office.registry import differences, keys, state
from badgegate_office.registry.alarms import Alarm, open_alarms
from badgegate_office.registry.differences import Difference
from badgegate_office.registry.doors import Door, all_doors
from badgegate_office.registry.holders import Card, Holder, State, all_holders
from badgegate_office.registry.site import Site
from badgegate_office.sync.bundles import stale_doors
from badgegate_office.sync.delivery import Sync, synchronise


class Concern(StrEnum):
    """A kind of card that needs attention."""

    UNWRITTEN = "unwritten"
    RETIRED = "retired"
    EXPOSED = "exposed"
    UNRECORDED = "unrecorded"


class BundleState(StrEnum):
    CURRENT = "current"
    """The door's last report named its latest bundle, and no other."""
    UNREPORTED = "unreported"
    """The door is new. It has never reported, and nothing has changed since its first bundle."""
    BEHIND = "behind"
    UNKNOWN = "unknown"
    """The door has a bundle that this site has yet to learn from."""
    OLD_RELEASE = "old-release"
    """The door runs a release that cannot read today's bundles."""
    REMOVING = "removing"


@dataclass(frozen=True)
class DoorStatus:
    door: Door
    bundle: BundleState
    still_accepts: list[Holder]
    """The holders with a restriction that the door is not known to have."""
    has_lockdown: bool
    """Whether the door is known to have the latest start or end of a lockdown."""


@dataclass(frozen=True)
class WeakModels:
    """The models that check neither tone nor colour, and what depends on them."""

    numbers: list[int]
    cards: int
    """How many working cards use them."""
    current: bool
    """Whether new cards do too."""
    successor_waits: bool
    """Whether a better model has been trained, and waits for the doors."""


@dataclass(frozen=True)
class Status:
    sync: Sync
    states: Counter[State]
    lockdown: bool
    unaware: bool
    """Whether the site has been restored, and no door has reported since."""
    alarms: list[Alarm]
    doors: list[DoorStatus]
    expiring: list[tuple[date, Holder]]
    concerns: dict[Concern, list[Holder]]
    weak_models: WeakModels | None
    differences: list[Difference]
    disputes: Disputes
    policy_edited: bool
    """Whether policy.toml differs from the applied policy."""


def site_status(site: Site, days: int = 30) -> Status:
    """Hear from the linked doors, and return the state of the site. `days` is how far ahead to look for expiries."""
    sync = synchronise(site)
    now, zone, holders, own = site.now(), site.zone, all_holders(site), state.read(site)
    states = [each.state(now) for each in holders]
    in_use = [(each, each.card) for each in holders if each.card and each.in_use(now)]
    ends = [(min(card.expires, holder.leaves or card.expires), holder) for holder, card in in_use]
    soon = [
        (datetime.fromtimestamp(end - 1, zone).date(), each)
        for end, each in ends
        if end <= now + (days + 1) * DAY_SECONDS
    ]
    concerns = {
        Concern.UNWRITTEN: [holder for holder, card in in_use if not (card.written or card.printed)],
        Concern.RETIRED: [holder for holder, found in zip(holders, states, strict=True) if found is State.RETIRED],
        Concern.EXPOSED: _with_exposed_cards(site),
        Concern.UNRECORDED: [
            holder for holder, found in zip(holders, states, strict=True) if found is State.UNRECORDED
        ],
    }
    return Status(
        sync,
        states=Counter(states),
        lockdown=own.lockdown,
        unaware=bool(own.unaware),
        alarms=open_alarms(site),
        doors=_door_statuses(site, holders, own.lockdown_stamp),
        expiring=sorted(soon, key=lambda pair: pair[0]),
        concerns={concern: whom for concern, whom in concerns.items() if whom},
        weak_models=_weak_models(site, [card for _, card in in_use]),
        differences=differences.unread(site),
        disputes=disputes(site),
        policy_edited=policy_is_edited(site),
    )


def _with_exposed_cards(site: Site) -> list[Holder]:
    if not (exposed := [each.number for each in keys.versions(site) if each.exposed and each.state != "retired"]):
        return []
    users = keys.all_users(site)
    return list(dict.fromkeys(holder for number in exposed for holder in users["model", number]))


def _weak_models(site: Site, cards: list[Card]) -> WeakModels | None:
    weak = weak_models(site)
    count, current = sum(card.model in weak for card in cards), keys.current(site, "model") in weak
    waiting = {each.number for each in keys.versions(site) if (each.kind, each.state) == ("model", "next")}
    return WeakModels(sorted(weak), count, current, bool(waiting - weak)) if count or current else None


def _door_statuses(site: Site, holders: list[Holder], lockdown_stamp: int) -> list[DoorStatus]:
    every, stale, restricted = all_doors(site), stale_doors(site), [each for each in holders if each.restricted_at]
    # Most doors have confirmed the same bundle, so each list is made once.
    samples = {door.confirmed: door for door in every}
    accepted = {confirmed: list(filter(door.still_accepts, restricted)) for confirmed, door in samples.items()}
    return [
        DoorStatus(
            door, bundle_state(door, door.name in stale), accepted[door.confirmed], not door.lacks(lockdown_stamp)
        )
        for door in every
    ]


def bundle_state(door: Door, stale: bool) -> BundleState:
    if door.version == FIRST_RELEASE:
        return BundleState.OLD_RELEASE
    if door.unknown:
        return BundleState.UNKNOWN
    if door.removal:
        return BundleState.REMOVING
    if door.behind or stale:
        return BundleState.BEHIND
    return BundleState.CURRENT if door.version else BundleState.UNREPORTED
