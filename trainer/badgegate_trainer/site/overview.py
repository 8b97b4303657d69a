"""What needs attention at a site."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from badgegate_trainer.site.bundles import is_unpublished
from badgegate_trainer.site.doors import Door, all_doors
from badgegate_trainer.site.generations import generations
from badgegate_trainer.site.holders import Holder, State, all_holders
from badgegate_trainer.site.site import Site


@dataclass(frozen=True)
class Overview:
    states: Counter[State]
    lockdown: bool
    doors: list[Door]
    still_accepted: dict[str, list[Holder]]
    """By door, those with a restriction that it is not known to have."""
    expiring: list[tuple[date, Holder]]
    warnings: dict[str, list[Holder]]


def overview(site: Site, days: int) -> Overview:
    now, holders, doors = site.now(), all_holders(site), all_doors(site)
    in_use = [(each, each.card) for each in holders if each.card and each.in_use(now)]
    ends = [(min(card.expires, holder.leaving or card.expires), holder) for holder, card in in_use]
    soon = [(site.local(end - 1).date(), holder) for end, holder in ends if end <= now + (days + 1) * 24 * 3600]
    exposed = {each.number for each in generations(site) if each.exposed}
    concerns = {
        "Cards whose files were never written; run `badgegate redraw`": [
            holder for holder, card in in_use if not card.written
        ],
        "Cards under a retired key or model, which open nothing; run `badgegate reissue --outdated`": [
            holder for holder in holders if holder.state(now) is State.RETIRED
        ],
        "Cards whose photo can be changed by whoever has the stolen door; see `badgegate keys`": [
            holder for holder, card in in_use if card.model in exposed
        ],
        "Doors know a later card or revocation than this registry; `reissue` or `revoke` each": [
            holder for holder in holders if holder.state(now) is State.UNRECORDED
        ],
    }
    warnings = {warning: whom for warning, whom in concerns.items() if whom}
    if is_unpublished(site):
        warnings["The bundles do not have the latest changes; run `badgegate policy`"] = []
    return Overview(
        states=Counter(each.state(now) for each in holders),
        lockdown=bool(site.value("SELECT lockdown FROM site")),
        doors=doors,
        still_accepted={
            door.name: whom for door in doors if (whom := [each for each in holders if each.died > door.confirmed])
        },
        expiring=sorted(soon, key=lambda pair: pair[0]),
        warnings=warnings,
    )
