"""The list of who is inside, and the ticks of those who count them."""

from dataclasses import dataclass

from badgegate_office.registry import audit, presence
from badgegate_office.registry.doors import Door, all_doors
from badgegate_office.registry.presence import Inside
from badgegate_office.registry.site import Site


@dataclass(frozen=True)
class RollCall:
    inside: list[Inside]
    doors: list[Door]
    """The entries and the exits. The list is only as fresh as their records."""
    has_exit: bool


def roll_call(site: Site) -> RollCall:
    policy = site.policy
    doors = [door for door in all_doors(site) if policy.rules_of(door.name).direction]
    return RollCall(presence.inside(site), doors, any(each.direction == "exit" for each in policy.door))


def start_afresh(site: Site, building_is_empty: bool) -> None:
    """Clear the ticks, and for an empty building the list too."""
    with site.transaction():
        (presence.mark_all_out if building_is_empty else presence.clear_counts)(site)
        audit.record(site, "mark-all-out" if building_is_empty else "clear-roll-call")
