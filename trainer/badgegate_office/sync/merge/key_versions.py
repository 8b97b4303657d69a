"""Merging card keys and models. One that either copy has retired stays retired."""

from badgegate.formats import encoding
from badgegate.formats.bundle import Bundle
from badgegate_office.registry import differences, keys
from badgegate_office.registry.keys import Kind
from badgegate_office.registry.site import Site
from badgegate_office.sync.snapshot import KeyEntry, Snapshot, key_entry
from badgegate_trainer.training.trained import Calibration, Trained


def merge(site: Site, bundle: Bundle, snapshot: Snapshot) -> None:
    for kind in keys.KINDS:
        ours = {each.number: key_entry(site, each) for each in keys.versions(site) if each.kind == kind}
        fallback, displaced = keys.secret_of(site, kind, keys.current(site, kind)), []
        theirs = [each for each in snapshot.keys if each.kind == kind]
        for other in theirs:
            if (own := ours.get(other.number)) and _merge_same_number(site, bundle, own, other):
                displaced.append(keys.secret_of(site, kind, own.number))
                _adopt(site, bundle, other)
            elif not own and (other.state == "retired" or _is_carried(bundle, other)):
                _adopt(site, bundle, other)
        for secret in displaced:
            keys.add(site, secret)
        settle(site, kind, fallback, {each.number for each in theirs if each.state == "current"})


def settle(site: Site, kind: Kind, fallback: bytes | Trained, also_current: set[int]) -> None:
    """Leave one key or model current, and at most one waiting. `fallback` is the one that was current before."""
    live = [each for each in keys.versions(site) if each.kind == kind and each.state != "retired"]
    usable = [each for each in live if keys.can_issue(site, each)]
    wanted = [each.number for each in usable if each.state == "current" or each.number in also_current]
    current = max(wanted or [each.number for each in usable], default=None)
    if current is None:  # Each copy has retired the other's. A retired key is never used again.
        current = keys.add_key(site) if isinstance(fallback, bytes) else keys.add(site, fallback)
    waiting = max((each.number for each in usable if each.state == "next" and each.number > current), default=None)
    for number in {*(each.number for each in live), current}:
        keys.set_state(site, kind, number, "current" if number == current else "next" if number == waiting else "old")


def retire(site: Site, kind: Kind, number: int, why: str = "has been retired") -> None:
    keys.retire(site, kind, number)
    differences.add(site, f"{kind.capitalize()} {number} {why}.")


def _merge_same_number(site: Site, bundle: Bundle, own: KeyEntry, other: KeyEntry) -> bool:
    """Return whether ours is another key that no card uses, and so should give its number up."""
    if other.exposed and own.kind == "model":
        keys.expose_model(site, own.number)
    if own.state == "retired":
        return False
    if other.state == "retired":
        retire(site, own.kind, own.number)
    elif own.fingerprint != other.fingerprint and _is_carried(bundle, other):
        if not keys.was_used(site, own.kind, own.number):
            return True
        if other.state != "next":
            retire(site, own.kind, own.number, "was a different one in each copy, so it is retired")
    return False


def _is_carried(bundle: Bundle, entry: KeyEntry) -> bool:
    return entry.number in (bundle.keys if entry.kind == "key" else bundle.models)


def _adopt(site: Site, bundle: Bundle, other: KeyEntry) -> None:
    version = keys.KeyVersion(other.kind, other.number, other.state, 0, other.created, other.exposed)
    if other.state == "retired":
        keys.insert(site, version, None)
    elif other.kind == "key":
        keys.insert(site, version, bundle.keys[other.number], other.secret)
    else:
        calibration = encoding.decode(other.secret, Calibration, "a model's calibration")
        keys.insert(site, version, Trained(bundle.models[other.number], calibration))
    if other.state != "retired":
        differences.add(site, f"{other.kind.capitalize()} {other.number} has been added.")
