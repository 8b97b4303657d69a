"""What needs attention, from the registry alone and in a time that does not grow with the site."""

from dataclasses import dataclass

from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.operations.keys import weak_models
from badgegate_office.operations.policy import Disputes, disputes
from badgegate_office.operations.policy_edits import policy_is_edited
from badgegate_office.operations.status import BundleState, bundle_state
from badgegate_office.registry import cards, differences, directory, keys, preferences, state
from badgegate_office.registry.alarms import Alarm, open_alarms
from badgegate_office.registry.destinations import all_destinations
from badgegate_office.registry.differences import Difference
from badgegate_office.registry.doors import Door, all_doors
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site

MOST = 200
"""No list of people is longer than this."""
ENDING_DAYS = 30


@dataclass(frozen=True)
class DoorState:
    door: Door
    bundle: BundleState
    remote: bool
    has_lockdown: bool
    """Whether the door is known to have the latest start or end of a lockdown."""


@dataclass(frozen=True)
class Overview:
    has_cards: bool
    lockdown: bool
    unaware: bool
    doubtful_clock: bool
    alarms: list[Alarm]
    doors: list[DoorState]
    unprinted: list[Holder]
    ending: list[Holder]
    outdated: list[Holder]
    """Those whose card uses a key or a model that is retired, exposed or weak."""
    unrecorded: list[Holder]
    differences: list[Difference]
    disputes: Disputes
    policy_edited: bool
    backup_failure: str
    unsent: bool
    """Whether a destination of alarms or events is failing or paused."""


def door_states(site: Site) -> list[DoorState]:
    own = state.read(site)
    stale, remote = bool(own.unpublished), {each.name.lower() for each in site.policy.door if each.remote}
    return [
        DoorState(door, bundle_state(door, stale), door.name.lower() in remote, not door.lacks(own.lockdown_stamp))
        for door in all_doors(site)
    ]


def overview(site: Site) -> Overview:
    own, unfit = state.read(site), [each for each in keys.versions(site) if each.state == "retired" or each.exposed]
    numbers = {kind: {each.number for each in unfit if each.kind == kind} for kind in keys.KINDS}
    return Overview(
        has_cards=cards.any_issued(site),
        lockdown=own.lockdown,
        unaware=bool(own.unaware),
        doubtful_clock=site.clock_is_doubtful(),
        alarms=open_alarms(site),
        doors=door_states(site),
        unprinted=directory.unprinted(site, MOST),
        ending=directory.ending(site, site.now() + ENDING_DAYS * DAY_SECONDS, MOST),
        outdated=directory.users_of(site, numbers["key"], numbers["model"] | weak_models(site), MOST),
        unrecorded=directory.unrecorded(site, MOST),
        differences=differences.unread(site),
        disputes=disputes(site),
        policy_edited=policy_is_edited(site),
        backup_failure=preferences.read(site).backup_failure,
        unsent=any(each.failure or each.position is None for each in all_destinations(site)),
    )
