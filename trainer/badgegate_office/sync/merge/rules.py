"""Merging what a site has one list of: its groups, its doors, its lockdown and its policy."""

from contextlib import suppress

from badgegate.errors import SiteError
from badgegate_host import files
from badgegate_office.registry import differences, doors, groups, history, policies, state
from badgegate_office.registry.doors import Door, Removal
from badgegate_office.registry.site import POLICY, Site, parse_policy
from badgegate_office.sync.merge.ancestry import Ancestry, Later
from badgegate_office.sync.snapshot import DoorEntry, Snapshot


def merge_groups(site: Site, snapshot: Snapshot) -> dict[int, int]:
    """Match groups by name, and return our bit for each of theirs."""
    for name, (bit, since) in snapshot.groups.items():
        ours = groups.all_groups(site)
        owner, date = next(((other, date) for other, (own, date) in ours.items() if own == bit), (None, 0))
        if owner == name:
            agreed = max(date, since) if groups.NOT_ON_CARDS in (date, since) else min(date, since)
            groups.set_date(site, bit, agreed)
        elif owner:  # Some printed cards have this bit for one group, and some for the other.
            groups.set_date(site, bit, groups.NOT_ON_CARDS)
        elif name not in ours:
            groups.add(site, name, bit, since)
    for name in snapshot.groups:
        with suppress(SiteError):  # With no room for it, no one is in it.
            groups.mask_of(site, [name])
    bits = groups.group_bits(site)
    return {bit: bits[name] for name, (bit, _) in snapshot.groups.items() if name in bits}


def merge_lockdown(site: Site, snapshot: Snapshot, ancestry: Ancestry) -> None:
    own = state.read(site)
    later = ancestry.later(own.lockdown_stamp, snapshot.lockdown_stamp)
    if later is Later.THEIRS:
        state.update(site, lockdown=snapshot.lockdown, lockdown_stamp=ancestry.positions[snapshot.lockdown_stamp])
    elif later is Later.NEITHER:
        state.update(site, lockdown=own.lockdown or snapshot.lockdown, lockdown_stamp=history.next_position(site))
    if state.read(site).lockdown != own.lockdown:
        differences.add(site, "The lockdown has been ended." if own.lockdown else "A lockdown is in force.")


def merge_policy(site: Site, snapshot: Snapshot, ancestry: Ancestry) -> None:
    ours, later = policies.in_force(site), ancestry.later(state.read(site).policy_stamp, snapshot.policy_stamp)
    if later is Later.OURS or not snapshot.policies:
        return
    known = [parse_policy(text) for text in ours]
    new = [text for text in snapshot.policies if parse_policy(text) not in known]
    if later is Later.NEITHER and ours:
        policies.store(site, ours + new, history.next_position(site))
        if new:
            differences.add(site, "Each copy has applied a different policy. Doors admit only those whom both do.")
        return
    policies.store(site, snapshot.policies, ancestry.positions[snapshot.policy_stamp])
    if [parse_policy(snapshot.policies[0])] != known[:1]:
        replace_policy_file(site, snapshot.policies[0])
        differences.add(site, f"A later policy has been applied. It is now in {POLICY}, and the old one is beside it.")


def replace_policy_file(site: Site, text: str) -> None:
    """Put the applied policy in policy.toml, so that the next edit does not undo it. What was there is kept."""
    if (path := site.path / POLICY).exists():
        names = (path.with_name(f"{POLICY}.previous{f'-{n}' if n else ''}") for n in range(10**6))
        files.write_durably(next(name for name in names if not name.exists()), path.read_bytes())
    files.write_durably(path, text.encode())


def merge_doors(site: Site, snapshot: Snapshot, ancestry: Ancestry) -> None:
    ours = {door.name.lower(): door for door in doors.all_doors(site, removed=True)}
    for other in snapshot.doors:
        own = ours.get(other.name.lower())
        later = ancestry.later(own.stamp, other.stamp) if own else Later.THEIRS
        if later is Later.THEIRS:
            _take_door(site, own, other, ancestry.positions[other.stamp])
        elif own and later is Later.NEITHER:
            _keep_stricter_door(site, own, other)


def _take_door(site: Site, own: Door | None, other: DoorEntry, stamp: int) -> None:
    if own is None:
        doors.add(site, other.name)
        doors.update(site, other.name, confirmed=0)
    if other.removal and own and not own.removal:
        differences.add(site, f"The door {other.name} has been removed.")
    elif not other.removal and not (own and own.key.door == other.id):
        differences.add(site, f"The door {other.name} has been {'given a new key' if own else 'added'}.")
    if not (own and own.key.door == other.id):
        doors.replace_key(site, other.name, (other.id, other.secret))
    columns = {"follows_sequence": other.follows_sequence, "inherited_policy": other.inherited_policy}
    doors.update(site, other.name, stamp=stamp, removal=other.removal, **columns)


def _keep_stricter_door(site: Site, own: Door, other: DoorEntry) -> None:
    removal = own.removal or (other.removal and Removal.PENDING)
    doors.change(site, own.name, removal=removal, inherited_policy=own.inherited_policy or other.inherited_policy)
    if removal and not own.removal:
        differences.add(site, f"The door {own.name} has been removed.")
    elif not removal and own.key.door != other.id:
        doors.replace_key(site, own.name)
        differences.add(site, f"Each copy gave the door {own.name} a key. It has a third; give it its folder again.")
