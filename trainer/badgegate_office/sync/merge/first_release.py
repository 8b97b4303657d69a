"""Learning from a bundle of release 0.1.0 that is later than the backup from which this site came.

Such a bundle has no stamps and no snapshot, so the stricter of everything is kept.
"""

from msgspec.structs import replace

from badgegate import pin
from badgegate.formats import encoding
from badgegate.formats.bundle import Bundle
from badgegate.policy import HolderStatus
from badgegate_office.registry import differences, doors, groups, history, holders, keys, state, statuses
from badgegate_office.registry.doors import Door
from badgegate_office.registry.site import Site
from badgegate_office.sync.merge import key_versions, people
from badgegate_trainer.training.trained import Calibration, Trained

_UNCALIBRATED = Calibration((), 0, ())


def merge(site: Site, door: Door, bundle: Bundle) -> None:
    for number in dict(statuses.all_statuses(site)).keys() | bundle.holders.keys():
        holder = holders.known_as(site, number)
        people.keep_stricter(site, holder, bundle.holders.get(number, HolderStatus()), holder.revoked)
    _merge_pins(site, door, bundle)
    _merge_keys(site, bundle)
    own = state.read(site)
    if bundle.policy.lockdown and not own.lockdown:
        state.update(site, lockdown=True, lockdown_stamp=history.next_position(site))
        differences.add(site, "A lockdown is in force.")
    policy = replace(bundle.policy, lockdown=False)
    if policy != site.policy.for_door(door.name, groups.group_bits(site), own.pin_salt, lockdown=False):
        doors.update(site, door.name, inherited_policy=encoding.encode(policy))
        differences.add(site, f"The door {door.name} has another policy. It admits only those whom both do.")
    doors.change(site, door.name, follows_sequence=bundle.id)


def _merge_pins(site: Site, door: Door, bundle: Bundle) -> None:
    admitted = {rule.groups for rule in bundle.policy.access} if bundle.policy.pin_salt else set()
    for holder in holders.all_holders(site):
        if holder.pin and not holder.revoked and any(holder.groups & mask for mask in admitted):
            theirs = bundle.pins.get(holder.number)
            if not (theirs and theirs.verifier and pin.matches(holder.pin, theirs.verifier, door.key)):
                people.remove_disputed_pin(site, holder.number)


def _merge_keys(site: Site, bundle: Bundle) -> None:
    """Retire what the bundle has dropped, and keep accepting what it has added, though no new card can use that."""
    for kind in keys.KINDS:
        carried = bundle.keys if kind == "key" else bundle.models
        ours = {each.number: each for each in keys.versions(site) if each.kind == kind}
        fallback = keys.secret_of(site, kind, keys.current(site, kind))
        for number, own in ours.items():
            if own.state != "retired" and number not in carried and number < max(carried, default=0):
                key_versions.retire(site, kind, number)
        for number in carried.keys() - ours.keys():
            content = bundle.keys[number] if kind == "key" else Trained(bundle.models[number], _UNCALIBRATED)
            keys.insert(site, keys.KeyVersion(kind, number, "old", 0, bundle.created, False), content)
        key_versions.settle(site, kind, fallback, set())
