"""What needs attention at a site."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from badgegate_office.registry import keys, state
from badgegate_office.registry.doors import Door, all_doors
from badgegate_office.registry.holders import Holder, State, all_holders
from badgegate_office.registry.site import Site
from badgegate_office.sync.bundles import is_unpublished
from badgegate_office.sync.delivery import Sync, synchronise


class Concern(StrEnum):
    """A kind of card that needs attention."""

    UNWRITTEN = "unwritten"
    RETIRED = "retired"
    EXPOSED = "exposed"
    UNRECORDED = "unrecorded"


@dataclass(frozen=True)
class Status:
    sync: Sync
    states: Counter[State]
    lockdown: bool
    doors: list[Door]
    still_accepted: dict[str, list[Holder]]
    """For each door, the holders with a restriction that it is not known to have."""
    expiring: list[tuple[date, Holder]]
    concerns: dict[Concern, list[Holder]]
    unpublished: bool
    """Whether the bundles lack the latest changes."""


def site_status(site: Site, days: int = 30) -> Status:
    """Hear from the linked doors, and return the state of the site. `days` is how far ahead to look for expiries."""
    sync = synchronise(site)
    now, zone, holders, doors = site.now(), site.zone, all_holders(site), all_doors(site)
    in_use = [(each, each.card) for each in holders if each.card and each.in_use(now)]
    ends = [(min(card.expires, holder.leaving or card.expires), holder) for holder, card in in_use]
    soon = [
        (datetime.fromtimestamp(end - 1, zone).date(), each) for end, each in ends if end <= now + (days + 1) * 86400
    ]
    exposed = {each.number for each in keys.versions(site) if each.exposed}
    concerns = {
        Concern.UNWRITTEN: [holder for holder, card in in_use if not card.written],
        Concern.RETIRED: [holder for holder in holders if holder.state(now) is State.RETIRED],
        Concern.EXPOSED: [holder for holder, card in in_use if card.model in exposed],
        Concern.UNRECORDED: [holder for holder in holders if holder.state(now) is State.UNRECORDED],
    }
    return Status(
        sync,
        states=Counter(each.state(now) for each in holders),
        lockdown=state.in_lockdown(site),
        doors=doors,
        still_accepted={door.name: whom for door in doors if (whom := list(filter(door.still_accepts, holders)))},
        expiring=sorted(soon, key=lambda pair: pair[0]),
        concerns={concern: whom for concern, whom in concerns.items() if whom},
        unpublished=is_unpublished(site),
    )
